"""Scores, loadings and what follows from them, for the steps that project spectra."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from overtone.arrays import Floats, Indices
from overtone.data.training import Training
from overtone.errors import OvertoneError
from overtone.estimator.base import Step
from overtone.runtime.operations import Affine


class Scores(NamedTuple):
    """All that needs the training rows. Each has a column for each component."""

    scores: Floats
    loadings: Floats
    energies: Floats  # the scores' sums of squares
    column_energies: Floats  # likewise of the centred X, for each of its columns
    y_scores: Floats
    y_loadings: Floats
    y_energy: float
    rmsec: Floats


@dataclass(eq=False)
class Projection:
    """Orthogonal scores, (X − mean) @ directions, of which the first `rank` are in use.

    Nothing is computed until it is asked for, since fits inside folds never ask.
    """

    data: Training | None
    first_row: Floats  # a copy, since `data` holds the array that the caller may reuse
    mean: Floats
    directions: Floats  # (columns, components), of any length
    rank: int
    columns: Indices | slice  # in the caller's order

    @cached_property
    def weights_and_rotations(self) -> tuple[Floats, Floats]:
        """The rotations are W (PᵀW)⁻¹, where PᵀW is triangular with ones on its diagonal."""
        weights, triangle = np.linalg.qr(self.directions)
        sizes = triangle.diagonal()
        # As in scikit-learn, each weight's largest entry is positive.
        signs = np.sign(weights[abs(weights).argmax(axis=0), np.arange(len(sizes))])
        return weights * signs * (sizes != 0), _over(self.directions * signs, sizes)

    @cached_property
    def found(self) -> Scores:
        data, self.data = self.data, None
        if data is None or not self._is_unchanged(data):
            raise OvertoneError("The spectra were changed in place after the fit. Fit it again.")
        centred, residuals = data.X - self.mean, data.Y - data.mean(data.Y)
        scores = centred @ self.weights_and_rotations[1]
        X, Y, T = data.weighed(centred), data.weighed(residuals), data.weighed(scores)
        energies, rmsec, y_scores = np.vecdot(T.T, T.T), [], []
        loadings, y_loadings = _over(X.T @ T, energies), _over(Y.T @ T, energies)
        for score, y_loading in zip(scores.T, y_loadings.T, strict=True):
            y_scores.append(_over(residuals @ y_loading, y_loading @ y_loading))
            residuals = residuals - np.outer(score, y_loading)
            rmsec.append(data.rmse_of(residuals))
        used = slice(self.rank)
        return Scores(
            scores[:, used],
            loadings[self.columns, used],
            energies[used],
            np.vecdot(X.T, X.T)[self.columns],
            np.transpose(y_scores[used]),
            y_loadings[:, used],
            float(np.vdot(Y, Y)),
            np.array(rmsec),
        )

    def _is_unchanged(self, data: Training) -> bool:
        same_mean = np.allclose(data.mean(data.X), self.mean, 1e-9, 1e-9 * abs(data.X).max())
        return same_mean and np.array_equal(data.X[0], self.first_row)

    @property
    def weights(self) -> Floats:
        return self.weights_and_rotations[0][self.columns, : self.rank]

    @property
    def rotations(self) -> Floats:
        return self.weights_and_rotations[1][self.columns, : self.rank]

    def to_scores(self) -> Affine:
        return Affine.centred(self.mean[self.columns], self.rotations)

    def x_shares(self) -> Floats:
        found = self.found
        return _over(found.energies * (found.loadings**2).sum(axis=0), found.column_energies.sum())

    def y_shares(self) -> Floats:
        found = self.found
        return _over(found.energies * (found.y_loadings**2).sum(axis=0), found.y_energy)

    def vip(self) -> Floats:
        shares = self.y_shares()
        return np.sqrt(len(self.mean) * _over(self.weights**2 @ shares, shares.sum()))

    def selectivity_ratio(self) -> Floats:
        """Each column's variance that the fitted values explain, over the rest of it."""
        found = self.found
        covariances = (found.y_loadings * found.energies) @ found.loadings.T
        explained = _over(covariances**2, (found.y_loadings**2 @ found.energies)[:, None])
        rest = np.maximum(found.column_energies - explained, 1e-15 * found.column_energies)
        return _over(explained, rest)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the scores, and not the training spectra."""
        with suppress(OvertoneError):
            _ = self.found
        return vars(self)


def _over(values: Floats, sizes: Floats | float) -> Floats:
    """Zero where the size is, as for a component beyond the rank of the data."""
    return values / np.where(sizes == 0, np.inf, sizes)


class Projecting(Step):
    """A step that projects centred spectra onto components.

    Attributes
    ----------
    x_scores_ : ndarray of shape (n_rows, n_components_)
        The scores of the training rows. Like the loadings, they are computed on first use.
    x_loadings_ : ndarray of shape (n_features, n_components_)
        Scores times transposed loadings approximate the centred spectra.
    explained_variance_ratio_ : ndarray of shape (n_components_,)
        Each component's share of the variance of the spectra.
    """

    def _project(self, data: Training, mean: Floats, directions: Floats, rank: int) -> None:
        self._projection = Projection(data, data.X[0].copy(), mean, directions, rank, slice(None))

    def _accept_order(self, order: Indices) -> None:
        super()._accept_order(order)
        self._projection.columns = np.argsort(order)

    @property
    def _projected(self) -> Projection:
        check_is_fitted(self, "operation_")
        return self._projection

    @property
    def x_scores_(self) -> Floats:
        return self._projected.found.scores

    @property
    def x_loadings_(self) -> Floats:
        return self._projected.found.loadings

    @property
    def explained_variance_ratio_(self) -> Floats:
        return self._projected.x_shares()
