"""The yearly update: a model made again on more data, and set against the old one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from overtone.assessment import splits
from overtone.assessment.figures import figures_of
from overtone.assessment.paired import sign_flip_p
from overtone.data.lab_units import is_other_unit
from overtone.data.lab_values import holds_labels
from overtone.data.spectra import Spectra, sample_means
from overtone.errors import OvertoneError, counted, listed
from overtone.notes import note
from overtone.options.base import Options, is_nothing
from overtone.options.reading import Reading
from overtone.options.recipe import Recipe
from overtone.runtime.evidence import Evidence, Update
from overtone.runtime.fitting import decided
from overtone.runtime.limits import Specification
from overtone.runtime.memory import Memory
from overtone.runtime.model import Model
from overtone.runtime.scopes import narrowed, scope_of, with_methods
from overtone.runtime.target import Target
from overtone.spelling import spelled
from overtone.workflows.evaluation import Trial
from overtone.workflows.exclusions import Roster
from overtone.workflows.study import Study

_FEWEST_TO_COMPARE = 3


def inherited(old: Model, given: Recipe, spectra: Spectra) -> Recipe:
    """The old model's recipe, but for what is given. Exclusions add up.

    Units and limits belong to their targets, so only the given ones are in it.
    """
    earlier = narrowed(applicable(old.recipe, spectra), given.target or old.recipe.target)
    earlier = _for_targets(old, earlier, given, spectra)
    if earlier.test != old.recipe.test and given.test is None:
        note(
            f"The old model's test set, {old.recipe.test}, is not part of these data, so there "
            "is none."
        )
    if absent := absent_exclusions(old, given, spectra):
        note(
            f"The old model's excluded samples {listed(absent)} are not in these data. They stay "
            "on the record."
        )
    recipe = replace(earlier, **{one.name: value for one, value in given.given()})  # type: ignore[arg-type]
    _note_what_is_not_repeated(old, recipe, spectra)
    return replace(
        recipe,
        method=with_methods(earlier, given),
        exclude=[*(e for e in _standing(old, given, spectra) if e not in absent), *given.exclude],
        target_unit=given.target_unit,
        spec=given.spec,
        derive=given.derive,
    )


def _standing(old: Model, given: Recipe, spectra: Spectra) -> list[str]:
    """The old model's exclusions, less those that "none" or "fat:none" takes back."""
    targets, cleared = old.recipe.target, set()
    if not any(map(is_nothing, spectra.names)):
        scoped = (scope_of(text, targets) for text in given.exclude)
        cleared = {target for target, rest in scoped if is_nothing(rest)}
    texts = () if None in cleared else narrowed(old.recipe, given.target or targets).exclude
    return [text for text in texts if scope_of(text, targets)[0] not in cleared]


def absent_exclusions(old: Model, given: Recipe, spectra: Spectra) -> list[str]:
    """Those that stand, though these data lack their samples."""
    roster = Roster(spectra, old.recipe.target)
    return [text for text in _standing(old, given, spectra) if not roster.holds(text)]


def namesake(old: Model | None, name: str) -> Target | None:
    """The old model's target of that name."""
    targets = old.targets if old else ()
    return next((t for t in targets if t.name.casefold() == name.strip().casefold()), None)


def _for_targets(old: Model, earlier: Recipe, given: Recipe, spectra: Spectra) -> Recipe:
    """The recipe, less what suits only the old targets or their kind."""
    names = given.target or earlier.target
    others = [name for name in names if not namesake(old, name)]
    if others and not isinstance(earlier.lab_error, str | tuple):
        earlier = replace(earlier, lab_error=None)
    flag = "--authentic" if earlier.authentic else "--classes"
    if others and (earlier.authentic or earlier.classes is not None):
        if len(others) == len(names):
            earlier = replace(earlier, classes=None, authentic=None)
            if not given.authentic and given.classes is None:
                note(f"The old model's `{flag}` is not applied to {listed(others)}.")
        elif not given.authentic and given.classes is None:
            raise OvertoneError(
                f"The old model was made with `{flag}`, which would apply to {listed(others)} "
                "too. Give it again if that is meant, or calibrate the new targets on their own."
            )
    is_one_class = bool(given.authentic or earlier.authentic)
    classes = earlier.classes if given.classes is None else given.classes
    kinds = {bool(target.classes) for target in old.targets}

    def has_classes(name: str) -> bool:
        if is_one_class or classes is not None:
            return is_one_class or bool(classes)
        return holds_labels(spectra.column(name))

    is_alike = is_one_class == bool(old.recipe.authentic) and set(map(has_classes, names)) <= kinds
    if is_alike or given.method:
        return earlier
    note(
        f"The old model's method, {earlier.method}, was for another kind of target, so the "
        "default is used. Choose another with `--method`."
    )
    return replace(earlier, method=None)


