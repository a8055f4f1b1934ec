"""A finished calibration: all that is needed to predict, and the record of how it was made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.errors import OvertoneError, listed
from overtone.files import PathLike
from overtone.runtime.matching import Match, match
from overtone.runtime.operations import Operation, Series
from overtone.runtime.polynomials import interpolation
from overtone.runtime.record import Record
from overtone.spectra import Spectra, first_rows, sample_means


@dataclass(frozen=True, eq=False)
class Stage(Record):
    """One fitted step of a chain."""

    step: str  # as it is written in a chain
    summary: str  # what it chose, in words
    operation: Operation
    axis: Floats  # of its output


@dataclass(frozen=True, eq=False)
class Target(Record):
    """The model of one quantity, or of one set of classes."""

    name: str
    unit: str | None
    classes: tuple[str, ...]  # none for a quantity
    stages: tuple[Stage, ...]
    reference: Floats  # each calibration sample's lab value, or the number of its class
    out_of_fold: Floats  # (samples, outputs), from the validator
    fingerprints: Indices  # of the calibration spectra
    facts: dict[str, Any]  # the method, figures of merit and verdict

    @cached_property
    def operation(self) -> Series:
        """From spectra to one column of values, or to one column of scores for each class."""
        return Series(tuple(stage.operation for stage in self.stages))

    def decide(self, outputs: Floats) -> Values:
        """Values or labels, from the operation's outputs."""
        if self.classes:
            return np.array(self.classes, dtype=object)[outputs.argmax(axis=1)]
        return outputs[:, 0]

    @cached_property
    def error(self) -> float:
        """The cross-validated error of the outputs."""
        truth = self.reference[:, None]
        if self.classes:
            truth = truth == np.arange(len(self.classes))
        return float(np.sqrt(np.mean((self.out_of_fold - truth) ** 2)))


@dataclass(frozen=True, eq=False, repr=False)
class Model(Record):
    """What `overtone.load` returns."""

    axis: Floats
    unit: str | None
    signal: str | None
    probe: Floats  # the mean calibration spectrum
    targets: tuple[Target, ...]
    made: dict[str, Any]  # date, versions, seed, files and the data's fingerprint

    def __repr__(self) -> str:
        return f"<Model of {listed(target.name for target in self.targets)}>"

    @cached_property
    def needed(self) -> Mask:
        """The axis points on which a prediction depends."""
        example = self.probe[None]
        wanted = [np.ones(target.out_of_fold.shape[1], dtype=bool) for target in self.targets]
        needs = [t.operation.needs(w, example) for t, w in zip(self.targets, wanted, strict=True)]
        return np.logical_or.reduce(needs)

    def predict(self, spectra: Spectra, *, per_scan: bool = False) -> pd.DataFrame:
        """One row a sample, in input order, with its scans' predictions averaged."""
        X = self.aligned(spectra)
        samples = np.arange(len(spectra)) if per_scan else spectra.samples
        columns = {"sample": spectra.names[first_rows(samples)]}
        for target in self.targets:
            columns[target.name] = target.decide(sample_means(target.operation(X), samples))
        return pd.DataFrame(columns | {"scans": np.bincount(samples)})

    def aligned(self, spectra: Spectra) -> Floats:
        """The values on this model's axis. The probe fills in absent points that it never uses."""
        if not isinstance(spectra, Spectra):
            raise OvertoneError(
                "A model needs the axis as well as the values. Pass overtone.read(path) or "
                "overtone.Spectra(values, axis)."
            )
        try:
            check_signal(spectra.signal, self.signal)
            same_unit = None in (spectra.unit, self.unit) or spectra.unit == self.unit
            if same_unit and np.array_equal(spectra.axis, self.axis):
                return spectra.values
            found = match(spectra.axis, spectra.unit, self.axis, self.unit, self.needed)
            if found.interpolates:
                self._check_resolution(found)
        except OvertoneError as error:
            raise OvertoneError(f"{listed(spectra.sources, 3) or 'New spectra'}: {error}") from None
        return self._filled(found, spectra.values)

    def _filled(self, found: Match, values: Floats) -> Floats:
        if found.covered.all():
            return found.operation(values)
        X = np.tile(self.probe, (len(values), 1))
        X[:, found.covered] = found.operation(values)
        return X

    def _check_resolution(self, found: Match) -> None:
        """Takes the probe to the new grid and back, to see whether that grid can carry it."""
        inside = found.positions.clip(
            2 * self.axis[0] - self.axis[1], 2 * self.axis[-1] - self.axis[-2]
        )
        returned = self._filled(found, interpolation(self.axis, inside)(self.probe[None]))
        for target in self.targets:
            shift = abs(target.operation(returned) - target.operation(self.probe[None])).max()
            if shift > target.error:
                raise OvertoneError(
                    f"The points are too far apart for this model: resampling alone would move "
                    f"{target.name} by {shift:.3g}, more than its error of {target.error:.3g}. "
                    "Scan at a finer step, or calibrate again with smoothing or at this step."
                )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes the model file. An existing file is replaced only with `overwrite`."""
        from overtone.runtime.model_file import save

        save(self, path, overwrite)


def check_signal(given: str | None, wanted: str | None) -> None:
    """Refuses spectra that are known to measure something else."""
    if given and wanted and given != wanted:
        raise OvertoneError(
            f"The spectra hold {given}, and the calibration holds {wanted}. Export them as "
            f"{wanted}, or correct the label with --signal."
        )
