"""What a step can be, besides a selector: a transformer, a regressor or a classifier."""

from typing import Any, ClassVar

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, TransformerMixin

from overtone.arrays import Floats, Values
from overtone.estimator.base import Step
from overtone.estimator.given import output_names


class Transformer(TransformerMixin, Step):
    """A step that gives new columns."""

    def transform(self, X: ArrayLike) -> Floats:
        """The spectra after this step."""
        return self._apply(X)

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **given: Any) -> Floats:
        """`fit` and `transform`, with X checked only once."""
        values = self._fit_given(X, y, **given)
        return self.operation_.in_chunks(values)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Values:
        """Each output column's position on the axis as text, or its header if it had one."""
        return output_names(self, input_features)


class Regressor(RegressorMixin, Step):
    """The form of a model that predicts a quantity."""

    supervised: ClassVar[bool] = True

    def _takes_as_classes(self, y: Values) -> bool:
        return False

    def predict(self, X: ArrayLike) -> Floats:
        """One value a row."""
        return self.values_of(self._apply(X))

    def values_of(self, outputs: Floats) -> Floats:
        """Its operation's outputs, in the shape that y had."""
        return outputs[:, 0]


class Classifier(ClassifierMixin, Step):
    """The form of a model that predicts a class: the one with the highest score.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    """

    supervised: ClassVar[bool] = True

    def _takes_as_classes(self, y: Values) -> bool:
        return True

    def decision_function(self, X: ArrayLike) -> Floats:
        """A score for each class or, for two classes, the second's lead over the first."""
        scores = self._apply(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> Any:
        """One label a row."""
        return self.labels_of(self._apply(X))

    def labels_of(self, scores: Floats) -> Values:
        """The label that each row of its operation's outputs stands for."""
        return self.classes_[scores.argmax(axis=1)]
