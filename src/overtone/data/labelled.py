"""Spectra with their lab values, and the decision on which of their rows are one sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.kin import Kinship, kinship
from overtone.data.lab_values import LabValues, lab_values
from overtone.data.samples import measurements
from overtone.data.spectra import Spectra, first_rows, numbered
from overtone.errors import TooLittleError, counted, each_once, listed
from overtone.notes import note
from overtone.options.reading import BY_ROW


@dataclass(frozen=True)
class Labelled:
    """Spectra that all have a lab value."""

    spectra: Spectra
    values: Values
    measurements: Indices  # rows that share one are averaged, and scored as one

    def __getitem__(self, rows: Mask) -> "Labelled":
        return Labelled(self.spectra[rows], self.values[rows], numbered(self.measurements[rows]))

    @property
    def names(self) -> Values:
        """One for each measurement."""
        return self.spectra.names[first_rows(self.measurements)]

    @property
    def reference(self) -> Values:
        """One lab value for each measurement."""
        return self.values[first_rows(self.measurements)]

    @cached_property
    def samples(self) -> Indices:
        """Each row's sample. Measurements that have one name and one lab value are of one."""
        if self.spectra.sample_rule == BY_ROW:
            return self.measurements
        return numbered(self.spectra.samples * len(self.values) + numbered(self.values))

    @cached_property
    def kin(self) -> Kinship:
        return kinship(self.spectra, self.samples, self.values)


def with_values(
    spectra: Spectra, lab: LabValues, measured: Indices
) -> tuple[Labelled, tuple[str, ...]]:
    """The rows that have a lab value, and the names of the samples that have none."""
    if not lab.known.any():
        source = listed(spectra.sources, 3) or "the spectra"
        raise TooLittleError(f"No sample in {source} has a value for {lab.name}. Enter the values.")
    whole, missing = Labelled(spectra, lab.values, measured), each_once(spectra.names[~lab.known])
    if not missing:
        return whole, ()
    note(f"Left out {counted(len(missing), 'sample')} with no {lab.name}: {listed(missing)}.")
    return whole[lab.known], missing


def measured_values(
    spectra: Spectra,
    column: str,
    classes: bool | None,
    scores: Floats | None = None,
    regroup: Callable[[Indices], Indices] = numbered,
) -> tuple[LabValues, Indices]:
    """Each row's lab value and measurement. Files whose values or `scores` differ stay apart."""
    by_row = lab_values(spectra, column, classes, np.arange(len(spectra)))
    own = by_row.agreement_scores
    facts = spectra.facts(without=by_row.name)
    scores = own if scores is None else np.column_stack([scores, own])
    groups = regroup(measurements(facts, spectra.sample_rule, scores))
    if groups[-1] == len(groups) - 1:
        return by_row, groups
    return lab_values(spectra, column, by_row.is_classes, groups), groups
