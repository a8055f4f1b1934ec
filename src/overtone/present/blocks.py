"""A result as a tree of blocks. The terminal, the report and the app all draw this tree."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from overtone.present.figure import Figure

Rows = Sequence[Sequence[str]]
Outcome = Literal["passed", "failed", "inconclusive", ""]  # empty where there is nothing to pass


@dataclass(frozen=True)
class Table:
    """Rows of text. The first holds the headings, unless `headed` is false."""

    rows: Rows
    title: str = ""
    headed: bool = True
    is_list: bool = False  # of samples, which may be cut short

    def cut_to(self, most: int) -> "Table":
        """A long list ends by saying how many rows are not shown."""
        more = len(self.rows) - 1 - most
        if not self.is_list or more <= 0:
            return self
        last = [f"and {more:,} more", *[""] * (len(self.rows[0]) - 1)]
        return replace(self, rows=[*self.rows[: most + 1], last])


@dataclass(frozen=True)
class Detail:
    """Blocks for a page only. They are made when one is drawn, since figures can take a while."""

    make: Callable[[], Sequence["Block"]]


Block = str | Table | Figure | Detail  # text is a paragraph


def detail(*blocks: Block) -> Detail:
    return Detail(lambda: blocks)


@dataclass(frozen=True)
class Section:
    """It is left out if it has nothing to show."""

    title: str
    blocks: Sequence[Block]

    def in_full(self) -> "Section":
        """With its details made."""
        blocks: list[Block] = []
        for block in self.blocks:
            blocks += (
                Section("", block.make()).in_full().blocks if isinstance(block, Detail) else [block]
            )
        return Section(self.title, blocks)


@dataclass(frozen=True)
class Verdict:
    text: str
    outcome: Outcome = ""


@dataclass(frozen=True, repr=False)
class View:
    """It starts with its verdicts in plain words, and ends with the command that repeats it."""

    title: str
    verdicts: Sequence[Verdict]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    subtitle: str = ""
    command: str | None = None
    summary: Table | None = None  # of several constituents, before all else

    @property
    def figures(self) -> dict[str, Figure]:
        """By title. Titles that are used twice are numbered from the second."""
        figures, seen = {}, Counter[str]()
        for block in (block for section in self.sections for block in section.in_full().blocks):
            if isinstance(block, Figure):
                seen[block.title] += 1
                suffix = f" ({seen[block.title]})" if seen[block.title] > 1 else ""
                figures[block.title + suffix] = block
        return figures
