"""Many traces as one array: a shared time step, each pulse's place, its noise and its window."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log

import numpy as np
from scipy import fft

from overtone.arrays import MAD_TO_SD, Floats, Indices
from overtone.errors import OvertoneError
from overtone.terahertz.slab import Complexes, single
from overtone.terahertz.traces import Trace

# Padding to a multiple of 200 ps puts every instrument's spectra on multiples of 0.005 THz.
_PADDED_PS, _RECORD_PS = 200, 110
# The highest of thousands of noise points is under five standard deviations.
_PULSE_IN_DEVIATIONS = 6
# No instrument does much better than 100 dB; past it, a noiseless trace shows only its window.
_BEST_DYNAMIC_RANGE = 1e5


@dataclass(frozen=True)
class TimeGrid:
    """The time step in ps, the points of the longest record, and the points after padding."""

    step: float
    points: int
    padded: int

    @classmethod
    def shared_by(cls, traces: Sequence[Trace]) -> "TimeGrid":
        """A grid about as fine as the coarsest trace: no ratio exists past its last frequency."""
        coarsest = max(trace.even[1] for trace in traces)
        longest = max(trace.even[1] * len(trace.time) for trace in traces)
        period = _PADDED_PS * ceil(longest / _RECORD_PS)
        padded = fft.next_fast_len(round(period / coarsest), real=True)
        return cls(period / padded, ceil(longest * padded / period - 1e-3), padded)

    @property
    def time(self) -> Floats:
        return single(np.arange(self.points) * self.step)

    @property
    def frequency(self) -> Floats:
        return fft.rfftfreq(self.padded, self.step).round(9)

    def spectrum(self, fields: Floats) -> Complexes:
        return fft.rfft(fields, self.padded)

    def fields(self, spectrum: Complexes) -> Floats:
        return fft.irfft(spectrum, self.padded)[:, : self.points]


@dataclass(frozen=True)
class Pulses:
    """Traces on one grid, a row each, less their offsets. Each row keeps its own start time."""

    fields: Floats
    start: Floats
    duration: Floats
    noise: Floats  # the standard deviation of white noise that would give the floor

    @classmethod
    def of(cls, traces: Sequence[Trace], grid: TimeGrid) -> "Pulses":
        distinct = {trace: row for row, trace in enumerate(dict.fromkeys(traces))}
        alike = defaultdict(list)
        for trace in distinct:
            alike[len(trace.time), round(1e6 * log(trace.even[1] / grid.step))].append(trace)
        fields = np.zeros((len(distinct), grid.points), np.float32)
        start, duration, noise = np.empty((3, len(distinct)))
        for (count, mismatch), group in alike.items():
            rows, step = [distinct[trace] for trace in group], group[0].even[1]
            raw = _centred(group)
            start[rows], duration[rows] = [trace.even[0] for trace in group], (count - 1) * step
            noise[rows] = _noise(raw, step) * np.sqrt(step / grid.step)
            even = (_resampled(raw, step, grid) if mismatch else raw)[:, : grid.points]
            fields[rows, : even.shape[1]] = even
        return cls(fields, start, duration, noise)[np.array([distinct[t] for t in traces])]

    def __getitem__(self, rows: Indices) -> "Pulses":
        return Pulses(*(values[rows] for values in vars(self).values()))


def window(time: Floats, pulse: Floats, before: Floats, after: Floats) -> Floats:
    """Flat about each pulse and its ringing, with smooth ends. A bell would flatten the lines."""
    since, before, after = time - single(pulse)[:, None], single(before), single(after)
    rise = (since + before[:, None]) * (2 / before[:, None])
    fall = (after[:, None] - since) * (5 / after[:, None])
    ramp = np.clip(np.minimum(rise, fall), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def cycle(amplitude: Floats, frequency: Floats) -> Floats:
    """The period of each pulse's mean frequency in ps, which is about the pulse's length."""
    # The fourth power keeps a wide floor of noise from pulling the mean up.
    weights = np.square(np.square(amplitude[:, 1:] / amplitude.max(axis=1, keepdims=True)))
    return weights.sum(axis=1) / (weights @ single(frequency[1:]))


def lag(sample: Complexes, blank: Complexes, blank_pulse: Floats, grid: TimeGrid) -> Floats:
    """How far into its record each sample's pulse is, less the blank's, by cross-correlation."""
    match = fft.irfft(sample * blank.conj(), grid.padded)
    best = match.argmax(axis=1)
    left, top, right = (match[np.arange(len(best)), (best + i) % grid.padded] for i in (-1, 0, 1))
    shift = (best + (left - right) / (2 * (left - 2 * top + right))) * grid.step
    period = grid.padded * grid.step
    return shift - period * np.round((shift + blank_pulse - grid.time[-1] / 2) / period)


def _centred(traces: Sequence[Trace]) -> Floats:
    fields = np.array([trace.even[2] for trace in traces])
    fields = single(fields - fields[:, :1])
    fields -= _median(fields)[:, None]
    size = np.abs(fields)
    flat = size.max(axis=1) <= _PULSE_IN_DEVIATIONS * MAD_TO_SD * _median(size)
    if flat.any():
        raise OvertoneError(
            f"{traces[flat.argmax()].origin}: no pulse stands out of the noise. Check that the "
            "scan covers the pulse and that the beam is not blocked, or leave this trace out."
        )
    return fields


def _median(values: Floats) -> Floats:
    """Of each row. `np.median` also looks for missing values, at several times the cost."""
    middle = values.shape[1] // 2
    return np.partition(values, middle, axis=1)[:, middle]


def _noise(fields: Floats, step: float) -> Floats:
    """The larger of the noise at the highest frequencies and the noise ahead of the pulse.

    The first is the more precise, but a lock-in amplifier's filter makes it too low.
    """
    count = fields.shape[1]
    size, place = fft.next_fast_len(count, real=True), np.arange(count)
    frequency = fft.rfftfreq(size, step)
    ends = np.clip(np.minimum(place, place[::-1]) / (0.03 * count), 0, 1)
    ends = single(np.sin(np.pi / 2 * ends) ** 2)
    amplitude = np.abs(fft.rfft(fields * ends, size))
    # The median amplitude of Gaussian noise is √ln 2 of its root mean square.
    highest = _median(amplitude[:, -len(frequency) // 5 :]) / np.sqrt(log(2) * (ends @ ends))

    length = cycle(amplitude, frequency)
    lead = np.abs(fields).argmax(axis=1) - 2 * length / step
    reach = max(int(lead.max()), 1)
    share = single(np.minimum(place[:reach] / np.maximum(lead, 1)[:, None], 1))
    bell = np.square(share * (1 - share))
    # Drift and the pulse's own foot lie lower; the band of most instruments ends in this range.
    probed = np.minimum(np.linspace(1.5, 6, 41) / length[:, None] * step * size, size // 2)
    ahead = np.take_along_axis(fft.rfft(fields[:, :reach] * bell, size), probed.astype(int), 1)
    ahead = _median(np.abs(ahead)) / np.sqrt(log(2) * np.square(bell).sum(axis=1) + 1e-30)
    ahead[lead * step < 2 * length] = 0
    least = amplitude.max(axis=1) / _BEST_DYNAMIC_RANGE / np.sqrt(count)
    return np.maximum.reduce([highest, ahead, least])


def _resampled(fields: Floats, step: float, grid: TimeGrid) -> Floats:
    """Through the spectrum, as interpolation in time would damp the high frequencies."""
    from scipy.signal import czt

    frequency = grid.frequency[grid.frequency * step <= 0.5]
    turn = np.exp(-2j * np.pi * step / (grid.padded * grid.step))
    return grid.fields(czt(fields, len(frequency), turn) * (step / grid.step))
