"""What a step or a workflow found, as plain data for the terminal or a report to show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

Kind = Literal["table", "line", "bars", "spectrum", "surface"]


@dataclass(frozen=True)
class Finding:
    """A table, and how it is best drawn.

    Attributes
    ----------
    title : str
        Its heading in a report.
    kind : {"table", "line", "bars", "spectrum", "surface"}
        How it is drawn.
    table : DataFrame
        The first column is the horizontal axis, and each other one a series. For a `spectrum`
        the first is the spectral axis. A `surface` has three columns: across, up, and the
        height.
    """

    title: str
    kind: Kind
    table: pd.DataFrame

    @classmethod
    def of(cls, title: str, kind: Kind, columns: Mapping[str, object]) -> "Finding":
        """From the table's columns, by their headings."""
        return cls(title, kind, pd.DataFrame(columns))
