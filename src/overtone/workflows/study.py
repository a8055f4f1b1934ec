"""The samples of one target, checked and divided into calibration folds and a test set."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.assessment import splits
from overtone.assessment.figures import figures_of
from overtone.data.columns import batch_labels
from overtone.data.kin import FEWEST_SAMPLES, note_kinship
from overtone.data.lab_values import OTHER, LabValues
from overtone.data.labelled import Labelled, measured_values, with_values
from overtone.data.spectra import (
    Spectra,
    as_text,
    check_spectra,
    first_rows,
    numbered,
    sample_means,
)
from overtone.data.training import Training, linked, spectrum_prints
from overtone.errors import OvertoneError, TooLittleError, counted, each_once, listed, suggestion
from overtone.files import PathLike
from overtone.io.reading import read
from overtone.notes import note
from overtone.options.base import NOTHING
from overtone.options.recipe import Design, Recipe, SpectraLike
from overtone.options.rules import is_splitter
from overtone.runtime.figures import Figures
from overtone.runtime.fitting import decided
from overtone.runtime.intake import check_signal
from overtone.runtime.provenance import Provenance
from overtone.workflows.companions import with_companions
from overtone.workflows.exclusions import Roster
from overtone.workflows.splitters import check_tested, folds_and_uses, note_splitter

FEWEST_GROUPS = 3
GIVEN_IN_PYTHON = "given in Python"


@dataclass(frozen=True)
class Study:
    """All that methods need in order to be judged alike."""

    target: str
    calibration: Labelled
    test: Labelled | None
    data: Training
    folds: Indices
    prints: Indices  # of the calibration spectra
    without_value: tuple[str, ...]  # the samples left out for lack of a lab value
    design: Design  # with its test set as text, and names and labels as the data spell them
    excluded: dict[str, str]  # the samples left out of this target, each with any reason
    recent_in_test: Mask | None = None  # as `data.recent` is for the calibration
    uses: Indices | None = None  # of a splitter that makes no plain folds: see `as_uses`

    @property
    def seed(self) -> int:
        return self.design.seed or 0

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(map(str, self.data.classes))

    @cached_property
    def by_measurement(self) -> Training:
        """The data as scored. `data` has a sample's measurements together, to learn from."""
        return replace(self.data, samples=self.calibration.measurements)

    @cached_property
    def likely_samples(self) -> Indices:
        """Each row's. They are what counts as evidence."""
        return linked(self.calibration.kin.families, self.prints)

    @cached_property
    def tests(self) -> tuple[Indices, Indices]:
        """The rows that are tested, split after split, and the number of the prediction that each
        is averaged into. With plain folds, those are all the rows and their measurements.
        """
        measurements = self.calibration.measurements
        if self.uses is None:
            return np.arange(len(measurements)), measurements
        split, rows = np.nonzero(self.uses < 0)
        return rows, numbered(split * len(measurements) + measurements[rows])

    @property
    def tested(self) -> Indices:
        """The first row of each cross-validated prediction."""
        rows, predictions = self.tests
        return rows[first_rows(predictions)]

    @property
    def inputs(self) -> list[Spectra]:
        return [part.spectra for part in (self.calibration, self.test) if part]

    def figures_on(self, rows: Mask, outputs: Floats) -> Figures:
        """Of some calibration scans, from the outputs for all of them."""
        measurements = numbered(self.calibration.measurements[rows])
        predicted = decided(sample_means(outputs[rows], measurements), self.classes)
        reference = self.calibration.values[rows][first_rows(measurements)]
        return figures_of(reference, predicted, self.classes)

    def only(self, pick: Callable[[Spectra], Mask]) -> "Study":
        """The study on some of its scans, each in the fold that it had."""
        rows = pick(self.calibration.spectra)
        test = None
        if self.test and (tested := pick(self.test.spectra)).any():
            test = self.test[tested]
        if (uses := self.uses) is not None:
            uses = uses[:, rows]
            uses = uses[(uses < 0).any(axis=1) & (uses > 0).any(axis=1)]
        return replace(
            self,
            calibration=self.calibration[rows],
            test=test,
            data=self.data.rows(rows),
            folds=numbered(self.folds[rows]),
            prints=self.prints[rows],
            uses=uses,
        )

    def check_enough(self) -> None:
        """Refuses samples that cannot be both learned from and checked."""
        _check_enough(self.target, self.data, self.design)
        check_tested(self.data, self.uses)


