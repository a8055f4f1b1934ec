"""Run rules for control charts. Each gives the points at which it raises an alarm."""

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Values

RUN = 9
_BASELINE_POINTS = 3


def alarms(values: Floats, sides: Floats, warning: float, action: float) -> list[tuple[int, str]]:
    """Points, and the rule that each breaks: "action", "warning" or "run".

    A point beyond an action limit; two of three in a row beyond the same warning limit; nine in a
    row with the same non-zero `sides`. Counting starts afresh after an alarm.
    """
    found, run, warned = [], 0, {1: -RUN, -1: -RUN}
    for place, (value, side) in enumerate(zip(values, sides, strict=True)):
        run = run + 1 if side and side == sides[place - 1] and place else int(side != 0)
        way = 1 if value > 0 else -1
        again = abs(value) > warning and place - warned[way] <= 2
        if abs(value) > warning:
            warned[way] = -RUN if again else place
        if abs(value) > action or again or run == RUN:
            rule = "action" if abs(value) > action else "warning" if again else "run"
            found.append((place, rule))
            run = 0
    return found


def sides_of(values: Floats, names: Values, centre: float, dead_band: float) -> Floats:
    """Whether each point lies above or below what is usual: 1, −1, or 0 for neither.

    A check sample has an offset of its own, which would be a run for ever. So it is set against
    the mean of its first three days, with a dead band for the noise in that mean.
    """
    series, sides = pd.Series(values), np.sign(values - centre)
    by_name = series.groupby(names)
    early = by_name.cumcount() < _BASELINE_POINTS
    moved = (series - series.where(early).groupby(names).transform("mean")).to_numpy()
    repeated = by_name.transform("size") > _BASELINE_POINTS
    return np.where(repeated, np.sign(moved) * (abs(moved) > dead_band) * ~early, sides)
