"""The usable band of each spectrum, and its phase with no whole turn gained or lost."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from overtone.arrays import Floats, Indices, Mask
from overtone.data.axis import runs
from overtone.terahertz.slab import Complexes, logarithm, single

# Amplitudes over the noise's root mean square. Noise alone passes the first at one point in
# 8,000, and never the second.
USABLE, CERTAIN = 3.0, 6.0
LOWEST = 0.1  # THz; longer waves pass round a sample as well as through it
_WIDEST_LINE = 0.3  # THz; a signal that is lost for longer has ended
_DEEP_LINE = 1.5  # nepers below both its sides
_TURNS = 2j * np.pi * np.arange(-6, 7)[:, None]


def usable(clearance: Floats, peak: Indices, frequency: Floats) -> Mask:
    """The band about each peak, from the signal over the noise. Narrow gaps are part of it."""
    widest = round(_WIDEST_LINE / frequency[1])
    reach = max(np.flatnonzero((clearance > USABLE).any(axis=0)).max(initial=0), peak.max()) + 2
    clearance = np.where(frequency[:reach] < LOWEST, 0, clearance[:, :reach])
    top = peak.max()
    stop = _end(clearance, peak, widest)
    first = top + 1 - _end(clearance[:, top::-1], top - peak, widest)
    place = np.arange(len(frequency))
    return (place >= first[:, None]) & (place < stop[:, None])


def _end(clearance: Floats, peak: Indices, widest: int) -> Indices:
    """The first lost point after the last certain one that no wide gap cuts off from the peak."""
    clearance = np.pad(clearance, [(0, 0), (0, widest + 1)])
    place = np.arange(clearance.shape[1], dtype=np.int32)
    onward = place >= peak[:, None]
    certain, lost = (clearance > CERTAIN) & onward, (clearance < USABLE) & onward
    count = lost.cumsum(axis=1, dtype=np.int32)
    ended = (count - np.maximum.accumulate(count * certain, axis=1) > widest).argmax(axis=1)
    last = np.maximum((place * (certain & (place < ended[:, None]))).max(axis=1), peak)
    return (lost & (place >= last[:, None])).argmax(axis=1)


def unwrapped(
    ratio: Complexes, amplitude: Floats, clearance: Floats, band: Mask, frequency: Floats
) -> tuple[Complexes, Floats]:
    """The logarithm of a ratio from which the pulse's delay has been taken out.

    What remains of the phase changes slowly, and tends to nothing at zero frequency. Also
    returns by what part of a turn it misses that.
    """
    log_ratio = logarithm(np.where(band & (ratio != 0), ratio, 1))
    turns = np.round(np.diff(log_ratio.imag, axis=1) / (2 * np.pi)).cumsum(axis=1)
    log_ratio.imag[:, 1:] -= 2 * np.pi * turns

    reach = round(_WIDEST_LINE / frequency[1]) // 2 * 2 + 1
    level = np.where(band, log_ratio.real, -np.inf)
    below, above = (maximum_filter1d(level, reach, origin=way * (reach // 2)) for way in (1, -1))
    doubtful = band & ((clearance < USABLE) | (level + _DEEP_LINE < np.minimum(below, above)))
    for row in np.flatnonzero(doubtful.any(axis=1)):
        _bridge_lines(log_ratio[row], doubtful[row], band[row], frequency)

    # A deep line bends the phase, so the anchor lies below the first that has signal under it.
    trusted = amplitude * (band & ~doubtful)
    begun = np.logical_or.accumulate(trusted > 0.2 * trusted.max(axis=1, keepdims=True), axis=1)
    trusted *= ~np.logical_or.accumulate(doubtful & begun, axis=1)
    turns = _turns_at_zero(log_ratio.imag, trusted, frequency)
    log_ratio.imag -= 2 * np.pi * np.round(turns)[:, None]
    return log_ratio, np.abs(turns - np.round(turns))


def _turns_at_zero(phase: Floats, amplitude: Floats, frequency: Floats) -> Floats:
    """The phase at zero frequency, from a line through the strong low side of the spectrum."""
    weights = np.square(amplitude)
    weights /= weights.sum(axis=1, keepdims=True)
    weights *= weights.cumsum(axis=1) - weights < 0.4
    weights /= weights.sum(axis=1, keepdims=True)
    middle = weights @ single(frequency)
    offset = single(frequency) - middle[:, None]
    weighted = weights * phase
    slope = (weighted * offset).sum(axis=1) / ((weights * offset**2).sum(axis=1) + 1e-12)
    return (weighted.sum(axis=1) - slope * middle) / (2 * np.pi)


def _bridge_lines(log_ratio: Complexes, doubtful: Mask, band: Mask, frequency: Floats) -> None:
    """Mends, in place, the turns that unwrapping missed inside a deep line.

    Across a line the logarithm is a straight background plus c/(x − pole). Multiplied out, that
    is linear in the pole, and only with the right number of turns does it fit both sides.
    """
    # Noise lifts single points of a saturated line over the floor.
    doubtful = maximum_filter1d(doubtful, 2 * round(0.015 / frequency[1]) + 1)
    for line in runs(doubtful[1:] != doubtful[:-1]):
        if not doubtful[line.start]:
            continue
        x = frequency - frequency[line].mean()
        near = band & ~doubtful & (np.abs(x) < np.ptp(frequency[line]) / 2 + _WIDEST_LINE)
        others = np.cumsum(np.diff(doubtful, prepend=False) & doubtful)
        near &= others == others[line.start] - (x < 0)
        if min((near & (x < 0)).sum(), (near & (x > 0)).sum()) < 4:
            continue
        x, tried = x[near], log_ratio[near] + _TURNS * (x[near] > 0)
        basis = np.linalg.qr(np.vander(x, 3))[0]
        plain, times_x = (y - y @ basis @ basis.T for y in (tried, tried * x))
        pole = (plain.conj() * times_x).sum(axis=1) / (np.abs(plain) ** 2).sum(axis=1)
        misfit = np.abs((times_x - pole[:, None] * plain) / (x - pole[:, None])).sum(axis=1)
        # Fringes blur the verdict, and unwrapping seldom slips in a shallow line.
        depth = log_ratio.real[near].max() - log_ratio.real[line].min()
        if depth > 2 * _DEEP_LINE or misfit.min() < misfit[len(_TURNS) // 2] / 2:
            log_ratio[(line.start + line.stop) // 2 :] += _TURNS[misfit.argmin()]
