"""Samples against their blanks: the windows, the spectra, the band and the transfer function."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.terahertz import band, slab
from overtone.terahertz.pulses import Pulses, TimeGrid, window
from overtone.terahertz.slab import Complexes, single


@dataclass(frozen=True)
class PulsePairs:
    """Samples and blanks, a row each. Times are in ps, and a pulse's counts from its row's start.

    Both traces get the same window, each about its own pulse, so that what the instrument adds
    to every pulse cancels in the ratio.
    """

    grid: TimeGrid
    sample: Pulses
    blank: Pulses
    thickness: Floats
    sample_pulse: Floats
    blank_pulse: Floats
    cycle: Floats
    before: Floats
    after: Floats
    required: Floats  # the ends of a band that is wanted however faint it is, or NaN

    def __getitem__(self, rows: Indices) -> "PulsePairs":
        return PulsePairs(self.grid, *(values[rows] for values in list(vars(self).values())[1:]))

    @property
    def delay(self) -> Floats:
        return self.sample.start + self.sample_pulse - self.blank.start - self.blank_pulse

    @property
    def group_index(self) -> Floats:
        return 1 + slab.LIGHT * self.delay / self.thickness

    @property
    def echo_delay(self) -> Floats:
        return 2 * self.group_index * self.thickness / slab.LIGHT

    def windowed(self, pulses: Pulses, pulse: Floats) -> tuple[Complexes, Floats]:
        """The spectra, and the root mean square of their noise."""
        weights = window(self.grid.time, pulse, self.before, self.after)
        floor = pulses.noise * np.sqrt(np.einsum("ij,ij->i", weights, weights))
        return self.grid.spectrum(pulses.fields * weights), single(floor)


class Transmission:
    """Sample over blank, up to the highest frequency that any row can use."""

    def __init__(self, pairs: PulsePairs) -> None:
        self.pairs = pairs
        sample, self.sample_floor = pairs.windowed(pairs.sample, pairs.sample_pulse)
        blank, self.blank_floor = pairs.windowed(pairs.blank, pairs.blank_pulse)
        self.sample_amplitude, self.blank_amplitude = np.abs(sample), np.abs(blank)
        clearance = np.minimum(
            self.sample_amplitude / self.sample_floor[:, None],
            self.blank_amplitude / self.blank_floor[:, None],
        )
        frequency = pairs.grid.frequency
        peak = (clearance * (frequency >= band.LOWEST)).argmax(axis=1)
        self.best_clearance = clearance[np.arange(len(peak)), peak]
        usable = band.usable(clearance, peak, frequency)
        usable |= (frequency >= pairs.required[:, :1]) & (frequency <= pairs.required[:, 1:])
        self.kept = kept = np.s_[:, : np.flatnonzero(usable.any(axis=0)).max(initial=1) + 1]
        self.frequency, self.band, self.clearance = (
            frequency[kept[1]],
            usable[kept],
            clearance[kept],
        )
        self.path = slab.air_path(single(self.frequency), single(pairs.thickness)[:, None])
        self.sample, self.blank = sample[kept], blank[kept]

    @property
    def log_ratio(self) -> Complexes:
        return self._unwrapped[0]

    @property
    def turn_missed(self) -> Floats:
        """How far the phase at zero frequency is from none: half a turn for an inverted trace."""
        return self._unwrapped[1]

    @cached_property
    def _unwrapped(self) -> tuple[Complexes, Floats]:
        pairs, angular = self.pairs, single(2 * np.pi * self.frequency)
        lag = single(pairs.sample_pulse - pairs.blank_pulse)[:, None]
        ratio = (
            self.sample
            / np.where(self.band, self.blank, 1)
            * slab.exponential(1j * (angular * lag))
        )
        amplitude = self.sample_amplitude[self.kept]
        rest, missed = band.unwrapped(ratio, amplitude, self.clearance, self.band, self.frequency)
        return rest - 1j * (angular * single(pairs.delay)[:, None]), missed

    def index(self, wanted: Mask, echoes: bool) -> Complexes:
        """The complex index in the bands of the wanted rows, and the group index elsewhere."""
        index = np.repeat(single(self.pairs.group_index)[:, None] + 0j, len(self.frequency), axis=1)
        points = self.band & wanted[:, None]
        index[points] = slab.solve(self.log_ratio[points], self.path[points], echoes)
        return index
