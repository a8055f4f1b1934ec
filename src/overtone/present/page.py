"""A view as one HTML page, which needs no other file and no network."""

import re
from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from overtone import __version__
from overtone.present.blocks import Block, Section, Table, View
from overtone.present.figure import Figure
from overtone.present.plotting import caption, plot
from overtone.spelling import spelled

GENERATOR = '<meta name="generator" content="Overtone">'
MOST_LISTED = 500
_NUMBER = re.compile(r"[-+−±]? ?[\d.,]+(e[-+]?\d+)?%?|–|")


def as_page(view: View) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("overtone.present")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    pages.filters["spelled"] = lambda text: spelled(text).replace("± ", "±\N{NO-BREAK SPACE}")
    sections = (_paired(section.in_full()) for section in view.sections)
    return pages.get_template("report.html").render(
        view=view,
        sections=[section for section in sections if section.blocks],
        most_listed=MOST_LISTED,
        numeric=_numeric,
        plot=plot,
        caption=caption,
        plotly=plotly_script().read_text("utf-8"),
        generator=GENERATOR,
        version=__version__,
    )


def _numeric(table: Table) -> list[bool]:
    """For each column, whether it holds only numbers, which are set to the right."""
    return [
        table.headed and place > 0 and all(_NUMBER.fullmatch(str(cell)) for cell in column[1:])
        for place, column in enumerate(zip(*table.rows, strict=True))
    ]


def _paired(section: Section) -> Section:
    """A narrow figure with none beside it takes the whole width."""
    blocks: list[Block] = []
    for _, run in groupby(section.blocks, lambda block: isinstance(block, Figure) and block.half):
        *others, last = run
        if isinstance(last, Figure) and len(others) % 2 == 0:
            last = replace(last, half=False)
        blocks += [*others, last]
    return replace(section, blocks=blocks)


def plotly_script() -> Path:
    """Found as a file, since importing Plotly would take longer than all the rest."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("Plotly is not installed.")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"
