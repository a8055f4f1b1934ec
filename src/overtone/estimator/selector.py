"""A step that keeps some columns. It stands apart because its mixin is slow to import."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.axis import ranges, span_text
from overtone.data.training import Training
from overtone.errors import counted, listed
from overtone.estimator.base import Step
from overtone.estimator.given import output_names
from overtone.runtime.operations import Operation, Pick


class Selector(SelectorMixin, Step):
    """A step that keeps some columns. Text lab values are classes, and numbers a quantity.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        True for each column that is kept.
    """

    selects: ClassVar[bool] = True

    @abstractmethod
    def _select(self, data: Training) -> Indices:
        """The columns to keep, in any order."""

    def _learn(self, data: Training) -> Operation:
        self.support_, self._input_axis = np.zeros(len(data.axis), dtype=bool), data.axis
        self.support_[self._select(data)] = True
        self.axis_ = data.axis[self.support_]
        return Pick(np.flatnonzero(self.support_))

    def transform(self, X: ArrayLike) -> Floats:
        """The columns that are kept."""
        self._check_headers(X)
        return super().transform(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Values:
        """The headers of the columns that are kept, or else their positions as text."""
        if input_features is None and getattr(self, "_given_axis", None) is not None:
            return output_names(self, None)
        return super().get_feature_names_out(input_features)

    def _passing(self, passed: Mask, merit: Floats) -> Indices:
        """The columns that passed a test or, if none did, the best one."""
        if not passed.any():
            self.caveat_ = "No variable passed its test, so the best one was kept."
        return np.flatnonzero(passed) if passed.any() else np.array([merit.argmax()])

    def _accept_order(self, order: Indices) -> None:
        self.axis_ = self.axis_[np.argsort(order[self.support_])]
        self.support_ = self.support_[np.argsort(order)]
        self.operation_ = Pick(np.flatnonzero(self.support_))

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def summary(self) -> str:
        spans = listed(
            span_text(*span, None)
            for span in ranges(self._input_axis, np.isin(self._input_axis, self.axis_))
        )
        return f"{counted(len(self.axis_), 'point')}: {spans} {self.unit_ or ''}".strip()
