"""What every result can do."""

import html
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

from overtone.files import PathLike, check_output, holds_anything, replacing
from overtone.present.blocks import View
from overtone.present.figure import Figure
from overtone.present.page import GENERATOR, as_page
from overtone.present.text import as_plain_text
from overtone.runtime.record import Json


def is_report(path: PathLike) -> bool:
    """Whether this is a page that Overtone wrote."""
    if not holds_anything(path):
        return False
    with Path(path).open("rb") as file:
        return GENERATOR.encode() in file.read(1024)


class Result(ABC):
    """It prints as text, shows its report in a notebook, and saves that report."""

    @abstractmethod
    def view(self) -> View:
        """All that it shows, as plain data."""

    @abstractmethod
    def to_dict(self) -> Json:
        """What `--json` prints."""

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by title. Each has `to_plotly()`."""
        return self.view().figures

    def save_report(
        self, path: PathLike, command: str | None = None, *, overwrite: bool = False
    ) -> None:
        """Writes the report as one HTML file. `command` is shown as the way to repeat it.

        It replaces an earlier report, and another file only with `overwrite`.
        """
        check_output(path, overwrite=overwrite or is_report(path))
        view = self.view()
        page = as_page(replace(view, command=command or view.command))
        with replacing(path) as draft:
            draft.write_text(page, "utf-8", errors="replace", newline="")

    def __repr__(self) -> str:
        return as_plain_text(self.view())

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        return (
            '<iframe sandbox="allow-scripts allow-downloads" title="Report" '
            'style="width:100%;height:800px;border:0" '
            f'srcdoc="{html.escape(as_page(self.view()))}"></iframe>'
        )
