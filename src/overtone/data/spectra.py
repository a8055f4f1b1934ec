"""Spectra with their axis, and one table of sample names and lab values."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Floats, Indices, Mask, Values
from overtone.data.axis import ascending, span_text, unit_named
from overtone.errors import OvertoneError, counted, listed, suggestion
from overtone.options.reading import Reading

CLASH = " ≠ "  # between the values that a lab sheet gives for one sample


@dataclass(frozen=True, eq=False, repr=False)
class Spectra:
    """A set of spectra, one to a row. Rows that share a name are scans of one sample.

    Attributes
    ----------
    values : array of shape (rows, points)
        All finite.
    axis : array of shape (points,)
        Given in any order; it and the values are stored ascending.
    table : DataFrame
        `sample`, then lab values and other facts. Rows with no names are numbered from 1.
    unit, signal : str or None
        Such as "nm" and "absorbance". None is unknown: neither is ever guessed.
    origins : array of str, or None
        Where each row came from, such as "may.csv, row 14", for messages.
    files : array of str, or None
        Each row's file, from the folder that holds them all.
    written : dict
        The cells of a file's columns as text, by their headers in lower case.
    sources : tuple of str
        The files that were read, the lab sheet among them.
    paths, reading, notes : tuple of str, Reading, tuple of str
        What `read` was given, its options, and what it had to say.
    lab_places : dict
        For each column of the lab sheet and each sample, where the value stands.
    lab_errors : dict
        For each analyte whose repeat analyses were averaged, their pooled standard deviation.
    is_percent : bool
        Whether the file states that its reflectance or transmittance is in percent.
    """

    values: Floats
    axis: Floats
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    unit: str | None = None
    signal: str | None = None
    origins: Values | None = None
    sources: tuple[str, ...] = ()
    lab_places: dict[str, dict[str, str]] = field(default_factory=dict)
    lab_errors: dict[str, float] = field(default_factory=dict)
    files: Values | None = None
    written: Columns = field(default_factory=dict, kw_only=True)
    paths: tuple[str, ...] = ()
    reading: Reading | None = None
    notes: tuple[str, ...] = ()
    is_percent: bool = False

    def __post_init__(self) -> None:
        values = np.ascontiguousarray(np.atleast_2d(self.values), dtype=float)
        axis = np.asarray(self.axis, dtype=float)
        if values.ndim != 2 or axis.shape != values.shape[1:] or not values.size:
            raise OvertoneError(
                f"Values of shape {values.shape} do not fit an axis of {axis.size} points. "
                "Give one spectrum to a row, and at least one."
            )
        try:
            values, axis = ascending(values, axis)
        except OvertoneError as error:
            raise OvertoneError(f"{listed(self.sources, 3) or 'Spectra'}: {error}") from None
        settled = {
            "values": values,
            "axis": axis,
            "table": _named(pd.DataFrame(self.table), len(values)),
            "unit": unit_named(self.unit) if self.unit else None,
            "signal": signal_named(self.signal),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        self._check_numbers()

    def _check_numbers(self) -> None:
        finite = np.isfinite(self.values)
        if not finite.all():
            row, point = divmod(int(finite.argmin()), len(self.axis))
            fault = "missing" if np.isnan(self.values[row, point]) else "infinite"
            raise OvertoneError(
                f"{self.place(row)}: the value at {self.axis[point]:g} is {fault} "
                f"({counted(finite.size - int(finite.sum()), 'such point')} in all). "
                "Mend it, or remove that spectrum or that column."
            )

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, *_: object, **__: object) -> Floats:
        raise OvertoneError(
            "Spectra are more than an array. Give an estimator `spectra.to_frame(facts=False)`, "
            "which keeps the axis, or `spectra.values`."
        )

    def __repr__(self) -> str:
        return f"<Spectra: {self.size_text}>"

    @property
    def size_text(self) -> str:
        """How many spectra, samples and points there are, in words."""
        return (
            f"{counted(len(self), 'spectrum', 'spectra')} of "
            f"{counted(len(set(self.names)), 'sample')}, {len(self.axis)} points, "
            f"{span_text(self.axis[0], self.axis[-1], self.unit)}"
        )

    def __getitem__(self, rows: Any) -> "Spectra":
        """The rows picked by a mask, a slice or positions."""
        rows = np.atleast_1d(np.arange(len(self))[rows])
        origins, files = (None if own is None else own[rows] for own in (self.origins, self.files))
        values, table = self.values[rows], self.table.iloc[rows]
        written = {header: cells[rows] for header, cells in self.written.items()}
        return replace(
            self, values=values, table=table, origins=origins, files=files, written=written
        )

    @property
    def names(self) -> Values:
        """Each row's sample name."""
        return self.table["sample"].to_numpy(dtype=object)

    @property
    def samples(self) -> Indices:
        """Each row's sample, numbered from 0 in order of first appearance."""
        return numbered(self.names)

    def to_frame(self, *, facts: bool = True) -> pd.DataFrame:
        """A wide table: `sample`, the lab values, and a column for each point, headed by a number.

        Without `facts` it is the points alone, indexed by `sample`, as an estimator takes them.
        The unit and the signal are in its `attrs`.
        """
        frame = pd.DataFrame(self.values, columns=self.axis, copy=True)
        frame = (
            pd.concat([self.table, frame], axis=1)
            if facts
            else frame.set_axis(self.table["sample"])
        )
        frame.attrs = {"unit": self.unit, "signal": self.signal, "is_percent": self.is_percent}
        return frame

    def with_facts(self, **columns: Any) -> "Spectra":
        """The same spectra, with columns added to the table or replaced."""
        return replace(self, table=self.table.assign(**columns))

    @property
    def sample_rule(self) -> str | None:
        """What the user said is one sample, if anything."""
        return self.reading.samples if self.reading else None

    def facts(self, without: str | None = None) -> Columns:
        """The table's columns, and each row's `file` if it came from one."""
        facts = {
            str(name): cells.to_numpy() for name, cells in self.table.items() if name != without
        }
        if self.files is not None:
            if "file" in facts:
                facts["file (given)"] = facts.pop("file")
            facts["file"] = self.files
        return facts

    def as_signal(self, signal: str) -> "Spectra":
        """Absorbance from reflectance or transmittance, as fractions or percent, or the reverse."""
        signal, ratios = _folded(signal), ("reflectance", "transmittance")
        if signal == self.signal:
            return self
        if self.signal == "absorbance" and signal in ratios:
            return replace(self, values=10.0**-self.values, signal=signal, is_percent=False)
        if self.signal not in ratios or signal != "absorbance":
            raise OvertoneError(
                f"{self.signal or 'An unknown signal'} cannot be changed to {signal}. Absorbance "
                "converts to and from reflectance or transmittance; `--signal` says what is stored."
            )
        if (dark := (self.values <= 0).any(axis=1)).any():
            place = self.place(int(dark.argmax()))
            raise OvertoneError(f"{place}: {self.signal} of 0 or less has no absorbance.")
        whole = 100 if self.is_percent or np.quantile(self.values, 0.9) > 2 else 1
        return replace(self, values=np.log10(whole / self.values), signal=signal, is_percent=False)

    def place(self, row: int, column: str = "") -> str:
        """Where a row came from, or its cell in the lab sheet, to begin a message."""
        origin = f"Row {row + 1}" if self.origins is None else self.origins[row]
        origin = self.lab_places.get(column, {}).get(self.names[row], origin)
        return f"{origin} (sample {self.names[row]})"

    def column(self, name: str) -> pd.Series:
        """A column of the table. Letter case matters only where it tells two apart."""
        headers = [str(header) for header in self.table.columns]
        alike = [header for header in headers if _folded(header) == _folded(name)]
        if name not in headers and len(alike) != 1:
            source = f" in {listed(self.sources, 3)}" if self.sources else ""
            raise OvertoneError(f'There is no column "{name}"{source}. {suggestion(name, headers)}')
        return self.table.iloc[:, headers.index(name if name in headers else alike[0])]

    def matching(self, condition: str, *, may_be_none: bool = False) -> Mask:
        """The rows that meet `COLUMN=VALUE`, of which there must usually be some."""
        name, equals, wanted = condition.partition("=")
        if not equals:
            raise OvertoneError(f'"{condition}" is not a condition. Write it as COLUMN=VALUE.')
        column = self.column(name.strip())
        texts = as_text(column)
        if pd.api.types.is_float_dtype(column):
            rows = column == pd.to_numeric(wanted, errors="coerce")
        else:
            rows = texts.map(_folded) == _folded(wanted)
        if not (rows.any() or may_be_none):
            known = suggestion(wanted, filter(None, texts.unique()))
            raise OvertoneError(f'No row has "{wanted}" as its {column.name}. {known}')
        return rows.to_numpy(dtype=bool)

    def where(self, conditions: str | Iterable[str]) -> "Spectra":
        """The rows that meet `COLUMN=VALUE` conditions: any of a column's values, every column."""
        conditions = [conditions] if isinstance(conditions, str) else list(conditions)
        if not conditions:
            return self
        rows = self.meeting(conditions, may_be_none=False)
        if not rows.any():
            raise OvertoneError(f"No row meets all of {listed(conditions)}.")
        if self.reading is None or set(conditions) <= set(self.reading.where):
            return self[rows]
        columns = [
            {_folded(one.partition("=")[0]) for one in own}
            for own in (self.reading.where, conditions)
        ]
        if columns[0] & columns[1]:  # it narrows an earlier choice, which no command can repeat
            return replace(self[rows], paths=())
        return replace(
            self[rows], reading=replace(self.reading, where=[*self.reading.where, *conditions])
        )

    def meeting(self, conditions: Iterable[str], *, may_be_none: bool = True) -> Mask:
        """The rows that `where` would keep."""
        by_column: dict[str, Mask] = {}
        for condition in conditions:
            name = _folded(condition.partition("=")[0])
            rows = self.matching(condition, may_be_none=may_be_none)
            by_column[name] = rows | by_column.get(name, False)
        return np.logical_and.reduce([np.ones(len(self), dtype=bool), *by_column.values()])


