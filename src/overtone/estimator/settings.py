"""Settings of steps. Each is a dataclass field with a rule, which `fit` checks."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, dataclass_transform

import numpy as np

from overtone.errors import OvertoneError
from overtone.estimator.manual import complete_docstring
from overtone.options.rules import Rule, is_number, whole

Class = TypeVar("Class")
MOST_VALUES = 1000


class Span(NamedTuple):
    """`10..22` in a chain: a stretch of the axis, or every whole number from one to the other."""

    low: float
    high: float


def setting(default: Any, rule: Rule) -> Any:
    """A setting. None is allowed where it is the default, and leaves the choice to the step."""
    return field(default=default, metadata={"rule": rule})


@dataclass_transform(eq_default=False)
def with_settings(step: type[Class]) -> type[Class]:
    """Writes the `__init__` that scikit-learn asks for: one that only stores."""
    step = dataclass(step, eq=False, repr=False)
    complete_docstring(step)  # again, now that its own settings are known
    return step


def check_settings(step: Any) -> None:
    """Refuses a value that breaks its rule."""
    for member in fields(step):
        value, rule = getattr(step, member.name), member.metadata.get("rule")
        if rule and not (value is None and member.default is None) and not rule.allows(value):
            raise OvertoneError(f"{member.name} must be {rule.wants}, not {value!r}.")


def several(rule: Rule) -> Rule:
    """One value, or a list of them for the step to choose among."""

    def allows(value: Any) -> bool:
        values = each(value)
        return 0 < len(values) <= MOST_VALUES and all(map(rule.allows, values))

    return Rule(f"{rule.wants}, or a list of up to {MOST_VALUES} such", allows)


def each(value: Any) -> list[Any]:
    """The values of a `several` setting."""
    if isinstance(value, Span) and all(is_number(end, Integral) for end in value):
        return list(range(int(value.low), int(value.high) + 1)[: MOST_VALUES + 1])
    if isinstance(value, Iterable) and not isinstance(value, str | Span):
        return list(dict.fromkeys(one for member in value for one in each(member)))
    return [value]


def _are_spans(value: Any) -> bool:
    try:
        spans = np.atleast_2d(np.array(value, dtype=float))
    except (TypeError, ValueError):
        return False
    return spans.ndim == 2 and spans.shape[1] == 2 and not np.isnan(spans).any()


FLAG = Rule("true or false", lambda value: isinstance(value, bool | np.bool_))
SPANS = Rule("a range such as 1000..2300, or a list such as [1000..1400,1500..1800]", _are_spans)
SEED = Rule(
    "a whole number from 0",
    lambda v: v is None or isinstance(v, np.random.RandomState) or whole(0, 2**63).allows(v),
)
