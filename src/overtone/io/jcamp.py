"""JCAMP-DX: one spectrum, or a set of them with their names and concentrations."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.cells import MISSING
from overtone.data.headers import states_percent, unit_in
from overtone.errors import OvertoneError
from overtone.io.foreign import unknown_layout
from overtone.io.jcamp_blocks import OWN, JcampBlock, blocks_in, points_of
from overtone.io.parts import Facts, Part, choose
from overtone.io.stored import damaged, stored_signal, stored_time
from overtone.notes import note

_AMOUNT = r"[-+]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+]?\d+)?"
# A name may hold commas, as in 1,3-butadiene, and a name or a unit may hold brackets.
_CONCENTRATION = re.compile(
    rf"\(((?:[^()]|\([^()]*\))+?)[,;]\s*({_AMOUNT}|[^(),;]*?)\s*"
    r"(?:[,;]((?:[^(),;]|\([^()]*\))*))?\)"
)
_OTHER_TECHNIQUES = r"NMR|MASS|INTERFEROGRAM|CHROMATOGRAM|MOBILITY|PEAK"


@dataclass
class _Spectrum:
    block: JcampBlock
    axis: Floats
    values: Floats
    unit: str | None
    signal: str | None
    title: str
    facts: dict[str, object]
    is_percent: bool


def read_jcamp(path: Path, dataset: str | None) -> Iterator[Part]:
    """Every spectrum, in one part for each run of them that shares an axis."""
    spectra = _chosen(path, [_spectrum(block) for block in _spectral_blocks(path)], dataset)
    _name(path, spectra)
    for _, run in groupby(spectra, lambda one: (one.unit, one.axis.tobytes())):
        members = list(run)
        first, values = members[0], np.array([one.values for one in members])
        headers = dict.fromkeys(header for one in members for header in one.facts)
        facts: Facts = {h: _column([one.facts.get(h) for one in members]) for h in headers}
        origins = [one.block.place for one in members]
        yield Part(
            path,
            values,
            first.axis,
            first.unit,
            first.signal,
            facts,
            origins,
            is_percent=first.is_percent,
        )


def _spectral_blocks(path: Path) -> list[JcampBlock]:
    with path.open("rb") as file:
        if b"##" not in file.read(2**16):
            raise unknown_layout(path, "JCAMP-DX")
    blocks = blocks_in(path)
    spectra = [b for b in blocks if not re.search(_OTHER_TECHNIQUES, b.text("DATATYPE").upper())]
    if not spectra:
        held = f"the type {blocks[0].text('DATATYPE')}" if blocks else "peaks or text alone"
        raise OvertoneError(
            f"{path} is JCAMP-DX of {held}. Export a whole infrared, Raman or UV/Vis spectrum."
        )
    return spectra


def _spectrum(block: JcampBlock) -> _Spectrum:
    axis, values = points_of(block)
    _mind_first_value(block, values)
    if (axis[1:] == axis[:-1]).any():
        axis, values = _each_position_once(block, axis, values)
    title, signal = " ".join(block.text("TITLE").split()), stored_signal(block.text("YUNITS"))
    stated = concentrations(block.text("CONCENTRATIONS"))
    facts: dict[str, object]
    is_percent = states_percent(block.text("YUNITS"))
    if OWN in block.records:
        try:
            own = json.loads(block.text(OWN))
        except ValueError:
            raise damaged(block.place, f"its ##{OWN} record is incomplete") from None
        signal, facts = own.get("signal", signal), {"sample": title} | own.get("columns", {})
        facts |= {name: amount for name, amount, _ in stated}
        is_percent |= bool(own.get("percent"))
    else:
        facts = {"title": title} if title else {}
        facts |= {"measured": time} if (time := _time(block)) else {}
        for name, amount, unit in stated:
            name = f"{name} (lab)" if name in ("sample", "title") else name
            facts |= {name: amount, f"{name} unit": unit} if unit else {name: amount}
    return _Spectrum(
        block, axis, values, unit_in(block.text("XUNITS")), signal, title, facts, is_percent
    )


def _each_position_once(block: JcampBlock, axis: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Pairs that were digitised from a chart, or rounded, may stay at one position."""
    starts = np.flatnonzero(np.diff(axis, prepend=np.nan) != 0)
    counts = np.diff(starts, append=len(axis))
    if (values != values[starts].repeat(counts)).any():
        note(f"{block.place} gives some positions several values, of which the mean is taken.")
    return axis[starts], np.add.reduceat(values, starts) / counts


