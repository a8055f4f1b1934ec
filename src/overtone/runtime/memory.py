"""The samples that had a part in a model, by which a test on them again is known for what it is."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from overtone.arrays import Indices, Mask, Values
from overtone.data.kin import stem
from overtone.data.training import name_prints, sample_prints
from overtone.runtime.record import Record


def _none() -> Indices:
    return np.zeros(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Memory(Record):
    """Hashes, from which no name or spectrum can be read back."""

    spectra: Indices = field(default_factory=_none)
    samples: Indices = field(default_factory=_none)  # of each name with its lab value
    stems: Indices = field(default_factory=_none)  # the same, less what may count the scans
    names: Indices = field(default_factory=_none)

    @classmethod
    def of(cls, prints: Indices, names: Values, values: Values) -> Self:
        """From the prints of spectra, and their samples' names and lab values or labels."""
        stems = [stem(name) for name in names]
        return cls(
            prints, sample_prints(names, values), sample_prints(stems, values), name_prints(names)
        )

    def knows(self, prints: Indices, measurements: Indices, names: Values, values: Values) -> Mask:
        """For each measurement, whether it has a known spectrum, or a known name and lab value."""
        copies = np.bincount(measurements, np.isin(prints, self.spectra)) > 0
        stems, pairs = [stem(name) for name in names], np.append(self.samples, self.stems)
        again = np.isin(sample_prints(names, values), pairs)
        namesakes = np.isin(name_prints(names), self.names)
        if values.dtype == object:
            # Two sets of numbered samples, each sorted by class, agree in both.
            again &= ~np.char.isdigit(names.astype(str))
            is_chance = again.sum() < max(0.9 * namesakes.sum(), 5)
        else:
            by_stem = np.isin(sample_prints(stems, values), pairs)
            again |= by_stem & (by_stem.mean() > 0.3)
            is_chance = again.sum() < 0.3 * namesakes.sum()
        return copies if is_chance else copies | again
