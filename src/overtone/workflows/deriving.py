"""The derived values that a calibration is asked for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from overtone.data.kin import FEWEST_SAMPLES
from overtone.data.lab_units import is_other_unit
from overtone.errors import OvertoneError, listed
from overtone.notes import note
from overtone.options.base import apart, is_nothing
from overtone.runtime.derived import Derived
from overtone.runtime.formula import parse_formula
from overtone.runtime.limits import Specification
from overtone.runtime.model import OWN_COLUMNS, Model

_HEAD = re.compile(r"([^[\]<>≤≥]+)(?:\[([^[\]]*)\])?")
_MOST_DERIVED = 100


def derived_values(
    texts: Iterable[str], has_classes: Mapping[str, bool], old: Model | None
) -> list[Derived]:
    """Those that are given, after those of the old model that still have their inputs."""
    texts = list(filter(None, apart(texts)))
    if len(texts) > _MOST_DERIVED:
        raise OvertoneError(f"A model may have up to {_MOST_DERIVED} derived values.")
    given = [_parsed(text, has_classes) for text in texts if not is_nothing(text)]
    names = {name.casefold() for name in [*has_classes, *(one.name for one in given)]}
    quantities = {name.casefold() for name, is_classes in has_classes.items() if not is_classes}
    kept = []
    for one in old.derived if old and not any(map(is_nothing, texts)) else ():
        if lacking := [name for name in one.inputs if name.casefold() not in quantities]:
            note(f"The old model's {one.name} is dropped, since it needs {listed(lacking)}.")
        elif one.name.casefold() not in names:
            kept.append(_parsed(one.text, has_classes))
    _check_names([one.name for one in kept + given], list(has_classes))
    return kept + given


def _parsed(text: str, has_classes: Mapping[str, bool]) -> Derived:
    head, _, formula = (part.strip() for part in text.partition("="))
    if not (formula and (parts := _HEAD.fullmatch(head))):
        raise OvertoneError(
            '`--derive` takes a name, any unit in brackets, and a formula: "protein_dm [%] = '
            f'100 * protein / (100 - moisture)". It was given "{text[:100]}".'
        )
    program, inputs = parse_formula(formula, has_classes)
    if labels := [name for name in inputs if has_classes[name]]:
        raise OvertoneError(f"{labels[0]} holds classes, which a formula cannot use.")
    one = Derived(
        name=parts[1].strip(),
        unit=(parts[2] or "").strip() or None,
        formula=formula,
        program=program,
        inputs=inputs,
        correlation=np.eye(len(inputs)),
    )
    any_values = np.random.default_rng(0).uniform(1, 2, (1, len(inputs)))
    if np.isnan(one.answers(any_values, 0 * any_values, np.ones(len(inputs)))[""][0]):
        raise OvertoneError(f'The formula "{formula}" never has a value. Does it divide by zero?')
    return one


def _check_names(names: Sequence[str], targets: Sequence[str]) -> None:
    """No two of `predict`'s columns may have one header."""

    def headers(name: str) -> set[str]:
        return {own.casefold() for own in (name, *(f"{name}_{key}" for key in OWN_COLUMNS))}

    taken = OWN_COLUMNS.union(*map(headers, targets))
    for name in names:
        if headers(name) & taken:
            raise OvertoneError(f'The name "{name}" is taken. Give the derived value another.')
        taken |= headers(name)


def with_limits(
    one: Derived, given: Specification | None, old: Model | None, units: Mapping[str, str | None]
) -> Derived:
    """It keeps its old limits, unless it is given others or a unit changes."""
    earlier = {own.name.casefold(): own for own in old.derived} if old else {}
    before = earlier.get(one.name.casefold())
    if old and before:
        was = {target.name.casefold(): target.unit for target in old.targets}
        for name in one.inputs if before.formula == one.formula else ():
            if is_other_unit(was.get(name.casefold()), units[name]):
                raise OvertoneError(
                    f"The formula of {one.name} was written for {name} in {was[name.casefold()]}, "
                    f"and not in {units[name]}. Give a new one with `--derive`, or `--derive none`."
                )
        if given is not None:
            before.specification.note_dropped(given, one.name)
        elif not is_other_unit(before.unit, one.unit):
            given = before.specification
        elif before.specification:
            note(f"{one.name} has another unit, so its old limits are dropped.")
    return replace(one, specification=given or Specification())


def with_correlation(one: Derived, predictions: Mapping[str, pd.DataFrame]) -> Derived:
    """From the cross-validated errors of the samples that have a value for every input."""
    held_out = (predictions[name].query("set == 'cv'") for name in one.inputs)
    by_sample = [(own["predicted"] - own["reference"]).groupby(own["sample"]) for own in held_out]
    errors = pd.concat([own.mean() for own in by_sample], axis=1).dropna()
    if len(errors) < FEWEST_SAMPLES or (errors.nunique() < 2).any():
        note(
            f"Too few samples have all of {listed(one.inputs)} to show how their errors go "
            f"together, so the intervals of {one.name} allow for the worst."
        )
        return one
    # Normal scores of the ranks, so that one mixed-up sample cannot make errors seem to cancel.
    scores = ndtri(errors.rank().to_numpy() / (len(errors) + 1))
    return replace(one, correlation=np.atleast_2d(np.corrcoef(scores.T)), samples=len(errors))
