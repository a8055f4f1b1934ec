"""Absorption far below zero. No sample amplifies, so the measurement is at fault there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_opening

from overtone.arrays import Floats, Mask
from overtone.data.axis import ranges, span_text
from overtone.errors import listed
from overtone.notes import note
from overtone.terahertz.conversion import Band, Constants
from overtone.terahertz.traces import Measurement

_GAIN = np.log(1.25)  # in amplitude; more than drift or a change of focus gives
_NARROWEST = 0.1  # THz; less than this, between faulty points, is no band


def amplified(measurements: Sequence[Measurement], constants: Constants) -> Mask:
    """The rows that seem to amplify over their whole band."""
    weights = np.isfinite(constants.absorption) * constants.sample_amplitude**2
    return np.average(_gains(measurements, constants), axis=1, weights=weights) > _GAIN


def _gains(measurements: Sequence[Measurement], constants: Constants) -> Floats:
    thickness = np.array([[one.thickness] for one in measurements], dtype=float)
    return np.nan_to_num(-constants.absorption * thickness / 20)


def without_gain(
    measurements: Sequence[Measurement], constants: Constants, required: Band
) -> Constants:
    """The constants, less the parts of each band in which the sample seems to amplify."""
    names = np.array([one.name for one in measurements], dtype=object)
    usable, frequency = np.isfinite(constants.absorption), constants.frequency
    # A sample may well absorb less than a reference pellet.
    in_air = np.array([not one.blank_thickness for one in measurements])
    judged = in_air & ~amplified(measurements, constants)
    with np.errstate(divide="ignore"):
        noise = np.hypot(
            constants.sample_floor[:, None] / constants.sample_amplitude,
            constants.blank_floor[:, None] / constants.blank_amplitude,
        )
    faulty = (_gains(measurements, constants) > _GAIN + noise) & judged[:, None]
    rows = faulty.any(axis=1)
    if not rows.any():
        return constants
    kept, width = usable.copy(), round(_NARROWEST / frequency[1])
    kept[rows] = binary_opening((usable & ~faulty)[rows], np.ones((1, width)))
    wanted = (frequency >= required[0]) & (frequency <= required[1])
    spans = ranges(frequency, np.logical_or.reduce(usable & ~kept))
    fate = (
        "The model uses that band, so look at the flags of these samples."
        if (faulty & wanted).any()
        else "That band is not usable, and is left out."
    )
    note(
        f"At {listed((span_text(*span, 'THz') for span in spans), 3)}, the absorption of "
        f"{listed(names[rows], 3)} is far below zero. {fate}"
    )
    kept |= usable & wanted
    return replace(
        constants,
        index=np.where(kept, constants.index, np.nan),
        absorption=np.where(kept, constants.absorption, np.nan),
        saturated=constants.saturated & kept,
    )
