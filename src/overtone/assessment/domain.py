"""Fitting the domain check. Its limit comes from distances of held-out spectra, since those of
the fitted spectra are too small and would raise several times the false alarms.
"""

from dataclasses import dataclass, replace

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.assessment.folds import make_folds
from overtone.assessment.intervals import upper_quantile
from overtone.data.training import Training
from overtone.engines.pca import compressed, principal
from overtone.parallel import spread
from overtone.runtime.domain import FOREIGN, Domain, Subspace
from overtone.runtime.operations import Composition, Filter, Normalise, Operation
from overtone.runtime.polynomials import local_polynomials

FALSE_ALARMS = 0.03
_VARIANCE_KEPT = 0.9999
MOST_COMPONENTS = 20
MOST_ROWS = 2000  # more would not change 20 components
_WIDEST_LIMIT = 5  # median distances; in a small set a gross outlier would else set the limit
_BANDS = 100
_LEAST_LIKENESS = 0.15
_USUAL_AT_MOST = 0.75  # the median distance of an update's new samples


@dataclass(frozen=True)
class FittedDomain:
    domain: Domain
    distances: Floats  # of each row, when held out
    terms: Floats  # (rows, 2): the parts of distance² within the components, and outside them


def fit_domain(data: Training, seed: int) -> FittedDomain:
    """On whole spectra, whatever the chain keeps of them, and without the lab values."""
    if data.recent is None:
        return _without_strays(data, seed)
    # Ten new samples would be strays among hundreds, so some old ones are moved beside them.
    rows, moved = np.arange(len(data.X)), np.flatnonzero(~data.recent)[::3]
    both = replace(data, recent=None).rows(np.append(rows, moved))
    both.X[len(rows) :] += np.median(data.X[data.recent], axis=0) - np.median(data.X[moved], axis=0)
    fitted = _without_strays(both, seed)
    # What is left of the change, such as more noise, is the usual from now on.
    wider = max(1.0, float(np.median(fitted.distances[rows][data.recent])) / _USUAL_AT_MOST)
    domain = replace(fitted.domain, weights=fitted.domain.weights / wider**2)
    return FittedDomain(domain, fitted.distances[rows] / wider, fitted.terms[rows] / wider**2)


def _without_strays(data: Training, seed: int) -> FittedDomain:
    fitted = _fit(data, seed)
    sound = fitted.distances <= FOREIGN
    if sound.all() or len(set(data.groups[sound])) < 3:
        return fitted
    # A foreign scan among the calibration's must not teach the check to accept its like.
    again, terms = _fit(data.rows(sound), seed), fitted.terms.copy()
    terms[sound] = again.terms
    return FittedDomain(again.domain, np.sqrt(terms.sum(axis=1)), terms)


def _fit(data: Training, seed: int) -> FittedDomain:
    unlabelled = replace(data, y=np.zeros(len(data.X)), classes=np.empty(0))
    folds, groups = make_folds(unlabelled, None, seed), int(data.groups.max()) + 1
    most = min(MOST_COMPONENTS, max(1, data.sample_count // 5))
    fits = spread(lambda view: held_out_terms(view, data.X, folds, most), spectral_views(data.axis))
    terms = np.hstack([own for _, own in fits])
    # Where the components hold everything, Q is rounding error, and must not be magnified.
    floors = np.ravel([(1e-12, 1e-10 * subspace.variances.sum()) for subspace, _ in fits])
    weights = 1 / np.maximum(np.median(terms, axis=0), floors)
    squares = terms @ weights
    limit = upper_quantile(squares, 1 - FALSE_ALARMS, max(groups, 10))
    weights /= min(limit, _WIDEST_LIMIT**2 * np.median(squares)) or 1
    parts = (terms * weights).reshape(len(terms), -1, 2).sum(axis=1)
    subspaces = tuple(subspace for subspace, _ in fits)
    slabs = np.array_split(data.X, -(-len(terms) // MOST_ROWS))
    likeness, least = np.concatenate([subspaces[-1].terms(X)[:, 2] for X in slabs]), None
    # It tells only where the calibration spectra, but for a stray, have their bands in common.
    if len(fits) > 1 and (likeness < 0.6).sum() <= max(1, 0.02 * len(terms)):
        least = _LEAST_LIKENESS
        parts[likeness < least] += 2 * FOREIGN**2
    return FittedDomain(Domain(subspaces, weights, least), np.sqrt(parts.sum(axis=1)), parts)


def spectral_views(axis: Floats) -> list[Operation]:
    """The spectrum's level, its shape, and the shape of its bands."""
    if len(axis) < 10:
        return [Composition()]
    step = max(1, len(axis) // _BANDS)
    slopes: Filter = local_polynomials(axis, axis[::step], 2 * max(step, 2) + 1, 1, 1)
    return [Composition(), Normalise("snv"), Composition((slopes, Normalise("snv")))]


def held_out_terms(
    view: Operation, X: Floats, folds: Indices, most: int, variance_kept: float = _VARIANCE_KEPT
) -> tuple[Subspace, Floats]:
    """A view's subspace, and each row's T² and Q against a subspace fitted without its fold."""

    def subspace(rows: Floats, count: int) -> Subspace:
        pca = principal(rows, count)
        return Subspace(view, pca.mean, pca.axes, np.where(pca.variances > 0, pca.variances, 1))

    step = -(-len(X) // MOST_ROWS)
    fitted, own_folds = view(X[::step]), folds[::step]
    whole = subspace(fitted, most)
    explained = np.cumsum(whole.variances) / (fitted.var(axis=0, ddof=1).sum() or 1)
    count = int((explained < variance_kept).sum()) + 1
    whole = replace(whole, axes=whole.axes[:count], variances=whole.variances[:count])
    terms = np.empty((len(X), 2))
    small = compressed(fitted) if step == 1 else fitted
    for fold in range(folds.max() + 1):
        others, rows = (
            subspace(small[own_folds != fold], len(whole.axes)),
            np.flatnonzero(folds == fold),
        )
        if step == 1:
            terms[rows] = replace(others, view=Composition()).terms(small[rows])[:, :2]
        else:
            for some in np.array_split(rows, step):
                terms[some] = others.terms(X[some])[:, :2]
    return whole, terms
