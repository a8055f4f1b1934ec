"""An instrument's own text: settings, then the axis and a signal, perhaps beside raw counts."""

import re
from pathlib import Path
from typing import NamedTuple

from overtone.arrays import Floats
from overtone.data.dates import DATE
from overtone.data.headers import is_signal, signal_in, states_percent, unit_in
from overtone.errors import OvertoneError
from overtone.io.parts import Facts, Part, choose
from overtone.io.table import Line
from overtone.runtime.extraction import TRACES_ADVICE

_UNIT = r"(?: ?[(\[].*[)\]])?"
_STANDARD = re.compile(
    rf"(?:dark|reference|ref\.?|white|background)(?: #?\w+){{0,2}}{_UNIT}|.*\(ref\.?\){_UNIT}", re.I
)
_SAMPLE = re.compile(
    rf"(?:sample|target)(?: (?:signal|counts|raw|spectrum))?{_UNIT}|.*\((?:target|tgt\.?)\){_UNIT}",
    re.I,
)
_COUNTER = re.compile(r"pixels?|chan(?:nel)? ?#?|index", re.I)
_DELAY = re.compile(r"(?<![a-z])(?:[pf]s|psec|(?:pico|femto)seconds?)(?![a-z])", re.I)
_OCEAN_OPTICS = {"W": "Wavelength", "D": "Dark", "R": "Reference", "S": "Sample", "P": "Processed"}
_SVC = ["Wavelength [nm]", "Reference", "Target", "Reflectance [%]"]
_SETTING = re.compile(
    r"^[^\w\n]*(?:(?P<x>x.?units?)|(?P<y>y.?units?|spectrum file is)"
    r"|(?P<time>(?:host |data )?date(?:.time)?|spectrum saved))[^\w\n%]+(?P<value>.+)",
    re.I | re.M,
)


class _Result(NamedTuple):
    column: int
    signal: str | None
    is_percent: bool


class Heading(NamedTuple):
    """What the lines above the numbers say of them."""

    unit: str | None
    results: list[_Result]
    time: str
    is_trace: bool  # the axis is a delay


def spelled_out(above: list[Line], headers: list[str]) -> list[str]:
    """The headers that some makers shorten to a letter, or leave out."""
    if len(headers) > 3 and headers[0] == "W" and set(headers) <= set(_OCEAN_OPTICS):
        return [_OCEAN_OPTICS[header] for header in headers]
    if len(headers) == len(_SVC) and above and "Spectra Vista" in above[0][0].line:
        return _SVC
    return headers


def is_export(headers: list[str]) -> bool:
    """Whether the columns are those of one measurement, and not samples."""
    standards = [header for header in headers if _STANDARD.fullmatch(header)]
    is_marked = any("(ref" in header.casefold() for header in standards)
    return len(headers) == 2 or any(map(is_signal, headers[1:])) or len(standards) > 1 or is_marked


def heading_of(above: list[Line], headers: list[str]) -> Heading:
    stated = dict[str, str]()
    settings = (" ".join(cells).split("   ")[0] for _, cells in above)  # without a second panel
    for found in _SETTING.finditer("\n".join(settings)):
        stated.setdefault("x" if found["x"] else "y" if found["y"] else "time", found["value"])
    y, time = stated.get("y", ""), stated.get("time", "")
    results = []
    for column in _result_columns(headers):
        label = headers[column] if signal_in(headers[column]) else f"{headers[column]} {y}"
        signal = signal_in(headers[column]) or signal_in(y)
        results.append(_Result(column, signal, states_percent(label)))
    unit = unit_in(headers[0]) or unit_in(stated.get("x", ""))
    is_trace = not unit and bool(_DELAY.search(headers[0]))
    return Heading(unit, results, time if DATE.search(time) else "", is_trace)


def _result_columns(headers: list[str]) -> list[int]:
    """Those that name a signal, or else the processed ones, or else the sample's own counts."""
    columns = range(1, len(headers))
    own = [i for i in columns if _SAMPLE.fullmatch(headers[i])]
    others = [
        i
        for i in columns
        if i not in own and not (_STANDARD.fullmatch(headers[i]) or _COUNTER.fullmatch(headers[i]))
    ]
    named = [i for i in others if signal_in(headers[i])]
    processed = [i for i in named if signal_in(headers[i]) != "counts"]
    return processed or named or others or own or [1]


def exported(path: Path, heading: Heading, values: Floats, dataset: str | None) -> Part:
    """From the columns of numbers, of which the first is the axis."""
    if heading.is_trace:
        raise OvertoneError(f"{path} holds a trace in time, and no spectrum. {TRACES_ADVICE}")
    kinds = list(dict.fromkeys(result.signal for result in heading.results))
    signal = kinds[choose(path, [kind or "" for kind in kinds], dataset)]
    alike = [result for result in heading.results if result.signal == signal]
    # One result may be given both as a fraction and in percent.
    results = [result for result in alike if not result.is_percent] or alike
    facts: Facts = {"measured": [heading.time]} if heading.time and len(results) == 1 else {}
    spectra = values.T.take([result.column for result in results], axis=0)
    axis, is_percent = values[:, 0].copy(), results[0].is_percent
    return Part(path, spectra, axis, heading.unit, signal, facts, is_percent=is_percent)
