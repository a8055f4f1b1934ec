"""What a chain and a search share: both are made of steps."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import ClassVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from overtone.arrays import Floats, Values
from overtone.errors import OvertoneError
from overtone.estimator import Classifier, Finding, Regressor, Step
from overtone.estimator.foreign import kind_of
from overtone.methods.table import STEPS
from overtone.runtime.fitting import Account, Stage, StepAccount, StepTable
from overtone.runtime.operations import Composition, Operation

Steps = list[tuple[str, Step]]


@contextmanager
def blaming(text: str) -> Iterator[None]:
    """Puts a step's name before its complaint."""
    try:
        yield
    except OvertoneError as error:
        if text == "search":  # its candidates have named the step
            raise
        raise OvertoneError(f"Step {text}: {error}") from None


class Composite(Step):
    """It predicts a quantity or a class, as the model inside it does.

    Attributes
    ----------
    steps_ : list of (str, estimator)
        The fitted copy of each step in use, with its text.
    classes_ : ndarray of shape (n_classes,)
        The labels, if it was fitted to classes.
    """

    supervised: ClassVar[bool] = True
    weighs: ClassVar[bool] = True  # it leaves any refusal to its steps
    steps_: Steps

    @abstractmethod
    def _model(self) -> Step:
        """The step that decides which."""

    @property
    def final_step(self) -> Step:
        """The model at its end, before fitting."""
        model = self._model()
        return model.final_step if isinstance(model, Composite) else model

    def _predicts(self) -> bool:
        return hasattr(self._model(), "predict")

    def _takes_as_classes(self, y: Values) -> bool:
        if kind_of(self.final_step) == "classifier":
            return True
        # Numbers that were read as text are still a quantity.
        is_text = super()._takes_as_classes(y) and y.dtype.kind != "b"
        return is_text and bool(np.isnan(pd.to_numeric(y, errors="coerce")).all())

    @available_if(_predicts)
    def predict(self, X: ArrayLike) -> Values:
        """One value or label a row."""
        outputs, model = self._apply(X), self.fitted_steps()[-1][1]
        if isinstance(model, Classifier):
            return model.labels_of(outputs)
        if hasattr(self, "classes_"):
            return self.classes_[outputs.argmax(axis=1)]
        return model.values_of(outputs) if isinstance(model, Regressor) else outputs[:, 0]

    @available_if(is_classifier)
    def decision_function(self, X: ArrayLike) -> Floats:
        """A score for each class or, for two classes, the second's lead over the first."""
        return Classifier.decision_function(cast(Classifier, self), X)

    @available_if(_predicts)
    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy for classes, and R² for a quantity."""
        kind = ClassifierMixin if hasattr(self, "classes_") else RegressorMixin
        return kind.score(self, X, y, sample_weight)

    def _join(self, steps: Steps, classes: Values) -> Operation:
        self.steps_, self._sorting = steps, Composition()
        self.__dict__.pop("classes_", None)
        if not self._predicts():
            self.axis_, self.unit_ = steps[-1][1].axis_, steps[-1][1].unit_
        elif len(classes):
            self.classes_ = classes
        return Composition(tuple(step.operation_ for _, step in steps))

    @property
    def keeps_axis(self) -> bool:  # type: ignore[override]
        return all(step.keeps_axis for _, step in getattr(self, "steps_", ()))

    def fitted_steps(self) -> Steps:
        """The fitted steps with their text. A search stands aside for its winner's."""
        return [
            pair
            for text, step in self.steps_
            for pair in (step.fitted_steps() if isinstance(step, Composite) else [(text, step)])
        ]

    def stages(self) -> tuple[Stage, ...]:
        """The fitted steps, frozen."""
        return tuple(Stage(t, s.operation_, s.axis_) for t, s in self.fitted_steps())

    def account(self) -> Account:
        """What the fitted steps chose and found."""
        steps = []
        for text, step in self.fitted_steps():
            selects = step.selects or len(step.axis_) < step.n_features_in_
            kept = len(step.axis_) if selects else None
            steps.append(
                StepAccount(text, text.partition("(")[0], step.summary(), step.caveat_, kept)
            )
        tables = [
            StepTable(
                one.title, tuple(one.table), tuple(one.table.itertuples(index=False, name=None))
            )
            for one in self.findings()
            if one.kind == "table"
        ]
        return Account(tuple(steps), tuple(tables), self.fitted_steps()[-1][1].single_band)

    def findings(self) -> list[Finding]:
        return [finding for _, step in self.steps_ for finding in step.findings()]

    def __sklearn_tags__(self) -> Tags:
        last = self.steps_[-1][1] if hasattr(self, "steps_") else self._model()
        tags, model = super().__sklearn_tags__(), get_tags(last)
        tags.target_tags.multi_output = model.target_tags.multi_output
        tags.estimator_type = model.estimator_type
        tags.classifier_tags, tags.regressor_tags = model.classifier_tags, model.regressor_tags
        return tags


def for_classes(step: Step) -> Step:
    """A model of the table in its form for classes, with the same settings."""
    if not isinstance(step, Regressor):
        return step
    package = type(step).__module__.removeprefix("overtone.").partition(".")[0]
    row = next((r for r in STEPS.values() if r.path == f"{package}.{type(step).__name__}"), None)
    if not (row and row.classifier):
        raise OvertoneError("It takes only numbers, and the lab values are text.")
    package, _, name = row.classifier.partition(".")
    kind = getattr(import_module(f"overtone.{package}"), name)
    own, usual, known = step.get_params(deep=False), type(step)().get_params(), kind().get_params()
    return kind(**{k: v for k, v in own.items() if k in known and v is not usual[k]})
