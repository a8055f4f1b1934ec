"""What the readers of instruments' files share: text, times and signals, and their refusals."""

import re
from datetime import datetime
from functools import lru_cache

from overtone.data.headers import signal_in
from overtone.errors import OvertoneError
from overtone.io.text import encoding_of

_INVERSE_LOG = r"log\w* ?\(? ?(1 ?[/ ] ?|inverse )[rt]|- ?log\w* ?\(? ?[rt]"


def damaged(place: object, contradiction: str) -> OvertoneError:
    """The refusal of a file that contradicts itself."""
    return OvertoneError(
        f"{place} is cut short or damaged: {contradiction}. Fetch a new copy from the instrument."
    )


def stored_text(data: bytes) -> str:
    """A name or a title, in a format that does not state its encoding."""
    return data.decode(encoding_of(data, None), "replace")


def stored_time(*parts: int) -> str | None:
    """From the year down. A clock that was never set gives None."""
    try:
        return str(datetime(*parts))  # type: ignore[arg-type]
    except (ValueError, TypeError, OverflowError):
        return None


@lru_cache(maxsize=100)
def stored_signal(label: str) -> str | None:
    """The signal that a file's label for its values stands for."""
    label = label.replace("_", " ").lower()
    if re.search(_INVERSE_LOG, label):
        return "absorbance"
    # Any other logarithm is not the quantity that it names.
    return None if re.search(r"\blog", label) else signal_in(label)
