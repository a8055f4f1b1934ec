"""The yearly update: a model made again on more data, and set against the old one."""

from dataclasses import replace

import numpy as np

from overtone.assessment import splits
from overtone.assessment.figures import figures_of
from overtone.assessment.paired import sign_flip_p
from overtone.data.spectra import Spectra, sample_means
from overtone.errors import OvertoneError, counted, listed
from overtone.notes import note
from overtone.options.recipe import Recipe
from overtone.runtime.evidence import Evidence, Update
from overtone.runtime.fitting import decided
from overtone.runtime.limits import specifications
from overtone.runtime.memory import Memory
from overtone.runtime.model import Model
from overtone.workflows.evaluation import Trial
from overtone.workflows.study import Study

_FEWEST_TO_COMPARE = 3


def inherited(old: Model, given: Recipe, spectra: Spectra) -> Recipe:
    """The old model's recipe, but for what is given. Exclusions add up."""
    earlier = applicable(old.recipe, spectra)
    if earlier.test != old.recipe.test and given.test is None:
        note(
            f"The old model's test set, {old.recipe.test}, is not part of these data, so there "
            "is none."
        )
    if absent := [name for name in old.recipe.exclude if name not in earlier.exclude]:
        note(
            f"The old model's excluded samples {listed(absent)} are not in these data. They stay "
            "on the record."
        )
    recipe = replace(earlier, **{one.name: value for one, value in given.given()})  # type: ignore[arg-type]
    before = {target.name.casefold(): target for target in old.targets}
    kept = [before.get(name.strip().casefold()) for name in recipe.target]
    # A unit and limits belong to their target, and stay with it unless it is given others.
    limited = specifications(given.spec, dict.fromkeys(recipe.target, False))
    limits = [
        text
        for name, target in zip(recipe.target, kept, strict=True)
        if target and name not in limited
        for text in target.specification.texts(name)
    ]
    return replace(
        recipe,
        exclude=[*earlier.exclude, *given.exclude],
        target_unit=given.target_unit or [(target and target.unit) or "" for target in kept],
        spec=[*limits, *given.spec],
    )


def applicable(recipe: Recipe, spectra: Spectra) -> Recipe:
    """The recipe, less the exclusions and the test set that these spectra do not hold."""
    names, test = set(spectra.names), recipe.test
    try:
        if isinstance(test, str) and not splits.RULE.match(test):
            spectra.matching(test)
    except OvertoneError:  # a file, or a column that these data lack
        test = None
    return replace(recipe, test=test, exclude=[name for name in recipe.exclude if name in names])


def what_changed(old: Recipe, new: Recipe) -> str:
    """For the new model's history."""
    changes = []
    for one in Recipe.options():
        before, after = (one.shown(getattr(recipe, one.name)) for recipe in (old, new))
        if before != after:
            changes.append(f'{one.name} from "{before}" to "{after}"')
    how = f"changing {'; '.join(changes)}" if changes else "with the same settings"
    return f"Calibrated again, {how}"


def on_new_samples(old: Model, study: Study, trial: Trial) -> Update | None:
    """The old model has never seen them; the new one's predictions are from folds without them."""
    before = next((t for t in old.targets if t.name.casefold() == study.target.casefold()), None)
    if before is None or bool(before.classes) != bool(study.classes):
        return None
    reference, olds, news = [], [], []
    for part, labelled in (("cv", study.calibration), ("test", study.test)):
        if labelled is not None:
            spectra = labelled.spectra
            by_scan = before.operation(old.intake.aligned(spectra)[0])
            said = decided(sample_means(by_scan, labelled.measurements), before.classes)
            new = ~before.evidence.knows(
                spectra.values, labelled.measurements, labelled.names, labelled.reference, said
            )
            reference += labelled.reference[new].tolist()
            olds += said[new].tolist()
            news += trial.predictions["predicted"][trial.predictions["set"] == part][new].tolist()
    absent = _absent(before.evidence, trial.evidence.memory)
    if absent:
        note(
            f"{counted(absent, 'sample')} of the old model's {before.evidence.samples:,} for "
            f"{study.target} had no "
            "part in the new one. To keep what they taught, give the old data too."
        )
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
