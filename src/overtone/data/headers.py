"""What headers say: a position on the axis, the samples' names, a unit or a signal."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from overtone.data.cells import FULL_WIDTH, MISSING, NUMBER
from overtone.data.columns import counts_scans, words_of

_UNITS = {
    "nm": r"nm|nanomet(?:er|re)s?",
    "µm": r"[uµμ]m|micromet(?:er|re)s?|microns?",
    "cm-1": r"cm\^?[-−.]1|1/cm|cm⁻¹|wave ?numbers?",
    "THz": r"thz",
    "channels": r"channels",
}
_RATIO = r"(?:[rt]|refl[a-z]*\.?|trans[a-z]*\.?)"
_LOG = r"(?:log|lg)[_ ]?(?:10|₁₀)?[_ ]?"
_LOG_OF_INVERSE = rf"{_LOG}[(\[]?1(?:00)? ?[/_] ?%?{_RATIO}[)\]]?|[-−] ?{_LOG}[(\[]?{_RATIO}[)\]]?"
_FUNCTION = re.compile(
    r"(?<![a-z])(?:log|lg|ln|1 ?/|deriv[a-z]*)[\W\d_]*(?:refl|trans|%[rt])", re.I
)
_SIGNALS = {
    "absorbance": rf"absorban(?:ce|z)|abs|{_LOG_OF_INVERSE}|^a$|^au$",
    "reflectance": r"(?:% ?)?r[eé]flect(?:ance|ion|\.)|reflexion|tgt\./ref\."
    r"|% ?r|r ?[(\[]?%[)\]]?|^r$",
    "transmittance": r"(?:% ?)?transmi(?:ttance|ssion)|% ?tr?|t ?[(\[]?%[)\]]?|^t$",
    "kubelka-munk": r"kubelka.munk|^k-?m$",
    "single beam": r"single.(?:beam|channel)",
    "counts": r"counts|raw data",
}
_FINDERS = {
    kind: {
        name: re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])", re.I)
        for name, words in table.items()
    }
    for kind, table in (("unit", _UNITS), ("signal", _SIGNALS), ("log", {"log": _LOG_OF_INVERSE}))
}
_SIGNAL_ALONE = re.compile(
    rf"(?:{'|'.join(_SIGNALS.values())}) ?(?:(?:in |/ ?)?%|[(\[].*[)\]])?", re.I
)
_LABELLED = re.compile(
    r"(?P<prefix>[^\W\d](?:[^\W\d]|[-. ])*)(?:(?P<step>\d+) \+ )?"
    r"(?P<number>[1-9]\d{2,4}(?:[.,]\d+)?)[ _]?(?P<unit>nm|cm-1)?",
    re.I,
)
_UNIT_CELL = re.compile(
    rf"[(\[].*[)\]]|{'|'.join(_UNITS.values())}|[fp]?s|% ?[rt]?|[rt]%|percent|counts|abs"
    r"|a\.? ?u\.?|arb.*|[mµn]?v|[npµ]a|-|",
    re.I,
)
_POSITION = re.compile(
    r"(?P<prefix>(?:x|v|a|r|w|wl|wn|nm|abs|nir|spc|ch|band|lambda|wave(?:length|number))[._ ]?)?"
    rf"(?P<number>{NUMBER.pattern})[ _.]?[(\[]?(?P<unit>{'|'.join(_UNITS.values())})?[)\]]?",
    re.I,
)
AXIS = re.compile(
    r"wave|wellen|longueur|lambda|λ|frequen|^\W*(?:nm|cm\^?-1|1/cm|cm⁻¹|thz|wl|wvl|x|axis)\W*$",
    re.I,
)
LOST = re.compile(r"|nan|n/a|-?inf(inity)?|#\w.*", re.I)  # where an end of the axis should be
_NAME = re.compile(
    r"(?:lab|lims)?(?:samples?|probe|échantillon|muestra)?(?:id|name|no|nr|number|num|code)*"
)
_COUNTS = {"no", "nr", "number", "num", "index"}  # in a lab sheet, they may count its rows
_CODES = {
    *_COUNTS,
    "barcode",
    "bar",
    "code",
    "lot",
    "batch",
    "ean",
    "ticket",
    "label",
    "lims",
    "lab",
    "id",
}
# What many samples have in common.
_NO_NAMES = {
    *("unit", "signal", "operator", "analyst", "user", "technician", "product", "class", "type"),
    *("variety", "species", "set", "status", "instrument", "supplier", "origin", "comment", "time"),
}


class Position(NamedTuple):
    prefix: str
    number: str
    unit: str


@lru_cache(maxsize=4096)
def position(cell: str) -> Position | None:
    """The parts of `1100`, `X1100`, `1100 nm` or `1100,5`."""
    found = _POSITION.fullmatch(cell if cell.isascii() else cell.translate(FULL_WIDTH))
    if not found:
        return None
    return Position((found["prefix"] or "").lower(), found["number"], found["unit"] or "")


def labelled_position(cell: str) -> Position | None:
    """The parts of `spectrum_1100.0`, or of SCiO's `spectrum_2 + 740`. A name may look the same."""
    if not (found := _LABELLED.fullmatch(cell)):
        return None
    number = found["number"]
    if found["step"] and number.isdigit():
        number = str(int(found["step"]) + int(number))
    return Position(found["prefix"].lower(), number, found["unit"] or "")


