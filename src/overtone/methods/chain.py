"""Steps in a row, and a search among such rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from overtone import progress
from overtone.arrays import Floats, Indices, Values
from overtone.assessment.validator import out_of_fold
from overtone.errors import OvertoneError
from overtone.estimator import Finding, Step, Training, Tuned
from overtone.estimator.foreign import as_step
from overtone.estimator.given import output_names
from overtone.estimator.settings import with_settings
from overtone.methods.composite import Composite, Steps, blaming, for_classes
from overtone.methods.indexing import Indexed
from overtone.runtime.operations import Composition, Operation, Pick


@with_settings
class Chain(TransformerMixin, Composite, Indexed):
    """A pipeline that hands each step the axis, the samples and the groups.

    `build` makes one from text. Like a `Pipeline`, it gives a step as ``chain["pls"]`` or
    ``chain[-1]``, a part as ``chain[:-1]``, and takes settings as ``pls__n_components``. It fits
    copies, so once it is fitted those are what it gives. Text labels are taken as classes.

    Parameters
    ----------
    steps : list of (str, estimator)
        Each step's text or name, and the step: Overtone's, any other estimator, or None to skip it.
    """

    steps: Steps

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
        **weights: ArrayLike,
    ) -> Self:
        """As any step's `fit`. `sample_weight` needs every step that learns to take it."""
        if unknown := weights.keys() - {"sample_weight"}:
            raise TypeError(f"fit takes no {unknown.pop()}. It hands sample_weight to every step.")
        self._fit_given(X, y, axis, unit, samples=samples, groups=groups, facts=facts, **weights)
        return self

    @property
    def supervised(self) -> bool:  # type: ignore[override]
        return self._predicts() or any(getattr(s, "supervised", False) for _, s in self._in_use())

    def _in_use(self) -> Steps:
        return [(text, step) for text, step in self.steps if step not in (None, "passthrough")]

    def _model(self) -> Step:
        if not (members := self._in_use()):
            raise OvertoneError("The chain has no steps. Give it at least one.")
        return members[-1][1]

    def runnable_steps(self, data: Training) -> Steps:
        """Those in use, each as a step that suits these lab values."""
        steps, members = [], self._in_use()
        for place, (text, step) in enumerate(members, start=1):
            with blaming(text):
                if not isinstance(step, Step):
                    is_model = place == len(members) and self._predicts()
                    step = as_step(step, is_model=is_model, classes=data.is_classes, seed=0)
                steps.append((text, for_classes(step) if data.is_classes else step))
        return steps

    def memory(self, data: Training) -> int:
        # Each step's output is kept until the last is fitted.
        own = max(step.memory(data) for _, step in self.runnable_steps(data))
        return len(self.steps) * data.X.nbytes + own

    def check(self, data: Training) -> None:
        """Only `rehearse` can check the later steps, since they see the earlier ones' output."""

    def rehearse(self, data: Training) -> None:
        """Refuses a chain that cannot run, before its long work, as far as that can be known."""
        for text, step in self.runnable_steps(data):
            with blaming(text):
                if isinstance(step, Search):
                    step.runnable(data)
                elif step.supervised:
                    step.check(data)
                else:
                    data = clone(step).fit_to(data).pass_on(data)

    def _learn(self, data: Training) -> Operation:
        return self._join(fit_steps(self.runnable_steps(data), data, []), data.classes)

    def share_work(self, data: Training) -> tuple[Step, Training]:
        steps = self.runnable_steps(data)
        while steps[0][1].row_wise:
            text, step = steps.pop(0)
            with blaming(text):
                data = clone(step).fit_to(data).pass_on(data)
        return Chain(steps), data

    def _accept_order(self, order: Indices) -> None:
        super()._accept_order(order)
        self._sorting = Composition((Pick(order),))

    def _current(self) -> list[Any]:
        fitted, found = iter(getattr(self, "steps_", ())), []
        for _, given in self.steps:
            step = given if given in (None, "passthrough") else next(fitted, ("", given))[1]
            found.append(step if isinstance(given, Step) else getattr(step, "estimator_", step))
        return found

    def _part(self, places: slice) -> "Chain":
        start, stop, stride = places.indices(len(self))
        if stride != 1:
            raise OvertoneError("A part of a chain must be steps in a row.")
        part = Chain(self.steps[places])
        first, last = (len(Chain(self.steps[:end])._in_use()) for end in (start, stop))
        if not hasattr(self, "steps_") or first >= last:
            return part
        part.n_features_in_, part.caveat_ = self.steps_[first][1].n_features_in_, ""
        part.operation_ = part._join(
            self.steps_[first:last], getattr(self, "classes_", np.empty(0))
        )
        if first == 0:  # it takes the caller's own columns
            kept = ("feature_names_in_", "_headed", "_given_axis", "_sorting")
            part.__dict__.update({name: own for name, own in vars(self).items() if name in kept})
            part.operation_ = Composition((*part._sorting.operations, part.operation_))
        return part

    def _transforms(self) -> bool:
        return hasattr(self._model(), "transform")

    def transform(self, X: ArrayLike) -> Floats:
        """The spectra after the last step or, if that is a model such as PLS, its scores."""
        check_is_fitted(self)
        if not self._predicts():
            return self._apply(X)
        *before, last = (step for _, step in self.steps_)
        prepare = Composition((self._sorting, *(step.operation_ for step in before)))
        return np.asarray(last.transform(prepare.in_chunks(self._new_rows(X))))

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **given: Any) -> Floats:
        """`fit`, and then `transform`."""
        return self.fit(X, y, **given).transform(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Values:
        """Each output column's position on the axis as text, or its header if it had one."""
        check_is_fitted(self)
        if self._predicts():
            return self.steps_[-1][1].get_feature_names_out()
        return output_names(self, input_features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = tags.transformer_tags if self._transforms() else None
        return tags


# Only now, since `set_output` wraps these when the class is made, and would hide the condition.
for _method in ("transform", "fit_transform"):
    setattr(Chain, _method, available_if(Chain._transforms)(getattr(Chain, _method)))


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
class Search(Composite, Tuned):
    """The chain with the lowest cross-validated error. Those that cannot run are passed over.

    `build` makes one wherever a chain's text has a bar, as in "(snv|msc)+pls".

    Parameters
    ----------
    candidates : list of Chain
        Each ends in a model.

    Attributes
    ----------
    results_ : DataFrame of shape (n_candidates, 2)
        Each `chain` that could run, and its `rmsecv`.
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
        before = [step for one in self.candidates for _, step in one.runnable_steps(data)[:-1]]
        own_errors = len(models) == 1 and not any(step.supervised for step in before)
        for candidate in self.candidates:
            try:
                fitted = fit_steps(candidate.runnable_steps(data), data, memory)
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
        return self._join(best, data.classes)

    def findings(self) -> list[Finding]:
        errors = self.results_.set_axis(["Chain", "Inner RMSECV"], axis=1)
        return [Finding("Error of each chain searched", "bars", errors), *super().findings()]
