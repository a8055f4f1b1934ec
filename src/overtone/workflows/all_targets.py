"""Validating or monitoring every target of a model in one run."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from overtone.data.spectra import Spectra, check_spectra
from overtone.errors import OvertoneError, TooLittleError, each_once
from overtone.notes import collected_notes, note
from overtone.options.base import NOTHING, is_nothing, values_of
from overtone.options.jobs import MonitorOptions, ValidateOptions
from overtone.runtime.derived import Derived
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.scopes import scope_of
from overtone.runtime.target import Target
from overtone.workflows.correction import corrected_model
from overtone.workflows.monitor import Monitored, run_monitoring
from overtone.workflows.scoring import ModelCheck
from overtone.workflows.validate import Validated, run_validation


def overall(outcomes: Iterable[bool | None]) -> bool | None:
    """False if any part failed, and True only if every one passed."""
    found = set(outcomes)
    return False if False in found else None if None in found else True


@dataclass(frozen=True, eq=False, repr=False)
class ValidatedAll(ModelCheck):
    parts: dict[str, Validated]  # by their targets' names
    untested: dict[str, str]  # the reason for each of the others
    corrected: Model | None  # with each correction that is worth it

    def outcome(self, one: Target | Derived) -> bool | None:
        """A derived value has that of its worst input."""
        parts = (self.parts.get(target.name) for target in self.model.inputs_of(one))
        return overall(part.passed if part else None for part in parts)

    @property
    def passed(self) -> bool | None:
        """None if none failed, and some are inconclusive or untested."""
        return overall(map(self.outcome, self.model.targets))

    def differences(self, one: Derived) -> pd.Series:
        """Predicted minus reference, for the samples that have a lab value of every input."""
        if not set(one.inputs) <= set(self.parts):
            return pd.Series(dtype=float)
        tables = (self.parts[name].table.groupby("sample") for name in one.inputs)
        both = pd.concat([own[["predicted", "reference"]].mean() for own in tables], axis=1)
        predicted, reference = (
            one.answers(values, np.zeros_like(values), np.ones(len(one.inputs)))[""]
            for values in (both[[key]].to_numpy(float) for key in ("predicted", "reference"))
        )
        return pd.Series(predicted - reference, both.index).dropna()


@dataclass(frozen=True, eq=False, repr=False)
class MonitoredAll(ModelCheck):
    parts: dict[str, Monitored]

    def outcome(self, one: Target | Derived) -> bool | None:
        """Whether a target is in control or, for a derived value, all its inputs are."""
        return overall(self.parts[t.name].in_control for t in self.model.inputs_of(one))

    @property
    def in_control(self) -> bool | None:
        """None if there is no alarm, and some are inconclusive."""
        return overall(map(self.outcome, self.model.targets))


def validate_all(model: Model, spectra: Spectra, options: ValidateOptions) -> ValidatedAll:
    _check(model, spectra, options)
    with collected_notes() as notes:
        parts, untested = _each_validated(model, spectra, options, len(model.targets))
    if not parts:
        raise OvertoneError("\n".join(each_once(untested.values())))
    if untested:  # which cannot fail by chance, and so must not ease the others' tests
        with collected_notes(quiet=True):
            parts = _each_validated(model, spectra, options, len(parts))[0]
    made = Provenance.now([spectra], notes)
    changed = [part.corrected.target(name) for name, part in parts.items() if part.corrected]
    corrected = corrected_model(model, changed, made) if changed else None
    return ValidatedAll(model, options, made, spectra, parts, untested, corrected)


def _each_validated(
    model: Model, spectra: Spectra, options: ValidateOptions, targets: int
) -> tuple[dict[str, Validated], dict[str, str]]:
    """The results, and why each of the other targets has none."""
    parts, untested = {}, {}
    for target in model.targets:
        own = replace(options, target=target.name)
        if target.classes:  # to which an error or a correction for all does not apply
            for name in ("max_error", "lab_error", "correct"):
                own = replace(own, **{name: _scoped(model, getattr(own, name))})  # type: ignore[arg-type]
        try:
            parts[target.name] = _validated(model, spectra, own, targets)
        except TooLittleError as error:
            untested[target.name] = str(error)
    return parts, untested


def _validated(model: Model, spectra: Spectra, options: ValidateOptions, targets: int) -> Validated:
    """Samples that are too few for a correction can still be tested."""
    try:
        return run_validation(model, spectra, options, targets)
    except TooLittleError as error:
        part = run_validation(model, spectra, replace(options, correct=None), targets)
        note(f"{options.target} is not corrected. {error}")
        return part


def monitor_all(model: Model, spectra: Spectra, options: MonitorOptions) -> MonitoredAll:
    _check(model, spectra, options)
    parts = {}
    with collected_notes() as notes:
        for target in model.targets:
            own = replace(options, target=target.name)
            try:
                parts[target.name] = run_monitoring(model, spectra, own)
            except TooLittleError as error:
                note(str(error))
                without = replace(own, lab_column=NOTHING)
                parts[target.name] = run_monitoring(model, spectra, without)
    return MonitoredAll(model, options, Provenance.now([spectra], notes), spectra, parts)


def _scoped(model: Model, value: object) -> list[str]:
    """Those of an option's values that are for one target."""
    return [text for text in map(str, values_of(value)) if scope_of(text, model.names)[0]]


def _check(model: Model, spectra: Spectra, options: MonitorOptions) -> None:
    check_spectra(spectra)
    for text in values_of(options.lab_column):
        if not (is_nothing(text) or _scoped(model, text)):
            raise OvertoneError(
                f'Say whose lab values "{text}" holds, as in `--lab-column '
                f"{model.names[0]}:COLUMN`, or test one target with `--target`."
            )
