"""Several methods on the same folds, and the papers' own comparisons."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import cast

import numpy as np
import pandas as pd

from overtone import resources
from overtone.arrays import LEVEL, Mask
from overtone.assessment.paired import sign_flip_p
from overtone.data.kin import FEWEST_SAMPLES
from overtone.data.lab_values import lab_values
from overtone.data.spectra import Spectra, as_text
from overtone.errors import OvertoneError, reason_of
from overtone.methods.building import expanded, for_single_scans, with_mean_scans
from overtone.methods.objects import named_methods
from overtone.methods.papers import Paper, paper_named
from overtone.notes import collected_notes, note
from overtone.options.recipe import CompareOptions, Contest, Design
from overtone.runtime.provenance import Provenance
from overtone.workflows.evaluation import Trial, evaluate, memory_of, prepare
from overtone.workflows.study import Study, made_from, no_target, plan

MOST_SCANS = 10
_MOST_LEFT_OUT_SINGLY = 200


@dataclass(frozen=True)
class Conditions:
    """What sets apart the runs of one chain."""

    validation: str = ""  # the paper's name for it, if it has several
    varied: tuple[tuple[str, str | int], ...] = ()  # an instrument setting, and the scans averaged


@dataclass(frozen=True, eq=False)
class Entrant:
    """One row of the table."""

    name: str
    method: str
    conditions: Conditions
    study: Study


@dataclass(frozen=True, eq=False)
class Failed(Entrant):
    error: str


@dataclass(frozen=True, eq=False)
class Finished(Entrant):
    trial: Trial

    @property
    def seconds(self) -> float:
        return self.trial.seconds

    @cached_property
    def losses(self) -> pd.DataFrame:
        """Each sample's cross-validated loss, and its group."""
        rows, data = self.trial.predictions.query("set == 'cv'"), self.study.data
        # A name that comes back with another lab value, or in another split, is another row.
        rows = rows.set_index(["sample", rows.groupby("sample").cumcount()])
        if data.is_classes:
            loss = rows["predicted"] != rows["reference"]
        else:
            loss = (rows["predicted"] - rows["reference"]) ** 2
        return pd.DataFrame({"loss": loss.astype(float), "group": data.groups[self.study.tested]})


@dataclass(frozen=True, eq=False)
class Ranked(Finished):
    best: bool
    p_value: float  # against the best
    cv_range: tuple[float, float]  # 95% limits of the RMSECV, or of the accuracy

    @property
    def as_good_as_best(self) -> bool:
        return self.p_value >= LEVEL


@dataclass(frozen=True, eq=False, repr=False)
class Compared:
    contest: Contest
    paper: Paper | None
    entrants: tuple[Failed | Ranked, ...]
    made: Provenance

    @property
    def ranked(self) -> list[Ranked]:
        """The chains that ran."""
        return [one for one in self.entrants if isinstance(one, Ranked)]


def run_comparison(spectra: Spectra, options: CompareOptions) -> Compared:
    if not options.target:
        raise no_target(spectra)
    with collected_notes() as notes, resources.using(options.jobs, options.cluster):
        chains, paper = named_methods(options.methods), None
        designs = {"": options.part(Design)}
        if options.paper:
            lab = lab_values(spectra, options.target, options.classes)
            paper = paper_named(options.paper, spectra, lab.is_classes, options.differentiated)
            chains = paper.chains | chains
            if options.test is None and options.cv is None:
                designs = _affordable(paper, designs[""], len(set(spectra.names[lab.known])))
        if not chains:
            raise OvertoneError(
                "There is nothing to compare. Give chains with `--method`, or a `--paper`."
            )
        entrants = [
            Entrant(name, chain, Conditions(validation, varied), study)
            for validation, design in designs.items()
            for varied, study in _acquisitions(plan(spectra, options.target, design), options)
            for name, chain in chains.items()
        ]
        results = _run(entrants, options.mean_scans or options.by_scans or bool(paper))
    study = entrants[0].study
    contest = replace(
        options.part(Contest),
        target=study.target,
        test=None if options.test is None else study.design.test,
        cv=None if options.cv is None else study.design.cv,
        methods=list(named_methods(options.methods)),
    )
    return Compared(contest, paper, _ranked(results), made_from([study], notes))


