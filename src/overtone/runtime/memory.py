"""The samples that had a part in a model, by which a test on them again is known for what it is."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.kin import FEWEST_SAMPLES, stem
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
    values: Indices = field(default_factory=_none)

    @classmethod
    def of(cls, prints: Indices, names: Values, values: Values) -> Self:
        """From the prints of spectra, and their samples' names and lab values or labels."""
        stems = [stem(name) for name in names]
        by_name, by_stem = (sample_prints(own, values) for own in (names, stems))
        return cls(prints, by_name, by_stem, name_prints(names), value_prints(np.unique(values)))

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
            copies |= self._renamed(values)
        return copies if is_chance else copies | again

    def _renamed(self, values: Floats) -> Mask:
        """Known lab values, if nearly all are known while the values next to them are not."""
        distinct = np.unique(values[~np.isnan(values)])
        # Mixtures are made to the same few levels again and again.
        are_levels = len(self.values) < len(np.unique(self.samples)) / 2
        if len(distinct) < FEWEST_SAMPLES or are_levels:
            return np.zeros(len(values), dtype=bool)
        step = np.diff(distinct).min()
        beside = (distinct[:, None] + step * np.array([-2, -1, 1, 2])).ravel()
        found, chance = (np.isin(value_prints(v), self.values).mean() for v in (distinct, beside))
        spread = np.sqrt(max(chance * (1 - chance), 0.05) / len(distinct))
        return np.isin(value_prints(values), self.values) & (found > max(0.9, chance + 4 * spread))


def value_prints(values: Values) -> Indices:
    return sample_prints([""] * len(values), values)
