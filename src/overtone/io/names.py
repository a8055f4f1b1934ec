"""Which sample a scan belongs to, judged by its name."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath

from overtone.errors import OvertoneError
from overtone.io.formats import SUFFIXES

FOLDER = " / "  # joins a folder to a name that other folders hold too
_SCAN = re.compile(r"(.+?)([-_. ]+(?:scan|rep|r|s)?[-_ ]?| ?\()(?:\d{1,3}|0\d{3,4})\)?")


def comparable(text: str) -> str:
    """The same for texts that look the same: macOS stores é as two characters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def key(name: str) -> str:
    """Without letter case, outer spaces or a file's extension."""
    name = comparable(name)
    suffix = PurePath(name).suffix
    return name.removesuffix(suffix).strip() if suffix in SUFFIXES else name


def by_pattern(names: Iterable[str], pattern: str) -> list[str]:
    """A pattern is the ending that counts scans, or else starts with a group for the sample."""
    try:
        whole, ending = re.compile(pattern, re.I), re.compile(f"(?:{pattern})$", re.I)
    except re.error:
        raise OvertoneError(
            f'`--scan-pattern` "{pattern}" is not a regular expression. '
            'For B12_1 and B12_2, give "_\\d+".'
        ) from None

    def sample(name: str) -> str:
        suffix = PurePath(name).suffix
        name = name.removesuffix(suffix) if suffix.lower() in SUFFIXES else name
        if whole.groups and (found := whole.match(name)):
            return found["sample" if "sample" in whole.groupindex else 1] or name
        return ending.sub("", name, count=1) or name

    return [sample(name) for name in names]


class Matcher:
    """Finds a scan's sample among the keys of a lab sheet."""

    def __init__(self, keys: Iterable[str], may_strip: bool) -> None:
        self.keys, self.may_strip = set(keys), may_strip
        # If the sheet has Silo_1, the 2 of Silo_2 numbers a sample, even if it has Silo as well.
        self.series = {found.groups() for name in self.keys if (found := _SCAN.fullmatch(name))}

    def __call__(self, name: str) -> str | None:
        for wanted in dict.fromkeys([key(name), key(name).rpartition(FOLDER)[2]]):
            for _ in range(3):  # B12_1.0 has two numbers to shed
                if wanted in self.keys:
                    return wanted
                found = _SCAN.fullmatch(wanted)
                if not (found and self.may_strip) or found.groups() in self.series:
                    break
                wanted = found[1]
        return None