def _mind_first_value(block: JcampBlock, values: Floats) -> None:
    """FIRSTY is often rounded, and some writers put another of the values there."""
    if (stated := block.number("FIRSTY")) and len(values):
        low, high = values.min(), values.max()
        slack = high - low + abs(stated) / 2
        if stated < low - slack or stated > high + slack:
            note(
                f"{block.place} states a first value of {stated:g}, and its table starts at "
                f"{values[0]:g}. Check the scale against the instrument's software."
            )


def concentrations(record: str) -> list[tuple[str, float | str | None, str]]:
    """The name, amount and unit in each `(Protein, 11.2, %)`. An amount such as <0.5 stays text."""
    found = []
    for entry in _CONCENTRATION.findall(re.sub(r"^\(N\W*C\W*U?\)", "", record)):
        name, text, unit = (re.sub(r'^[<"](.*)[>"]$', r"\1", cell.strip()) for cell in entry)
        amount: float | str | None = None if text.casefold() in {*MISSING, "?"} else text
        if re.fullmatch(_AMOUNT, text):
            amount = float(text.replace(",", "."))
        found.append((name, amount, unit))
    return found


def _time(block: JcampBlock) -> str | None:
    """The standard puts the year first."""
    date = re.findall(r"\d+", block.text("LONGDATE") or block.text("DATE"))
    clock = date[3:6] or re.findall(r"\d+", block.text("TIME"))[:3]
    if len(date) < 3 or len(date[0]) not in (2, 4) or len(date[2]) > 2:
        return None
    year, *rest = map(int, date[:3] + clock)
    century = 0 if year > 99 else 1900 if year > 68 else 2000
    return stored_time(century + year, *rest)


def _chosen(path: Path, spectra: list[_Spectrum], dataset: str | None) -> list[_Spectrum]:
    """All, if they make one set. Otherwise those of one signal, or the one with a given title."""
    signals = [one.signal or one.block.text("YUNITS").lower() for one in spectra]
    titles = [one.title or "untitled" for one in spectra]
    kinds = list(dict.fromkeys(signals))
    if dataset.casefold() in kinds if dataset else len(kinds) > 1:
        kind = kinds[choose(path, kinds, dataset)]
        alike = [one for one, signal in zip(spectra, signals, strict=True) if signal == kind]
    else:
        alike = [] if dataset else spectra
    if alike and all(_share_a_range(one, alike[0]) for one in alike[1:]):
        return alike
    return [spectra[choose(path, titles, dataset)]]


def _share_a_range(one: _Spectrum, other: _Spectrum) -> bool:
    ends = np.sort([one.axis[[0, -1]], other.axis[[0, -1]]])
    is_near = abs(ends[0] - ends[1]).sum() <= 0.2 * np.ptp(ends)
    return bool(one.unit == other.unit and is_near and 0.4 < len(one.axis) / len(other.axis) < 2.5)


def _name(path: Path, spectra: list[_Spectrum]) -> None:
    """Titles name the samples, unless all have the same. A lone one takes its file's."""
    is_telling = len({one.title for one in spectra}) > 1
    for number, one in enumerate(spectra, 1):
        if len(spectra) > 1 and "sample" not in one.facts:
            title = one.facts.pop("title", None) if is_telling else None
            one.facts = {"sample": title or f"{path.stem}#{number}"} | one.facts


def _column(cells: list[object]) -> list | pd.Series:
    if not any(isinstance(cell, str) for cell in cells):
        return [np.nan if cell is None else cell for cell in cells]
    texts = [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in cells]
    return texts if None not in texts else pd.Series(texts, dtype=object)
