"""The view of a model's control charts."""

import re
from dataclasses import replace

import pandas as pd

from overtone.errors import counted, each_once
from overtone.present.blocks import Section, Table, Verdict, View
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number
from overtone.present.views.advice import REMEDY_NAMES, advice_json, advice_section
from overtone.present.views.model import use_view
from overtone.present.views.model_json import use_json, verdict_json
from overtone.runtime.record import Json, plain
from overtone.workflows.monitor import ENOUGH_POINTS, Alarm, Monitored

_DAY = r"\d{4}-\d\d-\d\d"
_RULES = {
    ("residual", "action"): "a point beyond the action limit",
    ("residual", "shift"): "a lasting shift from the lab values",
    ("drift", "action"): "a check sample beyond the action limit",
    ("drift", "shift"): "a check sample has moved from its first results",
    ("miss", "misses"): "more wrong classes than the calibration explains",
    ("distance", "action"): "a spectrum at over twice the distance limit",
    ("distance", "warning"): "three of four spectra beyond the distance limit",
    ("distance", "run"): "nine spectra in a row farther out than usual",
}
_AGAINST_THE_LAB = (
    "Check the instrument and the reference method from that point on, then validate."
)
_ADVICE = {
    "residual": _AGAINST_THE_LAB,
    "miss": _AGAINST_THE_LAB,
    "drift": "Check the instrument, and whether the check sample has aged.",
    "distance": "The spectra have moved: check the instrument, and how samples are presented.",
}
_TITLES = {
    "residual": "Predicted minus reference",
    "drift": "Check samples against their first results",
}


def monitoring_view(result: Monitored) -> View:
    sections = [advice_section(result, [result]), *monitoring_sections(result)]
    title = f"Monitoring of {result.target.name}"
    return use_view(title, monitoring_verdict(result), sections, result)


def monitoring_sections(result: Monitored) -> list[Section]:
    rows = [
        [_when(result, one), one.sample, number(one.value), rule_text(one)] for one in result.alarms
    ]
    return [
        Section("Control charts", [_chart(result, chart) for chart in reversed(result.limits)]),
        Section("Alarms", [Table([["When", "Sample", "Value", "Rule"], *rows])] if rows else []),
    ]


def _when(result: Monitored, alarm: Alarm) -> str:
    """A date stands alone. A number, such as a week's, needs its column's name."""
    if alarm.date and re.fullmatch(_DAY, alarm.date):
        return alarm.date
    column = result.options.time
    return f"{column} {alarm.date}" if column and alarm.date else f"point {alarm.point}"


def rule_text(alarm: Alarm) -> str:
    return _RULES[alarm.chart, alarm.rule]


def monitoring_verdict(result: Monitored) -> Verdict:
    table = result.table
    charted = (
        f"{counted(len(table), 'point')}, {table['reference'].count() or 'none'} with a lab value"
    )
    if checks := table["drift"].count():
        charted += f" and {checks:,} of a check sample without one"
    if result.in_control:
        scope = (
            ""
            if table["reference"].count()
            else " That shows steady results, not that they are right."
        )
        return Verdict(f"In control: no alarm in {charted}.{scope}", "passed")
    if result.in_control is None:
        return Verdict(f"Inconclusive: no alarm in {charted}. {_missing(result)}", "inconclusive")
    advice = " ".join(each_once(_ADVICE[alarm.chart] for alarm in result.alarms))
    return Verdict(
        f"{counted(len(result.alarms), 'alarm')} in {charted}. {_alarms_named(result)} "
        f"{advice} {_remedy(result)} By chance alone, expect fewer than one alarm in 150 points.",
        "failed",
    )


def _alarms_named(result: Monitored) -> str:
    """The first of each kind, and the latest."""

    def named(alarm: Alarm) -> str:
        when = _when(result, alarm)
        when = f"on {when}" if when == alarm.date else f"at {when}"
        return f"{when}: {rule_text(alarm)} ({alarm.sample})."

    firsts: dict[str, Alarm] = {}
    for alarm in result.alarms:
        firsts.setdefault(rule_text(alarm), alarm)
    first, *others = firsts.values()
    sentences = [f"The first was {named(first)}", *(f"Then, {named(one)}" for one in others)]
    if result.alarms[-1] not in firsts.values():
        sentences.append(f"The latest was {named(result.alarms[-1])}")
    return " ".join(sentences)


def _remedy(result: Monitored) -> str:
    if not result.target.grade.usable:
        return "The calibration itself is not usable, so make a new one."
    if result.last is None:
        return (
            "No one change is shown to have lasted up to the latest point, so no remedy is "
            "advised. If alarms keep coming back, validate on all these points."
        )
    since = f"A change has lasted for the last {counted(result.last, 'spectrum', 'spectra')}"
    if result.remedy:
        return f"{since}, and its remedy is to {REMEDY_NAMES[result.remedy]}."
    return f"{since}, but no lab values of new samples show that the model needs mending."


def _missing(result: Monitored) -> str:
    if not result.target.grade.usable:
        return "An unusable calibration has wide limits, within which anything seems in order."
    if len(result.tested) >= ENOUGH_POINTS:
        return (
            f"No result was checked after point {result.tested.index[-1] + 1}. Add recent "
            "lab values."
        )
    return (
        f"The spectra are as usual, but only {counted(len(result.tested), 'result')} could be "
        "checked, where "
        f"{ENOUGH_POINTS} are needed. Add lab values of new samples (see `--lab-column`), or scan "
        "a check sample."
    )


def _chart(result: Monitored, chart: str) -> Figure:
    table, limits = result.table, result.limits[chart]
    is_dated = table["date"].astype(str).str.fullmatch(_DAY).all()
    is_dated &= table.dropna(subset=chart)["date"].nunique() > 1  # one day's would lie in a heap
    when = table["date"] if is_dated else pd.Series(table.index + 1)
    title, up = "Spectral distance", Axis("Distance (1 is the limit)")
    lines = {"Warning": limits.warning, "Action": limits.action}
    if chart in _TITLES:
        title, up = _TITLES[chart], Axis.of("Difference", result.target.unit)
        lines |= {f"{name} (low)": -level for name, level in lines.items()} | {"": 0.0}
    known = table.dropna(subset=chart)
    # Each check sample has a level of its own, so one line through them all would be a zigzag.
    lines_of = known["sample"].where(result.is_check_sample, "Samples")
    series = [
        Series(str(name), when[own.index], own[chart], "path", own["sample"])
        for name, own in known.groupby(lines_of[known.index], sort=False)
    ]
    if alarms := [alarm for alarm in result.alarms if alarm.chart == chart]:
        rows = [alarm.point - 1 for alarm in alarms]
        labels = [f"{alarm.sample}: {rule_text(alarm)}" for alarm in alarms]
        series.append(Series("Alarms", when[rows], table[chart][rows], "points", labels, "alert"))
    across = Axis("Date", "date") if is_dated else Axis("Point", "whole")
    return Figure(title, across, up, series, limits=lines)


def monitoring_json(result: Monitored) -> Json:
    points = result.table[
        ["date", "sample", "predicted", "reference", "residual", "drift", "miss", "distance"]
    ]
    return plain(
        {
            "target": result.target.name,
            "target_unit": result.target.unit,
            "sep": result.sep,
            "limits": result.limits,
            "points": points.to_dict("records"),
            "alarms": [replace(alarm, rule=rule_text(alarm)) for alarm in result.alarms],
            "remedy": result.remedy,
            "advice": advice_json(result, [result]),
            "verdict": verdict_json(monitoring_verdict(result), in_control=result.in_control),
            **use_json(result),
        }
    )
