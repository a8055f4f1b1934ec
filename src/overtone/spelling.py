"""How a message names a setting.

The source writes `--censored omit`, backticks included. Each surface then spells that in its own
way: as an option, as an argument in Python, or as the label of a field.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar

from overtone.progress import holding

# From a setting's name and its value, which may be empty, to what the user reads.
Speller = Callable[[str, str], str]

_MENTION = re.compile(r"`--([a-z][a-z-]*) ?([^`]*)`")
_ARGUMENTS = {"from": "source", "to": "destination"}


def as_option(name: str, value: str) -> str:
    """As it is typed after a command."""
    quoted = f'"{value}"' if re.search(r"[ <>|()]", value) else value
    return f"--{name} {quoted}".rstrip()


def as_argument(name: str, value: str) -> str:
    """As it is written in a call."""
    argument = _ARGUMENTS.get(name, name.replace("-", "_"))
    if not value:
        return f"`{argument}`"
    is_bare = value.isupper() or value.isdecimal()  # a placeholder or a number
    return f"{argument}={value}" if is_bare else f'{argument}="{value}"'


_speller: ContextVar[Speller] = ContextVar("speller", default=as_argument)


def spelled_by(speller: Speller) -> AbstractContextManager[None]:
    """Messages from the work in this block name their settings as `speller` does."""
    return holding(_speller, speller)


def is_python() -> bool:
    """Whether the reader is at a Python prompt, and not at a command line or in the app."""
    return _speller.get() is as_argument


def spelled(message: str) -> str:
    """A message with its settings named as the present surface does."""
    return _MENTION.sub(lambda mention: _speller.get()(*mention.groups()), message)
