"""Which sample a scan belongs to, judged by its name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import pandas as pd

from overtone.data.headers import AXIS, is_name
from overtone.data.spectra import as_text
from overtone.errors import OvertoneError, each_once, listed, suggestion
from overtone.io.formats import SUFFIXES
from overtone.io.parts import Part
from overtone.notes import note
from overtone.options.base import NOTHING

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


def name_parts(parts: Sequence[Part], column: str | None) -> None:
    """Takes the names from this column, or says from which they came if that was not plain."""
    for part in parts:
        if column and column.casefold() != (part.named_by or "sample").casefold():
            _rename(part, column)
    doubtful = each_once(
        p.named_by
        for p in parts
        if p.named_by and not is_name(p.named_by) and not AXIS.search(p.named_by)
    )
    if doubtful and not column:
        note(
            f"The samples are named by {listed(doubtful)}. For another column, give "
            "`--name-column`."
        )


def _rename(part: Part, column: str) -> None:
    headers = {header.casefold(): header for header in part.facts if header != "sample"}
    if column.casefold() == NOTHING:
        names = [f"{part.path.stem}, {origin.rpartition(', ')[2]}" for origin in part.origins]
    elif column.casefold() in headers:
        names = as_text(pd.Series(part.facts.pop(headers[column.casefold()]))).tolist()
    else:
        raise OvertoneError(
            f'{part.path} has no column "{column}" to name its samples. '
            f"{suggestion(column, headers.values())}"
        )
    if part.named_by:
        part.facts["sample (given)" if part.named_by.casefold() == "sample" else part.named_by] = (
            part.facts["sample"]
        )
    part.facts["sample"], part.named_by = names, None
