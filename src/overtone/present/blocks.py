"""A result as a tree of blocks. The terminal, the report and the app all draw this tree."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import pandas as pd

from overtone.present.figure import Figure
from overtone.present.numbers import value_of

Rows = Sequence[Sequence[str]]
Outcome = Literal["passed", "failed", "inconclusive", ""]  # empty where there is nothing to pass
OUTCOMES: dict[bool | None, Outcome] = {True: "passed", False: "failed", None: "inconclusive"}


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

    def to_frame(self) -> pd.DataFrame:
        """The first column names the rows and stays text. Columns of numbers become numbers."""
        if not self.headed:
            facts = pd.DataFrame([list(map(str, row)) for row in self.rows])
            return facts.rename(columns={0: "fact", 1: "value"})
        columns = []
        for place, (heading, *cells) in enumerate(zip(*self.rows, strict=True)):
            values = [value_of(cell) for cell in cells]
            is_text = not place or None in values or not any(cells)
            columns.append(pd.Series(list(map(str, cells)) if is_text else values, name=heading))
        return pd.concat(columns, axis=1)


@dataclass(frozen=True)
class Detail:
    """Blocks for a page only. They are made when one is drawn, since figures can take a while."""

    make: Callable[[], Sequence["Block"]]


@dataclass(frozen=True)
class Code:
    """Lines to be pasted, which are therefore never wrapped."""

    lines: Sequence[str]


Block = str | Table | Figure | Code | Detail  # text is a paragraph
Titled = TypeVar("Titled", Table, Figure)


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
        return self._by_title(Figure)

    @property
    def tables(self) -> dict[str, Table]:
        return self._by_title(Table)

    def _by_title(self, kind: type[Titled]) -> dict[str, Titled]:
        """One with no title takes its section's. A title's second use is numbered, and so on."""
        found, seen = {}, Counter[str]()
        for section in self.sections:
            for block in (one for one in section.in_full().blocks if isinstance(one, kind)):
                title = block.title or section.title
                seen[title] += 1
                found[f"{title} ({seen[title]})" if seen[title] > 1 else title] = block
        return found
