"""From measurements to optical constants, a block of traces at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from overtone.arrays import Floats, Mask, Values
from overtone.errors import OvertoneError
from overtone.parallel import spread
from overtone.terahertz import band, echoes, slab
from overtone.terahertz.pulses import Pulses, TimeGrid, cycle, lag
from overtone.terahertz.traces import Measurement, Trace
from overtone.terahertz.transmission import PulsePairs, Transmission
from overtone.terahertz.units import MILLIMETRES

Band = tuple[float, float]  # its ends, in THz
NO_BAND = (np.nan, np.nan)
_BLOCK_POINTS = 200_000  # so that a block's arrays stay in the processor's cache
_LEAD_IN_CYCLES = 8  # earlier than this, a trace holds only noise
# A thickness in µm taken as mm gives an index below these, and one in m an index above them.
_INDICES = (1.005, 30.0)
_USUAL_INDICES = (1.1, 5.0)
_INVERTED = 0.4  # of a turn


@dataclass(frozen=True, eq=False, repr=False)
class Constants:
    """What the traces gave. `overtone.TerahertzResult` describes each array."""

    frequency: Floats
    sample_amplitude: Floats
    blank_amplitude: Floats
    sample_floor: Floats
    blank_floor: Floats
    index: Floats
    absorption: Floats
    saturated: Mask
    window: Floats
    echoes: Values


def optical_constants(measurements: Sequence[Measurement], required: Band = NO_BAND) -> Constants:
    """The optical constants of measurements that each have a blank and a thickness.

    Every row's band takes in the `required` one, even where its signal is lost in the noise.
    """
    grid = TimeGrid.shared_by([trace for one in measurements for trace in (one.trace, _blank(one))])
    size = max(_BLOCK_POINTS // grid.padded, 1)
    starts = range(0, len(measurements), size)
    blocks = spread(lambda at: _of_block(measurements[at : at + size], grid, required), starts)
    highest = max(np.flatnonzero(np.isfinite(block.index).any(axis=0))[-1] for block in blocks)
    shown = slice(2 * highest)
    joined = {
        name: np.concatenate([_shown(getattr(block, name), name, shown) for block in blocks])
        for name in list(vars(blocks[0]))[1:]
    }
    return Constants(grid.frequency[shown], **joined)


def _shown(values: Values, name: str, points: slice) -> Values:
    return values[:, points] if values.ndim == 2 and name != "window" else values


def _of_block(measurements: Sequence[Measurement], grid: TimeGrid, required: Band) -> Constants:
    pairs = _paired(measurements, grid, required)
    thick = echoes.quiet(pairs)
    while True:
        transmission = Transmission(echoes.cut(pairs, thick))
        _check_signal(measurements, transmission)
        index, modelled, stubborn = echoes.accounted_for(transmission)
        if not stubborn.any():
            break
        thick |= stubborn

    def widened(values: Values, outside: float) -> Values:
        whole = np.full(transmission.sample_amplitude.shape, outside, values.dtype)
        whole[transmission.kept] = np.where(transmission.band, values, outside)
        return whole

    pulse = pairs.sample.start + pairs.sample_pulse
    return Constants(
        grid.frequency,
        transmission.sample_amplitude * grid.step,
        transmission.blank_amplitude * grid.step,
        transmission.sample_floor * grid.step,
        transmission.blank_floor * grid.step,
        widened(index.real, np.nan),
        widened(slab.absorption(index, slab.single(transmission.frequency)), np.nan),
        widened(transmission.clearance < band.USABLE, False),
        np.column_stack([pulse - pairs.before, pulse + transmission.pairs.after]),
        np.select([thick, modelled], [echoes.WINDOWED, echoes.MODELLED], echoes.NONE),
    )


def _blank(measurement: Measurement) -> Trace:
    assert measurement.blank is not None
    return measurement.blank


def _paired(measurements: Sequence[Measurement], grid: TimeGrid, required: Band) -> PulsePairs:
    sample = Pulses.of([one.trace for one in measurements], grid)
    blank = _as_empty_beam(
        Pulses.of([_blank(one) for one in measurements], grid), measurements, grid
    )
    spectrum = grid.spectrum(sample.fields)
    blank_pulse = np.abs(blank.fields).argmax(axis=1) * grid.step
    distinct = blank.fields[:1] if (blank.fields == blank.fields[0]).all() else blank.fields
    sample_pulse = blank_pulse + lag(spectrum, grid.spectrum(distinct), blank_pulse, grid)
    length = cycle(np.abs(spectrum), grid.frequency)
    before = np.minimum(np.minimum(sample_pulse, blank_pulse), _LEAD_IN_CYCLES * length)
    after = np.minimum(sample.duration - sample_pulse, blank.duration - blank_pulse)
    clipped = np.minimum(before, after / 2) < length / 2
    if clipped.any():
        one = measurements[clipped.argmax()]
        raise OvertoneError(
            f"{one.trace.origin}: its pulse, or that of its blank ({_blank(one).origin}), is cut "
            "off by the end of the scan. Scan from a few ps before the pulse to well after it."
        )
    thickness = np.array([one.thickness for one in measurements], dtype=float)
    ends = np.tile(required, (len(thickness), 1))
    pairs = PulsePairs(
        grid, sample, blank, thickness, sample_pulse, blank_pulse, length, before, after, ends
    )
    for one, delay in zip(measurements, pairs.delay.tolist(), strict=True):
        _check_delay(one, delay)
    return pairs


def _as_empty_beam(blank: Pulses, measurements: Sequence[Measurement], grid: TimeGrid) -> Pulses:
    """Undoes a reference pellet's delay, faces and echoes. Its absorption stays, and so cancels."""
    thickness = np.array([one.blank_thickness or 0.0 for one in measurements])
    if not thickness.any():
        return blank
    index = np.array([one.blank_index if one.blank_thickness else 1.0 for one in measurements])
    echo = slab.round_trip(index[:, None], slab.air_path(grid.frequency, thickness[:, None]))
    gain = (index + 1) ** 2 / (4 * index)
    return replace(
        blank,
        fields=slab.single(grid.fields(grid.spectrum(blank.fields) * (1 - echo)) * gain[:, None]),
        start=blank.start - (index - 1) * thickness / slab.LIGHT,
        noise=blank.noise * gain,
    )


