"""Control charts of a model in use."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from overtone.arrays import Indices, Values
from overtone.assessment import control
from overtone.data.columns import counts_scans
from overtone.data.kin import stem
from overtone.data.spectra import Spectra, first_rows, numbered
from overtone.data.training import spectrum_prints
from overtone.errors import OvertoneError, each_once, listed
from overtone.notes import collected_notes, note
from overtone.options.jobs import MonitorOptions, ValidateOptions
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.remedies import Remedy, update_or_pick
from overtone.workflows.scoring import in_time_order, scored, target_and_column
from overtone.workflows.validate import TargetCheck, run_validation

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
class Monitored(TargetCheck):
    options: MonitorOptions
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
    def is_check_sample(self) -> pd.Series:
        """For each point, whether it is of a sample that is scanned again and again."""
        return _is_check(self.table)

    @property
    def is_untested(self) -> bool:
        """It has no alarm, and neither lab values nor a check sample."""
        return not (self.alarms or self.table[["reference", "drift"]].count().any())

    @property
    def in_control(self) -> bool | None:
        """Whether the results are in control. None if that is inconclusive."""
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
        spectra, days = in_time_order(spectra, options.time)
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
    result = Monitored(
        model=model,
        options=options,
        made=Provenance.now([spectra], notes),
        spectra=spectra,
        target=target,
        column=column,
        measured=table,
        remedy=None,
        last=None,
        table=table,
        sep=sep,
        limits=limits,
        alarms=alarms,
    )
    start = _start_of_change(result) if target.grade.usable else None
    if start is None:
        return result
    last = len(spectra) - int(first_rows(found.measurements)[start])
    return replace(result, last=last, remedy=_remedy(result, options, start, last))


def _start_of_change(result: Monitored) -> int | None:
    """The point from which an alarm's cause has lasted until now, if one has."""
    table, charts = result.table, {alarm.chart for alarm in result.alarms}
    for chart in ("residual", "drift"):
        if chart in charts and result.sep:
            errors = table[chart].dropna() / result.sep
            if (start := control.lasting_change(errors.to_numpy())) is not None:
                return errors.index[start]
    if "miss" in charts:
        misses = table["miss"].dropna()
        start = control.lasting_excess(misses.to_numpy(bool), result.target.evidence.basis.loss)
        if start is not None:
            return misses.index[start]
    if "distance" in charts and not result.target.answers_foreign:
        return control.lasting_excess(table["distance"].to_numpy() > 1)
    return None


def _remedy(result: Monitored, options: MonitorOptions, start: int, last: int) -> Remedy | None:
    """That of a validation on the points since the change, which the advised command repeats."""
    since = result.table[start:]
    try:
        with collected_notes(quiet=True):
            own = ValidateOptions(**vars(options), last=last)
            validated = run_validation(result.model, result.spectra, own)
    except OvertoneError:  # those points have too few lab values, or only a check sample's
        return update_or_pick(since, 0)
    if validated.remedy is None and validated.samples < ENOUGH_POINTS:
        return "pick" if update_or_pick(since, 0) else None
    return validated.remedy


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
