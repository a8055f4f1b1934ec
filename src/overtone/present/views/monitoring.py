"""The view of a model's control charts."""

from dataclasses import replace

import pandas as pd

from overtone.errors import counted
from overtone.present.blocks import Section, Table, Verdict, View
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number
from overtone.present.views.model import use_view
from overtone.present.views.model_json import use_json, verdict_json
from overtone.runtime.provenance import each_once
from overtone.runtime.record import Json, plain
from overtone.workflows.monitor import Alarm, Monitored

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


def monitoring_view(result: Monitored) -> View:
    rows = [
        [one.date or f"point {one.point}", one.sample, number(one.value), rule_text(one)]
        for one in result.alarms
    ]
    sections = [
        Section("Control charts", [_chart(result, chart) for chart in reversed(result.limits)]),
        Section("Alarms", [Table([["When", "Sample", "Value", "Rule"], *rows])] if rows else []),
    ]
    return use_view(
        f"Monitoring of {result.target.name}", monitoring_verdict(result), sections, result
    )


def rule_text(alarm: Alarm) -> str:
    return _RULES[alarm.chart, alarm.rule]


def monitoring_verdict(result: Monitored) -> Verdict:
    with_values = result.table["residual"].count()
    charted = f"{counted(len(result.table), 'point')}, {with_values or 'none'} with a lab value"
    if not result.alarms:
        return Verdict(f"In control: no alarm in {charted}.", "passed")
    first = result.alarms[0]
    when = f"on {first.date}" if first.date else f"at point {first.point}"
    advice = " ".join(each_once(_ADVICE[alarm.chart] for alarm in result.alarms))
    return Verdict(
        f"{counted(len(result.alarms), 'alarm')} in {charted}. The first was {when}: "
        f"{rule_text(first)}. "
        f"{advice} By chance alone, expect an alarm on each chart about once in 150 points.",
        "failed",
    )


def _chart(result: Monitored, chart: str) -> Figure:
    table, limits = result.table, result.limits[chart]
    is_dated = table["date"].astype(str).str.fullmatch(r"\d{4}-\d\d-\d\d").all()
    when = table["date"] if is_dated else pd.Series(table.index + 1)
    title, up = "Spectral distance", Axis("Distance (1 is the limit)")
    lines = {"Warning": limits.warning, "Action": limits.action}
    if chart == "residual":
        title, up = "Predicted minus reference", Axis.of("Difference", result.target.unit)
        lines |= {f"{name} (low)": -level for name, level in lines.items()} | {"": 0.0}
    known = table.dropna(subset=chart)
    series = [Series("Samples", when[known.index], known[chart], "path", known["sample"])]
    if alarms := [alarm for alarm in result.alarms if alarm.chart == chart]:
        rows = [alarm.point - 1 for alarm in alarms]
        labels = [f"{alarm.sample}: {rule_text(alarm)}" for alarm in alarms]
        series.append(Series("Alarms", when[rows], table[chart][rows], "points", labels, "alert"))
    across = Axis("Date", "date") if is_dated else Axis("Point", "whole")
    return Figure(title, across, up, series, limits=lines)


def monitoring_json(result: Monitored) -> Json:
    points = result.table[["date", "sample", "predicted", "reference", "residual", "distance"]]
    return plain(
        {
            "target": result.target.name,
            "target_unit": result.target.unit,
            "sep": result.sep,
            "limits": result.limits,
            "points": points.to_dict("records"),
            "alarms": [replace(alarm, rule=rule_text(alarm)) for alarm in result.alarms],
            "verdict": verdict_json(monitoring_verdict(result), in_control=not result.alarms),
            **use_json(result),
        }
    )
