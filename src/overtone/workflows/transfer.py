"""Moving a model to a second instrument."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from overtone.arrays import Floats, Mask
from overtone.assessment.domain import FALSE_ALARMS
from overtone.assessment.figures import quantity_figures
from overtone.assessment.intervals import upper_quantile
from overtone.assessment.unseen import widened
from overtone.assessment.validator import in_row_order
from overtone.data.kin import FEWEST_SAMPLES
from overtone.data.spectra import Spectra
from overtone.data.training import name_prints
from overtone.engines import standardise
from overtone.errors import OvertoneError, TooLittleError
from overtone.notes import collected_notes, note
from overtone.options.jobs import TransferOptions
from overtone.parallel import spread
from overtone.runtime.changes import Relocation
from overtone.runtime.domain import Domain
from overtone.runtime.fitting import Stage, composed, decided, line_stage
from overtone.runtime.memory import Memory
from overtone.runtime.model import Model
from overtone.runtime.operations import Composition, Operation
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import ClassTarget, QuantityTarget, Target
from overtone.workflows.pair_checks import check_pairs
from overtone.workflows.pairs import FEWEST_PAIRS, Pairs, pair_up
from overtone.workflows.recent import with_old_values
from overtone.workflows.refit import Refitter
from overtone.workflows.scoring import ModelUse
from overtone.workflows.standards import standard_values

REMEDIES = {
    "none": "no correction",
    "offset": "the mean difference removed",
    "refit": "a refit with the second instrument's scans",
    "slope-bias": "a slope and bias correction",
    "ds": "direct standardisation",
    "pds": "piecewise direct standardisation",
}
_MOST_FOLDS = 8
_REFIT_LEEWAY = 1.25  # a refit differs from the first instrument by being another fit, too


@dataclass(frozen=True, eq=False)
class TargetMove:
    """How one target was moved."""

    parent: Target
    target: Target  # for the second instrument
    method: str
    errors: dict[str, float]  # each method's RMS difference from the first instrument, held out
    table: pd.DataFrame
    lab_values: int  # how many standards have one

    @property
    def before(self) -> float:
        return self.errors["none"]

    @property
    def after(self) -> float:
        return self.errors[self.method]


@dataclass(frozen=True, eq=False, repr=False)
class Transferred(ModelUse):
    pairs: Pairs
    moves: tuple[TargetMove, ...]

    @property
    def is_acceptable(self) -> bool | None:
        """Whether what remains leaves every target usable. None if the pairs are too few to say."""
        return self.outcome(*self.model.targets)

    def outcome(self, *targets: Target) -> bool | None:
        """The same, for some of the new model's targets."""
        if not all(target.grade.usable for target in targets):
            return False
        return bool(self.pairs.families.max() + 1 >= FEWEST_SAMPLES) or None


def run_transfer(
    model: Model,
    scans: tuple[Spectra, Spectra],
    calibration: Spectra | None,
    options: TransferOptions,
) -> Transferred:
    source, destination = scans
    with collected_notes() as notes:
        pairs = pair_up(model, source, destination)
        check_pairs(model, pairs)
        if calibration is None and (options.method == "refit" or pairs.lacking):
            cause = (
                f"The second instrument lacks {pairs.lacking}, which the model uses. "
                if pairs.lacking
                else ""
            )
            raise OvertoneError(
                f"{cause}The model has to be refitted. Give its data with `--calibration`."
            )
        calibration = calibration and with_old_values(model, calibration)
        moves = tuple(
            _move(
                model,
                t,
                pairs,
                calibration,
                standard_values(t, pairs, scans, calibration),
                options.method,
            )
            for t in model.targets
        )
    done = "; ".join(
        f"{one.target.name} has {REMEDIES[one.method]}, and differs from the first instrument by "
        f"{one.after:.3g} where it differed by {one.before:.3g}"
        for one in moves
    )
    made = Provenance.now([one for one in (source, destination, calibration) if one], notes)
    moved = model.successor(
        f"Transferred on {len(pairs.names)} samples: {done}", [one.target for one in moves], made
    )
    if pairs.regrid:
        overlaps = model.axis[0] < destination.axis.mean() < model.axis[-1]
        unit = destination.unit or (model.unit if overlaps else None)
        moved = replace(
            moved, axis=destination.axis, unit=unit, probe=destination.values.mean(axis=0)
        )
    else:
        moved = replace(moved, probe=model.probe + (pairs.second - pairs.first).mean(axis=0))
    return Transferred(moved, options, made, pairs, moves)


