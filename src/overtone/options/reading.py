"""How files are read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from overtone.files import PathLike
from overtone.options.base import Options, option
from overtone.options.jobs import TerahertzOptions
from overtone.options.recipe import ModelLike, ProductsLike
from overtone.options.rules import Rule, whole

BY_NAME, BY_ROW = "by-name", "by-row"
DATE_ORDERS = ("day-first", "month-first", "year-first")


def _is_encoding(name: object) -> bool:
    try:
        "".encode(str(name))
    except (LookupError, ValueError):
        return False
    return isinstance(name, str)


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """The options of `overtone.read`, which every command that takes spectra shares."""

    reference: PathLike | None = option(None, "Lab sheet: it is joined by sample name.", "FILE")
    where: Sequence[str] = option((), "Use only these rows", "COLUMN=VALUE", example="set=cal")
    name_column: str | None = option(
        None, "The column of sample names: or none. By default found by header.", "COLUMN"
    )
    samples: str | None = option(
        None,
        "What is one sample: by default weighed from names, times and more.",
        choices=(BY_NAME, BY_ROW),
    )
    scan_pattern: str | None = option(
        None, "The ending that counts scans: a regular expression.", "REGEX", example=r"_\d+"
    )
    replicates: str | None = option(None, "Repeat analyses of a sample", choices=("mean",))
    censored: str | None = option(None, "Lab values such as <0.5", choices=("omit", "half"))
    dataset: str | None = option(None, "The sheet or data set: if a file holds several.", "NAME")
    layout: str | None = option(None, "The table has its spectra in", choices=("rows", "columns"))
    date_order: str | None = option(None, "Dates such as 01/02/2024", choices=DATE_ORDERS)
    encoding: str | None = option(
        None,
        "Text encoding: if it is neither Unicode nor Western European.",
        "NAME",
        example="gbk",
        rule=Rule("an encoding, such as gbk, cp1251 or cp1250", _is_encoding),
    )
    unit: str | None = option(None, "Axis unit: nm, cm-1, THz or channels. It converts nothing.")
    signal: str | None = option(None, "Kind of signal: only a label.", example="absorbance")

    def of_all_rows(self) -> Self:
        """For a test file, or the calibration's data in a transfer."""
        return replace(self, where=())

    def of_standards(self) -> Self:
        """For the scans of a transfer, which need no lab values."""
        return replace(self, reference=None)


@dataclass(frozen=True, kw_only=True)
class ReadingTraces(TerahertzOptions, Reading):
    """For the commands that take terahertz traces as well as spectra."""


@dataclass(frozen=True, kw_only=True)
class ReadingForModel(ReadingTraces):
    model: PathLike | ModelLike | ProductsLike | None = option(
        None, "Model: its quantity, band and reference pellet are used.", "MODEL"
    )


@dataclass(frozen=True)
class ReadingInPieces(Reading):
    rows: int = option(10_000, "Spectra in a piece: at most.", rule=whole(1, 10**12))
