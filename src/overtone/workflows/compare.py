"""Several methods on the same folds, and the papers' own comparisons."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from overtone import progress, resources
from overtone.arrays import Mask
from overtone.assessment.paired import sign_flip_p
from overtone.data.lab_values import lab_values
from overtone.data.spectra import Spectra, as_text, first_rows
from overtone.errors import OvertoneError
from overtone.methods.building import expanded, with_mean_scans, without_step
from overtone.methods.papers import Paper, paper_named
from overtone.notes import note
from overtone.runtime.record import plain
from overtone.workflows.comparison import Comparison
from overtone.workflows.evaluation import Evaluation, evaluate, prepare
from overtone.workflows.provenance import made_from
from overtone.workflows.study import FEWEST_SAMPLES, Study, TestSpec, plan

MOST_SCANS = 10
_MOST_LEFT_OUT_SINGLY = 200


@dataclass
class _Entry:
    """One row of the table."""

    name: str
    method: str
    study: Study
    conditions: dict[str, Any]
    result: Evaluation | None = None
    failure: str = ""
    seconds: float = 0.0


def compare(
    spectra: Spectra,
    target: str,
    methods: str | Iterable[str] = (),
    *,
    paper: str | None = None,
    differentiated: bool = False,
    mean_scans: bool = False,
    by_scans: bool = False,
    by: str | None = None,
    test: TestSpec = None,
    cv: int | str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Comparison:
    """Validates chains on the same folds, and says which cannot be told from the best.

    Parameters
    ----------
    methods : list of str
        Chains. One that fails is reported in its row, and costs the others nothing.
    paper : {"cocoa", "bayberry", "olive-oil", "wheat-flour", "grape-seed-oil"} or None
        Adds that paper's chains, and its validation unless `test` or `cv` is given.
    differentiated : bool
        The spectra are derivatives already, so the paper's derivative is left out.
    mean_scans : bool
        Fit to each sample's mean spectrum, as the papers do.
    by_scans : bool
        Repeat with the first 1, 2, ... 10 scans of each sample.
    by : str or None
        Repeat for each value of this column, such as an instrument setting.
    test, cv, jobs, cluster, **options
        `group`, `classes`, `exclude` and `seed`, as in `calibrate`.
    """
    chains = {text: text for text in ([methods] if isinstance(methods, str) else methods)}
    designs: dict[str, dict[str, Any]] = {"": {"test": test, "cv": cv}}
    if paper:
        lab = lab_values(spectra, target, options.get("classes"))
        found = paper_named(paper, spectra, lab.is_classes, differentiated)
        chains = found.chains | chains
        if test is None and cv is None:
            designs = _affordable(found, len(set(spectra.names[lab.known])))
    if not chains:
        raise OvertoneError("There is nothing to compare. Give chains with --method, or a --paper.")
    entries = []
    for design, settings in designs.items():
        whole = plan(spectra, target, **settings, **options)
        for conditions, study in _acquisitions(whole, by, by_scans):
            conditions = ({"validation": design} if design else {}) | conditions
            entries += [_Entry(name, chain, study, conditions) for name, chain in chains.items()]
    with resources.using(jobs, cluster):
        _run(entries, mean_scans or by_scans or bool(paper))
    return _result(entries, paper)


def _affordable(paper: Paper, samples: int) -> dict[str, dict[str, Any]]:
    """The paper's ways of validating, scaled to the number of samples."""
    designs = {}
    for name, settings in paper.designs.items():
        share = float(settings.get("test", ":0").partition(":")[2])
        if share and samples * (1 - share) < FEWEST_SAMPLES + 2:
            note(f"Skipped the paper's test set: {samples} samples are too few to spare one.")
            name, settings = name and "folds", {}
        if settings.get("cv") == "loo" and samples > _MOST_LEFT_OUT_SINGLY:
            note(
                f"With {samples} samples, folds stand in for leave-one-out. For it, give --cv loo."
            )
            name, settings = name and "folds", {}
        designs[name] = settings
    return designs


def _acquisitions(study: Study, by: str | None, by_scans: bool) -> list[tuple[dict, Study]]:
    """The study for each instrument setting and number of scans, all on the same folds."""
    studies: list[tuple[dict, Study]] = [({}, study)]
    if by:
        column = as_text(study.calibration.spectra.column(by))
        studies = [
            ({str(column.name): value}, study.only(partial(_at_setting, by, value)))
            for value in column.unique()
            if value
        ]
    if not by_scans:
        return studies
    most = min(MOST_SCANS, max(np.bincount(one.data.samples).max() for _, one in studies))
    if most == 1:
        raise OvertoneError("--by-scans needs repeat scans. Give the scans of a sample one name.")
    return [
        (conditions | {"scans": count}, one.only(partial(_first_scans, count)))
        for conditions, one in studies
        for count in range(1, most + 1)
    ]


