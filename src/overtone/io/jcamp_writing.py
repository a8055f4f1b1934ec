"""Spectra and their lab values as JCAMP-DX 4.24, in plain numbers that lose no digit."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.cells import COUNTER
from overtone.data.lab_units import unit_column
from overtone.data.spectra import Spectra, as_text
from overtone.io.jcamp import concentrations
from overtone.io.jcamp_blocks import OWN
from overtone.io.stored import stored_signal

JCAMP_SUFFIXES = (".jdx", ".dx", ".jcm")
_UNITS = {"nm": "NANOMETERS", "cm-1": "1/CM", "THz": "THZ", "channels": "CHANNELS"}
_UNSTATED = "ARBITRARY UNITS"
_WIDTH = 80  # of a line, in the standard


def write_jcamp(spectra: Spectra, path: Path) -> None:
    """A block for each spectrum. Several stand within a LINK block."""
    is_set = len(spectra) > 1
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        if is_set:
            file.writelines(f"{line}\n" for line in _start("Calibration set", "LINK"))
            file.write(f"##BLOCKS={len(spectra)}\n")
        for row, about in enumerate(_descriptions(spectra)):
            lines = [
                *_start(_one_line(spectra.names[row]), "INFRARED SPECTRUM"),
                *([f"##BLOCK_ID={row + 1}"] if is_set else []),
                *about,
                f"##XUNITS={_UNITS.get(spectra.unit or '', _UNSTATED)}",
                f"##YUNITS={_y_units(spectra)}",
                *_table(spectra.axis, spectra.values[row]),
                "##END=",
            ]
            file.writelines(f"{line}\n" for line in lines)
        if is_set:
            file.write("##END=\n")


def _start(title: str, kind: str) -> list[str]:
    return [f"##TITLE={title}", "##JCAMP-DX=4.24", f"##DATA TYPE={kind}", "##ORIGIN=", "##OWNER="]


def _one_line(text: str) -> str:
    """`$$` would start a comment."""
    return re.sub(r"\$+", "$", " ".join(text.split()))


def _y_units(spectra: Spectra) -> str:
    return _one_line(spectra.signal or _UNSTATED).upper()


def _descriptions(spectra: Spectra) -> Iterator[list[str]]:
    """Each row's numbers as concentrations, and the rest in a record that others pass over."""
    table = spectra.table.iloc[:, 1:].rename(columns=str)
    columns = {name: _cells(table[name]) for name in table}
    units = {name: _units(table, name) for name in table if _is_analyte(table[name])}
    for row, sample in enumerate(spectra.names):
        entries, others = [], dict[str, object]()
        for name, cells in columns.items():
            cell = cells[row]
            if name in units and cell is not None:
                entries.append(f"({name},{_number(cell)},{units[name][row]})")
                cell = None
            if cell is not None or row == 0:  # the first block gives the order of the columns
                others[name] = cell
        if _one_line(sample) != sample:
            others["sample"] = sample
        own: dict[str, object] = {"columns": others}
        if stored_signal(_y_units(spectra)) != spectra.signal:
            own["signal"] = spectra.signal
        if spectra.is_percent:
            own["percent"] = True
        record = json.dumps(own, indent=0).replace("$", r"\u0024")
        yield [*(["##CONCENTRATIONS=(NCU)", *entries] if entries else []), f"##{OWN}={record}"]


def _cells(column: pd.Series) -> list:
    if column.dtype.kind in "fiu":
        return [cell if np.isfinite(cell) else None for cell in column.astype(float).tolist()]
    return [text or None for text in as_text(column)]


def _is_analyte(column: pd.Series) -> bool:
    """Whether it holds results, under a name that the standard's syntax can carry."""
    name = str(column.name)
    is_carried = concentrations(f"({_one_line(name)},1,)") == [(name, 1, "")]
    return column.dtype.kind in "fiu" and is_carried and not COUNTER.fullmatch(name)


def _units(table: pd.DataFrame, name: str) -> list[str]:
    header = unit_column(table, name)
    texts = as_text(table[header]) if header and header != name else [""] * len(table)
    return [_one_line(re.sub(r"[(),;]", " ", text)) for text in texts]


def _number(value: float) -> str:
    return repr(value).removesuffix(".0").upper()


def _table(axis: Floats, values: Floats) -> Iterator[str]:
    xs, ys = axis.tolist(), list(map(_number, values.tolist()))
    yield from ("##XFACTOR=1", "##YFACTOR=1", f"##NPOINTS={len(xs)}", f"##FIRSTY={ys[0]}")
    yield from (f"##FIRSTX={_number(xs[0])}", f"##LASTX={_number(xs[-1])}")
    if not np.allclose(axis, np.linspace(xs[0], xs[-1], len(xs)), rtol=1e-14, atol=0):
        yield "##XYPOINTS=(XY..XY)"
        yield from (f"{_number(x)}, {y}" for x, y in zip(xs, ys, strict=True))
        return
    yield f"##DELTAX={_number((xs[-1] - xs[0]) / max(len(xs) - 1, 1))}"
    yield "##XYDATA=(X++(Y..Y))"
    count = (_WIDTH - 16) // (max(map(len, ys)) + 1)
    for at in range(0, len(xs), count):
        yield f"{xs[at]:.10G} {' '.join(ys[at : at + count])}"
