"""The rules of control charts. Each gives the points at which it raises an alarm, and why."""

import math
from collections import deque

import numpy as np
import pandas as pd
from scipy import special, stats

from overtone.arrays import MAD_TO_SD, Floats, Mask, Values
from overtone.runtime.figures import ClassFigures

BASELINE_POINTS, _LONGEST_BASELINE = 3, 10  # of a check sample, to set its later ones against
# A cumulative sum of errors in SEP, less this allowance, alarms beyond this limit.
_ALLOWANCE, _SUM_LIMIT = 0.75, 4.5
_RUN, _FAR_OF, _FAR_IN = 9, 3, 4
_MISS_LIMIT = math.log(1000)
# A change is dated by the best of many points, so it takes more evidence than one test would.
_CHANGE_LIMIT, _RECENT = 10.0, 10
_FARTHEST = 4.0  # in SEP: a mistyped lab value counts for no more
_LEAST_USUAL = 0.1  # share of points that are marked: a sound model may have that many

Alarms = list[tuple[int, str]]


def action_limit(samples: int) -> float:
    """In SEP: three, or a little more if the SEP is known from few samples."""
    return max(3.0, float(stats.t.isf(0.0016, samples - 1)))


def error_alarms(errors: Floats, moves: Floats, action: float) -> Alarms:
    """A point beyond the action limit, or a shift by the cumulative sum of `moves`. All in SEP."""
    found, up, down = [], 0.0, 0.0
    for place, (error, move) in enumerate(zip(errors, moves.clip(-3, 3), strict=True)):
        up, down = max(0, up + move - _ALLOWANCE), max(0, down - move - _ALLOWANCE)
        if abs(error) > action or max(up, down) > _SUM_LIMIT:
            found.append((place, "action" if abs(error) > action else "shift"))
        if max(up, down) > _SUM_LIMIT:
            up = down = 0.0
    return found


def distance_alarms(distances: Floats, farther: Mask, warning: float, action: float) -> Alarms:
    """A point beyond the action limit; three of four beyond the warning limit; nine `farther`."""
    found, run, beyond = [], 0, deque[bool](maxlen=_FAR_IN)
    for place, (distance, is_farther) in enumerate(zip(distances, farther, strict=True)):
        run = run + 1 if is_farther else 0
        beyond.append(distance > warning)
        rules = {"action": distance > action, "warning": sum(beyond) >= _FAR_OF, "run": run >= _RUN}
        if broken := [rule for rule, is_broken in rules.items() if is_broken]:
            found.append((place, broken[0]))
            run = 0
            beyond.clear()
    return found


def miss_alarms(misses: Mask, expected: ClassFigures) -> Alarms:
    """Wrong classes, by the cumulative likelihood of a far higher rate than the calibration's."""
    usual = min((expected.samples - expected.right + 2) / (expected.samples + 2), 0.45)
    raised = min(max(0.4, 3 * usual), 0.9)
    found, total = [], 0.0
    for place, is_miss in enumerate(misses):
        total = max(0, total + math.log(raised / usual if is_miss else (1 - raised) / (1 - usual)))
        if total > _MISS_LIMIT:
            found.append((place, "misses"))
            total = 0.0
    return found


def lasting_change(errors: Floats) -> int | None:
    """Where errors, in SEP, most likely took on the bias or the scatter that they still have."""
    latest = errors[::-1].clip(-_FARTHEST, _FARTHEST)
    counts = np.arange(1, len(latest) + 1)
    squares, means = np.cumsum(latest**2) / counts, np.cumsum(latest) / counts
    scatter = np.maximum(squares - means**2, 1)
    # The log likelihood of the latest errors with their own mean and variance, over none and 1.
    gains = counts / 2 * (squares - (squares - means**2) / scatter - np.log(scatter))
    return _start(gains, squares)


def lasting_excess(marked: Mask, usual: float = 0) -> int | None:
    """Where points most likely began to be marked more often than is usual, as they still are."""
    counts, usual = np.arange(1, len(marked) + 1), min(max(usual, _LEAST_USUAL), 0.9)
    shares = np.cumsum(marked[::-1]) / counts
    gains = counts * (special.rel_entr(shares, usual) + special.rel_entr(1 - shares, 1 - usual))
    return _start(np.where(shares > 2 * usual, gains, 0), shares)


def _start(gains: Floats, levels: Floats) -> int | None:
    """From the evidence for a change, and the level since it, for each count of latest points."""
    best = int(gains.argmax())
    has_passed = levels[min(best, _RECENT - 1)] < levels[best] / 2
    is_lasting = best + 1 >= _FAR_OF and gains[best] > _CHANGE_LIMIT and not has_passed
    return len(gains) - 1 - best if is_lasting else None


def from_baseline(values: Floats, names: Values) -> tuple[Floats, Floats]:
    """Each point less the mean of its name's first points, and the noise in that name's points.

    The baseline grows to the first half of the points so far, so that its own noise counts less.
    The noise is from successive differences, which a drift or a step hardly raises.
    """
    by_name = pd.Series(values).groupby(names)
    places, sizes = by_name.cumcount().to_numpy(), by_name.transform("size").to_numpy()
    counts = np.minimum(((places + 1) // 2).clip(BASELINE_POINTS, _LONGEST_BASELINE), sizes)
    sums = by_name.cumsum().set_axis(pd.MultiIndex.from_arrays([names, places + 1]))
    moves = values - sums.reindex(pd.MultiIndex.from_arrays([names, counts])).to_numpy() / counts
    steps = by_name.diff().abs().groupby(names).transform("median").to_numpy()
    return moves, MAD_TO_SD / np.sqrt(2) * steps
