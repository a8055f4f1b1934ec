"""A chain's steps by name and by place, as in scikit-learn's `Pipeline`."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Any, Self, cast

from sklearn.base import BaseEstimator
from sklearn.utils import Bunch

from overtone.errors import OvertoneError, suggestion


class Indexed(BaseEstimator, ABC):
    """A step's name is its text up to any bracket. Names that repeat are numbered: `savgol-2`."""

    steps: Any

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def named_steps(self) -> Bunch:
        """Each step by its name: the fitted copy, once there is one."""
        return Bunch(**{name: self[place] for place, name in enumerate(_names(self.steps))})

    def __getitem__(self, key: int | str | slice) -> Any:
        if isinstance(key, slice):
            return self._part(key)
        if not isinstance(key, str):
            return self._current()[key]
        if (place := self._place(key)) is not None:
            return self._current()[place]
        # A fitted search stands aside for its winner.
        fitted = self.fitted_steps() if hasattr(self, "steps_") else []
        for name, (_, step) in zip(_names(fitted), fitted, strict=True):
            if _folded(name) == _folded(key):
                return step
        raise KeyError(self._no_step(key))

    @abstractmethod
    def _part(self, places: slice) -> Any:
        """A chain of some of the steps, which is fitted if this one is."""

    @abstractmethod
    def _current(self) -> list[Any]:
        """One for each of `steps`."""

    @abstractmethod
    def fitted_steps(self) -> list[tuple[str, Any]]: ...

    def _place(self, name: str) -> int | None:
        names = [_folded(own) for own in _names(self.steps)]
        return names.index(_folded(name)) if _folded(name) in names else None

    def _no_step(self, name: str) -> str:
        return f'The chain has no step "{name}". {suggestion(name, _names(self.steps))}'

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """`steps` and, if `deep`, each step by its name and its settings as `pls__n_components`."""
        params = {"steps": self.steps}
        for name, step in self._members() if deep else ():
            params[name] = step
            own = step.get_params() if hasattr(step, "get_params") else {}
            params |= {f"{name}__{key}": value for key, value in own.items()}
        return params

    def _members(self) -> list[tuple[str, Any]]:
        try:
            return list(zip(_names(self.steps), [step for _, step in self.steps], strict=True))
        except (TypeError, ValueError, AttributeError):  # `fit` says what is wrong with them
            return []

    def set_params(self, **params: Any) -> Self:
        """Replaces steps, as in `snv=MSC()` or `snv=None`, or changes `pls__n_components`.

        A step among a search's alternatives is changed in each. A fitted chain must be fitted anew.
        """
        self.steps = params.pop("steps", self.steps)
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, setting = key.partition("__")
            if not (holders := self._holders(name)):
                raise OvertoneError(self._no_step(name))
            for chain in holders:
                chain._change(name, setting, params[key])
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        return self

    def _holders(self, name: str) -> list["Indexed"]:
        if self._place(name) is not None:
            return [self]
        inner = (one for _, step in self.steps for one in getattr(step, "candidates", ()))
        return [holder for one in inner for holder in one._holders(name)]

    def _change(self, name: str, setting: str, value: Any) -> None:
        place, self.steps = cast(int, self._place(name)), list(self.steps)
        text, step = self.steps[place]
        # Its text would no longer be true, and so goes back to the bare name.
        self.steps[place] = (_name(text), step.set_params(**{setting: value}) if setting else value)


def _name(text: str) -> str:
    return text.partition("(")[0]


def _names(steps: Any) -> list[str]:
    names, seen = [_name(text) for text, _ in steps], Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name}-{seen[name]}" if names.count(name) > 1 else name)
    return numbered


def _folded(name: str) -> str:
    """`local_pls` can be a keyword, where `local-pls` cannot."""
    return name.casefold().replace("_", "-")