def _affordable(paper: Paper, given: Design, samples: int) -> dict[str, Design]:
    """The paper's ways of validating, scaled to the number of samples."""
    designs = {}
    for name, design in paper.designs.items():
        share = float(str(design.test).partition(":")[2] or 0)
        if share and samples * (1 - share) < FEWEST_SAMPLES + 2:
            note(f"Skipped the paper's test set: {samples} samples are too few to spare one.")
            name, design = name and "folds", Design()
        if design.cv == "loo" and samples > _MOST_LEFT_OUT_SINGLY:
            note(
                f"With {samples} samples, folds stand in for leave-one-out. For it, give "
                "`--cv loo`."
            )
            name, design = name and "folds", Design()
        designs[name] = replace(given, test=design.test, cv=design.cv)
    return designs


def _acquisitions(study: Study, contest: Contest) -> list[tuple[tuple, Study]]:
    """The study for each instrument setting and number of scans, all on the same folds."""
    studies: list[tuple[tuple, Study]] = [((), study)]
    if contest.by:
        column = as_text(study.calibration.spectra.column(contest.by))
        studies = [
            (((str(column.name), value),), study.only(partial(_at_setting, contest.by, value)))
            for value in column.unique()
            if value
        ]
    if not contest.by_scans:
        return studies
    most = min(MOST_SCANS, max(np.bincount(one.data.samples).max() for _, one in studies))
    if most == 1:
        raise OvertoneError("`--by-scans` needs repeat scans. Give the scans of a sample one name.")
    return [
        ((*varied, ("scans", count)), one.only(partial(_first_scans, count)))
        for varied, one in studies
        for count in range(1, most + 1)
    ]


def _at_setting(column: str, value: str, spectra: Spectra) -> Mask:
    return (as_text(spectra.column(column)) == value).to_numpy()


def _first_scans(count: int, spectra: Spectra) -> Mask:
    return spectra.table.groupby("sample").cumcount().to_numpy() < count


def _run(entrants: list[Entrant], mean_scans: bool) -> list[Entrant]:
    """Chains that cannot run are named before any long work starts."""
    entrants = [_attempt(partial(_written_out, mean_scans=mean_scans), one) for one in entrants]
    entrants = [_attempt(_rehearsed, one) for one in entrants]
    ready = [one for one in entrants if not isinstance(one, Failed)]
    memory = max((memory_of(one.study, one.method) for one in ready), default=0)
    results = resources.together(partial(_attempt, _finished), entrants, "Comparing", memory)
    failures = [one for one in results if isinstance(one, Failed)]
    if len(failures) == len(results):
        raise OvertoneError(f"No chain could run. {failures[0].error}")
    return results


def _attempt(work: Callable[[Entrant], Entrant], one: Entrant) -> Entrant:
    try:
        return one if isinstance(one, Failed) else work(one)
    except Exception as error:  # whatever it is, it must not cost the other chains' results
        note(f"{one.name} failed. {reason_of(error)}")
        return Failed(**vars(one), error=reason_of(error))


def _written_out(one: Entrant, mean_scans: bool) -> Entrant:
    data = one.study.data
    method = expanded(one.method, one_class=bool(one.study.design.authentic))
    if data.sample_count < len(data.X):
        method = with_mean_scans(method) if mean_scans else method
    elif one.conditions != Conditions():  # one scan a sample is a fair case of such a study
        method = for_single_scans(method)
    return replace(one, method=method)


def _rehearsed(one: Entrant) -> Entrant:
    one.study.check_enough()
    prepare(one.study, one.method)
    return one


def _finished(one: Entrant) -> Finished:
    return Finished(**vars(one), trial=evaluate(one.study, one.method))


def _ranked(results: list[Entrant]) -> tuple[Failed | Ranked, ...]:
    """Each chain against the best of those that were validated in the same way."""
    finished = [one for one in results if isinstance(one, Finished)]

    def rank(one: Entrant) -> Failed | Ranked:
        if not isinstance(one, Finished):
            return cast(Failed, one)
        rivals = [r for r in finished if r.conditions.validation == one.conditions.validation]
        best = min(rivals, key=lambda rival: rival.losses["loss"].mean())
        excess = (one.losses["loss"] - best.losses["loss"]).groupby(one.losses["group"]).sum()
        standing = (one is best, sign_flip_p(excess.to_numpy()), _range(one))
        return Ranked(one.name, one.method, one.conditions, one.study, one.trial, *standing)

    return tuple(map(rank, results))


def _range(one: Finished) -> tuple[float, float]:
    """From resampling whole groups."""
    totals = one.losses.groupby("group")["loss"].agg(["sum", "size"]).to_numpy()
    random = np.random.default_rng(0)
    drawn = np.array(
        [totals[random.integers(len(totals), size=len(totals))].sum(0) for _ in range(400)]
    )
    means = drawn[:, 0] / drawn[:, 1]
    low, high = np.quantile(1 - means if one.study.classes else np.sqrt(means), [0.025, 0.975])
    return float(low), float(high)
