"""How files are read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from overtone.files import PathLike
from overtone.options.base import Options, option
from overtone.options.rules import whole

DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """The options of `overtone.read`, which every command that takes spectra shares."""

    reference: PathLike | None = option(
        None, "Lab sheet", "A sheet of lab values, joined by sample name.", metavar="FILE"
    )
    where: Sequence[str] = option(
        (),
        "Use only these rows",
        "Keep the rows that meet this.",
        metavar="COLUMN=VALUE",
        example="set=cal",
    )
    scan_pattern: str | None = option(
        None,
        "The ending that counts scans",
        "A regular expression for the end of a name that counts scans.",
        metavar="REGEX",
        example=r"_\d+",
    )
    replicates: str | None = option(
        None, "Repeat analyses", "Average a sample's repeat analyses.", choices=("mean",)
    )
    censored: str | None = option(
        None,
        "Values such as <0.5",
        "What becomes of a lab value such as <0.5.",
        choices=("omit", "half"),
    )
    dataset: str | None = option(
        None,
        "The sheet or data set",
        "Which one to read, from a file that holds several.",
        metavar="NAME",
    )
    layout: str | None = option(
        None,
        "Spectra run along",
        "Which way the spectra run, in a table that has two readings.",
        choices=("rows", "columns"),
    )
    date_order: str | None = option(
        None, "Dates", "How to read a date such as 01/02/2024.", choices=DATE_ORDERS
    )
    unit: str | None = option(
        None,
        "Axis unit",
        "A label for the axis, which converts nothing: nm, cm-1, THz or channels.",
        example="nm",
    )
    signal: str | None = option(
        None,
        "The spectra hold",
        "A label for the values, which converts nothing.",
        example="absorbance",
    )

    def of_all_rows(self) -> Self:
        """For a test file, or the calibration's data in a transfer."""
        return replace(self, where=())

    def of_standards(self) -> Self:
        """For the scans of a transfer, which need no lab values."""
        return replace(self, reference=None)


@dataclass(frozen=True)
class ReadingInPieces(Reading):
    rows: int = option(
        10_000,
        "Spectra in a piece",
        "The most spectra of one file in a piece.",
        rule=whole(1, 10**12),
    )
