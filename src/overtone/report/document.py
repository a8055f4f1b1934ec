"""A report as plain data, and what a result gains by having one."""

import html
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from overtone import __version__
from overtone.files import PathLike, replacing
from overtone.report.figure import Figure
from overtone.report.plotting import caption, plot

GENERATOR = '<meta name="generator" content="Overtone">'
_NUMBER = re.compile(r"[-+−±]? ?[\d.,]+(e[-+]?\d+)?%?|–|")


@dataclass(frozen=True)
class Table:
    """Rows of text. The first holds the headings, unless `headed` is false."""

    rows: Sequence[Sequence[str]]
    title: str = ""
    headed: bool = True

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers, which are set to the right."""
        return [
            self.headed and place > 0 and all(_NUMBER.fullmatch(str(c)) for c in column[1:])
            for place, column in enumerate(zip(*self.rows, strict=True))
        ]


Block = str | Table | Figure  # text is a paragraph


@dataclass(frozen=True)
class Section:
    """It is left out if it has no blocks."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, repr=False)
class Report:
    """A page that starts with a verdict in plain words, and ends with the command to repeat it.

    `passed` colours the verdict, and is None where there is nothing to pass.
    """

    title: str
    verdict: str
    sections: Sequence[Section]
    passed: bool | None = None
    subtitle: str = ""
    command: str | None = None

    @property
    def figures(self) -> dict[str, Figure]:
        """By title. Titles that are used twice are numbered from the second."""
        figures, seen = {}, Counter[str]()
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, Figure):
                seen[block.title] += 1
                suffix = f" ({seen[block.title]})" if seen[block.title] > 1 else ""
                figures[block.title + suffix] = block
        return figures

    def html(self) -> str:
        """One page that needs no other file and no network."""
        from jinja2 import Environment, PackageLoader, StrictUndefined

        pages = Environment(
            loader=PackageLoader("overtone.report", "page"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
        return pages.get_template("report.html").render(
            report=self,
            sections=[_paired(section) for section in self.sections if section.blocks],
            plot=plot,
            caption=caption,
            plotly=plotly_script().read_text("utf-8"),
            generator=GENERATOR,
            version=__version__,
        )


def _paired(section: Section) -> Section:
    """A narrow figure with none beside it takes the whole width."""
    blocks: list[Block] = []
    for half, run in groupby(section.blocks, lambda block: getattr(block, "half", False)):
        *others, last = run
        alone = half and len(others) % 2 == 0
        blocks += [
            *others,
            replace(last, half=False) if alone and isinstance(last, Figure) else last,
        ]
    return replace(section, blocks=blocks)


def plotly_script() -> Path:
    """Found as a file, since importing Plotly would take longer than all the rest."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("Plotly is not installed.")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"


class Reported(ABC):
    """A result that writes `report`, and so can save it and show it in a notebook."""

    @abstractmethod
    def report(self) -> Report:
        """The report, as plain data."""

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by title. Each has `to_plotly()`."""
        return self.report().figures

    def save_report(self, path: PathLike, command: str | None = None) -> None:
        """Writes the report as one HTML file. `command` is shown as the way to repeat it."""
        report = self.report()
        page = replace(report, command=command or report.command).html()
        with replacing(path) as draft:
            draft.write_text(page, "utf-8", errors="replace")

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        return (
            '<iframe sandbox="allow-scripts allow-downloads" title="Report" '
            'style="width:100%;height:800px;border:0" '
            f'srcdoc="{html.escape(self.report().html())}"></iframe>'
        )
