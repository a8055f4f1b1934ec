"""The options of `calibrate` and `compare`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Protocol

from overtone.files import PathLike
from overtone.options.base import Options, option
from overtone.options.docstrings import describing
from overtone.options.rules import FOLDS, JOBS, positive, whole
from overtone.options.supplied import EstimatorLike, as_method

PAPER_NAMES = ("cocoa", "bayberry", "olive-oil", "wheat-flour", "grape-seed-oil")


class SpectraLike(Protocol):
    """`Spectra` or a DataFrame, which cannot be imported without NumPy."""

    @property
    def values(self) -> object: ...


class SplitterLike(Protocol):
    """One of scikit-learn's cross-validators."""

    @property
    def split(self) -> object: ...


class ModelLike(Protocol):
    """A `Model`, or a result that has one."""

    def save(self, path: PathLike, *, overwrite: bool = False) -> None: ...


class ProductsLike(Protocol):
    """What `load_products` returns."""

    def for_traces(self) -> ModelLike | None: ...


@dataclass(frozen=True, kw_only=True)
class Design(Options):
    """Which samples are learned from, and how they are held out."""

    test: PathLike | SpectraLike | None = option(
        None, "Test samples: COLUMN=VALUE, a file, ks:0.25, random:0.25 or last:0.25.", "SPEC"
    )
    group: str | None = option(
        None, "Keep together in the folds: a column such as a batch or a day.", "COLUMN"
    )
    cv: int | str | SplitterLike | None = option(
        None, "Folds: a number, or loo. By default ten, or five from 500 samples on.", rule=FOLDS
    )
    classes: bool | None = option(None, "The numbers are class labels: by default only text is.")
    authentic: str | None = option(
        None, 'Screen for one class: learn it alone, and predict it or "other".', "LABEL"
    )
    exclude: Collection[str] = option(
        (),
        'Samples left out: or none. "fat:S12: spilled" is for one target only, with a reason.',
        "SAMPLE",
        joiner=": ",
    )
    mean_scans: bool = option(False, "Fit to each sample's mean scan")
    seed: int | None = option(
        None, "Seed: the same data and seed give the same result.", rule=whole(0, 2**32 - 1)
    )


@dataclass(frozen=True)
class Recipe(Design):
    """Every option that shapes a calibration. A model keeps the recipe that made it."""

    target: Sequence[str] = option((), "What to predict: a column of lab values.", "COLUMN")
    _: KW_ONLY
    method: str | EstimatorLike | Iterable[object] | None = option(
        None, "Method: see `overtone methods`. By default auto.", "CHAIN", per_target=True
    )
    period: str | None = option(
        None, "Seasons or batches to hold out too: or none. By default a header tells.", "COLUMN"
    )
    instrument: str | None = option(
        None,
        "Instruments, to judge the model on each: or none, to ignore such a header.",
        "COLUMN",
    )
    lab_error: float | Iterable[str] | None = option(
        None,
        "The lab's own standard error: by default from replicates.",
        "NUMBER",
        rule=positive(),
        per_target=True,
    )
    target_unit: Sequence[str] = option(
        (),
        "Units, in the order of the targets: or one for all. By default the lab sheet's.",
        "UNIT",
        example="%; g/kg",
    )
    spec: Sequence[str] = option((), "Pass limits: or none.", "LIMIT", example="ph>=4.5")
    derive: Collection[str] = option(
        (),
        "Derived values: a name, any unit, and a formula of the targets; or none.",
        "NAME=FORMULA",
        example="protein_dm [%] = 100 * protein / (100 - moisture)",
        joiner=" = ",
    )


describing(Recipe)(Recipe)


@dataclass(frozen=True, kw_only=True)
class Cores(Options):
    jobs: int | None = option(None, "Cores to use: by default all.", rule=JOBS)


@dataclass(frozen=True, kw_only=True)
class Machines(Cores):
    """Where the work runs. The result does not depend on it."""

    cluster: str | None = option(None, "Dask scheduler: its workers fit the folds.", "ADDRESS")


@dataclass(frozen=True, kw_only=True)
class CalibrateOptions(Machines, Recipe):
    like: PathLike | ModelLike | None = option(
        None, "Earlier model: take every setting not given from it, and compare with it.", "MODEL"
    )
    permutations: int | None = option(
        None,
        "Permutation test: validate again on this many shuffles of the lab values, such as 199.",
        rule=whole(19, 100_000),
    )


@dataclass(frozen=True)
class Contest(Design):
    """Every option that shapes a comparison."""

    target: str | None = option(None, "What to compare on: a column of lab values.", "COLUMN")
    methods: Sequence[str | EstimatorLike] | Mapping[str, str | EstimatorLike] = option(
        (), "Methods to compare", "CHAIN", flags=("--method",)
    )
    _: KW_ONLY
    paper: str | None = option(
        None, "A paper's own comparison: its chains and its validation.", choices=PAPER_NAMES
    )
    differentiated: bool = option(False, "The spectra are derivatives already: for a paper.")
    by_scans: bool = option(False, "Repeat for each number of scans: the first 1, 2, ... 10.")
    by: str | None = option(None, "Repeat for each instrument setting in", "COLUMN")

    def __post_init__(self) -> None:
        if isinstance(self.methods, Mapping):
            named = [as_method(one, "--method", str(name)) for name, one in self.methods.items()]
            object.__setattr__(self, "methods", named)
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Machines, Contest):
    pass
