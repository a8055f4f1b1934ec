"""The one error that users see, and the words that messages share."""

from collections.abc import Iterable
from difflib import get_close_matches

from overtone.spelling import spelled


class OvertoneError(ValueError):
    """A mistake that the user can mend. Its message says what, where and what to do."""

    def __init__(self, message: str = "") -> None:
        super().__init__(spelled(message))


class TooLittleError(OvertoneError):
    """The data give one target too little to work on. Any other targets can go on."""


def reason_of(error: Exception) -> str:
    """A mistake's message, or else all that is known of a fault."""
    return str(error) if isinstance(error, OvertoneError) else repr(error)


def each_once(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


def listed(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short if there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 sample`, `2 samples`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence with the known names nearest to a mistyped one, or else with all of them."""
    by_folded = {name.casefold(): name for name in known}
    near = get_close_matches(wanted.casefold(), by_folded, n=3, cutoff=0.6)
    if near:
        return f"Did you mean {' or '.join(by_folded[name] for name in near)}?"
    return f"Choose from: {listed(by_folded.values(), 40)}." if by_folded else "There are none."


def missing_extra(subject: str, extra: str) -> OvertoneError:
    return OvertoneError(f'{subject} needs an extra. In the clone, run: pip install ".[{extra}]"')
