"""The scikit-learn side of every step.

A step writes `_learn`, which returns a frozen operation. It transforms or predicts through that
operation, so a saved model cannot differ from the fitted one.
"""

import inspect
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from overtone.arrays import Floats, Indices, Values
from overtone.assessment.folds import make_folds
from overtone.data.finding import Finding
from overtone.data.frames import check_same_axis, frame_axis
from overtone.data.training import Training
from overtone.errors import OvertoneError
from overtone.estimator.given import given_training
from overtone.estimator.manual import complete_docstring
from overtone.estimator.settings import SEED, check_settings, setting, with_settings
from overtone.options.rules import FOLDS
from overtone.parallel import slabs, summed
from overtone.runtime.operations import CHUNK_CELLS, Composition, Operation, Pick


@with_settings
class Step(BaseEstimator, ABC):
    """One link of a chain.

    Attributes
    ----------
    operation_ : Operation
        The fitted step, frozen as a model file holds it.
    axis_ : ndarray of shape (n_points,)
        The positions of the columns that it gives or, for a model, of those that it uses.
    unit_ : str or None
        The unit of `axis_`, if that is known.
    caveat_ : str
        Empty, or what a user should be told about the fit.
    n_features_in_ : int
        How many columns it was fitted to.
    feature_names_in_ : ndarray of shape (n_features,)
        Their headers, if it was fitted to a DataFrame whose headers are all text.
    """

    supervised: ClassVar[bool] = False  # it learns from lab values
    row_wise: ClassVar[bool] = False  # it learns nothing, so folds can share its result
    selects: ClassVar[bool] = False  # it keeps some columns as they are
    weighs: ClassVar[bool] = False  # it heeds the rows' weights
    # What a workflow or a report must know of a step. Neither asks for its name.
    one_class: ClassVar[bool] = False  # it learns from the authentic class alone
    single_band: ClassVar[bool] = False  # it is a line on one band, and has a detection limit
    blends: ClassVar[bool] = False  # it averages models, so plain PLS is shown beside it
    treats_spectra: ClassVar[bool] = True  # its output is worth drawing beside its input
    keeps_axis: ClassVar[bool] = True  # its columns are still points of a spectrum
    gives_signal: ClassVar[str | None] = None  # to which it converts the spectra

    def __init_subclass__(cls, **given: Any) -> None:
        super().__init_subclass__(**given)
        complete_docstring(cls)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        axis: ArrayLike | None = None,
        unit: str | None = None,
        samples: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        facts: Any = None,
    ) -> Self:
        """Fits to spectra in rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The spectra.
        y : array-like of shape (n_rows,) or None
            The lab values or classes, for a step that learns from them.
        axis : array-like of shape (n_features,) or None
            Each column's position. The default is a DataFrame's headers, if they are positions
            such as 1100 or "1100 nm", and otherwise 0, 1, 2 and so on.
        unit : str or None
            That of the axis, such as "nm".
        samples, groups : array-like of shape (n_rows,) or None
            Rows that share a label in `samples` are repeat scans, and rows that share one in
            `groups` stay in one fold. Without them each row stands alone.
        facts : DataFrame or None
            Other columns, for a step that names one, as `EPO` can.
        """
        self._fit_given(X, y, axis=axis, unit=unit, samples=samples, groups=groups, facts=facts)
        return self

    def _fit_given(
        self, X: ArrayLike, y: ArrayLike | None, axis: Any = None, unit: Any = None, **rows: Any
    ) -> Floats:
        """Gives back X as it was checked."""
        values, target, classes = self._read(X, y)
        self._headed = frame_axis(X) if axis is None else None
        if self._headed:
            axis, unit = (
                self._headed[0],
                unit or self._headed[1] or getattr(X, "attrs", {}).get("unit"),
            )
        self._given_axis = None if axis is None else np.array(axis, dtype=float)
        data = given_training(values, target, classes, self._given_axis, unit, **rows)
        self.fit_to(data)
        if data.order:
            self._accept_order(np.array(data.order))
        return values

    def _read(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Values, Values]:
        """X, the lab values or class numbers, and the classes."""
        if not self.supervised:
            values = self._checked(X, reset=True)
            return values, np.zeros(len(values)), np.empty(0)
        if (
            type(y) is np.ndarray
            and y.dtype == np.float64
            and y.ndim == 1
            and len(y) > 1
            and np.isfinite(y).all()
        ):
            values, target = self._checked(X, reset=True), y
            if len(values) != len(y):
                check_consistent_length(values, y)
        else:
            several = get_tags(self).target_tags.multi_output
            values, target = validate_data(
                self, X, y, dtype=np.float64, order="C", ensure_min_samples=2, multi_output=several
            )
        if self._takes_as_classes(target):
            check_classification_targets(target)
            classes, codes = np.unique(target, return_inverse=True)
            return values, codes, classes
        return values, target.astype(float), np.empty(0)

    def _checked(self, X: ArrayLike, reset: bool) -> Floats:
        # scikit-learn's checks take longer than most steps, and a plain array needs few of them.
        plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype == np.float64 and X.size > 0
        if plain and not hasattr(self, "feature_names_in_"):
            values = np.ascontiguousarray(X)
            if (reset or values.shape[1] == self.n_features_in_) and _is_finite(values):
                return values
        return validate_data(self, X, dtype=np.float64, order="C", reset=reset)

    def _takes_as_classes(self, y: Values) -> bool:
        return y.dtype.kind in "bSU" or isinstance(y[0], str)

    def _accept_order(self, order: Indices) -> None:
        """Makes the fitted step take columns in the caller's order, not ascending."""
        self.operation_: Operation = Composition((Pick(order), self.operation_))

    def fit_to(self, data: Training) -> Self:
        """`fit`, for data that has been checked."""
        self.check(data)
        if data.weights is not None and not (self.weighs or self.row_wise):
            raise OvertoneError("It takes no sample_weight. Leave that out, or repeat the rows.")
        self.n_features_in_ = data.X.shape[1]
        self.axis_, self.unit_, self.caveat_ = data.axis, data.unit, ""
        if data.is_classes and isinstance(self, ClassifierMixin):
            self.classes_ = data.classes
        self.operation_ = self._learn(data)
        return self

    def check(self, data: Training) -> None:
        """Refuses, without any long work, settings that cannot run on such data."""
        check_settings(self)

    @abstractmethod
    def _learn(self, data: Training) -> Operation:
        """Sets the fitted attributes, `axis_` too if the columns change."""

    def pass_on(self, data: Training) -> Training:
        """What the next step is fitted to."""
        X = self.operation_.in_chunks(data.X)
        return replace(data, X=X, axis=self.axis_, unit=self.unit_, rank=None)

    def share_work(self, data: Training) -> tuple["Step", Training]:
        """Does once what is the same in every fold. Gives what is left to fit, and its data."""
        return self, data

    def memory(self, data: Training) -> int:
        """About how many bytes a fit takes: two copies of the spectra, and the engines' arrays."""
        return 2 * data.X.nbytes + 3000 * len(data.X)

    def set_aside(self) -> Operation | None:
        """From its input to the scores of what it took out, if a score plot should show them."""
        return None

    def summary(self) -> str:
        """What the fit chose, in a few words."""
        return ""

    def leading_preprocessing(self) -> str:
        """Of those that it blends, the chain with the most say. Empty for the raw spectra."""
        return ""

    def findings(self) -> list[Finding]:
        """What the fit found, for a report to draw."""
        return []

    def _apply(self, X: ArrayLike) -> Floats:
        values = self._new_rows(X)
        return self.operation_.in_chunks(values)

    def _new_rows(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "operation_"):
            check_is_fitted(self, "operation_")
        values = self._checked(X, reset=False)
        self._check_headers(X)
        return values

    def _check_headers(self, X: ArrayLike) -> None:
        if headed := getattr(self, "_headed", None):
            check_same_axis(X, headed[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        return tags


class Weighted(Step):
    """A step for which a row may count several times over."""

    weighs: ClassVar[bool] = True

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        axis: ArrayLike | None = None,
        unit: str | None = None,
        samples: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        facts: Any = None,
    ) -> Self:
        rows = {"samples": samples, "groups": groups, "facts": facts}
        self._fit_given(X, y, axis, unit, sample_weight=sample_weight, **rows)
        return self

    fit.__doc__ = f"""{inspect.getdoc(Step.fit)}
sample_weight : array-like of shape (n_rows,) or None
    A weight of 2 is the same as giving the row twice, in one fold."""


@with_settings
class Tuned(Step):
    """A step that tunes itself by cross-validation within the rows it is given.

    Parameters
    ----------
    cv : int, "loo", splitter, list of splits or None
        The folds on which it tunes itself. None is ten, or five from 500 samples on. A sample's
        scans, and a group, always stay in one fold.
    random_state : int or None
        Seeds the folds, and anything else that is random.

    Attributes
    ----------
    rmsecv_ : float
        The cross-validated error of what it chose, if it had a choice. Having been minimised, it
        flatters, which the error from `calibrate` does not.
    """

    _: KW_ONLY
    cv: Any = setting(None, FOLDS)
    random_state: int | None = setting(0, SEED)
    supervised: ClassVar[bool] = True

    def _folds(self, data: Training) -> Indices:
        return make_folds(data, self.cv, self.random_state)


def _is_finite(X: Floats) -> bool:
    if X.size <= CHUNK_CELLS:
        return np.isfinite(np.vdot(X, X))
    # By rows: one long product would wake BLAS's threads, which then spin in the way of ours.
    with np.errstate(all="ignore"):
        return np.isfinite(summed(lambda own: np.vecdot(X[own], X[own]).sum(), slabs(*X.shape)))


def need_points(data: Training, least: int, remedy: str) -> None:
    """Refuses spectra with too few columns."""
    if len(data.axis) < least:
        raise OvertoneError(
            f"It needs {least} points, and the spectra have {len(data.axis)} feature(s). {remedy}"
        )
