"""Control charts of a model in use."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Values
from overtone.assessment import control
from overtone.data.dates import parse_dates
from overtone.data.samples import date_columns
from overtone.data.spectra import Spectra, as_text, check_spectra
from overtone.errors import OvertoneError
from overtone.notes import collected_notes, note
from overtone.options.jobs import MonitorOptions
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.scoring import ModelUse, scored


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
    rule: str  # one of those of `control.alarms`


@dataclass(frozen=True, eq=False, repr=False)
class Monitored(ModelUse):
    target: Target
    table: pd.DataFrame
    sep: float | None
    limits: dict[str, ControlLimits]  # by the column that is charted
    alarms: list[Alarm]


def run_monitoring(model: Model, spectra: Spectra, options: MonitorOptions) -> Monitored:
    check_spectra(spectra)
    target = model.target(options.target)
    with collected_notes() as notes:
        spectra, days = _in_time_order(spectra, options.time)
        table = scored(model, target, spectra, need_values=False)
    table.insert(0, "date", days[table.pop("row")])
    sep = target.evidence.expected.sep if isinstance(target, QuantityTarget) else None
    table["residual"] = np.nan if sep is None else table["predicted"] - table["reference"]
    limits, usual = {"distance": ControlLimits(1.0, 2.0)}, target.typical_distance
    sides = control.sides_of(
        table["distance"].to_numpy(), table["sample"].to_numpy(), usual, usual / 2
    )
    alarms = _alarms(table, "distance", sides.clip(0), limits["distance"])
    known = table.dropna(subset="residual")
    if sep is not None and len(known):
        limits["residual"] = ControlLimits(2 * sep, 3 * sep)
        sides = control.sides_of(
            known["residual"].to_numpy(), known["sample"].to_numpy(), 0, sep / 2
        )
        alarms += _alarms(known, "residual", sides, limits["residual"])
    alarms.sort(key=lambda alarm: alarm.point)
    return Monitored(
        model, options, Provenance.now([spectra], notes), target, table, sep, limits, alarms
    )


def _in_time_order(spectra: Spectra, time: str | None) -> tuple[Spectra, Values]:
    """The rows sorted, with their day as `measured`, and that day for each."""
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
        moments, days = column, texts
    else:
        moments = parse_dates(column)
        days = moments.dt.strftime("%Y-%m-%d")
    order = np.argsort(moments.to_numpy(), kind="stable")
    return spectra.with_facts(measured=days)[order], days.to_numpy(object)[order]


def _alarms(table: pd.DataFrame, chart: str, sides: Floats, limits: ControlLimits) -> list[Alarm]:
    found = []
    for place, rule in control.alarms(
        table[chart].to_numpy(), sides, limits.warning, limits.action
    ):
        row = table.iloc[place]
        found.append(
            Alarm(table.index[place] + 1, row["date"], row["sample"], chart, row[chart], rule)
        )
    return found
