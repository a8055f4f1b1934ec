"""Results as plain text, drawn from the same facts that `--json` prints."""

import textwrap
from collections.abc import Sequence
from typing import Any

from overtone.axis import ranges, span_text
from overtone.errors import counted, listed
from overtone.runtime.model import Model

Rows = list[list[str]]
PARTS = {"calibration": "Calibration", "cv": "Cross-validation", "test": "Test"}
_SUFFIXES = {"calibration": "C", "cv": "CV", "test": "P"}
_QUANTITY_FIGURES = {
    "bias": "Bias",
    "slope": "Slope",
    "r2": "R²",
    "r": "r",
    "rpd": "RPD",
    "rer": "RER",
}


def describe_target(facts: dict[str, Any]) -> str:
    """The verdict, the method and the figures of merit."""
    tables = [aligned(rows) for rows in (method_rows(facts), *figure_tables(facts))]
    legend = [] if "accuracy" in facts["cv"] else ["Bias is predicted minus reference."]
    return "\n\n".join([wrapped(facts["verdict"]["text"]), *tables, *legend])


def describe_model(model: Model) -> str:
    """What `overtone inspect` prints."""
    targets = [describe_target(target.facts) for target in model.targets]
    return "\n\n".join([*targets, aligned(origin_rows(model))])


def method_rows(facts: dict[str, Any]) -> Rows:
    """What was fitted, to what."""
    settings, missing = facts["settings"], facts["without_value"]
    rows = [["Method", facts["method"]]]
    for place, step in enumerate(facts["steps"]):
        chose = f": {step['chose']}" if step["chose"] else ""
        rows.append(["" if place else "Fitted", step["step"] + chose])
    rows.append(
        ["Samples", f"{facts['samples']:,} ({counted(facts['spectra'], 'spectrum', 'spectra')})"]
    )
    if missing:
        rows.append(["Left out", f"{len(missing)} with no lab value: {listed(missing)}"])
    by = f"by {settings['group']}" if settings["group"] else "by sample"
    rows.append(["Folds", f"{facts['folds']}, {by}; every step is refitted in each"])
    return rows + ([["Test set", settings["test"]]] if settings["test"] else [])


def origin_rows(model: Model) -> Rows:
    """What a model takes, and how it was made."""
    made, axis = model.made, model.axis
    return [
        ["Axis", f"{span_text(axis[0], axis[-1], model.unit)}, {len(axis)} points"],
        ["Needs", listed(span_text(*span, model.unit) for span in ranges(axis, model.needed))],
        ["Signal", model.signal or "not stated"],
        ["Made", made["date"]],
        ["Files", listed(made["files"]) or "none"],
        ["Data fingerprint", made["data_fingerprint"]],
        ["Seed", str(made["seed"])],
        ["Versions", ", ".join(f"{name} {number}" for name, number in made["versions"].items())],
    ]


def figure_tables(facts: dict[str, Any]) -> list[Rows]:
    """The figures of merit, each table under a row of headings."""
    parts = {part: facts[part] for part in PARTS if part in facts}
    rows = [["", *(PARTS[part] for part in parts)]]
    rows.append(["Samples", *(f"{figures['samples']:,}" for figures in parts.values())])
    if "accuracy" in facts["cv"]:
        rows.append(["Accuracy", *(percent(figures["accuracy"]) for figures in parts.values())])
        return [
            rows,
            *(confusion_rows(PARTS[p], f) for p, f in parts.items() if p != "calibration"),
        ]
    labels = {
        "rmse": ", ".join(f"RMSE{_SUFFIXES[part]}" for part in parts),
        "sep": ", ".join(f"SE{_SUFFIXES[part]}" for part in parts),
    } | _QUANTITY_FIGURES
    for key, label in labels.items():
        rows.append([label, *(number(figures[key]) for figures in parts.values())])
    return [rows]


def confusion_rows(title: str, figures: dict[str, Any]) -> Rows:
    """Reference classes down, and predicted ones across."""
    rows = [
        [f"{title}: reference ↓, predicted →", *figures["classes"], "Sensitivity", "Specificity"]
    ]
    for label, counts in zip(figures["classes"], figures["confusion"], strict=True):
        rates = [percent(figures[rate][label]) for rate in ("sensitivity", "specificity")]
        rows.append([label, *map(str, counts), *rates])
    return rows


def number(value: float | None) -> str:
    """To four figures. Rounding error around zero shows as zero."""
    if value is None:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{round(value, 10) + 0.0:.4g}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def wrapped(text: str) -> str:
    return textwrap.fill(text, 96, break_on_hyphens=False)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells, in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
