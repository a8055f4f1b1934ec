"""What a reader finds in a file, and how many such parts become one set of spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Floats
from overtone.data.axis import span_text, unit_named
from overtone.data.spectra import Spectra, as_text
from overtone.errors import OvertoneError, counted, listed, suggestion
from overtone.io.detectors import one_sweep
from overtone.io.labels import without_blanks
from overtone.io.limits import check_limit
from overtone.notes import note
from overtone.runtime.matching import covered_by
from overtone.runtime.polynomials import interpolation

# Axes count as slightly different while they share this much range, at steps within this factor.
_SHARED_RANGE, _STEP_FACTOR = 0.8, 2.5
_BETWEEN_FRACTION_AND_PERCENT = 2.0
_EXPORT_ALIKE = "Export them all the same way, or read them separately."
# Columns by their headers, with a cell for each spectrum.
Facts = dict[str, list | np.ndarray | pd.Series]


class NoSpectraError(OvertoneError):
    """A sound file that holds something else. In a folder, it is skipped."""


@dataclass
class Part:
    """Lighter than `Spectra`, because a folder may hold thousands."""

    path: Path
    values: Floats
    axis: Floats
    unit: str | None = None
    signal: str | None = None
    facts: Facts = field(default_factory=dict)  # without `sample`, the file names them
    written: dict[str, list[str]] = field(default_factory=dict, kw_only=True)  # those, as text
    origins: Sequence[str] = ()
    named_by: str | None = None  # the header of the column that became `sample`
    is_percent: bool = False  # the file says so
    source: Path | None = None  # the archive, if `path` is one of its members

    def __post_init__(self) -> None:
        self.values, self.axis = _floats(self.values), _floats(self.axis)
        if self.values.ndim < 2:
            self.values = self.values.reshape(1, -1)
        check_limit(self.path, self.axis.size, "points")
        if self.axis.size < 2 or not self.values.size or self.values.shape[1:] != self.axis.shape:
            raise OvertoneError(f"{self.path}: its values do not fit its axis. Export it again.")
        if self.unit == "µm":
            self.axis, self.unit = (self.axis * 1000).round(9), "nm"
        self.is_named = "sample" in self.facts
        self.origins = self.origins or self._numbered(str(self.path), ", spectrum ")
        if not self.is_named:
            # In B12.0 the number counts scans, and only a lab sheet can confirm that.
            stem, _, suffix = self.path.name.rpartition(".")
            name = self.path.name if suffix.isdigit() or not stem else stem
            self.facts = {"sample": self._numbered(name, "#")} | self.facts

    def _numbered(self, name: str, joint: str) -> list[str]:
        count = len(self.values)
        return [name] if count == 1 else [f"{name}{joint}{n + 1}" for n in range(count)]


def _floats(values: Any) -> Floats:
    if type(values) is np.ndarray and values.dtype == float:
        return values
    with np.errstate(invalid="ignore"):  # a signalling NaN is refused later, with its place
        return np.asarray(values, dtype=float)


def different_axes(place: object) -> OvertoneError:
    """The refusal of one file whose spectra do not share an axis."""
    return OvertoneError(f"{place} holds spectra on different axes. Export one to a file.")


def choose(path: Path, names: Sequence[str], dataset: str | None) -> int:
    """Which of a file's data sets to read, by its name or its number from 1."""
    if len(names) == 1 and not (dataset and names[0]):  # a text file's one table has no name
        return 0
    folded = [name.casefold() for name in names]
    if len(set(folded)) < len(folded):
        names = [f"{number} ({name})" for number, name in enumerate(names, start=1)]
    if dataset is None:
        raise OvertoneError(
            f"{path} holds several data sets: {', '.join(names)}. Pick one with `--dataset`."
        )
    if folded.count(dataset.casefold()) == 1:
        return folded.index(dataset.casefold())
    if dataset.isdecimal() and 1 <= int(dataset) <= len(names):
        return int(dataset) - 1
    raise OvertoneError(f'{path} has no data set "{dataset}". {suggestion(dataset, names)}')


def combine(parts: Sequence[Part], unit: str | None, signal: str | None, **about: Any) -> Spectra:
    """One set on one axis. `unit` and `signal` label it, but excuse no mixture.

    `about` holds further fields of `Spectra`.
    """
    by_axis: dict[bytes, list[Part]] = {}
    for part in parts:
        by_axis.setdefault(part.axis.tobytes(), []).append(part)
    _join_detectors(list(by_axis.values()))
    first, same_axis = parts[0], len(by_axis) == 1
    signal = _label(parts, "signal", signal)
    unit = _label(parts, "unit", unit and unit_named(unit), is_implied=same_axis)
    if len(parts) > 1 and signal in ("reflectance", "transmittance"):
        _check_scale(parts)
    axis, blocks = (first.axis, [p.values for p in parts]) if same_axis else _resampled(parts, unit)
    values = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
    origins = np.array(list(chain.from_iterable(part.origins for part in parts)), dtype=object)
    about["is_percent"] = any(part.is_percent for part in parts)
    return Spectra(values, axis, _table(parts), unit, signal, origins, **about)


