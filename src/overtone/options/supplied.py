"""A method that is given in Python as an object, or under a name of its own."""

from typing import Any, Protocol, Self

from overtone.errors import OvertoneError


class EstimatorLike(Protocol):
    """A scikit-learn estimator."""

    @property
    def fit(self) -> Any: ...


class Supplied(str):
    """A method's text, with what it stands for. Records and reports take it as any other text."""

    source: Any  # an estimator, a tuple of estimators and steps' texts, or None for mere text
    label: str  # its name in a comparison, if it was given one

    def __new__(cls, text: str, source: object = None, label: str = "") -> Self:
        supplied = super().__new__(cls, text)
        supplied.source, supplied.label = source, label
        return supplied

    def __str__(self) -> str:
        return self


def reworded(method: str, text: str) -> str:
    """Another text, which stands for whatever the method did."""
    return Supplied(text, method.source, method.label) if isinstance(method, Supplied) else text


def as_method(value: object, flag: str, label: str = "") -> str:
    """Text as it is, and an estimator as `Supplied`."""
    if isinstance(value, str):
        return Supplied(value, getattr(value, "source", None), label) if label else value
    if isinstance(value, type):
        raise OvertoneError(
            f"`{flag}` was given the class {value.__name__}. Give an object: {value.__name__}()."
        )
    if not hasattr(value, "fit"):
        raise OvertoneError(
            f'`{flag}` takes a chain, such as "snv+pls", or an estimator with `fit`, not {value!r}.'
        )
    return Supplied(type(value).__name__, value, label)
