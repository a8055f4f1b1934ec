"""The options of the jobs that fit no method."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Protocol

from overtone.files import PathLike
from overtone.options.base import Options, option
from overtone.options.recipe import ModelLike
from overtone.options.rules import positive, whole

TRANSFER_METHODS = ("none", "offset", "refit", "slope-bias", "ds", "pds")
QUANTITIES = ("absorption", "index")


@dataclass(frozen=True, kw_only=True)
class ExploreOptions(Options):
    colour: Sequence[str] = option(
        (), "Colour by: by default the first lab values.", "COLUMN", flags=("--colour", "--color")
    )
    pick: int | None = option(None, "Samples to choose for wet chemistry", rule=whole(1))
    model: PathLike | ModelLike | None = option(
        None, "The model to update: choose the samples that would teach it most.", "MODEL"
    )


@dataclass(frozen=True, kw_only=True)
class PredictOptions(Options):
    per_scan: bool = option(False, "One row for each scan: not for each sample.")
    force: bool = option(False, "Give foreign spectra a value too")
    probabilities: bool = option(False, "Give each class's probability")


@dataclass(frozen=True, kw_only=True)
class StatedProduct(Options):
    product: str | None = option(
        None, "The product of every sample: in a folder of models.", "NAME"
    )
    product_column: str | None = option(
        None, "The column that names each sample's product", "COLUMN"
    )


@dataclass(frozen=True)
class MonitorOptions(Options):
    target: str | None = option(None, "Only this target: by default all.", "NAME")
    _: KW_ONLY
    lab_column: str | Iterable[str] | None = option(
        None,
        "The column of its lab values: if it has another name; or none.",
        "COLUMN",
        per_target=True,
    )
    time: str | None = option(None, "Dates or run numbers: by default found by header.", "COLUMN")


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(MonitorOptions):
    exclude: Collection[str] = option(
        (), "Samples to leave out of the tests: as for a calibration.", "SAMPLE", joiner=": "
    )
    last: int | Iterable[str] | None = option(
        None, "Test only so many of the latest spectra", rule=whole(1, 10**12), per_target=True
    )
    max_error: float | Iterable[str] | None = option(
        None, "Largest error you accept: as RMSEP.", rule=positive(), per_target=True
    )
    lab_error: float | Iterable[str] | None = option(
        None, "The lab's own standard error", rule=positive(), per_target=True
    )
    correct: str | Iterable[str] | None = option(
        None,
        "Also make a corrected model: slope mends the bias too.",
        choices=("bias", "slope"),
        per_target=True,
    )


@dataclass(frozen=True, kw_only=True)
class TransferOptions(Options):
    method: str | None = option(
        None, "Transfer method: by default the best of the first three.", choices=TRANSFER_METHODS
    )


class TraceLike(Protocol):
    """A terahertz `Trace`."""

    @property
    def origin(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class TerahertzOptions(Options):
    blank: PathLike | TraceLike | None = option(
        None, "Blank for terahertz traces: the empty beam or a reference pellet.", "FILE"
    )
    thickness: float | PathLike | None = option(
        None, "Thickness: in mm, or a table by sample, in place of a file's own.", "MM|FILE"
    )
    quantity: str = option(
        "absorption", "Quantity from traces: absorption is in cm-1.", choices=QUANTITIES
    )
    blank_thickness: float | None = option(
        None, "A reference pellet's thickness", "MM", rule=positive()
    )
    blank_index: float | None = option(None, "A reference pellet's index", rule=positive())


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """Which of the store's results are meant."""

    sample: str | None = option(None, "Sample: a part of its name, or all of a short one.", "TEXT")
    file: str | None = option(None, "File: three letters or more of its name.", "TEXT")
    product: str | None = option(None, "Product", "NAME")
    mark: str | None = option(None, "Mark: such as in, borderline, out or foreign.", "MARK")
    since: str | None = option(None, "From: this day, as 2026-03-01.", "DAY")
    until: str | None = option(None, "To: this day, which is included.", "DAY")
