"""The samples of one target, checked and divided into calibration folds and a test set."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from overtone.arrays import Indices, Mask, Values
from overtone.assessment import splits
from overtone.assessment.folds import make_folds
from overtone.data.lab_values import OTHER, LabValues, lab_values
from overtone.data.spectra import Spectra, as_text, first_rows, numbered
from overtone.data.training import Training, fingerprints, linked
from overtone.errors import OvertoneError, counted, listed, suggestion
from overtone.files import PathLike
from overtone.io.reading import read
from overtone.notes import note
from overtone.options.rules import FOLDS, whole
from overtone.runtime.model import check_signal
from overtone.runtime.target import Target

FEWEST_SAMPLES = 10
FEWEST_GROUPS = 3
TestSpec = str | PathLike | Spectra | None


@dataclass(frozen=True)
class Labelled:
    """Spectra that all have a lab value."""

    spectra: Spectra
    values: Values

    def __getitem__(self, rows: Mask) -> "Labelled":
        return Labelled(self.spectra[rows], self.values[rows])

    @property
    def names(self) -> Values:
        """One for each sample."""
        return self.spectra.names[first_rows(self.spectra.samples)]

    @property
    def reference(self) -> Values:
        """One lab value for each sample."""
        return self.values[first_rows(self.spectra.samples)]


@dataclass(frozen=True)
class Study:
    """All that methods need in order to be judged alike."""

    target: str
    calibration: Labelled
    test: Labelled | None
    data: Training
    folds: Indices
    fingerprints: Indices
    without_value: tuple[str, ...]  # the samples left out for lack of a lab value
    settings: dict[str, Any]  # test, group, cv and seed, as they were given
    seed: int

    def only(self, pick: Callable[[Spectra], Mask]) -> "Study":
        """The study on some of its scans, each in the fold that it had."""
        rows = pick(self.calibration.spectra)
        test = (
            self.test[pick(self.test.spectra)]
            if self.test and pick(self.test.spectra).any()
            else None
        )
        return replace(
            self,
            calibration=self.calibration[rows],
            test=test,
            data=self.data.rows(rows),
            folds=numbered(self.folds[rows]),
            fingerprints=self.fingerprints[rows],
        )

    def check_enough(self) -> None:
        """Refuses samples that cannot be both learned from and checked."""
        _check_enough(self.target, self.data, self.settings)


def plan(
    spectra: Spectra,
    target: str,
    *,
    test: TestSpec = None,
    group: str | None = None,
    cv: int | str | None = None,
    classes: bool | None = None,
    authentic: str | None = None,
    exclude: Iterable[str] = (),
    seed: int = 0,
) -> Study:
    """Refuses data that cannot give a calibration, before any method runs."""
    if not isinstance(spectra, Spectra):
        raise OvertoneError("Pass overtone.read(path), or overtone.Spectra(values, axis, table).")
    if cv is not None and not FOLDS.allows(cv):
        raise OvertoneError(f"--cv must be {FOLDS.wants}, not {cv!r}.")
    if not whole(0, 2**32 - 1).allows(seed):
        raise OvertoneError(f"--seed must be a whole number from 0, not {seed!r}.")
    spectra, excluded = _without(spectra, exclude)
    lab = lab_values(spectra, target, True if authentic else classes)
    if authentic:
        authentic = _authentic_label(spectra, lab, authentic)
        lab = lab.spelled_as((), authentic)
    everything, without_value = with_values(spectra, lab)
    prints = fingerprints(everything.spectra.values)
    calibration, held_out = everything, None
    if isinstance(test, str) and _is_a_rule(test):
        rows = _test_rows(test, everything, _training(everything, prints, group, authentic), seed)
        calibration, held_out, prints = everything[~rows], everything[rows], prints[~rows]
    elif test is not None:
        held_out = _separate_test(test, spectra, lab, authentic)
    data = _training(calibration, prints, group, authentic)
    given = listed(test.sources) or "given in Python" if isinstance(test, Spectra) else test
    settings: dict[str, Any] = {
        "test": given and str(given),
        "group": group,
        "cv": cv,
        "seed": seed,
    }
    settings |= {"classes": classes, "authentic": authentic, "exclude": excluded}
    _check_enough(lab.name, data, settings)
    folds = make_folds(data, cv, seed)
    return Study(
        lab.name, calibration, held_out, data, folds, prints, without_value, settings, seed
    )


def repeatable_settings(target: Target, spectra: Spectra) -> dict[str, Any]:
    """The arguments of `plan` that made a target, less those that these spectra cannot meet."""
    settings = {key: value for key, value in target.facts["settings"].items() if key != "period"}
    settings["exclude"] = sorted(set(settings["exclude"]) & set(spectra.names))
    test = settings["test"]
    try:
        if test and not splits.RULE.match(test):
            spectra.matching(test)
    except OvertoneError:  # a file, or a column that these data lack
        settings["test"] = None
    return settings


def _is_a_rule(test: str) -> bool:
    return not Path(test).exists() and bool(splits.RULE.match(test) or "=" in test)


def _authentic_label(spectra: Spectra, lab: LabValues, label: str) -> str:
    if label.strip().casefold() == OTHER:
        raise OvertoneError(
            f'"{OTHER}" is what a one-class model calls the rest. Rename the class.'
        )
    return lab.values[spectra.with_facts(**{lab.name: lab.values}).matching(f"{lab.name}={label}")][
        0
    ]


def _without(spectra: Spectra, names: Iterable[str]) -> tuple[Spectra, list[str]]:
    """The spectra of all other samples, and the names as the data spell them."""
    excluded, known = [], dict.fromkeys(spectra.names)
    for given in map(str, names):
        # One name may hold a comma; otherwise commas divide names.
        for name in [given] if given in known else map(str.strip, given.split(",")):
            alike = (
                [name] if name in known else [k for k in known if k.casefold() == name.casefold()]
            )
            if not alike:
                raise OvertoneError(
                    f'There is no sample "{name}" to exclude. {suggestion(name, known)}'
                )
            excluded += alike
    kept = ~spectra.table["sample"].isin(excluded).to_numpy()
    if not kept.any():
        raise OvertoneError("Every sample is excluded.")
    return spectra if kept.all() else spectra[kept], list(dict.fromkeys(excluded))


def with_values(spectra: Spectra, lab: LabValues) -> tuple[Labelled, tuple[str, ...]]:
    """The rows that have a lab value, and the names of the samples that have none."""
    if not lab.known.any():
        source = listed(spectra.sources, 3) or "the spectra"
        raise OvertoneError(f"No sample in {source} has a value for {lab.name}. Enter the values.")
    missing = tuple(dict.fromkeys(spectra.names[~lab.known]))
    if not missing:
        return Labelled(spectra, lab.values), ()
    note(f"Left out {counted(len(missing), 'sample')} with no {lab.name}: {listed(missing)}.")
    return Labelled(spectra, lab.values)[lab.known], missing


def _training(
    labelled: Labelled, prints: Indices, group: str | None, authentic: str | None
) -> Training:
    spectra, y, classes = labelled.spectra, labelled.values, np.empty(0)
    if authentic:
        classes, y = np.array([authentic, OTHER], dtype=object), (y != authentic).astype(int)
    elif y.dtype == object:
        classes, y = np.unique(y, return_inverse=True)
    # A spectrum entered twice would otherwise be predicted from its own copy.
    ties = [spectra.samples, prints]
    if group:
        batches = as_text(spectra.column(group)).str.casefold()
        for row in np.flatnonzero(batches == "")[:1]:
            raise OvertoneError(
                f"{spectra.place(row)} has no {group}. Fill it in, or drop --group."
            )
        ties.append(numbered(batches))
    return Training(spectra.values, y, spectra.axis, ties[0], linked(*ties), classes, spectra.unit)


def _test_rows(test: str, labelled: Labelled, data: Training, seed: int) -> Mask:
    if splits.RULE.match(test):
        rows = splits.held_out_rows(test, data, seed)
    else:
        rows = labelled.spectra.matching(test)
    if rows.all():
        raise OvertoneError(f"--test {test} takes every sample, and leaves none to calibrate on.")
    names = labelled.spectra.names
    both = sorted(set(names[rows]) & set(names[~rows]))
    if both:
        raise OvertoneError(
            f"--test {test} divides the scans of {listed(both)} between calibration and test, "
            "which would flatter the error. Keep each sample on one side."
        )
    return rows


def _separate_test(
    test: PathLike | Spectra, spectra: Spectra, lab: LabValues, authentic: str | None
) -> Labelled:
    if not isinstance(test, Spectra):
        if not Path(test).exists():
            raise OvertoneError(
                f"--test {test}: there is no such file. Give a file, COLUMN=VALUE, ks:0.25, "
                "random:0.25 or last:0.25."
            )
        test = read(test)
    check_signal(test.signal, spectra.signal)
    own = lab_values(test, lab.name, lab.is_classes).spelled_as(set(lab.values), authentic)
    held_out = with_values(test, own)[0]
    # A name alone proves nothing, since two files may both count from 1.
    known = set(zip(spectra.names, lab.values, strict=True))
    again = [
        pair[0] for pair in zip(held_out.names, held_out.reference, strict=True) if pair in known
    ]
    if len(again) == len(held_out.names) and not lab.is_classes:
        raise OvertoneError(
            f"Every test sample ({listed(again, 3)}) is also a calibration sample, by name and lab "
            "value, which would flatter the error. Take them out of the calibration data."
        )
    if again:
        note(
            f"These test samples have the name and value of a calibration sample: {listed(again)}."
        )
    return held_out


def _check_enough(target: str, data: Training, settings: dict[str, Any]) -> None:
    group, authentic = settings["group"], settings["authentic"]
    if not len(data.y) or (authentic and data.y.min() > 0):
        raise OvertoneError(f"No sample with a value for {target} is left to calibrate on.")
    if authentic:  # it alone is learned
        data = replace(data.rows(data.y == 0), classes=data.classes[:1])
    if data.sample_count < FEWEST_SAMPLES:
        raise OvertoneError(
            f"Too few samples: {data.sample_count} with a value for {target} are left to calibrate "
            f"on. At least {FEWEST_SAMPLES} are needed, and 50 or more are usual."
        )
    if np.ptp(data.y) == 0 and not authentic:
        only = data.classes[0] if data.is_classes else f"{data.y[0]:g}"
        raise OvertoneError(
            f"{target} is constant: it is {only} for every calibration sample. "
            "Add samples that differ in it."
        )
    if data.groups.max() + 1 < FEWEST_GROUPS:
        cause = f"Samples that share a {group} or a spectrum" if group else "Identical spectra"
        raise OvertoneError(
            f"{cause} stay in one fold, which leaves {counted(data.groups.max() + 1, 'fold')}. "
            f"At least {FEWEST_GROUPS} are needed."
        )
    scarce = [c for i, c in enumerate(data.classes) if len(set(data.groups[data.y == i])) < 2]
    if scarce:
        raise OvertoneError(
            f"These classes of {target} have only one {group or 'sample'} each: {listed(scarce)}. "
            "They cannot be both learned and checked. Add more, or empty those cells."
        )