def _at_setting(column: str, value: str, spectra: Spectra) -> Mask:
    return (as_text(spectra.column(column)) == value).to_numpy()


def _first_scans(count: int, spectra: Spectra) -> Mask:
    return spectra.table.groupby("sample").cumcount().to_numpy() < count


def _run(entries: list[_Entry], mean_scans: bool) -> None:
    """Chains that cannot run are named before any long work starts."""

    def attempt(entry: _Entry, rehearsal: bool) -> None:
        try:
            if rehearsal:
                data = entry.study.data
                if data.sample_count < len(data.X):
                    entry.method = with_mean_scans(entry.method) if mean_scans else entry.method
                elif entry.conditions:  # one scan a sample is a fair case of the acquisition study
                    entry.method = without_step(entry.method, "noise-filter")
                entry.method = expanded(entry.method)
                entry.study.check_enough()
                prepare(entry.study, entry.method)
            elif not entry.failure:
                start = time.perf_counter()
                entry.result = evaluate(entry.study, entry.method)
                entry.seconds = time.perf_counter() - start
        except Exception as error:  # whatever it is, it must not cost the other chains' results
            entry.failure = str(error) if isinstance(error, OvertoneError) else repr(error)
            note(f"{entry.name} failed. {entry.failure}")

    for entry in entries:
        attempt(entry, rehearsal=True)
    with progress.task("Comparing", len(entries)) as advance:
        for entry in entries:
            attempt(entry, rehearsal=False)
            advance(1)
    if all(entry.failure for entry in entries):
        raise OvertoneError(f"No chain could run. {entries[0].failure}")


def _losses(entry: _Entry) -> pd.DataFrame:
    """Each sample's cross-validated loss, and its group."""
    assert entry.result is not None
    rows, data = entry.result.predictions.query("set == 'cv'").set_index("sample"), entry.study.data
    if data.is_classes:
        loss = rows["predicted"] != rows["reference"]
    else:
        loss = (rows["predicted"] - rows["reference"]) ** 2
    return pd.DataFrame(
        {"loss": loss.astype(float), "group": data.groups[first_rows(data.samples)]}
    )


def _result(entries: list[_Entry], paper: str | None) -> Comparison:
    losses = {place: _losses(entry) for place, entry in enumerate(entries) if entry.result}
    rows = []
    for place, entry in enumerate(entries):
        row: dict[str, Any] = {
            "name": entry.name,
            "method": entry.method,
            "conditions": entry.conditions,
        }
        if entry.result is None:
            rows.append(row | {"error": entry.failure})
            continue
        design = entry.conditions.get("validation")
        rivals = [i for i in losses if entries[i].conditions.get("validation") == design]
        best = min(rivals, key=lambda rival: losses[rival]["loss"].mean())
        own = losses[place]
        p_value = sign_flip_p(
            (own["loss"] - losses[best]["loss"]).groupby(own["group"]).sum().to_numpy()
        )
        judged: dict[str, Any] = {
            "best": place == best,
            "p_value": p_value,
            "as_good_as_best": p_value >= 0.05,
        }
        judged |= {"cv_range": _range(own, entry.study.data.is_classes), "seconds": entry.seconds}
        rows.append(row | entry.result.facts | judged)
    facts = {"target": entries[0].study.target, "paper": paper, "chains": rows}
    chains = [entry.result.chain if entry.result else None for entry in entries]
    return Comparison(plain(facts), chains, made_from([entries[0].study]))


def _range(losses: pd.DataFrame, classes: bool) -> list[float]:
    """95% limits of the RMSECV, or of the accuracy, from resampling whole groups."""
    totals = losses.groupby("group")["loss"].agg(["sum", "size"]).to_numpy()
    random = np.random.default_rng(0)
    drawn = np.array(
        [totals[random.integers(len(totals), size=len(totals))].sum(0) for _ in range(400)]
    )
    means = drawn[:, 0] / drawn[:, 1]
    return np.quantile(1 - means if classes else np.sqrt(means), [0.025, 0.975]).tolist()
