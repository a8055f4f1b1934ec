"""Samples scanned on two instruments, paired by name and put on one axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overtone.arrays import Floats, Indices, Values
from overtone.data.axis import ranges, span_text
from overtone.data.columns import instrument_columns
from overtone.data.kin import kinship
from overtone.data.spectra import Spectra, as_text, first_rows, numbered, sample_means
from overtone.data.training import spectrum_prints
from overtone.errors import OvertoneError, each_once, listed
from overtone.runtime.intake import check_signal
from overtone.runtime.matching import Match, match
from overtone.runtime.model import Model
from overtone.runtime.operations import Composition, Filter, Operation, Scale

FEWEST_PAIRS = 5


@dataclass(frozen=True)
class Pairs:
    """One row a sample, on the model's axis."""

    axis: Floats
    unit: str | None
    names: Values
    first: Floats
    second: Floats
    prints: Indices  # of their scans on both instruments
    regrid: Operation | None = None  # from the second instrument's axis, if that is another
    lacking: str = ""  # the ranges that the model uses and the second does not measure
    crop: str = "none"  # the step that leaves those out

    @cached_property
    def families(self) -> Indices:
        """Each pair's likely sample, since `T1_rep1` and `T1_rep2` are one."""
        spectra = Spectra(self.first, self.axis, {"sample": self.names})
        return numbered(kinship(spectra, spectra.samples, None).families)


def pair_up(model: Model, source: Spectra, destination: Spectra) -> Pairs:
    """One side may hold more samples than the other, but each of the smaller's must pair."""
    check_signal(destination.signal, model.signal or source.signal)
    for flag, side in (("--from", source), ("--to", destination)):
        _check_one_instrument(flag, side)
    sides = [
        {name.casefold(): place for place, name in enumerate(one.names[first_rows(one.samples)])}
        for one in (source, destination)
    ]
    only_from, only_to = (sorted(own.keys() - other.keys()) for own, other in (sides, sides[::-1]))
    if only_from and only_to:
        raise OvertoneError(
            "The transfer samples do not pair by name. Only in `--from`: "
            f"{listed(only_from)}. Only "
            f"in `--to`: {listed(only_to)}. Give each sample the same name on both instruments."
        )
    shared = [name for name in sides[1] if name in sides[0]]
    if len(shared) < FEWEST_PAIRS:
        raise OvertoneError(
            f"Too few pairs: {len(shared)} samples were scanned on both instruments. "
            f"At least {FEWEST_PAIRS} are needed, and 15 are usual."
        )
    rows = [[side[name] for name in shared] for side in sides]
    first = sample_means(model.intake.aligned(source)[0], source.samples)[rows[0]]
    second = sample_means(destination.values, destination.samples)[rows[1]]
    names = destination.names[first_rows(destination.samples)][rows[1]]
    scans = (
        one.values[np.isin(one.samples, own)]
        for one, own in zip((source, destination), rows, strict=True)
    )
    prints = np.concatenate([spectrum_prints(values) for values in scans])
    if np.array_equal(destination.axis, model.axis):
        return Pairs(model.axis, model.unit, names, first, second, prints)
    middle = np.arange(len(model.axis)) == len(model.axis) // 2
    found = match(destination.axis, destination.unit, model.axis, model.unit, middle)
    regrid = _regrid(found, first.mean(axis=0))
    absent = ranges(model.axis, model.intake.needed & ~found.covered)
    lacking = listed(span_text(*span, model.unit) for span in absent)
    kept = ",".join(f"{low!r}..{high!r}" for low, high in ranges(model.axis, found.covered))
    crop = f"crop([{kept}])" if absent else "none"
    return Pairs(
        model.axis, model.unit, names, first, regrid(second), prints, regrid, lacking, crop
    )


def _check_one_instrument(flag: str, scans: Spectra) -> None:
    """The mean of several instruments' scans would give a model for none of them."""
    for column in instrument_columns(scans.table):
        names = each_once(filter(None, as_text(scans.table[column])))
        if len({name.casefold() for name in names}) > 1:
            raise OvertoneError(
                f"`{flag}` holds scans from {listed(names)}, by its column {column}. Give those of "
                "one. For one model that serves them all, give these scans and the calibration's, "
                "with their lab values, to overtone calibrate with `--like`."
            )


def _regrid(found: Match, filling: Floats) -> Operation:
    """Points that the second instrument does not reach are filled with a constant."""
    covered = found.covered
    if covered.all():
        return found.operation
    spaced = Filter((covered.cumsum() - 1).clip(0), covered[:, None] * 1.0)
    return Composition((found.operation, spaced, Scale(-filling * ~covered, np.ones(1))))
