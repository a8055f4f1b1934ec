"""What every result can do."""

import html
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

import pandas as pd

from overtone.files import PathLike, check_output, file_stem, holds_anything, replacing
from overtone.present.blocks import View
from overtone.present.figure import Figure, check_picture_format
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
        """The report's figures by title. Each has `save`, `to_matplotlib` and `to_plotly`."""
        return self.view().figures

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables by title, with every row. Percentages are shares of 1."""
        return {title: table.to_frame() for title, table in self.view().tables.items()}

    def save_figures(
        self, folder: PathLike, format: str = "svg", *, overwrite: bool = False
    ) -> list[Path]:
        """Writes each of `figures` as a file, named by its number and title.

        Parameters
        ----------
        folder : str or path
            It is made if it is missing.
        format : {"svg", "pdf", "png"}, default="svg"
            The first two are vector files.
        overwrite : bool, default=False
            Whether to replace existing files. If not, one in the way stops all.

        Returns
        -------
        list of Path
            The files, in the report's order.
        """
        check_picture_format(format)
        Path(folder).mkdir(parents=True, exist_ok=True)
        files = {
            Path(folder, f"{number:02}-{file_stem(title).strip('_')}.{format.lstrip('.')}"): figure
            for number, (title, figure) in enumerate(self.figures.items(), start=1)
        }
        for path in files:
            check_output(path, overwrite=overwrite)
        for path, figure in files.items():
            figure.save(path)
        return list(files)

    def save_report(
        self, path: PathLike, command: str | None = None, *, overwrite: bool = False
    ) -> None:
        """Writes the report as one HTML file, which opens offline.

        Parameters
        ----------
        path : str or path
            An earlier report there is replaced.
        command : str, optional
            It is shown as the way to repeat the run.
        overwrite : bool, default=False
            Whether to replace a file that is no report.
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