def _note_what_is_not_repeated(old: Model, recipe: Recipe, spectra: Spectra) -> None:
    kept = filter(None, (namesake(old, name) for name in recipe.target))
    if adjusted := [target.name for target in kept if target.evidence.changes]:
        note(
            f"The old model was corrected or transferred for {listed(adjusted)}. That is not "
            "carried over: the new one suits the instrument and the lab of these data."
        )
    before, now = old.made.reading, spectra.reading
    if before and now and before.where and not now.where:
        note(
            f"The old model used only the rows with {listed(before.where)}, and this one uses "
            "all. To choose rows, give `--where`."
        )


def is_in_new_unit(before: Target, unit: str | None) -> bool:
    return is_other_unit(before.unit, unit)


def limits_after(
    before: Target | None,
    unit: str | None,
    given: Specification | None,
    classes: Sequence[str] = (),
) -> Specification:
    """A target keeps its limits, unless it is given others or its unit changes."""
    if before and is_in_new_unit(before, unit):
        limits = listed(before.specification.texts(before.name))
        note(
            f"{before.name} was in {before.unit}, and is now in {unit}, so the old and new models "
            "are not compared."
            + (f" The old limits, {limits}, are not carried over." if limits else "")
        )
    elif before and given is None:
        return before.specification.for_classes(classes, before.name)
    elif before and given:
        before.specification.note_dropped(given, before.name)
    return given or Specification()


def applicable(recipe: Recipe, spectra: Spectra) -> Recipe:
    """The recipe, less the exclusions and the test set that these spectra do not hold."""
    roster, test = Roster(spectra, recipe.target), recipe.test
    try:
        if isinstance(test, str) and not splits.RULE.match(test):
            spectra.matching(test)
    except OvertoneError:  # a file, or a column that these data lack
        test = None
    return replace(recipe, test=test, exclude=list(filter(roster.holds, recipe.exclude)))


def what_changed(old: Model, recipe: Recipe, reading: Reading | None) -> str:
    """For the new model's history."""
    changes = _differences(old.recipe, recipe)
    if old.made.reading and reading:
        changes += _differences(old.made.reading, reading)
    how = f"changing {'; '.join(changes)}" if changes else "with the same settings"
    if any(target.evidence.changes for target in old.targets):
        how += ", and without its correction or transfer"
    return spelled(f"Calibrated again, {how}")


def _differences(old: Options, new: Options) -> list[str]:
    """Another lab sheet is other data, and no other setting."""
    changes = []
    for one in new.options():
        before, after = (
            one.shown(getattr(options, one.name, one.default)) for options in (old, new)
        )
        if before != after and not one.is_path:
            changes.append(f'`{one.flag}` from "{before}" to "{after}"')
    return changes


def on_new_samples(old: Model, study: Study, trial: Trial, unit: str | None) -> Update | None:
    """The old model has never seen them; the new one's predictions are from folds without them."""
    before = namesake(old, study.target)
    if before is None or bool(before.classes) != bool(study.classes):
        return None
    absent = _absent(before.evidence, trial.evidence.memory)
    if absent:
        note(
            f"{counted(absent, 'sample')} of the old model's {before.evidence.samples:,} for "
            f"{study.target} had no "
            "part in the new one. To keep what they taught, give their spectra and lab values."
        )
    if is_in_new_unit(before, unit):
        return None
    reference, olds, news = [], [], []
    parts = (
        ("cv", study.calibration, study.data.recent),
        ("test", study.test, study.recent_in_test),
    )
    for part, labelled, recent in parts:
        if labelled is None:
            continue
        predicted = trial.predictions["predicted"][trial.predictions["set"] == part].to_numpy()
        if part == "cv":  # one of each sample, which a splitter's tests may not be
            predicted = decided(trial.evidence.out_of_fold, study.classes)
        if recent is not None:
            # Among the old samples, a new one with the lab value of one would pass for it.
            is_new = sample_means(recent * 1.0, labelled.measurements) == 1
            if not is_new.any():
                continue
            labelled, predicted = labelled[is_new[labelled.measurements]], predicted[is_new]
        spectra = labelled.spectra
        by_scan = before.operation(old.intake.aligned(spectra)[0])
        said = decided(sample_means(by_scan, labelled.measurements), before.classes)
        new = ~before.evidence.knows(
            spectra.values, labelled.measurements, labelled.names, labelled.reference, said
        )
        reference += labelled.reference[new].tolist()
        olds += said[new].tolist()
        news += predicted[new].tolist()
    if len(reference) < _FEWEST_TO_COMPARE:
        return Update(len(reference), absent=absent)
    truth, guesses = np.array(reference), np.array([olds, news])
    losses = (guesses != truth) * 1.0 if before.classes else (guesses - truth) ** 2
    return Update(
        len(reference),
        figures_of(reference, olds, before.classes),
        figures_of(reference, news, study.classes),
        sign_flip_p(losses[0] - losses[1]),
        absent,
    )


def _absent(old: Evidence, new: Memory) -> int:
    """How many of the old samples are not among the new, by their spectra or by name and value."""
    by_spectra = np.isin(old.memory.spectra, new.spectra).mean()
    by_name = np.isin(old.memory.samples, new.samples).mean()  # which agree by chance for a few
    return round(old.samples * (1 - (by_name if by_name > max(by_spectra, 0.5) else by_spectra)))
