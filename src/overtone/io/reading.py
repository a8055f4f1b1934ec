"""From files to one set of `Spectra`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.io.wide_table import read_wide_table
from overtone.spectra import Spectra


def read(
    paths: PathLike | Iterable[PathLike],
    *,
    unit: str | None = None,
    signal: str | None = None,
    where: str | Iterable[str] = (),
) -> Spectra:
    """Reads wide CSV tables.

    `unit` and `signal` label the spectra. `where` keeps the rows that meet `COLUMN=VALUE`.
    """
    files = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    parts = []
    for path in files:
        if not path.is_file():
            raise OvertoneError(f"{path}: there is no such file.")
        part = read_wide_table(path)
        parts.append(replace(part, unit=unit or part.unit, signal=signal or part.signal))
    first = parts[0]
    for part in parts[1:]:
        if not np.array_equal(part.axis, first.axis) or (part.unit, part.signal) != (
            first.unit,
            first.signal,
        ):
            raise OvertoneError(
                f"{part.sources[0]} and {first.sources[0]} differ in axis or signal."
            )
    return replace(
        first,
        values=np.vstack([part.values for part in parts]),
        table=pd.concat([part.table for part in parts]),
        origins=np.concatenate([part.origins for part in parts]),
        sources=tuple(map(str, files)),
    ).where(where)
