from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtri, ndtr, stdtrit
from sklearn.base import OutlierMixin

from overtone.arrays import Floats, Indices, Values
from overtone.assessment.domain import held_out_terms
from overtone.assessment.intervals import upper_quantile
from overtone.data.spectra import sample_means
from overtone.engines.pca import compressed, principal
from overtone.errors import OvertoneError, counted
from overtone.estimator import Classifier, Training, Tuned
from overtone.estimator.settings import FLAG, setting, with_settings
from overtone.options.rules import positive, whole
from overtone.runtime.domain import Conformity, Subspace
from overtone.runtime.expansions import Activation, Sum, softmax
from overtone.runtime.fitting import NONE_OF_THESE, are_unplaced
from overtone.runtime.operations import Affine, Composition, Operation, Pick, Scale

_VARIANCE_KEPT = 0.99
_FEWEST_MEMBERS = 2
_MOST_COMPONENTS = 15
_SHARPNESS = 3
_OUT = 1e15  # beyond the score of any class that accepts a spectrum


@with_settings
class DDSIMCA(OutlierMixin, Tuned):
    """One-class screening: is a spectrum like the authentic ones?

    Its distance is Nh·h/h0 + Nq·q/q0, of the score distance h and the residual q, with the scales
    and degrees of freedom from their moments. Those and the limit come from held-out samples;
    for an `alpha` below one in their number, the limit is that of the chi-squared distribution.
    In a chain with classes, the first class is the authentic one.

    Parameters
    ----------
    n_components : int or None
        None takes 99% of the variance, with at most one for five samples, and ten in all.
    alpha : float
        The share of authentic samples that are rejected.

    Attributes
    ----------
    n_components_ : int
        How many principal components are in use.
    freedoms_ : ndarray of shape (2,)
        Nh and Nq.
    scales_ : ndarray of shape (2,)
        h0 and q0.
    offset_ : float
        −1, by which `score_samples` differs from `decision_function`.
    rmsecv_

    References
    ----------
    Pomerantsev and Rodionova (2014), Journal of Chemometrics.
    """

    n_components: int | None = setting(None, whole(1, 200))
    alpha: float = setting(0.05, positive(0.5))
    supervised: ClassVar[bool] = False
    one_class: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        data = data.rows(data.y == 0)
        most = self.n_components or min(10, max(1, data.sample_count // 5))
        kept = np.inf if self.n_components else _VARIANCE_KEPT
        subspace, by_scan = held_out_terms(Composition(), data.X, self._folds(data), most, kept)
        terms = sample_means(by_scan, data.samples)
        means = np.maximum(terms.mean(axis=0), (1e-12, 1e-10 * subspace.variances.sum()))
        self.freedoms_ = 1 / (terms.var(axis=0, ddof=1) / (2 * means**2)).clip(1 / 250, 1)
        weights, self.scales_ = self.freedoms_ / means, means
        self.n_components_, self.offset_ = len(subspace.axes), -1.0
        limit = upper_quantile(terms @ weights, 1 - self.alpha)
        if self.alpha * (len(terms) + 1) < 1:  # rarer than the farthest sample can show
            limit = self._far_limit(limit, len(terms))
        return Conformity(subspace, weights / (limit or 1))

    def _far_limit(self, farthest: float, count: int) -> float:
        """The chi-squared limit, raised in step if the farthest sample is beyond its own place."""
        # The scales are estimates, so the tail is that of Student's t, not the normal one.
        tail = ndtr(stdtrit(count - 1, self.alpha) * np.sqrt(1 + 1 / count))
        limit, expected = chdtri(self.freedoms_.sum(), [tail, 1 / (count + 1)])
        return limit * max(1, farthest / expected)

    def decision_function(self, X: ArrayLike) -> Floats:
        """1 less the distance over its limit: from zero up, a spectrum is accepted."""
        return self._apply(X)[:, 0]

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus the distance over its limit."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: ArrayLike) -> Indices:
        """1 for authentic, and −1 for other."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def summary(self) -> str:
        return counted(self.n_components_, "component")


@with_settings
class SIMCA(Classifier, Tuned):
    """Soft independent modelling of class analogy: a `DDSIMCA` model of each class.

    Of the classes that accept a spectrum, it goes to the one whose principal components leave the
    smallest residual. If it is beyond every limit, it is "none of these".

    Parameters
    ----------
    n_components : int or None
        Of each class. With None, the limits rest on `DDSIMCA`'s default, and the residuals on the
        number from 0 to 15 that cross-validates best.
    alpha : float
        The share of a class's own samples that it rejects.
    reject : bool
        Say "none of these" or, if the labels are numbers, a number below them all, which is
        usually −1. False always gives the class with the smallest residual.

    Attributes
    ----------
    models_ : dict
        The fitted `DDSIMCA` of each label. A class of one sample has none.
    n_components_ : int
        How many components of each class are taken off before the residuals are compared.

    References
    ----------
    Wold (1976), Pattern Recognition.

    Pomerantsev and Rodionova (2014), Journal of Chemometrics.
    """

    n_components: int | None = setting(None, whole(1, 200))
    alpha: float = setting(0.01, positive(0.5))
    reject: bool = setting(True, FLAG)

    def _learn(self, data: Training) -> Operation:
        self.models_, self._order = {}, data.order or range(len(data.axis))
        margins: dict[int, Operation] = {}
        for code, label in enumerate(data.classes.tolist()):
            if len(set(data.samples[data.y == code])) < _FEWEST_MEMBERS:
                self.caveat_ = f"{label} has too few samples for a model, so nothing is called it."
                continue
            model = DDSIMCA(
                self.n_components, self.alpha, cv=self.cv, random_state=self.random_state
            )
            self.models_[label] = model.fit_to(
                replace(data, y=(data.y != code) * 1.0, classes=np.empty(0))
            )
            margins[code] = model.operation_
        if not margins:
            given = counted(data.sample_count, "sample")
            raise OvertoneError(f"No class has {_FEWEST_MEMBERS} members among {given}. Give more.")
        weights, count = np.array([0, self._choose_rank(data)]), len(data.classes)
        nearness: dict[int, Operation] = {
            code: Conformity(_subspace(data.X[data.y == code], self.n_components_), weights)
            for code in margins
        }
        if not self.reject:
            return Composition((_side_by_side(nearness, count), Activation("softmax")))
        both = nearness | {count + code: own for code, own in margins.items()}
        return Composition((_side_by_side(both, 2 * count), _among_accepting(count)))

    def _choose_rank(self, data: Training) -> float:
        """Sets `n_components_`, and gives the factor that makes residuals into class scores."""
        most = min(self.n_components or _MOST_COMPONENTS, len(data.axis) - 1)
        residuals = _held_out_residuals(data, self._folds(data), most)
        usual = np.median(residuals[:, np.arange(len(data.y)), data.y], axis=1)
        factors = _SHARPNESS / np.maximum(usual, 1e-10 * usual[0] or 1)
        errors = data.rmse_of(softmax(-factors[:, None, None] * residuals) - data.Y)
        self.n_components_ = most
        if not self.n_components:
            self.n_components_, self.rmsecv_ = int(errors.argmin()), float(errors.min())
        return float(factors[self.n_components_])

    def labels_of(self, scores: Floats) -> Values:
        labels, is_none = super().labels_of(scores), are_unplaced(scores)
        if not is_none.any():
            return labels
        if self.classes_.dtype.kind in "biuf":
            return np.where(is_none, np.int64(min(self.classes_.min(), 0) - 1), labels)
        return np.where(is_none, NONE_OF_THESE, labels.astype(object))

    def distances(self, X: ArrayLike) -> pd.DataFrame:
        """A column for each class, which accepts the rows up to 1. Several may accept one row."""
        values = self._new_rows(X).take(self._order, axis=1)
        return pd.DataFrame(
            {k: 1 - own.operation_(values)[:, 0] for k, own in self.models_.items()}
        )

    def summary(self) -> str:
        limits = "; ".join(f"{label}: {model.summary()}" for label, model in self.models_.items())
        return f"residuals after {counted(self.n_components_, 'component')}; limits of {limits}"


def _subspace(X: Floats, rank: int) -> Subspace:
    pca = principal(X, rank)
    axes = pca.axes[:rank] * (pca.variances[:rank, None] > 0)  # a single row has none
    return Subspace(Composition(), pca.mean, axes, np.ones(len(axes)))


def _held_out_residuals(data: Training, folds: Indices, most: int) -> Floats:
    """Sums of squares, of shape (ranks from 0, rows, classes)."""
    X = compressed(data.X)
    residuals = np.full((most + 1, len(X), len(data.classes)), np.square(np.ptp(X, axis=0)).sum())
    for fold in range(folds.max() + 1):
        rows = folds == fold
        for code in np.unique(data.y[~rows]):
            own = _subspace(X[~rows & (data.y == code)], most)
            centred, taken = X[rows] - own.mean, np.zeros((most + 1, rows.sum()))
            taken[1 : len(own.axes) + 1] = np.square(own.axes @ centred.T)
            residuals[:, rows, code] = np.vecdot(centred, centred) - taken.cumsum(axis=0)
    return residuals


def _side_by_side(scores: dict[int, Operation], width: int) -> Operation:
    """Each one's first output in the column of its key, and the lowest of scores in the rest."""
    columns = np.arange(width)
    branches = tuple(
        Composition((own, Affine(np.outer([1.0, 0.0], columns == place), np.zeros(1))))
        for place, own in scores.items()
    )
    absent = Scale(1e300 * ~np.isin(columns, list(scores)), np.ones(1))
    return Composition((Sum(branches, (1.0,) * len(branches)), absent))


def _among_accepting(count: int) -> Operation:
    """From each class's nearness, and then its margin: a share if it accepts, or else below 0."""
    zero, first = np.zeros(1), np.arange(count)
    beyond = Composition(
        (Pick(first + count), Scale(zero, -np.ones(1)), Activation("relu"), Activation("tanh"))
    )
    rejects = Composition((beyond, Scale(zero, np.full(1, _OUT)), Activation("tanh")))
    # One more score stands for none of them, and takes the whole share if all reject.
    with_none = Affine(np.eye(count, count + 1), np.append(np.zeros(count), -_OUT / 2))
    allowed = Sum((Pick(first), rejects), (1.0, -_OUT))
    shares = Composition((allowed, with_none, Activation("softmax"), Pick(first)))
    return Sum((shares, beyond), (1.0, -1.0))
