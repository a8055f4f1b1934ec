"""The reports of `validate`, `monitor` and `transfer`."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from overtone.report import Axis, Block, Figure, Report, Section, Series, Table
from overtone.report.figure import predicted_against_measured, residuals
from overtone.runtime.model import Model
from overtone.workflows.describe import origin_rows

if TYPE_CHECKING:
    from overtone.workflows.monitor import Monitoring
    from overtone.workflows.transfer import Transfer
    from overtone.workflows.validate import Validation

_MOST_LINES = 30


def validation_report(result: "Validation") -> Report:
    facts, table = result.facts, result.table
    flagged = table["flag"] != ""
    parts = {"Samples": table[~flagged], "Flagged": table[flagged]}
    parts = {name: rows for name, rows in parts.items() if len(rows)}
    drawn = [] if "accuracy" in facts else [predicted_against_measured, residuals]
    flags = [["Sample", "Flag"], *table[flagged][["sample", "flag"]].to_numpy().tolist()]
    method = "Each test is at the 5% level. They follow common NIR practice, and no one standard."
    sections = [
        Section("The tests", [*map(Table, result.tables()), method]),
        Section(
            "The samples", [draw(parts, facts["target"], facts["target_unit"]) for draw in drawn]
        ),
        Section("Flagged samples", [Table(flags)] if flagged.any() else []),
        _origin("The model", result.model),
    ]
    verdict = facts["verdict"]
    return Report(f"Validation of {facts['target']}", verdict["text"], sections, verdict["passed"])


def monitoring_report(result: "Monitoring") -> Report:
    facts, table = result.facts, result.table
    dated = bool(table["date"].astype(str).str.fullmatch(r"\d{4}-\d\d-\d\d").all())
    when = table["date"] if dated else pd.Series(table.index + 1)
    across = Axis("Date", "date") if dated else Axis("Point", "whole")
    titles = {
        "residual": ("Predicted minus reference", Axis.of("Difference", facts["target_unit"])),
        "distance": ("Spectral distance", Axis("Distance (1 is the limit)")),
    }
    charts: list[Block] = []
    for chart in (chart for chart in titles if chart in facts["limits"]):
        limits = {name.capitalize(): level for name, level in facts["limits"][chart].items()}
        if chart == "residual":
            limits |= {f"{name} (low)": -level for name, level in limits.items()} | {"": 0.0}
        known = table.dropna(subset=chart)
        series = [Series("Samples", when[known.index], known[chart], "path", known["sample"])]
        alarms = [alarm for alarm in facts["alarms"] if alarm["chart"] == chart]
        if alarms:
            rows, labels = (
                [a["point"] - 1 for a in alarms],
                [f"{a['sample']}: {a['rule']}" for a in alarms],
            )
            series.append(
                Series("Alarms", when[rows], table[chart][rows], "points", labels, "alert")
            )
        charts.append(Figure(titles[chart][0], across, titles[chart][1], series, limits=limits))
    sections = [
        Section("Control charts", charts),
        Section("Alarms", [Table(result.alarm_rows())] if facts["alarms"] else []),
        _origin("The model", result.model),
    ]
    verdict = facts["verdict"]
    return Report(
        f"Monitoring of {facts['target']}", verdict["text"], sections, verdict["in_control"]
    )


def transfer_report(result: "Transfer") -> Report:
    pairs, blocks = result.pairs, list[Block]([Table(result.rows())])
    for target in (target for target in result.model.targets if not target.classes):
        rows = result.table[result.table["target"] == target.name]
        for column in ("before", "after"):
            ends = [rows["first"].min(), rows["first"].max()]
            series = [
                Series("Agreement", ends, ends, "line", style="guide"),
                Series(
                    "Transfer samples",
                    rows["first"].astype(float),
                    rows[column].astype(float),
                    labels=rows["sample"],
                ),
            ]
            axes = [Axis.of(f"{which} instrument", target.unit) for which in ("First", "Second")]
            blocks.append(
                Figure(f"{target.name} {column} the transfer", axes[0], axes[1], series, half=True)
            )
    differences = pairs.second - pairs.first
    lines = [
        Series.spectrum("Each sample", pairs.axis, values, labels=name, style="muted")
        for name, values in zip(pairs.names[:_MOST_LINES], differences, strict=False)
    ]
    lines.append(Series.spectrum("Mean", pairs.axis, np.mean(differences, axis=0)))
    caption = "Lines that stray from the mean are what an offset cannot remove."
    figure = Figure(
        "Second instrument minus first", Axis.spectral(pairs.unit), "Difference", lines, caption
    )
    sections = [
        Section("Before and after", blocks),
        Section("How the instruments differ", [figure]),
        _origin("The new model", result.model),
    ]
    return Report("Transfer to a second instrument", result.facts["verdict"]["text"], sections)


def _origin(title: str, model: Model) -> Section:
    return Section(title, [Table(origin_rows(model), headed=False)])
