"""DataFrames whose headers state an axis."""

from collections import Counter
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.cells import numbers
from overtone.data.headers import is_name, position, signal_in, unit_in
from overtone.data.spectra import Spectra, as_text, check_spectra
from overtone.errors import OvertoneError, listed
from overtone.notes import note
from overtone.options.recipe import Design

Given = TypeVar("Given", bound=Design)


def frame_axis(X: object) -> tuple[Floats, str | None] | None:
    """The positions and their unit, if every header is one, as in a wide table."""
    headers = [str(header).strip() for header in getattr(X, "columns", ())]
    points = [point for header in headers if (point := position(header))]
    if len(points) < len(headers) < 2 * len(points):
        others = listed(header for header in headers if not position(header))
        note(f"The columns {others} are no positions on an axis, so all count as 0, 1, 2, ...")
    if not points or len(points) < len(headers):
        return None
    axis, _ = numbers([point.number for point in points])
    units = {unit_in(point.unit or point.prefix) for point in points} - {None}
    if np.isnan(axis).any() or len(set(axis)) < len(axis) or len(units) > 1:
        return None
    unit = next(iter(units), None)
    return ((axis * 1000).round(9), "nm") if unit == "µm" else (axis, unit)


def check_same_axis(X: object, fitted: Floats) -> None:
    """scikit-learn compares headers only if they are text."""
    headed = frame_axis(X)
    if not headed or np.array_equal(headed[0], np.arange(len(fitted))):
        return
    if not np.array_equal(headed[0], fitted):
        raise OvertoneError(
            "The DataFrame's columns are not those that the step was fitted to. "
            "Give the same positions, in the same order."
        )


def as_spectra(given: Spectra | pd.DataFrame) -> Spectra:
    """A DataFrame is a wide table: the columns headed by positions are the spectra."""
    if not isinstance(given, pd.DataFrame):
        check_spectra(given)
        return given
    points = [position(str(header).strip()) for header in given.columns]
    # A fact may be headed like a point, as A1 is, but not in the way that most points are.
    forms = [point and (point.prefix, point.unit) for point in points]
    usual = Counter(filter(None, forms)).most_common(1)
    is_point = np.array([bool(usual) and form == usual[0][0] for form in forms], dtype=bool)
    cells, facts = given.loc[:, is_point], given.loc[:, ~is_point].rename(columns=str)
    if not (headed := frame_axis(cells)):
        raise OvertoneError(
            "The DataFrame needs a column for each point, headed by a position of its own, such "
            'as 1100 or "1100 nm".'
        )
    if not facts.columns.is_unique:
        twice = listed(facts.columns[facts.columns.duplicated()])
        raise OvertoneError(f"The DataFrame has two columns headed {twice}. Rename one.")
    labels = {key: _label(facts, key) or given.attrs.get(key) for key in ("unit", "signal")}
    facts = _with_names(facts.drop(columns=[key for key in labels if _label(facts, key)]))
    signal, is_percent = labels["signal"], given.attrs.get("is_percent", False)
    if signal and signal.endswith(" (%)"):  # as `overtone.write` has it
        signal, is_percent = signal.removesuffix(" (%)"), True
    unit = headed[1] or labels["unit"]
    return Spectra(_numbers_of(cells), headed[0], facts, unit, signal, is_percent=is_percent)


def with_test_spectra(options: Given) -> Given:
    """The same options, with a test set that is a DataFrame as `Spectra`."""
    is_frame = isinstance(options.test, pd.DataFrame)
    return replace(options, test=as_spectra(options.test)) if is_frame else options


def _label(facts: pd.DataFrame, key: str) -> str | None:
    """The unit or signal that a column of that name states for every row."""
    stated = set(as_text(facts[key])) if key in facts else ()
    text = next(iter(stated)) if len(stated) == 1 else ""
    return text if (unit_in if key == "unit" else signal_in)(text) else None


def _with_names(facts: pd.DataFrame) -> pd.DataFrame:
    """The names are in `sample`, a column such as ID, or an index that does not just count."""
    headers = sorted(filter(is_name, facts.columns), key=lambda own: "sample" not in own.casefold())
    index = facts.index.get_level_values(0)
    if "sample" in facts:
        return facts
    if headers and index.name != "sample":
        return facts.rename(columns={headers[0]: "sample"})
    is_count = pd.api.types.is_integer_dtype(index) and not is_name(str(index.name))
    return facts if is_count else facts.assign(sample=index)


def _numbers_of(cells: pd.DataFrame) -> Floats:
    try:
        return cells.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        is_text = cells.apply(pd.to_numeric, errors="coerce").isna() & cells.notna()
        row, column = divmod(int(is_text.to_numpy().argmax()), cells.shape[1])
        raise OvertoneError(
            f'Row {row + 1} of the DataFrame has "{cells.iat[row, column]}" at '
            f"{cells.columns[column]}, where a number belongs."
        ) from None
