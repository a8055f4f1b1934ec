"""The rules of control charts. Each gives the points at which it raises an alarm, and why."""

import math
from collections import deque

import numpy as np
import pandas as pd
from scipy import stats

from overtone.arrays import MAD_TO_SD, Floats, Mask, Values
from overtone.runtime.figures import ClassFigures

BASELINE_POINTS = 3  # of a check sample, against which its later ones are set
# A cumulative sum of errors in SEP, less this allowance, alarms beyond this limit.
_ALLOWANCE, _SUM_LIMIT = 0.75, 4.5
_RUN, _FAR_OF, _FAR_IN = 9, 3, 4
_MISS_LIMIT = math.log(1000)

Alarms = list[tuple[int, str]]


def action_limit(samples: int) -> float:
    """In SEP: three, or a little more if the SEP is known from few samples."""
    return max(3.0, float(stats.t.isf(0.0016, samples - 1)))


def error_alarms(errors: Floats, moves: Floats, doubts: Floats, action: float) -> Alarms:
    """A point beyond the action limit; or a shift, by the cumulative sum of the `moves`.

    All are in SEP. `doubts` are those of the baselines from which the moves are counted.
    """
    found, up, down = [], 0.0, 0.0
    for place, (error, move, doubt) in enumerate(
        zip(errors, moves.clip(-3, 3), doubts, strict=True)
    ):
        up, down = max(0, up + move - _ALLOWANCE - doubt), max(0, down - move - _ALLOWANCE - doubt)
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


def from_baseline(values: Floats, names: Values) -> tuple[Floats, Floats]:
    """Each point less the median of its name's first points, and the noise in that name's points.

    The noise is from successive differences, which a drift or a step hardly raises.
    """
    by_name = pd.Series(values).groupby(names)
    early = pd.Series(values).where(by_name.cumcount() < BASELINE_POINTS)
    moves = values - early.groupby(names).transform("median").to_numpy()
    steps = by_name.diff().abs().groupby(names).transform("median").to_numpy()
    return moves, MAD_TO_SD / np.sqrt(2) * steps
