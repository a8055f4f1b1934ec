"""The text of a prediction's flag: its kind, a colon, and its reasons."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from overtone.arrays import Mask, Values
from overtone.runtime.cases import by_cases

SCANS_DISAGREE = "its scans disagree"
_FOREIGN = "foreign: the spectrum is unlike the calibration's"


@by_cases
def flags_of(reasons: list[str], foreign: Mask, *masks: Mask) -> Values:
    flags = np.full(len(foreign), "", dtype=object)
    for reason, rows in zip(reasons, masks, strict=True):
        if rows.any():
            flags[rows] = [with_reason(flag, reason) for flag in flags[rows]]
    flags[foreign] = _FOREIGN
    return flags


def worst_flags(flags: Sequence[Values]) -> Values:
    """Each sample's, from those of several targets. `foreign` sorts first, and `unusual` last."""
    return reduce(_worse, flags[1:], flags[0].copy())


@by_cases
def _worse(first: Values, second: Values) -> Values:
    return np.where((second != "") & ((first == "") | (second < first)), second, first)


@by_cases
def are_trusted(flags: Values) -> Mask:
    """Whether a result with such a flag may be marked `in`."""
    trusted = flags == ""
    trusted[~trusted] = [
        flag.startswith("unusual") and SCANS_DISAGREE not in flag for flag in flags[~trusted]
    ]
    return trusted


def with_reason(flag: str, reason: str) -> str:
    return f"{flag}; {reason}" if flag else f"unusual: {reason}"
