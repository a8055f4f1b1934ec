"""Setting samples aside as a test set."""

import re

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.data.spectra import sample_means
from overtone.data.training import Training
from overtone.errors import OvertoneError

RULE = re.compile(r"\s*(ks|random|last)\s*:(.*)", re.IGNORECASE)
_BATCH = 256


def held_out_rows(rule: str, data: Training, seed: int) -> Mask:
    """The rows that `ks:0.25`, `random:0.25` or `last:0.25` holds out. Groups stay whole.

    `ks` and `random` take that share of each class.
    """
    kind, share = _parse(rule)
    count = int(data.groups.max()) + 1
    strata = np.zeros(count, dtype=int)
    if data.is_classes and kind != "last":
        strata = sample_means(data.Y, data.groups).argmax(axis=1)
    spectra = sample_means(data.X, data.groups) if kind == "ks" else data.X
    held_out, random = np.ones(count, dtype=bool), np.random.default_rng(seed)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        kept = max(1, len(members) - int(share * len(members) + 0.5))
        if kind == "ks":
            members = members[kennard_stone(spectra[members], kept)]
        elif kind == "random":
            members = random.permutation(members)
        held_out[members[:kept]] = False
    if not held_out.any():
        raise OvertoneError(f"`--test {rule}` leaves no sample to test on. Give a larger share.")
    return held_out[data.groups]


def _parse(rule: str) -> tuple[str, float]:
    found = RULE.fullmatch(rule)
    if found and re.fullmatch(r"\s*0?\.\d+\s*", found[2]):
        return found[1].lower(), float(found[2])
    raise OvertoneError(
        f"`--test {rule}`: give the test set's share between 0 and 1, as in ks:0.25."
    )


def kennard_stone(X: Floats, count: int) -> Indices:
    """Rows in the order chosen: the two farthest apart, then always the farthest from those."""
    X = X - X.mean(axis=0)
    norms = np.vecdot(X, X)

    def distances(rows: Indices, others: Floats, other_norms: Floats) -> Floats:
        squares = (-2 * X[rows]) @ others.T
        squares += other_norms
        squares += norms[rows, None]
        return squares

    chosen: list[int] = []
    fresh = _farthest_pair(X, norms)
    free, free_X, nearest = np.arange(len(X)), X, np.full(len(X), np.inf)
    while len(chosen := chosen + fresh) < min(count, len(X)):
        nearest = np.minimum(nearest, distances(np.array(fresh), free_X, norms[free]).min(axis=0))
        nearest[np.searchsorted(free, fresh)] = -np.inf
        alive = nearest > -np.inf
        if alive.mean() < 0.8:
            free, free_X, nearest = free[alive], free_X[alive], nearest[alive]
        # Distances only shrink, so the leaders can be played out among themselves for as long
        # as the best of them beats every other row. One product then updates the rest.
        ranked = np.argsort(-nearest, kind="stable")
        leaders = ranked[:_BATCH]
        rival = nearest[ranked[_BATCH]] if len(ranked) > _BATCH else -np.inf
        among = distances(free[leaders], free_X[leaders], norms[free[leaders]])
        reach, fresh = nearest[leaders], []
        while reach[best := reach.argmax()] > rival or not fresh:
            fresh.append(int(free[leaders[best]]))
            np.minimum(reach, among[best], out=reach)
            reach[best] = -np.inf
    return np.array(chosen[:count])


def _farthest_pair(X: Floats, norms: Floats) -> list[int]:
    """Two rows are no farther apart than the sum of their radii, which rules out most pairs."""
    order = np.argsort(-norms, kind="stable")
    radii, best, pair = np.sqrt(norms[order]), 0.0, [0]
    for at in range(0, len(X), _BATCH):
        reach = int((radii[at] + radii > np.sqrt(best)).sum())
        if reach <= at:
            break
        rows = order[at : at + _BATCH]
        for start in range(at, reach, 16 * _BATCH):
            others = order[start : min(reach, start + 16 * _BATCH)]
            squares = norms[rows, None] + norms[others] - 2 * X[rows] @ X[others].T
            i, j = np.unravel_index(squares.argmax(), squares.shape)
            if squares[i, j] > best and rows[i] != others[j]:
                best, pair = squares[i, j], [int(rows[i]), int(others[j])]
    return pair
