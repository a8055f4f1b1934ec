"""Times one nirs4all call, in an environment of its own: python foreign_peers.py NAME DATA.npz"""

import sys
import time
from collections.abc import Callable

import numpy as np


def calls(X: np.ndarray, y: np.ndarray) -> dict[str, Callable[[], object]]:
    from n4m.estimators.regression.latent import PLS
    from n4m.model_selection.splitters import KennardStone
    from n4m.transform import baseline, scatter, smoothing

    unscaled = {"scale_x": False, "scale_y": False}
    return {
        "snv": lambda: scatter.SNV(ddof=1).fit_transform(X),
        "msc": lambda: scatter.MSC().fit_transform(X),
        "emsc": lambda: scatter.EMSC(2).fit_transform(X),
        "detrend": lambda: baseline.Detrend(2).fit_transform(X),
        "savgol": lambda: smoothing.SavitzkyGolay(11, 2, 1).fit_transform(X),
        "baseline": lambda: baseline.AsLS().fit_transform(X),
        "pls": lambda: PLS(n_components=15, **unscaled).fit(X, y),
        "pls by folds": lambda: PLS(pls_components=range(1, 21), cv=5, **unscaled).fit(X, y),
        "kennard-stone": lambda: KennardStone(0.25).split(X),
    }


if __name__ == "__main__":
    work, times = calls(**np.load(sys.argv[2]))[sys.argv[1]], []
    while sum(times) < 0.5:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(min(times))
