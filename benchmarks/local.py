"""Local PLS beside a loop that fits ikpls to each spectrum's neighbours."""

from functools import partial

import numpy as np
from ikpls.numpy import PLS as Peer

from benchmarks.harness import race, seconds, simulated
from overtone.models import PLS, LocalPLS
from overtone.preprocess import PCA

NEW, RANK = 300, 15
CASES = ((200, 100, 50), (600, 700, 100), (2000, 256, 200), (2000, 700, 400), (10_000, 700, 200))


def loop(X: np.ndarray, y: np.ndarray, new: np.ndarray, metric: np.ndarray, count: int, kind: int):
    places, predicted = X @ metric, []
    for row in new:
        near = np.argpartition(np.square(places - row @ metric).sum(axis=1), count)[:count]
        peer = Peer(algorithm=kind, scale_X=False, scale_Y=False, copy=False)
        peer.fit(X[near], y[near], RANK)
        predicted.append(peer.predict(row[None].copy(), RANK).item())
    return np.array(predicted)


def main() -> None:
    print(f"Predicting {NEW} spectra with {RANK} components; rows × points, and neighbours.")
    print("The loop is given the same 60 principal components, and so gives the same answers.")
    for rows, points, count in CASES:
        X, y = simulated(rows + NEW, points)
        X, y, new = X[NEW:], y[NEW:], X[:NEW]
        model, pca = LocalPLS(count, RANK, weights="uniform").fit(X, y), PCA(60).fit(X)
        whole = PLS(10).fit(pca.x_scores_, y)
        metric = whole.x_rotations_ / whole.x_scores_.std(axis=0)
        looped = partial(loop, pca.x_scores_, y, pca.transform(new), metric, count)
        np.testing.assert_allclose(model.predict(new), looped(1), atol=1e-4)
        peers = {f"ikpls, kind {kind}": seconds(partial(looped, kind)) for kind in (1, 2)}
        race(f"{rows:,} × {points}, {count}", partial(model.predict, new), peers)