def plan(spectra: Spectra, target: str, design: Design) -> Study:
    """Refuses data that cannot give a calibration, before any method runs."""
    check_spectra(spectra)
    test = None if design.test == NOTHING else design.test
    group = None if design.group == NOTHING else design.group
    authentic, seed = design.authentic, design.seed or 0
    roster = Roster(spectra, (design.target if isinstance(design, Recipe) else ()) or [target])
    exclusions = [one.text for one in roster.exclusions(design.exclude)]
    spectra, excluded = roster.without(design.exclude, target)
    lab, measured = measured_values(spectra, target, True if authentic else design.classes)
    if authentic:
        authentic = _authentic_label(spectra, lab, authentic)
        lab = lab.spelled_as((), authentic)
    everything, without_value = with_values(spectra, lab, measured)
    prints = spectrum_prints(everything.spectra.values)
    calibration, held_out = everything, None
    if isinstance(test, str) and _is_a_rule(test):
        rows = _test_rows(test, everything, _training(everything, prints, group, authentic), seed)
        calibration, held_out, prints = everything[~rows], everything[rows], prints[~rows]
    elif test is not None:
        held_out = _separate_test(test, spectra, lab, authentic)
    data = _training(calibration, prints, group, authentic)
    data = with_companions(data, calibration, lab.name, roster, design)
    note_kinship(calibration.kin, calibration.samples)
    if isinstance(test, Spectra):
        test = listed(test.paths or test.sources) or GIVEN_IN_PYTHON
    design = replace(
        design.part(Design), test=test, group=group, authentic=authentic, exclude=exclusions
    )
    _check_enough(lab.name, data, design)
    folds, uses = folds_and_uses(data, design.cv, seed)
    if is_splitter(design.cv):  # which no model file can hold
        check_tested(data, uses)
        note_splitter(design.cv, data, uses)
        design = replace(design, cv=int(folds.max()) + 1)
    study = Study(
        lab.name, calibration, held_out, data, folds, prints, without_value, design, excluded
    )
    return replace(study, uses=uses)


def no_target(spectra: Spectra) -> OvertoneError:
    headers = map(str, spectra.table.columns[1:])
    return OvertoneError(f"Name the lab values with `--target`. {suggestion('', headers)}")


def data_fingerprint(studies: Iterable[Study]) -> str:
    """A SHA-256 of the spectra, axis, lab values and grouping that were fitted."""
    total = hashlib.sha256()
    for study in studies:
        data = study.data
        total.update(study.prints.tobytes())
        for numbers in (data.axis, data.y, data.samples, data.groups):
            total.update(numbers.astype("<f8").tobytes())
        total.update("\0".join(study.classes).encode())
    return total.hexdigest()


def made_from(studies: Sequence[Study], notes: Iterable[str]) -> Provenance:
    inputs = [spectra for study in studies for spectra in study.inputs]
    made = Provenance.now(inputs, notes)
    return replace(made, data_fingerprint=data_fingerprint(studies), seed=studies[0].seed)


def _is_a_rule(test: str) -> bool:
    return not Path(test).exists() and bool(splits.RULE.match(test) or "=" in test)


def _authentic_label(spectra: Spectra, lab: LabValues, label: str) -> str:
    if label.strip().casefold() == OTHER:
        raise OvertoneError(
            f'"{OTHER}" is what a one-class model calls the rest. Rename the class.'
        )
    rows = spectra.with_facts(**{lab.name: lab.values}).matching(f"{lab.name}={label}")
    return lab.values[rows.argmax()]