def numbered(labels: Any) -> Indices:
    """Labels as numbers from 0, in order of first appearance."""
    return pd.factorize(np.asarray(labels), use_na_sentinel=False)[0]


def first_rows(samples: Indices) -> Indices:
    """The first row of each sample."""
    return np.unique(samples, return_index=True)[1]


def sample_means(values: Floats, samples: Indices) -> Floats:
    """One row for each sample, numbered from 0: the mean of its scans."""
    order = np.argsort(samples, kind="stable")
    scans = np.bincount(samples)
    if len(scans) == len(samples):
        return values[order]
    sums = np.add.reduceat(values[order], np.cumsum(scans) - scans)
    return (sums.T / scans).T


def as_text(column: pd.Series) -> pd.Series:
    """Cells as they were typed: 3 and not 3.0, and nothing for a missing value."""
    if column.dtype == object and pd.api.types.infer_dtype(column, skipna=False) == "string":
        every = np.array(list(map(str.strip, column.tolist())), dtype=object)
    else:
        codes, cells = pd.factorize(column)  # a missing value has the code -1
        texts = [f"{c:.15g}" if isinstance(c, float) else str(c).strip() for c in cells.tolist()]
        every = np.array([*texts, ""], dtype=object)[codes]
    return pd.Series(every, index=column.index, name=column.name, dtype=object)


def signal_named(text: str | None) -> str | None:
    return _folded(text) if text else None


def nameless(row: int) -> OvertoneError:
    return OvertoneError(f"Spectrum {row + 1} has no sample name.")


def check_spectra(given: object) -> None:
    """Refuses values that come without their axis."""
    if not isinstance(given, Spectra):
        raise OvertoneError(
            "Spectra need their axis as well as their values. Pass overtone.read(path), a "
            "DataFrame with positions as headers, or overtone.Spectra(values, axis, table)."
        )


def _folded(text: str) -> str:
    return text.strip().casefold()


def _named(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    """The table with its sample names first, as text."""
    table = table.reset_index(drop=True) if len(table.columns) else pd.DataFrame(index=range(rows))
    if len(table) != rows:
        raise OvertoneError(f"The table has {len(table)} rows, but there are {rows} spectra.")
    names = as_text(table.pop("sample") if "sample" in table else pd.Series(range(1, rows + 1)))
    if not all(texts := names.tolist()):
        raise nameless(texts.index(""))
    table.insert(0, "sample", names)
    return table