def _join_detectors(groups: list[list[Part]]) -> None:
    """The parts of each group share an axis."""
    is_told = False
    for group in groups:
        kept, joints = one_sweep(group[0].axis, group[0].path)
        if not joints:
            continue
        for part in group:
            part.values, part.axis = part.values[:, kept], part.axis[kept]
        if not is_told:
            at = listed(span_text(joint, joint, group[0].unit) for joint in joints)
            note(f"In {group[0].path}, the detectors' ranges overlap. They were joined at {at}.")
        is_told = True


def _label(
    parts: Sequence[Part], kind: str, given: str | None, is_implied: bool = False
) -> str | None:
    where = {getattr(part, kind): part.path for part in reversed(parts)}
    known = [label for label in where if label]
    if len(known) > 1:
        raise OvertoneError(
            f"The files mix {kind}s: {where[known[0]]} holds {known[0]}, and {where[known[1]]} "
            f"holds {known[1]}. {_EXPORT_ALIKE}"
        )
    if known and None in where and not (given or is_implied):
        raise OvertoneError(
            f"{where[known[0]]} holds {known[0]}, and {where[None]} does not state its {kind}. "
            f"If it is the same, say so with `--{kind} {known[0]}`."
        )
    return given or next(iter(known), None)


def _check_scale(parts: Sequence[Part]) -> None:
    levels = np.array([100 if part.is_percent else _middle(part.values) for part in parts])
    low, high = int(levels.argmin()), int(levels.argmax())
    if levels[high] > max(_BETWEEN_FRACTION_AND_PERCENT, 20 * levels[low]) and levels[low] <= 1.2:
        raise OvertoneError(
            f"{parts[high].path} seems to be in percent, and {parts[low].path} in fractions. "
            + _EXPORT_ALIKE
        )


def _middle(values: Floats) -> float:
    """A median of some of them, which is enough to tell their scale."""
    some = np.sort(values.ravel()[:: max(1, values.size // 100)])
    return some[len(some) // 2]


def _resampled(parts: Sequence[Part], unit: str | None) -> tuple[Floats, list[Floats]]:
    """Onto the points of the commonest axis that lie within every other."""
    groups: dict[bytes, list[Part]] = {}
    for part in parts:
        if not (np.isfinite(part.values).all() and (np.diff(np.sort(part.axis)) > 0).all()):
            # This names the fault, before resampling spreads it.
            combine([part], None, None, sources=(str(part.path),))
        groups.setdefault(np.sort(part.axis).tobytes(), []).append(part)
    usual = max(groups.values(), key=len)[0]
    full = np.sort(usual.axis)
    kept = np.ones(len(full), dtype=bool)
    for other, *_ in groups.values():
        axis = np.sort(other.axis)
        kept &= covered_by(axis, full)
        steps = np.median(np.diff(axis)) / np.median(np.diff(full))
        shared = kept.mean() * min(1, np.ptp(full) / np.ptp(axis))
        if shared < _SHARED_RANGE or max(steps, 1 / steps) > _STEP_FACTOR:
            a, b = (
                f"{p.path} has {len(p.axis)} points over "
                + span_text(p.axis.min(), p.axis.max(), unit)
                for p in (other, usual)
            )
            raise OvertoneError(
                f"The axes differ too much to combine: {a}, and {b}. "
                "One may be cut short, or come from another instrument."
            )
    to_usual = {key: interpolation(np.frombuffer(key), full[kept]) for key in groups}
    blocks = []
    for part in parts:
        order = np.argsort(part.axis)
        values, axis = part.values[:, order], part.axis[order]
        same = np.array_equal(axis, full)
        blocks.append(values[:, kept] if same else to_usual[axis.tobytes()](values))
    if others := [p for key, group in groups.items() if key != full.tobytes() for p in group]:
        note(
            f"The axes differ. {counted(len(others), 'file')}, such as {others[0].path}, had to be "
            f"resampled; all now share {span_text(full[kept][0], full[kept][-1], unit)}."
        )
    return full[kept], blocks


def _table(parts: Sequence[Part]) -> pd.DataFrame:
    table = pd.DataFrame(parts[0].facts) if len(parts) == 1 else _stacked(parts)
    for name in table.select_dtypes(exclude="number").columns.drop("sample", errors="ignore"):
        table[name] = without_blanks(table[name], table["sample"].to_numpy())
        if len(parts) > 1 and table[name].dtype == object:  # numbers in one file, text in another
            table[name] = as_text(table[name]).replace("", None)
    return table


def written_cells(parts: Sequence[Part]) -> Columns:
    """For `Spectra.written`."""
    headers = {header for part in parts for header in part.written}
    return {
        header: np.array(
            [cell for part in parts for cell in part.written.get(header, [""] * len(part.values))],
            dtype=object,
        )
        for header in headers
    }


def _stacked(parts: Sequence[Part]) -> pd.DataFrame:
    """Headers that differ only in case are one column."""
    spelling: dict[str, str] = {}
    renamed = [
        {spelling.setdefault(name.casefold(), name): cells for name, cells in part.facts.items()}
        for part in parts
    ]
    return pd.DataFrame(
        {
            name: [
                cell
                for part, facts in zip(parts, renamed, strict=True)
                for cell in facts.get(name, [None] * len(part.values))
            ]
            for name in spelling.values()
        }
    )
