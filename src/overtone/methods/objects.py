"""From an estimator to a chain's steps, and to its text."""

import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from overtone.errors import OvertoneError
from overtone.estimator import Step
from overtone.estimator.foreign import kind_of
from overtone.estimator.settings import Span
from overtone.methods.chain import Chain, Search
from overtone.methods.plugins import plugins
from overtone.methods.syntax import Call
from overtone.methods.table import STEPS
from overtone.options.supplied import Supplied

_LONGEST_STEP = 500  # characters. A matrix, such as EPO's, stays an object.


def members_of(estimator: Any) -> Iterator[Any]:
    """A pipeline's steps, which a chain takes over, to tell each the axis and the samples."""
    if type(estimator) in (Pipeline, Chain) and not _is_foreign_screen(estimator):
        for _, step in estimator.steps:
            if step is not None and not isinstance(step, str):  # as "passthrough" is
                yield from members_of(step)
    else:
        yield estimator


def _is_foreign_screen(pipeline: Any) -> bool:
    """It stays whole, so that all its steps learn from the authentic class alone."""
    last = pipeline.steps[-1][1] if pipeline.steps else None
    return not isinstance(last, Step) and kind_of(last) == "outlier_detector"


def members_in(method: object) -> list[Any]:
    """A method's estimators, and the texts of steps added to them. Mere text has none."""
    source = getattr(method, "source", None)
    if source is None or isinstance(source, tuple):
        return list(source or ())
    if not (members := list(members_of(source))):
        raise OvertoneError("The pipeline has no steps. Add a model to it.")
    return members


def supplied(members: Iterable[Any]) -> Supplied:
    own = tuple(members)
    return Supplied("+".join(map(member_text, own)), own)


def is_all_text(method: object) -> bool:
    """Whether its text alone builds it again."""
    members = members_in(method)
    return all(map(chain_text, members)) and not any(hasattr(m, "predict") for m in members[:-1])


def chain_text(estimator: Any) -> str | None:
    """The text that builds the same step or steps, if there is one."""
    if isinstance(estimator, str):
        return estimator
    if type(estimator) in (Pipeline, Chain) and not _is_foreign_screen(estimator):
        return _joined("+", list(members_of(estimator)))
    if type(estimator) is Search:
        # Text cannot give a search folds of its own.
        options = _joined(")|(", estimator.candidates) if estimator.cv is None else None
        return options and f"(({options}))"
    if (name := _step_name(type(estimator))) is None:
        return None
    try:
        settings = [(key, (_as_setting(value),)) for key, value in _changed(estimator).items()]
    except OvertoneError:
        return None
    text = str(Call(name, tuple(settings)))
    return text if len(text) <= _LONGEST_STEP else None


def member_text(member: Any) -> str:
    """As in a chain or else as in Python, on one line, and the same in every run."""
    if text := chain_text(member):
        return text
    if not hasattr(member, "get_params"):
        return f"{type(member).__name__}()"
    text = re.sub(r" at 0x\w+", "", " ".join(repr(member).split()))
    # Such a step may be saved, and its text must not pass for a step of the same name.
    return f"<{text}>" if isinstance(member, Step) else text


def named_methods(methods: Iterable[object]) -> dict[str, str]:
    """By the names that were given, or else by the shortest that tell them apart."""
    given = [str(one) for one in methods]
    shortest = Counter(map(_short_name, given))
    texts = [one for one in given if not members_in(one)]
    named: dict[str, str] = {}
    for method in given:
        name, members = getattr(method, "label", ""), members_in(method)
        if members and not name:
            short = _short_name(method)
            first = short if shortest[short] == 1 else "+".join(map(member_text, members))
            numbered = (f"{first} ({number})" for number in count(2))
            name = next(one for one in chain([first], numbered) if one not in {*named, *texts})
        named[name or method] = method
    return named


def _short_name(method: str) -> str:
    """Without the settings of other people's estimators."""
    return "+".join(chain_text(one) or type(one).__name__ for one in members_in(method)) or method


def _joined(sign: str, members: list[Any]) -> str | None:
    texts = [chain_text(member) for member in members]
    return sign.join(filter(None, texts)) if all(texts) else None


def _step_name(kind: type) -> str | None:
    if kind.__module__.startswith("overtone."):
        path = f"{kind.__module__.split('.')[1]}.{kind.__name__}"
        return next((n for n, row in STEPS.items() if path in (row.path, row.classifier)), None)
    if kind.__module__.startswith("sklearn."):  # which spares looking for plug-ins
        return None
    path = f"{kind.__module__}:{kind.__name__}"
    return next((name for name, point in plugins().items() if point.value == path), None)


def _changed(step: Any) -> dict[str, object]:
    parameters = inspect.signature(type(step)).parameters.values()
    values = ((one, getattr(step, one.name, one.default)) for one in parameters)
    return {one.name: value for one, value in values if repr(value) != repr(one.default)}


def _as_setting(value: Any) -> Any:
    """In the types that the chain syntax has."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Span | str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    if isinstance(value, list | tuple | range) and len(value):
        return tuple(map(_as_setting, value))
    raise OvertoneError
