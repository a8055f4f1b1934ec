"""Control charts of a model in use."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from overtone.arrays import Indices, Values
from overtone.assessment import control
from overtone.data.columns import counts_scans, date_columns
from overtone.data.dates import parse_dates
from overtone.data.kin import stem
from overtone.data.spectra import Spectra, as_text, first_rows, numbered
from overtone.data.training import spectrum_prints
from overtone.errors import OvertoneError, each_once, listed
from overtone.notes import collected_notes, note
from overtone.options.jobs import MonitorOptions
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.scoring import ModelUse, scored, target_and_column

ENOUGH_POINTS = 10
_MOST_SCANS = 12  # of one point
_STEADY = 1.75  # in SEP: a name whose predictions scatter by more is no check sample


@dataclass(frozen=True)
class ControlLimits:
    warning: float
    action: float


@dataclass(frozen=True)
class Alarm:
    point: int  # from 1
    date: str | None
    sample: str
    chart: str
    value: float
    rule: str  # one of those of `assessment.control`


@dataclass(frozen=True, eq=False, repr=False)
class Monitored(ModelUse):
    target: Target
    table: pd.DataFrame
    sep: float | None
    limits: dict[str, ControlLimits]  # by the column that is charted
    alarms: list[Alarm]

    @property
    def tested(self) -> pd.DataFrame:
        """The points that could show a wrong result, and had no part in the model."""
        table = self.table
        is_checked = table["reference"].notna() | table["drift"].notna()
        return table[is_checked & ~table["seen"] & ~table["repeat"]]

    @property
    def in_control(self) -> bool | None:
        """None if it is inconclusive."""
        if self.alarms:
            return False
        is_recent = len(self.tested) and self.tested.index[-1] + 1 >= len(self.table) / 2
        return (
            bool(len(self.tested) >= ENOUGH_POINTS and is_recent and self.target.grade.usable)
            or None
        )


def run_monitoring(model: Model, spectra: Spectra, options: MonitorOptions) -> Monitored:
    target, column = target_and_column(model, spectra, options)
    with collected_notes() as notes:
        spectra, days = _in_time_order(spectra, options.time)
        found = scored(model, target, spectra, column, partial(_points, spectra, days))
    table = found.table.assign(residual=np.nan, drift=np.nan, miss=np.nan)
    table.insert(0, "date", days[first_rows(found.measurements)])
    # A check sample that was in the calibration is scanned anew each time, and still shows a drift.
    table["seen"] &= ~_recurs(table)
    table["repeat"] = _repeats(table, spectra, found.measurements)
    limits, sep = {"distance": ControlLimits(1.0, 2.0)}, None
    alarms: list[Alarm] = []
    if isinstance(target, QuantityTarget):
        sep = target.evidence.expected.sep
        action = control.action_limit(target.evidence.expected.samples)
        table["residual"], table["drift"] = (
            table["predicted"] - table["reference"],
            _drift(table, sep),
        )
        for chart in ("residual", "drift"):
            if len(known := table.dropna(subset=chart)):
                limits[chart] = ControlLimits(2 * sep, action * sep)
                alarms += _error_alarms(known, chart, sep, action)
    else:
        table["miss"] = (
            (table["predicted"] != table["reference"])
            .astype(float)
            .where(table["reference"].notna())
        )
        known = table.dropna(subset="miss")
        alarms += _alarms(
            known, "miss", control.miss_alarms(known["miss"].to_numpy(bool), target.evidence.basis)
        )
    alarms += _distance_alarms(table, target, limits["distance"])
    alarms.sort(key=lambda alarm: alarm.point)
    return Monitored(
        model, options, Provenance.now([spectra], notes), target, table, sep, limits, alarms
    )


def _in_time_order(spectra: Spectra, time: str | None) -> tuple[Spectra, Values]:
    """The rows sorted, and each one's day or run number."""
    name = time or next(iter(date_columns(spectra.table)), None)
    if name is None:
        note(
            "There are no dates, so the points are in file order. Name their column with `--time`."
        )
        return spectra, np.full(len(spectra), None)
    column = spectra.column(name)
    texts = as_text(column)
    if (texts == "").any():
        raise OvertoneError(
            f"{spectra.place(int((texts == '').argmax()))} has no {name}. Fill it in."
        )
    if pd.api.types.is_numeric_dtype(column):
        moments, days = column, texts.str.replace(r"(?<=^\d{5})\.\d+$", "", regex=True)
    else:
        moments = parse_dates(column)
        days = moments.dt.strftime("%Y-%m-%d")
    order = np.argsort(moments.to_numpy(), kind="stable")
    return spectra[order], days.to_numpy(object)[order]