def _check_delay(one: Measurement, delay: float) -> None:
    assert one.thickness is not None
    extra = slab.LIGHT * delay / one.thickness
    if _INDICES[0] <= 1 + extra <= _INDICES[1]:
        return
    place, blank = one.trace.origin, _blank(one).origin
    if abs(delay) < 1e-3:
        raise OvertoneError(
            f"{place}: the pulse arrives with that of the blank ({blank}), so the beam held no "
            "sample. Leave this trace out, or check that the scans share one time axis."
        )
    if delay < 0 and not one.blank_thickness:
        raise OvertoneError(
            f"{place}: the pulse arrives {-delay:.3g} ps before that of the blank ({blank}), "
            "which gives an index below 1. Are sample and blank swapped? If the blank is a "
            "reference pellet, give `--blank-thickness` and `--blank-index`."
        )
    fits = [
        f"In {unit} it would be {1 + extra / size:.2f}: give the thickness as "
        f"{one.thickness * size:g} mm."
        for unit, size in MILLIMETRES.items()
        if unit in ("µm", "cm", "m") and _USUAL_INDICES[0] < 1 + extra / size < _USUAL_INDICES[1]
    ]
    remedy = "Check the thicknesses, which are in mm, and that sample and blank are not swapped."
    raise OvertoneError(
        f"{place}: a thickness of {one.thickness:g} mm gives an index of {1 + extra:.4f}, and a "
        f"solid's is between {_INDICES[0]} and {_INDICES[1]:g}. {fits[0] if fits else remedy}"
    )


def _check_signal(measurements: Sequence[Measurement], transmission: Transmission) -> None:
    faint = transmission.best_clearance <= band.CERTAIN
    if faint.any():
        one = measurements[faint.argmax()]
        raise OvertoneError(
            f"{one.trace.origin}: at no frequency do its pulse and that of its blank "
            f"({_blank(one).origin}) both stand out of the noise. Average more scans, use a "
            "thinner sample, or leave this trace out."
        )
    inverted = transmission.turn_missed > _INVERTED
    if inverted.any():
        one = measurements[int(inverted.argmax())]
        raise OvertoneError(
            f"{one.trace.origin}: at low frequencies its pulse is upside down beside that of its "
            f"blank ({_blank(one).origin}). Record both with the same polarity and lock-in phase."
        )