def are_units(cells: Sequence[str]) -> bool:
    """Whether a row holds units alone, such as `[nm]` and `[%]`."""
    return any(cells) and all(map(_UNIT_CELL.fullmatch, cells))


def states_percent(text: str) -> bool:
    """Whether a header or a unit says that the values are in percent."""
    return "%" in text or "percent" in text.casefold()


def starts_a_point(cells: Sequence[str]) -> bool:
    """Whether a row is a position and values, and not headers such as V1 and V2."""
    found = len(cells) > 1 and position(cells[0])
    return bool(found and (not found.prefix or not cells[1][:1].isalpha()))


@lru_cache(maxsize=1000)
def unit_in(text: str) -> str | None:
    """The one axis unit that a header mentions."""
    return _mentioned(text, "unit")


@lru_cache(maxsize=1000)
def signal_in(text: str) -> str | None:
    """The one signal that a header mentions. `log(1/Reflectance)` is no reflectance."""
    if _mentioned(text, "log"):
        return "absorbance"
    if _FUNCTION.search(text):
        return None
    return _mentioned(text, "signal")


def is_signal(header: str) -> bool:
    """Whether a header names a signal and no more. A single letter may well name a sample."""
    return len(header) > 1 and bool(_SIGNAL_ALONE.fullmatch(header))


def _mentioned(text: str, kind: str) -> str | None:
    found = [name for name, finder in _FINDERS[kind].items() if finder.search(text.strip())]
    return found[0] if len(found) == 1 else None


def is_name(header: str) -> bool:
    """Whether a header is sample, ID or name, or a mix of them."""
    letters = re.sub(r"[\W_]", "", header.casefold())
    telling = letters not in ("", "lab", "lims", "no", "nr", "number", "num", "code")
    return telling and not header.endswith(":") and bool(_NAME.fullmatch(letters))


def name_column(
    header: Sequence[str], columns: Sequence[Sequence[str]], *, of_spectra: bool = False
) -> int | None:
    """The column headed sample, ID or name; or else of codes or text, with the most different."""

    def rank(index: int) -> tuple[bool, ...]:
        title = header[index].casefold()
        return (title != "sample", "sample" not in title, "id" not in title, "name" not in title)

    if headed := [index for index, title in enumerate(header) if is_name(title)]:
        return min(headed, key=rank)
    texts, codes = [], []
    for index, cells in enumerate(columns):
        filled, words = (
            [cell for cell in cells if cell.casefold() not in MISSING],
            words_of(header[index]),
        )
        if words & _NO_NAMES or counts_scans(header[index]):
            continue
        worded = [c for c in filled if re.match(r"0\d+$|[^<>≤≥]", c) and not _is_quantity(c)]
        is_code = bool(words and words <= _CODES) or header[index] == "#"
        if is_code and all(cells) and (of_spectra or words - _COUNTS):
            codes.append(index)
        elif 2 * len(worded) > len(filled):
            texts.append(index)
    # Of several columns of text, a later one may well tell the scans apart.
    return max(texts[:1] + codes, key=lambda index: len(set(columns[index])), default=None)


def _is_quantity(cell: str) -> bool:
    """A number or a date, neither of which tells that a column holds names."""
    if re.fullmatch(r"0\d+", cell):
        return False
    return bool(NUMBER.fullmatch(cell) or re.match(r"\d{1,4}([-/.])\d\d?\1\d{2,4}(?![\w-])", cell))