def _points(spectra: Spectra, days: Values, groups: Indices) -> Indices:
    """A name with far more scans than one measurement has was measured again and again."""
    groups = numbered(groups * len(groups) + numbered(days))
    sizes = np.bincount(groups)
    usual = np.median(sizes) if len(sizes) > 2 else 0
    most = min(max(5, 1.5 * usual), _MOST_SCANS)
    if spectra.sample_rule or sizes.max() <= most:
        return groups
    note(
        f"With no times to go by, many scans of one name are taken as a series: "
        f"{listed(each_once(spectra.names[sizes[groups] > most]))}. To average them, give "
        "`--samples by-name`."
    )
    starts = np.diff(groups, prepend=-1) != 0
    for header in filter(counts_scans, spectra.table):
        starts |= pd.to_numeric(spectra.table[header], errors="coerce").diff().to_numpy() <= 0
    spells = starts.cumsum()
    spells = np.where(np.bincount(spells)[spells] > most, -1 - np.arange(len(spells)), spells)
    return numbered(np.where(sizes[groups] > most, len(groups) + numbered(spells), groups))


def _recurs(table: pd.DataFrame) -> pd.Series:
    return table.groupby("sample")["sample"].transform("size") > control.BASELINE_POINTS


def _repeats(table: pd.DataFrame, spectra: Spectra, points: Indices) -> pd.Series:
    """The points that say nothing new: a copied spectrum, or another scan of a sample that day."""
    copies = pd.Series(spectrum_prints(spectra.values)[first_rows(points)]).duplicated()
    if copies.any():
        note(f"These repeat an earlier spectrum exactly: {listed(table['sample'][copies])}.")
    scans = table[["date", "reference"]].assign(stem=table["sample"].map(stem))
    is_varied = table["reference"].nunique() > 1
    is_quantity = pd.api.types.is_float_dtype(table["predicted"])
    is_scan = scans.duplicated() & table["reference"].notna() & ~_recurs(table)
    return copies | (is_scan & is_varied & is_quantity)


def _is_check(table: pd.DataFrame) -> pd.Series:
    return _recurs(table) & (table.groupby("sample")["reference"].transform("nunique") <= 1)


def _drift(table: pd.DataFrame, sep: float) -> pd.Series:
    """For a check sample's points that have no lab value, the move from its first predictions."""
    moves, noise = control.from_baseline(table["predicted"].to_numpy(), table["sample"].to_numpy())
    return pd.Series(moves).where(
        _recurs(table) & (noise <= _STEADY * sep) & table["reference"].isna()
    )


def _error_alarms(table: pd.DataFrame, chart: str, sep: float, action: float) -> list[Alarm]:
    """A check sample has an offset of its own, so its shifts count from its first points."""
    errors = table[chart].to_numpy() / sep
    moves, noise = control.from_baseline(errors, table["sample"].to_numpy())
    if chart == "drift":  # its errors are from a baseline, which has noise too
        errors = errors / np.hypot(1, 0.75 * np.nan_to_num(noise))
    found = control.error_alarms(errors, np.where(_is_check(table), moves, errors), action)
    return _alarms(table, chart, found)


def _distance_alarms(table: pd.DataFrame, target: Target, limits: ControlLimits) -> list[Alarm]:
    if target.answers_foreign:  # to a screen, other material is no fault of the instrument
        table = table[table["reference"] != target.classes[1]]
    distances, usual = table["distance"].to_numpy(), target.typical_distance
    moves = control.from_baseline(distances, table["sample"].to_numpy())[0]
    farther = np.where(_recurs(table), moves > usual / 2, distances > 1.1 * usual)
    # A check sample may lie at the edge from its first day, and that is no change.
    is_steady = _is_check(table) & (table["reference"].notna() | table["drift"].notna()) & ~farther
    distances = np.where(is_steady & (distances <= limits.action), 0, distances)
    return _alarms(
        table,
        "distance",
        control.distance_alarms(distances, farther, limits.warning, limits.action),
    )


def _alarms(table: pd.DataFrame, chart: str, found: control.Alarms) -> list[Alarm]:
    rows = ((table.index[place] + 1, table.iloc[place], rule) for place, rule in found)
    return [
        Alarm(point, row["date"], row["sample"], chart, row[chart], rule)
        for point, row, rule in rows
    ]
