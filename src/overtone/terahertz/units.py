"""Units of time and thickness, as column headers and dotTHz labels state them."""

import re

import numpy as np

from overtone.arrays import Floats
from overtone.errors import OvertoneError
from overtone.notes import note
from overtone.terahertz.traces import STEP_RANGE

PICOSECONDS = {"ps": 1.0, "fs": 1e-3, "ns": 1e3, "s": 1e12}
MILLIMETRES = {"mm": 1.0, "µm": 1e-3, "cm": 10.0, "m": 1e3, "nm": 1e-6}
_SPELLINGS = {
    "ps": "psec|picoseconds?",
    "fs": "fsec|femtoseconds?",
    "ns": "nsec|nanoseconds?",
    "s": "sec|seconds?",
    "mm": "millimet(er|re)s?",
    "µm": "[uμ]m|microns?|micromet(er|re)s?",
    "cm": "centimet(er|re)s?",
    "m": "met(er|re)s?",
    "nm": "nanomet(er|re)s?",
}


def stated(label: str, units: dict[str, float]) -> str | None:
    """The unit that a label such as `Time_abs/ps` or `Thickness (um)` names, if any."""
    for word in reversed(re.findall(r"[^\W\d_]+", label.lower())):
        for unit in units:
            if re.fullmatch(f"{unit}|{_SPELLINGS[unit]}", word):
                return unit
    return None


def millimetres(text: str, label: str = "") -> float | None:
    """A length such as `1,2` or `520 um`, or None. A bare number is in its label's unit, or mm."""
    parts = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) *(\w*)", text.strip(), re.I)
    if not parts:
        return None
    number, word = parts.groups()
    unit = stated(word, MILLIMETRES) if word else stated(label, MILLIMETRES) or "mm"
    return round(float(number.replace(",", ".")) * MILLIMETRES[unit], 9) if unit else None


def picoseconds(time: Floats, header: str, origin: str) -> Floats:
    """Times in ps, from the unit in their header or else the only one that fits their step."""
    unit = stated(header, PICOSECONDS)
    if unit:
        return time * PICOSECONDS[unit]
    if stated(header, MILLIMETRES):
        raise OvertoneError(
            f'{origin}: "{header}" is a position, and the delay depends on how often the beam '
            "crosses the stage. Convert it to ps: 6.671 for each mm, if it goes there and back."
        )
    step = np.ptp(time) / (len(time) - 1) if len(time) > 1 else 0
    fitting = (
        unit for unit, size in PICOSECONDS.items() if STEP_RANGE[0] <= step * size <= STEP_RANGE[1]
    )
    unit = next(fitting, "ps")
    if step == 1:
        raise OvertoneError(f"{origin}: a column counts points. Give times in ps in its place.")
    if unit != "ps":
        note(f"{origin} states no unit of time. It is read in {unit}, as only that fits its step.")
    return time * PICOSECONDS[unit]
