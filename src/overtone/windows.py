"""Where Windows differs. Each function reads `ACTIVE` anew, so that a test can stand in for it."""

import os
import re
import shlex
from collections.abc import Iterable

ACTIVE = os.name == "nt"
_MOST_CHARACTERS = 259  # in a path, unless long paths are switched on
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CON(IN|OUT)\$|(COM|LPT)[1-9¹²³]) *(\..*)?", re.I)
_FORBIDDEN = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]$')


def is_reserved(name: str) -> bool:
    """Whether no file can have this name. `aux.csv` is a device, and `a:b` a stream within `a`."""
    return ACTIVE and bool(_DEVICE.fullmatch(name) or _FORBIDDEN.search(name))


def is_in_use(error: OSError) -> bool:
    """Whether the cause may be that another program has the file open."""
    return ACTIVE and isinstance(error, PermissionError)


def advice_on(error: OSError) -> str:
    """A sentence to follow the system's own words, which for a long path are "No such file"."""
    if is_in_use(error):
        return " If another program has it open, close it there."
    names = [name for name in (error.filename, error.filename2) if isinstance(name, str)]
    if ACTIVE and any(len(os.path.abspath(name)) > _MOST_CHARACTERS for name in names):  # noqa: PTH100
        return " The path is too long for Windows: use a shorter name, or a folder nearer the top."
    return ""


def as_typed(words: Iterable[str]) -> str:
    """A command line. The Windows prompt knows no single quotes, and would obey a `<` in them."""
    if not ACTIVE:
        return shlex.join(words)
    return " ".join(
        word if re.fullmatch(r"[\w./\\:=+-]+", word) else _in_double_quotes(word) for word in words
    )


def _in_double_quotes(word: str) -> str:
    # Backslashes are doubled only before a quote, the closing one included.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
