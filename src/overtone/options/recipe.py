"""The options of `calibrate` and `compare`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Protocol

from overtone.files import PathLike
from overtone.options.base import Options, option
from overtone.options.rules import FOLDS, JOBS, whole


class SpectraLike(Protocol):
    """`Spectra`, which cannot be imported without NumPy."""

    @property
    def sources(self) -> tuple[str, ...]: ...


class ModelLike(Protocol):
    """A `Model`, or a result that has one."""

    def save(self, path: PathLike, *, overwrite: bool = False) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Design(Options):
    """Which samples are learned from, and how they are held out."""

    test: PathLike | SpectraLike | None = option(
        None,
        "Samples kept back as a test",
        "Samples kept out of the fit: COLUMN=VALUE, a file, ks:0.25, random:0.25 or last:0.25.",
        metavar="SPEC",
    )
    group: str | None = option(
        None,
        "Keep together in the folds",
        "A column, such as a batch or a day, whose members stay in one fold.",
        metavar="COLUMN",
    )
    cv: int | str | None = option(
        None,
        "Folds",
        "The outer folds. By default ten, or five from 500 samples on.",
        metavar="N|loo",
        example="5, or loo",
        rule=FOLDS,
    )
    classes: bool | None = option(
        None,
        "The numbers are class labels",
        "The target holds classes. By default, only text does.",
    )
    authentic: str | None = option(
        None,
        "Only tell this class from all others",
        'Learn from this class alone, and predict it or "other".',
        metavar="LABEL",
    )
    exclude: Sequence[str] = option(
        (), "Samples left out", "Leave this sample out, on the record.", metavar="SAMPLE"
    )
    mean_scans: bool = option(
        False, "Fit to each sample's mean scan", "Fit to each sample's mean spectrum."
    )
    seed: int | None = option(
        None,
        "Seed",
        "The same data and seed give the same result. By default 0.",
        metavar="N",
        rule=whole(0, 2**32 - 1),
    )


@dataclass(frozen=True)
class Recipe(Design):
    """Every option that shapes a calibration. A model keeps the recipe that made it."""

    target: Sequence[str] = option(
        (),
        "What to predict",
        "A column of lab values. It uses every sample that has its value.",
        metavar="COLUMN",
    )
    _: KW_ONLY
    method: str | None = option(
        None,
        "Method",
        "A chain of the steps that `overtone methods` lists. By default auto.",
        metavar="CHAIN",
    )
    period: str | None = option(
        None,
        "Seasons or batches to hold out too",
        "Seasons, batches or dates to hold out for a second error, or none. By default they are "
        "found by their header.",
        metavar="COLUMN",
    )
    target_unit: Sequence[str] = option(
        (),
        "Unit",
        "A label for the results: one for all targets, or one for each.",
        metavar="UNIT",
        example="%",
    )
    spec: Sequence[str] = option(
        (), "Pass limits", "A limit for pass or fail.", metavar="LIMIT", example="ph>=4.5"
    )


@dataclass(frozen=True, kw_only=True)
class Cores(Options):
    jobs: int | None = option(
        None, "Cores", "Cores to use. By default all.", metavar="N", rule=JOBS
    )


@dataclass(frozen=True, kw_only=True)
class Machines(Cores):
    """Where the work runs. The result does not depend on it."""

    cluster: str | None = option(
        None, "Cluster", "A Dask scheduler, whose workers then fit the folds.", metavar="ADDRESS"
    )


@dataclass(frozen=True, kw_only=True)
class CalibrateOptions(Machines, Recipe):
    like: PathLike | ModelLike | None = option(
        None,
        "Earlier model",
        "Take from this model every setting that is not given, and compare with it on new samples.",
        metavar="MODEL",
    )


@dataclass(frozen=True)
class Contest(Design):
    """Every option that shapes a comparison."""

    target: str | None = option(
        None, "What to predict", "The column of lab values.", metavar="COLUMN"
    )
    methods: Sequence[str] = option(
        (),
        "Methods",
        "A chain. One that fails costs the others nothing.",
        metavar="CHAIN",
        flags=("--method",),
    )
    _: KW_ONLY
    paper: str | None = option(
        None,
        "A paper's own comparison",
        "Add its chains, and its validation unless a test set or folds are given.",
        choices=("cocoa", "bayberry", "olive-oil", "wheat-flour", "grape-seed-oil"),
    )
    differentiated: bool = option(
        False, "The spectra are derivatives already", "Leave out the paper's derivative step."
    )
    by_scans: bool = option(
        False,
        "Repeat for each number of scans",
        "Repeat with the first 1, 2, ... 10 scans of each sample.",
    )
    by: str | None = option(
        None,
        "Repeat for each value of",
        "Repeat for each instrument setting in this column.",
        metavar="COLUMN",
    )


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Machines, Contest):
    pass
