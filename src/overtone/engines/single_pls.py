"""One PLS fit, which reads X once for each component, and never copies it.

It is the first kernel algorithm of Dayal and MacGregor (1997). A row gives its score and, while it
is still in the cache, its share of the loading. Each score is then made orthogonal to the earlier
ones once more, which keeps the precision of NIPALS.
"""

import numpy as np

from overtone.arrays import Floats
from overtone.engines.lanes import inner, summing_kernel
from overtone.engines.pls import AllFolds, Components, is_tall, response_basis
from overtone.engines.pls_kernel import NEGLIGIBLE
from overtone.engines.pls_layout import column_means
from overtone.parallel import slabs, summed

_WORN = 1e-5  # Covariances that updates have shrunk so far have lost digits, and are found afresh.
_COLUMNS_A_PASS = 16  # The covariances of so many columns cost as much as one component's pass.


def single_fit(X: Floats, Y: Floats, most: int, weights: Floats | None = None) -> Components:
    """Centred, unscaled PLS up to rank `most`. `weights` count rows several times over."""
    X, Y, (rows, width) = np.ascontiguousarray(X), Y.reshape(len(X), -1), X.shape
    if weights is None and width <= _COLUMNS_A_PASS * most and is_tall(rows, width, 0):
        return AllFolds(X, Y).paths(most).fit
    counts = np.ones(rows) if weights is None else np.ascontiguousarray(weights, float)
    x_mean, y_mean = column_means(X, counts), column_means(Y, counts)
    basis, ranks = response_basis(Y - y_mean), max(1, min(most, width, rows - 1))
    residuals = basis.T @ (Y - y_mean).T
    # Row 0 is the constant score, whose rotation and loading are zero.
    scores, (rotations, loadings) = np.zeros((ranks + 1, rows)), np.zeros((2, ranks + 1, width))
    scores[0], y_loadings = counts.sum() ** -0.5, np.zeros((ranks + 1, len(residuals)))
    parts = slabs(rows, width)

    def covary(slab: slice) -> Floats:
        sums = np.zeros((len(residuals) + 1, width))
        _covary(X[slab], x_mean, counts[slab], residuals[:, slab].copy(), sums)
        return sums

    def project(slab: slice) -> Floats:
        total = np.zeros(width)
        _project(X[slab], x_mean, counts[slab], rotation, score[slab], total)
        return total

    sums = summed(covary, parts)
    covariances, floor = sums[:-1], NEGLIGIBLE**2 * sums[-1].sum()
    size = np.vdot(covariances, covariances)
    for rank in range(1, ranks + 1):
        if np.vdot(covariances, covariances) < _WORN**2 * size:
            covariances = summed(covary, parts)[:-1]
            size = np.vdot(covariances, covariances)
        weight = covariances[0]
        if len(covariances) > 1:
            weight = np.linalg.eigh(covariances @ covariances.T)[1][:, -1] @ covariances
        rotation, score = rotations[rank], scores[rank]
        _rotate(weight, loadings, rank, rotations)
        parts.reverse()  # those that were read last are still in the cache
        loadings[rank] = summed(project, parts)
        if not _settle(counts, floor, weight, rank, scores, rotations, loadings):
            rotations[rank] = 0
            break
        _deflate(counts, score, loadings[rank], residuals, y_loadings[rank], covariances)
    return Components(x_mean, y_mean, rotations[1:], y_loadings[1:] @ basis.T)


@inner
def _dot(left: Floats, right: Floats, counts: Floats | None = None) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i] * (1.0 if counts is None else counts[i])
    return total


@inner
def _subtract(out: Floats, factor: float, vector: Floats) -> None:
    for i in range(len(out)):
        out[i] -= factor * vector[i]


@summing_kernel
def _rotate(weight: Floats, loadings: Floats, rank: int, rotations: Floats) -> None:
    """The weight that acts on X itself as this one would on the deflated X."""
    _subtract(rotations[rank], -1.0, weight)
    for earlier in range(1, rank):
        _subtract(rotations[rank], _dot(loadings[earlier], weight), rotations[earlier])


@summing_kernel
def _settle(
    counts: Floats,
    floor: float,
    weight: Floats,
    rank: int,
    scores: Floats,
    rotations: Floats,
    loadings: Floats,
) -> bool:
    """Makes a score orthonormal. False if it is only rounding error."""
    for earlier in range(rank):
        overlap = _dot(scores[rank], scores[earlier], counts)
        for vectors in (scores, rotations, loadings):
            _subtract(vectors[rank], overlap, vectors[earlier])
    energy = _dot(scores[rank], scores[rank], counts)
    for vector in (scores[rank], rotations[rank], loadings[rank]):
        for i in range(len(vector)):
            vector[i] *= 1 / np.sqrt(energy)
    return energy > floor * _dot(weight, weight)


@summing_kernel
def _deflate(
    counts: Floats, score: Floats, loading: Floats, Y: Floats, y_loading: Floats, XtY: Floats
) -> None:
    for k in range(len(Y)):
        y_loading[k] = _dot(score, Y[k], counts)
        _subtract(Y[k], y_loading[k], score)
        _subtract(XtY[k], y_loading[k], loading)


@inner
def _four_rows(X: Floats, i: int) -> tuple[Floats, Floats, Floats, Floats]:
    """One from each quarter, since memory is read fastest in several streams."""
    step, last = (len(X) + 3) // 4, len(X) - 1
    return X[i], X[min(i + step, last)], X[min(i + 2 * step, last)], X[min(i + 3 * step, last)]


@inner
def _add_rows(X: Floats, i: int, mean: Floats, counts: Floats, by: Floats, total: Floats) -> None:
    """Adds those rows, centred and times their `counts` and `by`."""
    (a, b, c, d), step = _four_rows(X, i), (len(X) + 3) // 4
    s, t = _factor(counts, by, i), _factor(counts, by, i + step)
    u, v = _factor(counts, by, i + 2 * step), _factor(counts, by, i + 3 * step)
    for j in range(len(mean)):
        m = mean[j]
        total[j] += (a[j] - m) * s + (b[j] - m) * t + (c[j] - m) * u + (d[j] - m) * v


@inner
def _factor(counts: Floats, by: Floats, i: int) -> float:
    return counts[i] * by[i] if i < len(counts) else 0.0


@summing_kernel
def _covary(X: Floats, mean: Floats, counts: Floats, targets: Floats, sums: Floats) -> None:
    """Adds the centred rows' products with each target and, in the last line, with themselves."""
    step = (len(X) + 3) // 4
    for i in range(step):
        for k in range(len(targets)):
            _add_rows(X, i, mean, counts, targets[k], sums[k])
        for at in range(i, len(X), step):
            row, squares = X[at], 0.0
            for j in range(len(mean)):
                squares += (row[j] - mean[j]) ** 2
            sums[-1, 0] += counts[at] * squares


@summing_kernel
def _project(
    X: Floats, mean: Floats, counts: Floats, rotation: Floats, score: Floats, total: Floats
) -> None:
    """Fills in the rows' scores, and adds the centred rows times them."""
    step = (len(X) + 3) // 4
    for i in range(step):
        a, b, c, d = _four_rows(X, i)
        s = t = u = v = 0.0
        for j in range(len(mean)):
            m, r = mean[j], rotation[j]
            s += (a[j] - m) * r
            t += (b[j] - m) * r
            u += (c[j] - m) * r
            v += (d[j] - m) * r
        for quarter, own in enumerate((s, t, u, v)):
            if i + quarter * step < len(X):
                score[i + quarter * step] = own
        _add_rows(X, i, mean, counts, score, total)
