"""The cocoa paper's whole interval search, against ikpls's fast cross-validation.

python -m benchmarks.cocoa [--verify]
"""

import sys
import time
from itertools import combinations
from statistics import geometric_mean

import numpy as np
from joblib import Parallel, delayed

from benchmarks.harness import ikpls_errors, isolated, public, seconds
from overtone.engines.interval_search import interval_columns, score
from overtone.engines.pls import AllFolds
from overtone.parallel import cores, spread
from overtone.preprocess import Resample, SavitzkyGolay
from overtone.selection import SiPLS

SETS = {"mango_ftnir": "ssc", "cassava": "tbc", "soil": "Nt"}
ROWS, POINTS, RANKS, SPLITS, SIZES = 90, 1557, 15, range(10, 23), (2, 3, 4)
EVERY = [(n, chosen) for n in SPLITS for size in SIZES for chosen in combinations(range(n), size)]
PEER_SAMPLE = 200


def cocoa_sized(name: str) -> tuple[np.ndarray, np.ndarray]:
    """First derivatives of the first 90 different spectra that have a lab value."""
    spectra = public(name)
    spectra = spectra[spectra.table[SETS[name]].notna().to_numpy()]
    spectra = spectra[np.sort(np.unique(spectra.values, axis=0, return_index=True)[1])[:ROWS]]
    X = SavitzkyGolay(11, 2, 1).fit_transform(spectra.values, axis=spectra.axis)
    if X.shape[1] != POINTS:
        X = Resample(points=POINTS).fit_transform(X, axis=spectra.axis)
    assert X.shape == (ROWS, POINTS)
    return X, spectra.table[SETS[name]].to_numpy()


def ours(X: np.ndarray, y: np.ndarray) -> tuple[float, list]:
    SiPLS(n_intervals=4).fit(X, y)  # loads the compiled code
    search = SiPLS(n_intervals=SPLITS, combine=SIZES, max_components=RANKS, cv="loo")
    return seconds(lambda: search.fit(X, y)), search.results_.to_dict("records")


def peer_rmsecv(X: np.ndarray, y: np.ndarray, sets: list, algorithm: int) -> list[float]:
    subsets = (X[:, interval_columns(POINTS, count, chosen)] for count, chosen in sets)
    squares = (ikpls_errors(some, y, RANKS, np.arange(ROWS), algorithm) for some in subsets)
    return [np.sqrt(by_rank.min() / ROWS) for by_rank in squares]


def peer_seconds(X: np.ndarray, y: np.ndarray) -> float:
    """ikpls at its best: the faster algorithm, and one warm process on each core."""
    picks = np.random.default_rng(0).choice(len(EVERY), PEER_SAMPLE, replace=False)
    shares = [[EVERY[i] for i in share] for share in np.array_split(picks, cores())]
    times = []
    with Parallel(cores()) as parallel:
        parallel(delayed(peer_rmsecv)(X, y, share[:5], 1) for share in shares)
        for algorithm in (1, 2):
            start = time.perf_counter()
            parallel(delayed(peer_rmsecv)(X, y, share, algorithm) for share in shares)
            times.append(time.perf_counter() - start)
    return min(times) * len(EVERY) / PEER_SAMPLE


def unpruned(X: np.ndarray, y: np.ndarray) -> list:
    """Every fold and rank of every combination, from X itself."""
    engine = AllFolds(X, y, np.arange(ROWS))
    scores = spread(lambda one: score(engine, *one, RANKS), EVERY)
    return [
        vars(min((s for s in scores if s.n_intervals == n), key=lambda s: s.rmsecv)) for n in SPLITS
    ]


def main(verify: bool = False) -> None:
    print(f"Cocoa search: {len(EVERY):,} combinations, {cores()} cores for both")
    ratios = []
    for name in SETS:
        X, y = cocoa_sized(name)
        (our_time, winners), memory = isolated(ours, X, y)
        peer_time = peer_seconds(X, y)
        ratios.append(peer_time / our_time)
        theirs = peer_rmsecv(X, y, [(won["n_intervals"], won["intervals"]) for won in winners], 1)
        np.testing.assert_allclose([won["rmsecv"] for won in winners], theirs, rtol=1e-6)
        print(
            f"  {name:<12} {our_time:5.2f} s, {memory:4.0f} MB   ikpls {peer_time:5.0f} s   "
            f"{ratios[-1]:5.0f} times as fast",
            flush=True,
        )
        if verify:
            assert winners == unpruned(X, y)
            print(f"  {'':<12} all {len(winners)} winners are those of the unpruned search")
    print(f"  Geometric mean: {geometric_mean(ratios):.0f} times as fast")


if __name__ == "__main__":
    main(verify="--verify" in sys.argv)