def _training(
    labelled: Labelled, prints: Indices, group: str | None, authentic: str | None
) -> Training:
    spectra, y, classes = labelled.spectra, labelled.values, np.empty(0)
    if authentic:
        classes, y = np.array([authentic, OTHER], dtype=object), (y != authentic).astype(int)
    elif y.dtype == object:
        classes, y = np.unique(y, return_inverse=True)
    # A spectrum entered twice would otherwise be predicted from its own copy.
    ties = [labelled.kin.families, prints]
    # A few names that come back with new lab values, as a silo's does, are places and no samples.
    if not spectra.sample_rule and spectra.samples.max() + 1 >= FEWEST_SAMPLES:
        ties.append(spectra.samples)
    if group:
        batches = as_text(spectra.column(group)).str.casefold()
        if (batches == "").any():
            place = spectra.place(int((batches == "").argmax()))
            raise OvertoneError(f"{place} has no {group}. Fill it in, or do without `--group`.")
        ties.append(numbered(batches))
    named = tuple(numbered(labels) for labels in batch_labels(spectra.table))
    return Training(
        spectra.values,
        y,
        spectra.axis,
        labelled.samples,
        linked(*ties),
        classes,
        spectra.unit,
        named,
        facts=spectra.facts(),
    )


def _test_rows(test: str, labelled: Labelled, data: Training, seed: int) -> Mask:
    if splits.RULE.match(test):
        rows = splits.held_out_rows(test, data, seed)
    else:
        rows = labelled.spectra.matching(test)
    if rows.all():
        raise OvertoneError(f"`--test {test}` takes every sample, and leaves none to calibrate on.")
    names, samples, families = labelled.spectra.names, labelled.samples, labelled.kin.families
    if both := each_once(names[rows & np.isin(samples, samples[~rows])]):
        raise OvertoneError(
            f"`--test {test}` divides the scans of {listed(both)} between calibration and test, "
            "which would flatter the error. Keep each sample on one side."
        )
    if both := each_once(names[rows & np.isin(families, families[~rows])]):
        note(
            "These test samples may be scans of calibration samples, which flatters the test: "
            f"{listed(both)}."
        )
    return rows


def _separate_test(
    test: PathLike | SpectraLike, spectra: Spectra, lab: LabValues, authentic: str | None
) -> Labelled:
    if not isinstance(test, Spectra):
        if not (isinstance(test, str) and Path(test).exists()):
            raise OvertoneError(
                f"`--test {test}`: there is no such file. Give a file, COLUMN=VALUE, ks:0.25, "
                "random:0.25 or last:0.25."
            )
        test = read(test)
    check_signal(test.signal, spectra.signal)
    own, measured = measured_values(test, lab.name, lab.is_classes)
    held_out = with_values(test, own.spelled_as(set(lab.values), authentic), measured)[0]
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


def _check_enough(target: str, data: Training, design: Design) -> None:
    group, authentic = design.group, design.authentic
    if not len(data.y) or (authentic and data.y.min() > 0):
        raise TooLittleError(f"No sample with a value for {target} is left to calibrate on.")
    if authentic:  # it alone is learned
        data = replace(data.rows(data.y == 0), classes=data.classes[:1])
    if data.sample_count < FEWEST_SAMPLES:
        raise TooLittleError(
            f"Too few samples: {data.sample_count} with a value for {target} are left to calibrate "
            f"on. At least {FEWEST_SAMPLES} are needed, and 50 or more are usual."
        )
    if np.ptp(data.y) == 0 and not authentic:
        only = data.classes[0] if data.is_classes else f"{data.y[0]:g}"
        raise TooLittleError(
            f"{target} is constant: it is {only} for every calibration sample. "
            "Add samples that differ in it."
        )
    if data.groups.max() + 1 < FEWEST_GROUPS:
        cause = (
            f"Samples that share a {group} or a spectrum"
            if group
            else "Identical spectra, and likely scans of one sample,"
        )
        raise TooLittleError(
            f"{cause} stay in one fold, which leaves {counted(data.groups.max() + 1, 'fold')}. "
            f"At least {FEWEST_GROUPS} are needed. If each row is a sample, give `--samples "
            "by-row`."
        )
    scarce = [c for i, c in enumerate(data.classes) if len(set(data.groups[data.y == i])) < 2]
    if scarce:
        raise TooLittleError(
            f"These classes of {target} have only one {group or 'sample'} each: {listed(scarce)}. "
            "They cannot be both learned and checked. Add more, or empty those cells."
        )
