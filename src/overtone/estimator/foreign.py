"""Any scikit-learn estimator as a step. It is validated like the others, but cannot be saved."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from overtone.arrays import Floats
from overtone.assessment.folds import splits_by_group
from overtone.data.training import Training
from overtone.errors import OvertoneError
from overtone.estimator.base import Step
from overtone.estimator.kinds import Classifier, Regressor, Transformer
from overtone.estimator.settings import with_settings
from overtone.runtime.expansions import softmax
from overtone.runtime.operations import Operation

_LARGEST = 1e30  # trees hold spectra in single precision
_TRIED = 16


class Live(Operation):
    """Calls a fitted estimator. That is code and not data, so no model file holds it."""

    def __init__(self, name: str, call: Callable[[Floats], Floats], width: int) -> None:
        self.name, self.call, self.width = name, call, width

    def __call__(self, X: Floats) -> Floats:
        # Earlier steps may overflow on a foreign spectrum, which is flagged and must stop nothing.
        sound = (abs(X) < _LARGEST).all(axis=1)
        outputs = np.full((len(X), self.width), np.nan)
        if sound.any():
            outputs[sound] = self.call(X[sound])  # a copy, which the estimator may write to
        return outputs

    def __repr__(self) -> str:
        return self.name


@with_settings
class Foreign(Step):
    """A step that fits a copy of `estimator`, which it keeps as `estimator_`."""

    estimator: Any
    random_state: int = 0  # for whatever in it has no seed of its own
    supervised: ClassVar[bool] = True  # as far as anyone knows

    def _learn(self, data: Training) -> Operation:
        self.estimator_, name = clone(self.estimator, safe=False), type(self.estimator).__name__
        settings = _settings_of(self.estimator_)
        seedless = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        if seedless:
            self.estimator_.set_params(**dict.fromkeys(seedless, self.random_state))
        members = [one for one in (self.estimator_, *settings.values()) if hasattr(one, "fit")]
        if any(isinstance(one, FrozenEstimator) for one in members):
            self.caveat_ = "It is not refitted in the folds, and flatters if it saw these samples."
        self._headers = _headers(data) if _needs_frames(members) else None
        self._has_pipeline = any(isinstance(one, Pipeline) for one in members)
        self._fit_estimator(data)
        # A model can be slow, so a few rows have to do. The next step needs all of a transformer's.
        tried = data.X if isinstance(self, Transformer) else data.X[:_TRIED]
        outputs = self._outputs(tried.copy())
        if len(outputs) != len(tried) or not np.isfinite(outputs).all():
            raise OvertoneError("It must give finite numbers for every spectrum, and did not.")
        self._adopt(data, outputs.shape[1])
        return Live(name, self._outputs, outputs.shape[1])

    def _fit_estimator(self, data: Training) -> None:
        known = {"axis": data.axis, "samples": data.samples, "groups": data.groups}
        given = {key: known[key] for key in known if has_fit_parameter(self.estimator_, key)}
        if splits_by_group(getattr(self.estimator_, "cv", None)):
            given["groups"] = data.groups
        y = data.classes[data.y] if data.is_classes else data.y.copy()
        self._call("fit", data.X.copy(), y, **given)

    def _call(self, method: str, X: Floats, *more: object, **given: object) -> Any:
        if self._headers is None:
            return getattr(self.estimator_, method)(X, *more, **given)
        with config_context(transform_output="pandas" if self._has_pipeline else None):
            frame = pd.DataFrame(X, columns=self._headers)
            return getattr(self.estimator_, method)(frame, *more, **given)

    def _outputs(self, X: Floats) -> Floats:
        return _as_columns(self._call("predict", X))

    def _adopt(self, data: Training, width: int) -> None:
        """Takes note of how many columns the estimator gives."""

    def summary(self) -> str:
        chosen = getattr(self.estimator_, "best_params_", {})
        return ", ".join(f"{name}={value}" for name, value in chosen.items())


class ForeignTransformer(Foreign, Transformer):
    def _outputs(self, X: Floats) -> Floats:
        return _as_columns(self._call("transform", X))

    def _adopt(self, data: Training, width: int) -> None:
        if hasattr(self.estimator_, "get_support"):
            self.axis_ = data.axis[self.estimator_.get_support()]
        elif width != len(data.axis):
            self.axis_, self.unit_ = np.arange(float(width)), None
            self.keeps_axis = False  # type: ignore[misc]


class ForeignRegressor(Foreign, Regressor):
    def _adopt(self, data: Training, width: int) -> None:
        if width != 1:
            raise OvertoneError(f"It must predict one value for a spectrum, and gives {width}.")


class ForeignClassifier(Foreign, Classifier):
    def _outputs(self, X: Floats) -> Floats:
        """Probabilities if it has them. The class that it predicts has the highest in any case."""
        places = pd.Index(self.classes_).get_indexer
        winners = places(np.ravel(self._call("predict", X.copy())))
        if (winners < 0).any():
            raise OvertoneError("It predicted something that is none of the classes.")
        won = winners[:, None] == np.arange(len(self.classes_))
        if (own := self._scores(X)) is None:
            return won * 1.0
        scores = np.zeros(won.shape)  # a fold may lack a class
        scores[:, places(self.estimator_.classes_)] = own
        return np.where(won, scores.max(axis=1, keepdims=True) + 1e-9, scores)

    def _scores(self, X: Floats) -> Floats | None:
        known = len(getattr(self.estimator_, "classes_", ()))
        if known and hasattr(self.estimator_, "predict_proba"):
            return _as_columns(self._call("predict_proba", X))
        if not (known and hasattr(self.estimator_, "decision_function")):
            return None
        margins = _as_columns(self._call("decision_function", X))
        if margins.shape[1] == 1:
            margins = np.hstack([-margins, margins])
        return softmax(margins) if margins.shape[1] == known else None


class ForeignScreen(Foreign):
    """An outlier detector, such as a one-class SVM. It learns the first class alone."""

    one_class: ClassVar[bool] = True

    def _fit_estimator(self, data: Training) -> None:
        self._call("fit", data.X[data.y == 0])

    def _outputs(self, X: Floats) -> Floats:
        return np.column_stack([self._call("decision_function", X), np.zeros(len(X))])


def kind_of(estimator: Any) -> str | None:
    """classifier, regressor or outlier_detector, if it says which it is."""
    try:
        return get_tags(estimator).estimator_type
    except AttributeError:  # it does not build on scikit-learn's base class
        return None


def can_predict(estimator: Any) -> bool:
    """A stack, for one, may have no `predict` until it is fitted."""
    return hasattr(estimator, "predict") or kind_of(estimator) in ("regressor", "classifier")


def as_step(estimator: Any, *, is_model: bool, classes: bool, seed: int) -> Step:
    """The estimator as a chain's last step or an earlier one, if it suits the lab values."""
    kind = kind_of(estimator)
    if is_model and kind == "regressor" and classes:
        raise OvertoneError("It predicts a quantity, and the lab values are classes.")
    if is_model and kind == "classifier" and not classes:
        raise OvertoneError(
            "It predicts classes, and the lab values are a quantity. If the numbers are labels, "
            "give `--classes`."
        )
    # Before a model, PLS has to pass on its scores, and its own operation gives predictions.
    if isinstance(estimator, Step) and (is_model or not hasattr(estimator, "predict")):
        return clone(estimator)
    if not (can_predict(estimator) if is_model else hasattr(estimator, "transform")):
        method = "predict" if is_model else "transform"
        raise OvertoneError(f"It needs a `{method}` method, to stand where it does in the chain.")
    if not is_model:
        return ForeignTransformer(estimator, seed)
    if kind == "outlier_detector":
        return ForeignScreen(estimator, seed)
    return (ForeignClassifier if classes else ForeignRegressor)(estimator, seed)


def _settings_of(estimator: Any) -> dict[str, object]:
    return estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}


def _needs_frames(members: list[Any]) -> bool:
    """Steps inside a search learn the axis from headers. Other people's code may need arrays."""
    others = [one for one in members if not isinstance(one, Step)]
    return len(others) < len(members) and all(
        type(one).__module__.startswith("sklearn.") and not isinstance(one, FunctionTransformer)
        for one in others
    )


def _headers(data: Training) -> list[str]:
    unit = data.unit if data.unit != "channels" else None
    return [f"{position:.10g} {unit or ''}".strip() for position in data.axis]


def _as_columns(values: Any) -> Floats:
    dense = np.asarray(values.toarray() if issparse(values) else values, dtype=float)
    return dense.reshape(len(dense), -1)
