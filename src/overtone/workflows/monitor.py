"""Control charts of a model in use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from overtone.assessment import control
from overtone.data.dates import parse_dates
from overtone.data.spectra import Spectra, as_text
from overtone.errors import OvertoneError, counted
from overtone.files import PathLike
from overtone.notes import note
from overtone.report import Report, Reported
from overtone.runtime.model import Model
from overtone.runtime.record import plain
from overtone.workflows.describe import Rows, aligned, number, wrapped
from overtone.workflows.reports.upkeep import monitoring_report
from overtone.workflows.scoring import expected_figures, opened, scored

DISTANCE_LIMITS = {"warning": 1.0, "action": 2.0}
_RULES = {
    ("residual", "action"): "a point beyond 3 SEP",
    ("residual", "warning"): "two of three points beyond 2 SEP",
    ("residual", "run"): "nine points in a row on one side",
    ("distance", "action"): "a spectrum at over twice the distance limit",
    ("distance", "warning"): "two of three spectra beyond the distance limit",
    ("distance", "run"): "nine spectra in a row farther out than usual",
}
_ADVICE = {
    "residual": "Check the instrument and the reference method from that point on, then validate.",
    "distance": "The spectra have moved: check the instrument, and how samples are presented.",
}


@dataclass(frozen=True, repr=False)
class Monitoring(Reported):
    """The result of `monitor`.

    Attributes
    ----------
    table : DataFrame
        The points in time order: `date`, `sample`, `predicted`, `residual`, `distance` and more.
    """

    facts: dict[str, Any]
    table: pd.DataFrame
    model: Model

    def to_dict(self) -> dict[str, Any]:
        """What `monitor --json` prints."""
        return self.facts

    def alarm_rows(self) -> Rows:
        rows = [
            [a["date"] or f"point {a['point']}", a["sample"], number(a["value"]), a["rule"]]
            for a in self.facts["alarms"]
        ]
        return [["When", "Sample", "Value", "Rule"], *rows]

    def report(self) -> Report:
        return monitoring_report(self)

    def __repr__(self) -> str:
        alarms = [aligned(self.alarm_rows())] if self.facts["alarms"] else []
        return "\n\n".join([wrapped(self.facts["verdict"]["text"]), *alarms])


def monitor(
    model: Model | PathLike, spectra: Spectra, target: str | None = None, *, time: str | None = None
) -> Monitoring:
    """Charts predicted minus reference where there are lab values, and spectral distances always.

    A sample gives one point for each day on which it was scanned. `time` is the column of dates
    or run numbers; None takes the time of measurement, or a column headed as a date.
    """
    model = opened(model)
    chosen = model.target(target)
    spectra, order = _in_time_order(spectra, time)
    table = scored(model, chosen, spectra, need_values=False)
    table.insert(0, "date", order[table.pop("row")])
    sep = None if chosen.classes else expected_figures(chosen)["sep"]
    table["residual"] = table["predicted"] - table["reference"] if sep is not None else np.nan
    limits = {"distance": DISTANCE_LIMITS}
    usual = chosen.facts["typical_distance"]
    sides = control.sides_of(
        table["distance"].to_numpy(), table["sample"].to_numpy(), usual, usual / 2
    )
    alarms = _alarms(table, "distance", sides.clip(0), DISTANCE_LIMITS)
    known = table.dropna(subset="residual")
    if sep is not None and len(known):
        limits["residual"] = {"warning": 2 * sep, "action": 3 * sep}
        sides = control.sides_of(
            known["residual"].to_numpy(), known["sample"].to_numpy(), 0, sep / 2
        )
        alarms += _alarms(known, "residual", sides, limits["residual"])
    alarms.sort(key=lambda alarm: alarm["point"])
    shown = table[["date", "sample", "predicted", "reference", "residual", "distance"]]
    facts = {"target": chosen.name, "target_unit": chosen.unit, "sep": sep, "limits": limits}
    facts |= {"points": shown.to_dict("records"), "alarms": alarms}
    return Monitoring(
        plain(facts | {"verdict": _verdict(len(table), len(known), alarms)}), table, model
    )


def _in_time_order(spectra: Spectra, time: str | None) -> tuple[Spectra, np.ndarray]:
    """The rows sorted, with their day as `measured`, and that day for each."""
    name = time or next(iter(spectra.date_columns()), None)
    if name is None:
        note("There are no dates, so the points are in file order. Name their column with --time.")
        return spectra, np.full(len(spectra), None)
    column = spectra.column(name)
    texts = as_text(column)
    for row in np.flatnonzero(texts == "")[:1]:
        raise OvertoneError(f"{spectra.place(row)} has no {name}. Fill it in.")
    if pd.api.types.is_numeric_dtype(column):
        moments, days = column, texts
    else:
        moments = parse_dates(column)
        days = moments.dt.strftime("%Y-%m-%d")
    order = np.argsort(moments.to_numpy(), kind="stable")
    return spectra.with_facts(measured=days)[order], days.to_numpy(object)[order]


def _alarms(
    table: pd.DataFrame, chart: str, sides: np.ndarray, limits: dict[str, float]
) -> list[dict[str, Any]]:
    found = []
    for place, rule in control.alarms(table[chart].to_numpy(), sides, **limits):
        row = table.iloc[place]
        where = {"point": table.index[place] + 1, "date": row["date"], "sample": row["sample"]}
        found.append(where | {"chart": chart, "value": row[chart], "rule": _RULES[chart, rule]})
    return found


def _verdict(points: int, with_values: int, alarms: list[dict[str, Any]]) -> dict[str, Any]:
    charted = f"{counted(points, 'point')}, {with_values or 'none'} with a lab value"
    if not alarms:
        return {"in_control": True, "text": f"In control: no alarm in {charted}."}
    first = alarms[0]
    when = f"on {first['date']}" if first["date"] else f"at point {first['point']}"
    advice = " ".join(_ADVICE[chart] for chart in dict.fromkeys(alarm["chart"] for alarm in alarms))
    text = (
        f"{counted(len(alarms), 'alarm')} in {charted}. The first was {when}: {first['rule']}. "
        f"{advice} By chance alone, expect an alarm on each chart about once in 150 points."
    )
    return {"in_control": False, "text": text}
