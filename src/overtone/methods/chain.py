"""Steps in a row, and a search among such rows."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags

from overtone import progress
from overtone.arrays import Values
from overtone.assessment.validator import out_of_fold
from overtone.errors import OvertoneError
from overtone.estimator import Finding, Selector, Step, Training, Tuned
from overtone.estimator.settings import with_settings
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


class _Composite(Step):
    """It predicts a quantity or a class, as the model inside it does."""

    supervised: ClassVar[bool] = True
    steps_: Steps

    @abstractmethod
    def _model(self) -> Step:
        """The step that decides which."""

    @property
    def final_step(self) -> Step:
        """The model at its end, before fitting."""
        model = self._model()
        return model.final_step if isinstance(model, _Composite) else model

    def _takes_as_classes(self, y: Values) -> bool:
        return is_classifier(self)

    def predict(self, X: ArrayLike) -> Values:
        """One value or label a row."""
        outputs = self._apply(X)
        return self.classes_[outputs.argmax(axis=1)] if hasattr(self, "classes_") else outputs[:, 0]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Accuracy for classes, and R² for a quantity."""
        return (accuracy_score if is_classifier(self) else r2_score)(y, self.predict(X))

    def _join(self, steps: Steps, data: Training) -> Operation:
        self.steps_ = steps
        if data.is_classes:
            self.classes_ = data.classes
        return Composition(tuple(step.operation_ for _, step in steps))

    def fitted_steps(self) -> Steps:
        """The fitted steps with their text. A search stands aside for its winner's."""
        return [
            pair
            for text, step in self.steps_
            for pair in (step.fitted_steps() if isinstance(step, _Composite) else [(text, step)])
        ]

    def stages(self) -> tuple[Stage, ...]:
        """The fitted steps, frozen."""
        return tuple(Stage(t, s.operation_, s.axis_) for t, s in self.fitted_steps())

    def account(self) -> Account:
        """What the fitted steps chose and found."""
        steps = []
        for text, step in self.fitted_steps():
            selects = isinstance(step, Selector) or len(step.axis_) < step.n_features_in_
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
        tags, model = super().__sklearn_tags__(), get_tags(self._model())
        tags.estimator_type = model.estimator_type
        tags.classifier_tags, tags.regressor_tags = model.classifier_tags, model.regressor_tags
        return tags


@with_settings
class Chain(_Composite):
    """A pipeline that hands each step the axis, the samples and the groups.

    Parameters
    ----------
    steps : list of (text, step)
        The last is a model.

    Attributes
    ----------
    steps_ : list of (text, step)
        Fitted copies.
    """

    steps: Steps

    def _model(self) -> Step:
        return self.steps[-1][1]

    def memory(self, data: Training) -> int:
        # Each step's output is kept until the last is fitted.
        return len(self.steps) * data.X.nbytes + max(step.memory(data) for _, step in self.steps)

    def check(self, data: Training) -> None:
        """Only `rehearse` can check the later steps, since they see the earlier ones' output."""

    def rehearse(self, data: Training) -> None:
        """Refuses a chain that cannot run, before its long work, as far as that can be known."""
        for text, step in self.steps:
            with blaming(text):
                if isinstance(step, Search):
                    step.runnable(data)
                elif step.supervised:
                    step.check(data)
                else:
                    data = clone(step).fit_to(data).pass_on(data)

    def _learn(self, data: Training) -> Operation:
        return self._join(fit_steps(self.steps, data, []), data)

    def share_work(self, data: Training) -> tuple[Step, Training]:
        steps = list(self.steps)
        while steps[0][1].row_wise:
            text, step = steps.pop(0)
            with blaming(text):
                data = clone(step).fit_to(data).pass_on(data)
        return Chain(steps), data


def fit_steps(steps: Steps, data: Training, memory: list[tuple[Any, Step, Training]]) -> Steps:
    """Fits copies in turn. `memory` carries over the start that the last chain had in common."""
    fitted = []
    for place, (text, step) in enumerate(steps):
        progress.checkpoint()
        key = (text, type(step), str(step.get_params(deep=False)))
        if place == len(memory) or memory[place][0] != key:
            with blaming(text):
                step = clone(step).fit_to(data)
                memory[place:] = [
                    (key, step, step.pass_on(data) if place < len(steps) - 1 else data)
                ]
        _, step, data = memory[place]
        fitted.append((text, step))
    return fitted


@with_settings
class Search(_Composite, Tuned):
    """The chain with the lowest cross-validated error. Those that cannot run are passed over.

    Attributes
    ----------
    results_ : DataFrame
        Each `chain` and its `rmsecv`.
    """

    candidates: list[Chain]

    def _model(self) -> Step:
        return self.candidates[0]

    def memory(self, data: Training) -> int:
        return max(candidate.memory(data) for candidate in self.candidates)

    def runnable(self, data: Training) -> None:
        """Refuses if no candidate can run."""
        for candidate in self.candidates:
            try:
                return candidate.rehearse(data)
            except OvertoneError as error:
                failure = error
        raise failure

    def _learn(self, data: Training) -> Operation:
        errors: dict[str, float] = {}
        failures: list[OvertoneError] = []
        memory: list[tuple[Any, Step, Training]] = []
        best: Steps = []
        # A model's own error is free. It is comparable if only fixed steps differ before it.
        models = {(one.steps[-1][0], type(one._model())) for one in self.candidates}
        before = [step for one in self.candidates for _, step in one.steps[:-1]]
        own_errors = len(models) == 1 and not any(step.supervised for step in before)
        for candidate in self.candidates:
            try:
                fitted = fit_steps(candidate.steps, data, memory)
                error = getattr(fitted[-1][1], "rmsecv_", None) if own_errors else None
                if error is None:
                    error = data.rmse(out_of_fold(candidate, data, self._folds(data)))
            except OvertoneError as failure:
                failures.append(failure)
                continue
            if error < min(errors.values(), default=np.inf):
                best = fitted
            errors["+".join(text for text, _ in fitted)] = error
        if not best:
            raise failures[0]
        self.results_ = pd.DataFrame({"chain": list(errors), "rmsecv": list(errors.values())})
        self.rmsecv_ = min(errors.values())
        return self._join(best, data)

    def findings(self) -> list[Finding]:
        errors = self.results_.set_axis(["Chain", "Inner RMSECV"], axis=1)
        return [Finding("Error of each chain searched", "bars", errors), *super().findings()]
