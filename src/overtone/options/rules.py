"""What values an option, or a step's setting, may take."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple


class Rule(NamedTuple):
    wants: str
    allows: Callable[[Any], bool]


def is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole(least: int, most: int = 10**6) -> Rule:
    wants = f"a whole number from {least}" + (f" to {most}" if most < 10**6 else "")
    return Rule(wants, lambda value: is_number(value, Integral) and least <= value <= most)


def positive(most: float = math.inf) -> Rule:
    wants = "a number above 0" + (f", up to {most:g}" if most < math.inf else "")
    return Rule(wants, lambda value: is_number(value) and 0 < value <= most and value < math.inf)


def one_of(*choices: str) -> Rule:
    return Rule(f"one of {', '.join(choices)}", lambda v: isinstance(v, str) and v in choices)


def is_splitter(value: Any) -> bool:
    """One of scikit-learn's, or a list of the pairs of training and test rows that one gives."""
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(one, list | tuple) and len(one) == 2 for one in value)
    return hasattr(value, "split") and not isinstance(value, str | bytes | type)


FOLDS = Rule(
    'a number of folds from 2, or "loo"',
    lambda value: (
        value is None or is_splitter(value) or str(value) == "loo" or whole(2).allows(value)
    ),
)
JOBS = Rule("a whole number from 1 to 1024", lambda v: v == -1 or whole(1, 1024).allows(v))
