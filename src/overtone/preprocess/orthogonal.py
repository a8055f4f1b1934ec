"""Steps that take unwanted directions out of the spectra."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import qr

from overtone.arrays import Floats, Indices
from overtone.data.frames import frame_axis
from overtone.data.spectra import as_text, first_rows, numbered, sample_means
from overtone.engines.pls import AllFolds, response_basis
from overtone.errors import OvertoneError, counted, suggestion
from overtone.estimator import Finding, Training, Transformer, Tuned
from overtone.estimator.settings import Rule, setting, whole, with_settings
from overtone.runtime.expansions import Sum
from overtone.runtime.operations import Affine, Composition, Operation

_ROUNDING = 1e-10
_FEWEST_PAIRED = 3  # samples that were scanned under more than one condition


class _Removing(Transformer):
    """A step that subtracts a few components.

    Attributes
    ----------
    n_components_ : int
        How many components are removed.
    loadings_ : ndarray of shape (n_features, n_components_)
        Their shapes, on `axis_`.
    """

    def _remove(self, scores: Affine, loadings: Floats) -> Operation:
        """X − scores @ loadings.T, in two thin matrices: one would hold points² numbers."""
        self.n_components_, self.loadings_ = loadings.shape[1], loadings
        if not self.n_components_:
            return Composition()
        part = Composition((scores, Affine(loadings.T.copy(), np.zeros(1))))
        return Sum((Composition(), part), (1.0, -1.0))

    def summary(self) -> str:
        return f"{counted(self.n_components_, 'component')} removed"

    def findings(self) -> list[Finding]:
        shapes = {f"Component {n}": own for n, own in enumerate(self.loadings_.T[:3], 1)}
        columns = {"Axis": self.axis_, **shapes}
        return [Finding.of("Shapes that are removed", "spectrum", columns)] if shapes else []


@with_settings
class OPLS(_Removing, Tuned):
    """Orthogonal PLS: removes the part of a PLS model that is uncorrelated with the lab values.

    PLS of rank 1 after it is the OPLS model or, for two classes, OPLS-DA. It predicts as PLS of
    rank `n_components` + 1 does, but all that predicts is in one score and one loading. More
    classes need a predictive component for each but one. In a chain, PLS takes that rank by itself;
    in a `Pipeline`, give it. Text lab values are classes.

    Parameters
    ----------
    n_components : int or None
        How many orthogonal components are removed. None takes the number that cross-validates best.
    max_components : int
        The most that are tried.

    Attributes
    ----------
    orthogonal_scores_ : ndarray of shape (n_rows, n_components_)
        The training rows' scores on the components that are removed.
    predictive_scores_ : ndarray of shape (n_rows, n_predictive)
        Their scores, of unit variance, on the rest of the PLS model.
    rmsecv_

    References
    ----------
    Trygg and Wold (2002), Journal of Chemometrics 16, 119–128.
    """

    n_components: int | None = setting(None, whole(1, 200))
    max_components: int = setting(15, whole(1, 200))

    def _learn(self, data: Training) -> Operation:
        Y = data.Y - data.Y.mean(axis=0)
        Y = Y @ response_basis(Y)
        folds, predictive = None if self.n_components else self._folds(data), Y.shape[1]
        engine = AllFolds(data.X, data.Y, folds, data.samples)
        paths = engine.paths((self.n_components or self.max_components) + predictive)
        rotations = paths.fit.rotations[: None if folds is None else paths.rmsecv.argmin() + 1]
        X, weights = data.X - engine.x_mean, np.linalg.qr(rotations[rotations.any(axis=1)].T).Q
        # PLS's weights, turned so that only the first ones covary with the lab values.
        weights = weights @ qr((X @ weights).T @ Y)[0] if weights.size else weights
        weights, kept = weights[:, predictive:], weights[:, :predictive]
        # Making each score orthogonal to the earlier ones is the paper's deflation of X.
        units, triangle = np.linalg.qr(X @ weights)
        sizes, left = triangle.diagonal(), X @ kept
        left -= units @ (units.T @ left)
        self.orthogonal_scores_ = units * sizes
        self.predictive_scores_ = left / left.std(axis=0, ddof=1)
        self.predictive_scores_ *= np.where(self.predictive_scores_.T @ Y[:, 0] < 0, -1, 1)
        rotations = weights @ np.linalg.inv(triangle) * sizes
        self._orthogonal = Affine.centred(engine.x_mean, rotations)
        return self._remove(self._orthogonal, X.T @ units / sizes)

    def set_aside(self) -> Operation | None:
        return self._orthogonal if self.n_components_ else None

    def pass_on(self, data: Training) -> Training:
        """PLS could not choose its rank after it: its held-out values have shaped the spectra."""
        return replace(super().pass_on(data), rank=self.predictive_scores_.shape[1])


@with_settings
class EPO(_Removing):
    """External parameter orthogonalisation: projects out the directions in which a nuisance acts.

    They are the leading singular vectors of differences that ought to be zero. By default those
    are between the repeat scans of each sample, which `samples` names in `fit`.

    Parameters
    ----------
    n_components : int
        How many directions are removed, or as many as the differences span.
    column : str or None
        The column that names each row's condition, such as its instrument, batch or temperature.
        In Python it is one of the `facts` given to `fit`. If samples were scanned under several
        conditions, the differences are within each such sample. If not, they are between the
        conditions' mean spectra, less what the lab values explain.
    nuisance : array-like of shape (n_differences, n_features) or None
        Differences of your own, after any earlier steps. A DataFrame's headers give their axis.

    Attributes
    ----------
    nuisance_share_ : float
        The share of the differences' sum of squares that is removed.

    References
    ----------
    Roger, Chauchard and Bellon-Maurel (2003), Chemometrics and Intelligent Laboratory Systems 66,
    191–204.
    """

    n_components: int = setting(2, whole(1, 200))
    column: str | None = setting(None, Rule("a column's header", lambda v: isinstance(v, str)))
    nuisance: Any = setting(None, Rule("a matrix", lambda value: hasattr(value, "__len__")))

    @property
    def supervised(self) -> bool:  # type: ignore[override]
        return self.column is not None

    def check(self, data: Training) -> None:
        super().check(data)
        if self.column is not None and self.nuisance is not None:
            raise OvertoneError("Give column or nuisance, not both.")
        if self.column is not None:
            self._conditions(data)
        elif self.nuisance is None and data.sample_count == len(data.X):
            raise OvertoneError(
                "It needs repeat scans, or a column such as epo(column=batch), to learn from."
            )

    def _learn(self, data: Training) -> Operation:
        if self.nuisance is not None:
            differences = self._given(data)
        elif self.column is not None:
            differences = self._between_conditions(data)
        else:
            differences = _within(data.X, data.samples)
        if len(differences) > 2 * len(data.axis):
            differences = np.asarray(np.linalg.qr(differences, mode="r"))
        _, sizes, directions = np.linalg.svd(differences, full_matrices=False)
        floor = _ROUNDING * (sizes[0] if self.nuisance is not None else abs(data.X).max())
        count = min(self.n_components, int((sizes > floor).sum()), len(data.axis) - 1)
        self.nuisance_share_ = float(sizes[:count] @ sizes[:count] / (sizes @ sizes or 1))
        if not count:
            self.caveat_ = "The spectra show no such nuisance, so nothing was removed."
        directions = directions[:count].T.copy()
        return self._remove(Affine(directions, np.zeros(1)), directions)

    def _given(self, data: Training) -> Floats:
        differences = np.atleast_2d(np.asarray(self.nuisance, dtype=float))
        order = np.array(data.order if len(data.order) == len(data.axis) else range(len(data.axis)))
        fits = differences.shape[1:] == data.axis.shape and np.isfinite(differences).all()
        if fits and (headed := frame_axis(self.nuisance)):
            order = np.argsort(headed[0])
            fits = np.allclose(headed[0][order], data.axis)
        if not (fits and differences.size):
            raise OvertoneError(
                f"nuisance must hold finite differences, one to a row, on the {len(data.axis)} "
                "points that the spectra have at this step."
            )
        return differences[:, order]

    def _conditions(self, data: Training) -> Indices:
        """Each row's, or −1 where none is stated."""
        name = str(self.column)
        alike = [own for own in data.facts if own.strip().casefold() == name.strip().casefold()]
        if not alike:
            known = suggestion(name, data.facts) if data.facts else "Give `fit` a table as `facts`."
            raise OvertoneError(f'The spectra have no column "{name}". {known}')
        texts = as_text(pd.Series(data.facts[name if name in alike else alike[0]])).str.casefold()
        return pd.factorize(texts.where(texts != ""))[0]

    def _between_conditions(self, data: Training) -> Floats:
        conditions = self._conditions(data)
        if conditions.max() < 1:
            return np.zeros((1, len(data.axis)))
        data, conditions = data.rows(conditions >= 0), conditions[conditions >= 0]
        pairs = numbered(data.samples * (conditions.max() + 1) + conditions)
        first, X = first_rows(pairs), sample_means(data.X, pairs)
        samples, conditions = data.samples[first], conditions[first]
        is_paired = np.bincount(samples) > 1
        if is_paired.sum() >= _FEWEST_PAIRED and is_paired[samples].mean() >= 0.1:
            return _within(X, samples)
        # Batches also differ in what they hold, and that must stay: an analysis of covariance.
        Y = data.Y[first]
        slopes = np.linalg.lstsq(_within(Y, conditions), _within(X, conditions), rcond=1e-9)[0]
        adjusted = X - Y @ slopes
        means = sample_means(adjusted - adjusted.mean(axis=0), conditions)
        return means * np.sqrt(np.bincount(conditions))[:, None]


def _within(values: Floats, groups: Indices) -> Floats:
    return values - sample_means(values, groups)[groups]
