"""Files and folders of traces, and tables of thicknesses."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from overtone.data.spectra import as_text
from overtone.errors import OvertoneError, listed
from overtone.io.columns import read_columns
from overtone.io.grid import check_file
from overtone.io.names import comparable
from overtone.io.reading import read
from overtone.io.table import read_sheet
from overtone.notes import collected_notes, note
from overtone.terahertz.dotthz import read_dotthz
from overtone.terahertz.traces import Measurement, Trace
from overtone.terahertz.units import MILLIMETRES, millimetres, picoseconds, stated

_SUFFIXES = (".thz", ".csv", ".txt", ".dat", ".tsv", ".asc")


def trace_files(paths: Iterable[Path], other_inputs: Iterable[Path] = ()) -> list[Path]:
    """The files meant, each once. The blank and the thickness table may lie among them."""
    files = []
    for path in paths:
        check_file(path, or_folder=True)
        inside = sorted(path.iterdir()) if path.is_dir() else []
        visible = [file for file in inside if file.is_file() and not file.name.startswith(".")]
        traces = [file for file in visible if file.suffix.lower() in _SUFFIXES]
        if path.is_dir() and not traces:
            raise OvertoneError(f"{path} holds no file that ends in {listed(_SUFFIXES)}.")
        files += traces or [path]
    skipped = {path.resolve() for path in other_inputs}
    return [file for real, file in {f.resolve(): f for f in files}.items() if real not in skipped]


def read_measurements(files: list[Path]) -> list[Measurement]:
    """A text trace is named after its file, and a dotTHz measurement keeps its own name."""
    found = [(file, one) for file in files for one in _read(file)]
    uses = Counter(one.name for file, one in found if _is_dotthz(file))
    # An instrument may call the first measurement of every file the same, and rows that share a
    # name would be averaged as scans of one sample.
    if shared := [name for name, count in uses.items() if count > 1]:
        note(f"Several files have a measurement {listed(shared)}, so file names are put first.")
    return [
        replace(one, name=f"{file.stem} {one.name}" if uses[one.name] > 1 else one.name, file=file)
        for file, one in found
    ]


def read_blank(path: Path) -> Trace:
    """A text trace, or the reference of a dotTHz file's one measurement, or else its one trace."""
    if not path.is_file():
        raise OvertoneError(f"{path} is no file. Give the one that holds the blank's trace.")
    found = _read(path)
    if len(found) > 1:
        raise OvertoneError(
            f"{path} holds {len(found)} measurements, and the blank is one trace. Export it alone."
        )
    if found[0].blank:
        note(f"{path} holds a sample and a reference. The reference is taken as the blank.")
    return found[0].blank or found[0].trace


def _is_dotthz(path: Path) -> bool:
    return path.suffix.lower() == ".thz"


def _read(path: Path) -> list[Measurement]:
    if _is_dotthz(path):
        return read_dotthz(path)
    try:
        headers, columns = read_columns(path)
    except OvertoneError:
        _refuse_spectra(path)
        raise
    if columns.shape[1] != 2:
        _refuse_spectra(path)
        raise OvertoneError(
            f"{path} has {columns.shape[1]} columns of numbers, and a trace has two: time and "
            "signal. Export those alone, or move the file away from the traces."
        )
    # Time is the column that runs one way.
    timed = int(np.abs(np.sign(np.diff(columns, axis=0)).sum(axis=0)).argmax())
    time = picoseconds(columns[:, timed], headers[timed], str(path))
    return [Measurement(path.stem, Trace(time, columns[:, 1 - timed], str(path)))]


def _refuse_spectra(path: Path) -> None:
    """For a file that is no trace, the likeliest mistake."""
    try:
        with collected_notes(quiet=True):
            spectra = read(path)
    except OvertoneError:
        return
    if spectra.unit or len(spectra) > 2:  # a damaged trace may pass for a bare spectrum
        raise OvertoneError(
            f"{path} holds spectra, and no trace in time. Give it apart from any traces, "
            "and without `--blank`, `--thickness` and the other settings for traces."
        ) from None


def read_thicknesses(path: Path, names: list[str]) -> list[float | None]:
    """Each name's thickness in mm, if the table has one. A header may state another unit."""
    if not path.is_file():
        raise OvertoneError(f'The thickness "{path}" is neither a number of mm nor a file.')
    sheet = read_sheet(path)
    others = [str(header) for header in sheet.columns if header != "sample"]
    named = [header for header in others if "thick" in header.lower()]
    # A lone column of lab values must not pass for thicknesses.
    named = named or [h for h in others if h.lower() == "d" or stated(h, MILLIMETRES)]
    if len(named) != 1:
        raise OvertoneError(
            f'{path} needs one column headed "thickness", beside the sample names. '
            f"It has: {listed(others) or 'no other'}."
        )
    wanted = set(map(_key, names))
    table: dict[str, dict[str, float]] = {}
    for name, text in zip(sheet["sample"], as_text(sheet[named[0]]), strict=True):
        if not text or _key(name) not in wanted:
            continue
        value = millimetres(text, named[0])
        if value is None or value <= 0:
            raise OvertoneError(
                f'{path}: the thickness of {name} is "{text}". Enter a number above zero.'
            )
        if table.setdefault(_key(name), {}).setdefault(name, value) != value:
            raise OvertoneError(f"{path} gives {name} two thicknesses. Remove the wrong one.")

    def thickness(name: str) -> float | None:
        alike = table.get(_key(name), {})
        return next(iter(alike.values())) if len(alike) == 1 else alike.get(name)

    return list(map(thickness, names))


def _key(name: str) -> str:
    """A name as it might be typed: in any letter case, and with or without its file's ending."""
    name = comparable(name)
    return name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name
