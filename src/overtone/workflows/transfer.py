"""Moving a model to a second instrument."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from overtone.arrays import Floats, Mask
from overtone.assessment.figures import quantity_figures
from overtone.assessment.intervals import upper_quantile
from overtone.assessment.validator import in_row_order
from overtone.data.spectra import Spectra
from overtone.engines import standardise
from overtone.errors import OvertoneError, suggestion
from overtone.files import PathLike
from overtone.parallel import spread
from overtone.report import Report, Reported
from overtone.runtime.domain import Domain
from overtone.runtime.model import Model
from overtone.runtime.operations import Affine, Composition, Operation
from overtone.runtime.record import plain
from overtone.runtime.target import Stage, Target
from overtone.workflows.describe import Rows, aligned, number, wrapped
from overtone.workflows.pairs import Pairs, pair_up
from overtone.workflows.refit import Refitter
from overtone.workflows.reports.upkeep import transfer_report
from overtone.workflows.scoring import descendant, expected_figures, opened

METHODS = {
    "none": "no correction",
    "offset": "the mean difference removed",
    "refit": "a refit that learns to ignore the instruments' differences",
    "slope-bias": "a slope and bias correction",
    "ds": "direct standardisation",
    "pds": "piecewise direct standardisation",
}
_MAPS = {
    "none": lambda first, second: Composition(),
    "ds": standardise.direct,
    "pds": standardise.piecewise,
}
_MOST_FOLDS = 15


@dataclass(frozen=True, repr=False)
class Transfer(Reported):
    """The result of `transfer`.

    Attributes
    ----------
    model : Model
        For the second instrument.
    table : DataFrame
        Each pair's prediction on the `first` instrument, and on the second `before` and `after`.
    """

    facts: dict[str, Any]
    table: pd.DataFrame
    model: Model
    pairs: Pairs

    def to_dict(self) -> dict[str, Any]:
        """What `transfer --json` prints."""
        return self.facts

    def rows(self) -> Rows:
        rows = [["Target", "Method", "RMS difference from the first instrument", ""]]
        for one in self.facts["targets"]:
            for method, error in one["errors"].items():
                rows.append(
                    [one["target"], method, number(error), "chosen" * (method == one["method"])]
                )
        return rows

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """See `Model.save`."""
        self.model.save(path, overwrite=overwrite)

    def report(self) -> Report:
        return transfer_report(self)

    def __repr__(self) -> str:
        return f"{wrapped(self.facts['verdict']['text'])}\n\n{aligned(self.rows())}"


def transfer(
    model: Model | PathLike,
    source: Spectra,
    destination: Spectra,
    calibration: Spectra | None = None,
    *,
    method: str | None = None,
) -> Transfer:
    """A model for the `destination` instrument, from samples scanned there and on the `source`.

    Those samples need no lab values: the aim is to predict what the first instrument does.

    Parameters
    ----------
    calibration : Spectra or None
        The model's calibration data, with lab values. They make a refit possible.
    method : {"none", "offset", "refit", "slope-bias", "ds", "pds"} or None
        None chooses among the first three, by leaving out transfer samples.
    """
    model = opened(model)
    if method not in (None, *METHODS):
        raise OvertoneError(
            f'There is no transfer method "{method}". {suggestion(method or "", METHODS)}'
        )
    pairs = pair_up(model, source, destination)
    if calibration is None and (method == "refit" or pairs.lacking):
        need = (
            f"The second instrument lacks {pairs.lacking}, which the model uses, so it"
            if pairs.lacking
            else "It"
        )
        raise OvertoneError(f"{need} has to be refitted. Give its data with --calibration.")
    moved = [_move(model, target, pairs, calibration, method) for target in model.targets]
    targets, facts, tables = zip(*moved, strict=True)
    done = "; ".join(
        f"{one['target']} has {METHODS[one['method']]}, and differs from the first instrument by "
        f"{one['after']:.3g} where it differed by {one['before']:.3g}"
        for one in facts
    )
    done = f"Transferred on {len(pairs.names)} samples: {done}"
    changes: dict[str, Any] = {
        "targets": targets,
        "probe": model.probe + (pairs.second - pairs.first).mean(axis=0),
    }
    if pairs.regrid:
        unit = destination.unit or (
            model.unit if model.axis[0] < destination.axis.mean() < model.axis[-1] else None
        )
        changes |= {
            "axis": destination.axis,
            "unit": unit,
            "probe": destination.values.mean(axis=0),
        }
    files = source.sources + destination.sources + (calibration.sources if calibration else ())
    text = f"{done}, each sample being held out. Now validate it on new samples."
    result = {"pairs": len(pairs.names), "targets": facts, "verdict": {"text": text}}
    table = pd.concat(tables, ignore_index=True)
    return Transfer(plain(result), table, descendant(model, done, files, **changes), pairs)


def _move(
    model: Model, target: Target, pairs: Pairs, calibration: Spectra | None, asked: str | None
) -> tuple[Target, dict[str, Any], pd.DataFrame]:
    if target.classes and asked == "slope-bias":
        raise OvertoneError(f"{target.name} holds classes, which have no slope or bias.")
    wanted, count = target.operation(pairs.first), len(pairs.names)
    refitter = (
        Refitter(model, target, calibration, pairs)
        if calibration and asked in (None, "refit")
        else None
    )

    def fit(method: str, known: Mask) -> tuple[Stage, ...]:
        first, second = pairs.first[known], pairs.second[known]
        if method == "slope-bias":
            line = quantity_figures(wanted[known, 0], target.operation(second)[:, 0])
            correction = Affine(np.full((1, 1), line["slope"]), np.full(1, line["intercept"]))
            return (*target.stages, Stage("slope and bias", correction, np.zeros(1)))
        if method == "none":
            return target.stages
        entry = _map(method)(first, second)
        stages = (
            refitter.stages(known, entry(second))
            if refitter and method == "refit"
            else target.stages
        )
        return (Stage(f"transfer ({method})", entry, model.axis), *stages)

    def outputs_of(method: str) -> Floats:
        return _held_out(
            pairs, lambda known: Composition(tuple(s.operation for s in fit(method, known)))
        )

    outputs = {"none": outputs_of("none")}
    errors = {"none": _rms(outputs["none"] - wanted)}
    alike = errors["none"] <= 1e-9 * target.error
    chosen = asked or "none"
    for method in [asked] if asked else [] if alike else ["offset", "refit"][: 1 + bool(refitter)]:
        outputs[method] = outputs_of(method)
        errors[method] = _rms(outputs[method] - wanted)
        chosen = method if errors[method] < errors[chosen] else chosen
    new = replace(target, stages=fit(chosen, np.ones(count, dtype=bool)))
    if not alike or chosen != "none":
        new = _with_trust(new, pairs, chosen, errors[chosen])
    if pairs.regrid:
        assert new.domain is not None
        domain = replace(new.domain, entry=Composition((pairs.regrid, new.domain.entry)))
        new = replace(
            new, stages=(Stage("resample", pairs.regrid, model.axis), *new.stages), domain=domain
        )
    facts: dict[str, Any] = {"target": target.name, "method": chosen, "errors": errors}
    facts |= {"before": errors["none"], "after": errors[chosen]}
    values = {"first": wanted, "before": outputs["none"], "after": outputs[chosen]}
    table = {"target": target.name, "sample": pairs.names} | {
        k: target.decide(v) for k, v in values.items()
    }
    return new, facts, pd.DataFrame(table)


def _map(method: str) -> Callable[[Floats, Floats], Operation]:
    return _MAPS.get(method, standardise.offset)


def _held_out(pairs: Pairs, fit: Callable[[Mask], Callable[[Floats], Floats]]) -> Floats:
    """Each second spectrum through what was fitted without it."""
    folds = np.arange(len(pairs.names)) % _MOST_FOLDS
    parts = spread(
        lambda fold: fit(folds != fold)(pairs.second[folds == fold]),
        np.unique(folds).tolist(),
        "Transferring",
    )
    return in_row_order(parts, folds)


def _rms(differences: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(differences))))


def _with_trust(target: Target, pairs: Pairs, method: str, error: float) -> Target:
    """The domain check and intervals, widened by what the transfer leaves of the difference."""
    old, facts, count = target.domain, dict(target.facts), len(pairs.names)
    assert old is not None
    # The check gets at least the offset, even where the prediction has no need of it.
    to_first = _map("offset" if method in ("none", "ds") else method)

    def domain_of(known: Mask) -> Domain:
        return replace(
            old, entry=Composition((to_first(pairs.first[known], pairs.second[known]), old.entry))
        )

    added = (
        _held_out(pairs, lambda known: domain_of(known).distances) ** 2
        - old.distances(pairs.first) ** 2
    )
    usual, typical = facts["typical_distance"], max(float(np.median(added)), 0)
    limit = max(1 + typical, usual**2 + upper_quantile(added, 0.97))
    domain = replace(domain_of(np.ones(count, dtype=bool)), weights=old.weights / limit)
    facts["typical_distance"] = float(np.sqrt((usual**2 + typical) / limit))
    if target.interval is None:
        return replace(
            target,
            domain=domain,
            facts=facts,
            sharpness=target.sharpness / (1 + (error / target.error) ** 2),
        )
    growth, expected = target.interval.growth, expected_figures(target)
    squared = (
        target.interval.base**2 * (1 + growth * usual**2) + (stdtrit(count, 0.975) * error) ** 2
    )
    base = float(np.sqrt(squared / (1 + growth * facts["typical_distance"] ** 2)))
    facts["adapted"] = {key: float(np.hypot(expected[key], error)) for key in ("rmse", "sep")}
    # Welch and Satterthwaite's count of samples for a sum of two variances.
    parts = expected["sep"] ** 4 / expected["samples"] + error**4 / count
    facts["adapted"]["samples"] = round(facts["adapted"]["sep"] ** 4 / parts)
    return replace(target, domain=domain, facts=facts, interval=replace(target.interval, base=base))