def _move(
    model: Model,
    target: Target,
    pairs: Pairs,
    calibration: Spectra | None,
    lab: Floats,
    asked: str | None,
) -> TargetMove:
    if target.classes and asked == "slope-bias":
        raise OvertoneError(f"{target.name} holds classes, which have no slope or bias.")
    wanted, refitter = target.operation(pairs.first), None
    if calibration and asked in (None, "refit"):
        try:
            refitter = Refitter(model, target, calibration, pairs, lab)
        except TooLittleError as error:
            if asked or pairs.lacking or len(model.targets) == 1:
                raise
            note(f"No refit was tried for {target.name}. {error}")

    def fit(method: str, known: Mask) -> tuple[Stage, ...]:
        first, second = pairs.first[known], pairs.second[known]
        if method == "none":
            return target.stages
        if method == "slope-bias":
            line = quantity_figures(wanted[known, 0], target.operation(second)[:, 0])
            return (*target.stages, line_stage("slope and bias", line.slope, line.intercept))
        is_refit = method == "refit"
        if refitter and is_refit and not target.classes:
            return refitter.stages(known, second)
        entry = _map(method, first, second, target.operation)
        stages = refitter.stages(known, entry(second)) if refitter and is_refit else target.stages
        return (Stage(f"transfer ({method})", entry, model.axis), *stages)

    outputs = {"none": target.operation(pairs.second)}
    errors = {"none": _rms(outputs["none"] - wanted)}
    for method in _methods_to_try(asked, can_refit=refitter is not None):
        outputs[method] = _held_out(pairs, lambda known: composed(fit(method, known)))  # noqa: B023
        errors[method] = _rms(outputs[method] - wanted)
    chosen = asked or _best(errors)
    new = replace(target, stages=fit(chosen, np.ones(len(pairs.names), dtype=bool)))
    agreement = np.mean(wanted.argmax(axis=1) == outputs[chosen].argmax(axis=1))
    memory = Memory(pairs.prints, names=name_prints(pairs.names))
    move = Relocation(
        chosen, len(pairs.names), errors[chosen], float(agreement), memory, wanted[:, 0].copy()
    )
    new = _with_trust(new, pairs, move, (wanted, outputs[chosen]))
    if pairs.regrid:
        domain = replace(new.domain, entry=Composition((pairs.regrid, new.domain.entry)))
        new = replace(
            new, stages=(Stage("resample", pairs.regrid, model.axis), *new.stages), domain=domain
        )
    columns = {"first": wanted, "before": outputs["none"], "after": outputs[chosen]}
    table = pd.DataFrame({"target": target.name, "sample": pairs.names})
    table = table.assign(**{name: decided(own, target.classes) for name, own in columns.items()})
    return TargetMove(
        target, new, chosen, errors, table.assign(reference=lab), int(np.isfinite(lab).sum())
    )


def _map(method: str, first: Floats, second: Floats, predict: Operation) -> Operation:
    if method == "pds":
        return standardise.piecewise_for(predict, first, second)
    return (standardise.direct if method == "ds" else standardise.offset)(first, second)


def _best(errors: dict[str, float]) -> str:
    nearest = min(errors, key=errors.__getitem__)
    is_refit_near = errors.get("refit", np.inf) <= _REFIT_LEEWAY * errors[nearest]
    return "refit" if is_refit_near and nearest != "none" else nearest


def _methods_to_try(asked: str | None, can_refit: bool) -> list[str]:
    """Besides none. Choosing among more, on so few samples, does worse."""
    if asked:
        return [asked]
    return ["offset", "refit"] if can_refit else ["offset"]


def _held_out(pairs: Pairs, fit: Callable[[Mask], Callable[[Floats], Floats]]) -> Floats:
    """Each second spectrum through what was fitted without it."""
    # With too few samples to leave one out, the verdict is inconclusive anyway.
    are_enough = pairs.families.max() + 1 >= FEWEST_PAIRS
    folds = (pairs.families if are_enough else np.arange(len(pairs.names))) % _MOST_FOLDS
    parts = spread(
        lambda fold: fit(folds != fold)(pairs.second[folds == fold]),
        np.unique(folds).tolist(),
        "Transferring",
    )
    return in_row_order(parts, folds)


def _rms(differences: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(differences))))


def _with_trust(
    target: Target, pairs: Pairs, move: Relocation, outputs: tuple[Floats, Floats]
) -> Target:
    """The domain check and intervals, widened by what the transfer leaves of the difference.

    `outputs` are those on the first instrument and, held out, on the second.
    """
    # The check gets at least the offset, even where the prediction has no need of it.
    to_first = standardise.piecewise if move.method == "pds" else standardise.offset

    def domain_of(known: Mask) -> Domain:
        entry = to_first(pairs.first[known], pairs.second[known])
        return replace(target.domain, entry=Composition((entry, target.domain.entry)))

    on_second = _held_out(pairs, lambda known: domain_of(known).distances)
    added = on_second**2 - target.domain.distances(pairs.first) ** 2
    usual, usually_added = target.typical_distance, max(float(np.median(added)), 0)
    limit = max(1 + usually_added, usual**2 + upper_quantile(added, 1 - FALSE_ALARMS))
    domain = replace(
        domain_of(np.ones(move.pairs, dtype=bool)), weights=target.domain.weights / limit
    )
    distance = math.sqrt((usual**2 + usually_added) / limit)
    moved = replace(
        target, domain=domain, typical_distance=distance, evidence=target.evidence.after(move)
    )
    if not (isinstance(target, QuantityTarget) and isinstance(moved, QuantityTarget)):
        assert isinstance(moved, ClassTarget)
        if check := moved.check:
            entered = _held_out(pairs, lambda known: domain_of(known).entry)
            first = target.domain.entry(pairs.first)
            check = widened(check, *map(check.distances, (first, entered), outputs))
        sharpness = moved.sharpness / (1 + (move.difference / target.error) ** 2)
        return replace(moved, sharpness=sharpness, check=check)
    half_width = math.hypot(target.typical_interval, stdtrit(move.pairs, 0.975) * move.difference)
    base = half_width / math.sqrt(1 + target.interval.growth * distance**2)
    return replace(moved, interval=replace(target.interval, base=base))
