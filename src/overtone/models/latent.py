"""What PLS, PCR and LDA share: a linear model whose rank is chosen by cross-validation."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin

from overtone.arrays import Floats, Indices, Values
from overtone.assessment.folds import make_splits
from overtone.engines.pca import compressed
from overtone.errors import OvertoneError, counted
from overtone.estimator import Finding, Training, Tuned
from overtone.estimator.scores import Projecting
from overtone.estimator.settings import setting, whole, with_settings
from overtone.parallel import spread
from overtone.runtime.operations import Affine, Operation

RANKS = whole(1, 200)


@with_settings
class Ranking(Tuned):
    """A linear model of some rank.

    Parameters
    ----------
    n_components : int or None
        The rank. None takes the one with the lowest cross-validated error.
    max_components : int
        The highest rank that is tried, if the data allow it.

    Attributes
    ----------
    n_components_ : int
        The rank in use.
    coef_ : ndarray of shape (n_outputs, n_features)
        The regression vector. There is one output for each quantity or class.
    intercept_ : ndarray of shape (n_outputs,)
        The outputs are ``X @ coef_.T + intercept_``.
    rmsecv_by_rank_ : ndarray of shape (n_ranks,)
        The cross-validated error from rank 1 on. Empty if `n_components` is given, or after OPLS.
    """

    n_components: int | None = setting(None, RANKS)
    max_components: int = setting(30, RANKS)

    def check(self, data: Training) -> None:
        super().check(data)
        if self.n_components and self.n_components > min(len(data.X) - 1, len(data.axis)):
            raise OvertoneError(
                f"n_components is {self.n_components}, more than {len(data.X)} spectra of "
                f"{len(data.axis)} points allow. Lower it, or leave it out to have it chosen."
            )

    @abstractmethod
    def _fit_model(self, data: Training) -> Affine:
        """Calls `_choose_rank`, and gives the model of that rank."""

    @abstractmethod
    def _by_rank(self, known: Training, X: Floats) -> Floats:
        """The outputs for X, of shape (ranks, rows, outputs), from a fit to `known`."""

    def _rmsecv_by_rank(self, data: Training) -> Floats:
        """Over all the tests of any splits."""
        splits = make_splits(data, self.cv, self.random_state)
        data = replace(data, X=compressed(data.X))

        def squares_of(split: tuple[Indices, Indices]) -> tuple[Floats, float]:
            known, tested = map(data.rows, split)
            errors = tested.rmse_of(self._by_rank(known, tested.X) - tested.Y)
            return errors**2 * tested.size, tested.size

        squares, sizes = zip(*spread(squares_of, splits), strict=True)
        ranks = min(map(len, squares))
        return np.sqrt(np.sum([own[:ranks] for own in squares], axis=0) / sum(sizes))

    def _choose_rank(self, rmsecv_by_rank: Floats, implied: int | None = None) -> int:
        """`implied` is a rank that an earlier step has settled."""
        self.rmsecv_by_rank_ = rmsecv_by_rank
        if fixed := self.n_components or implied:
            self.n_components_ = fixed
        else:
            self.n_components_ = int(rmsecv_by_rank.argmin()) + 1
            self.rmsecv_ = float(rmsecv_by_rank.min())
        return self.n_components_

    def _learn(self, data: Training) -> Operation:
        model = self._fit_model(data)
        self.coef_, self.intercept_ = model.matrix.T, np.asarray(model.offset)
        return model

    def _accept_order(self, order: Indices) -> None:
        super()._accept_order(order)
        self.coef_, self.axis_ = self.coef_[:, np.argsort(order)], self.axis_[np.argsort(order)]

    def summary(self) -> str:
        return counted(self.n_components_, "component")

    def findings(self) -> list[Finding]:
        errors = self.rmsecv_by_rank_
        columns = {"Components": np.arange(len(errors)) + 1, "Inner RMSECV": errors}
        return [Finding.of("Error against rank", "line", columns)] if len(errors) else []


class Latent(TransformerMixin, Projecting, Ranking):
    """A regression on scores.

    Attributes
    ----------
    rmsec_by_rank_ : ndarray of shape (n_ranks,)
        The error on the training samples, from rank 1 on.
    y_loadings_ : ndarray of shape (n_outputs, n_components_)
        The coefficients of the scores.
    y_explained_variance_ratio_ : ndarray of shape (n_components_,)
        Each component's share of the variance of the lab values.
    selectivity_ratio_ : ndarray of shape (n_outputs, n_features)
        Each point's variance along the fitted values, over the rest of its variance.
    """

    def transform(self, X: ArrayLike) -> Floats:
        """The scores, of shape (n_rows, n_components_)."""
        return self._projected.to_scores().in_chunks(self._new_rows(X))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Values:
        """The components' numbers, from 1, as text."""
        return (np.arange(self._projected.rank) + 1).astype(str).astype(object)

    @property
    def rmsec_by_rank_(self) -> Floats:
        return self._projected.found.rmsec

    @property
    def y_loadings_(self) -> Floats:
        return self._projected.found.y_loadings

    @property
    def y_explained_variance_ratio_(self) -> Floats:
        return self._projected.y_shares()

    @property
    def selectivity_ratio_(self) -> Floats:
        return self._projected.selectivity_ratio()


def summed_by_rank(scores: Floats, loadings: Floats) -> Floats:
    """scores[:, :rank] @ loadings[:rank] for each rank, of shape (ranks, rows, outputs)."""
    return (scores.T[:, :, None] * loadings[:, None]).cumsum(axis=0)
