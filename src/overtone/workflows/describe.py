"""Results as plain text, drawn from the same facts that `--json` prints."""

import textwrap
from collections.abc import Sequence
from typing import Any

from overtone.data.axis import ranges, span_text
from overtone.errors import counted, listed
from overtone.runtime.model import Model

Rows = list[list[str]]
PARTS = {
    "calibration": "Calibration",
    "cv": "Cross-validation",
    "periods": "Other periods",
    "test": "Test",
}
_WIDTH = 100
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
    """The verdict, the method, the figures of merit and the suspect samples."""
    parts = [wrapped(facts["verdict"]["text"]), aligned(method_rows(facts))]
    parts += map(aligned, figure_tables(facts))
    parts.append("\n".join(map(wrapped, remarks(facts))))
    parts += [f"{title}\n{aligned(rows)}" for title, rows in step_tables(facts)]
    if facts.get("suspects"):
        rows = [[one["sample"], one["reason"]] for one in facts["suspects"]]
        more = f"\n... and {len(rows) - 20} more, in the report and in --json." * (len(rows) > 20)
        title = "Suspect samples. They were kept: check them, then mend them or use --exclude."
        parts.append(f"{title}\n{aligned(rows[:20])}{more}")
    return "\n\n".join(filter(None, parts))


def remarks(facts: dict[str, Any]) -> list[str]:
    """Sentences that go under the figures of merit."""
    classes, lines = "accuracy" in facts["cv"], []
    if not classes:
        lines.append("Bias is predicted minus reference.")
    if "adapted" in facts:
        lines.append(
            "These figures are from before the model was corrected or transferred. "
            f"Its expected error is now {number(facts['adapted']['rmse'])}."
        )
    elif facts.get("interval"):
        lines.append(f"A typical sample's 95% interval is ± {number(facts['interval'])}.")
    if facts.get("lab_error"):
        lines.append(f"The lab's own error, from its replicates, is {number(facts['lab_error'])}.")
    if "detection_limit" in facts:
        lines.append(f"The detection limit is {number(facts['detection_limit'])}.")
    if "update" in facts:
        lines.append(facts["update"]["text"])
    if "plain_pls" in facts:
        names = {"cv": "in cross-validation", "test": "on the test set"}
        key, show = ("accuracy", percent) if classes else ("rmse", number)
        scores = " and ".join(
            f"{show(f[key])} {names[part]}" for part, f in facts["plain_pls"].items()
        )
        lines.append(f"Plain PLS has an {'accuracy' if classes else 'RMSE'} of {scores}.")
    return lines


def step_tables(facts: dict[str, Any]) -> list[tuple[str, Rows]]:
    """The tables that steps supply, such as SiPLS's best of each split, with their titles."""
    return [
        (title, [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)])
        for title, rows in facts["tables"].items()
    ]


def _cell(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def needed_text(model: Model) -> str:
    """The raw points on which a model's predictions depend."""
    return listed((span_text(*span, model.unit) for span in ranges(model.axis, model.needed)), 100)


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
        rows.append(["" if place else "Fitted", f"{step['step']}{chose} {step['caveat']}"])
    rows.append(["Needs", facts["needs"]])
    rows.append(
        ["Samples", f"{facts['samples']:,} ({counted(facts['spectra'], 'spectrum', 'spectra')})"]
    )
    if missing:
        rows.append(["Left out", f"{len(missing)} with no lab value: {listed(missing)}"])
    if settings["exclude"]:
        rows.append(["Excluded", listed(settings["exclude"], 100)])
    by = f"by {settings['group']}" if settings["group"] else "by sample"
    rows.append(["Folds", f"{facts['folds']}, {by}; every step is refitted in each"])
    return rows + ([["Test set", settings["test"]]] if settings["test"] else [])


def origin_rows(model: Model) -> Rows:
    """What a model takes, and how it was made."""
    made, axis = model.made, model.axis
    return [
        ["Axis", f"{span_text(axis[0], axis[-1], model.unit)}, {len(axis)} points"],
        ["Signal", model.signal or "not stated"],
        ["Made", made["date"]],
        ["Files", listed(made["files"]) or "none"],
        ["Data fingerprint", made["data_fingerprint"]],
        ["Seed", str(made["seed"])],
        ["Versions", ", ".join(f"{name} {number}" for name, number in made["versions"].items())],
        ["Model fingerprint", model.fingerprint],
        *[["Limits", ", ".join(model.limits)]] * bool(model.limits),
        *(
            ["Parent", f"{step['parent']}, made {step['parent_made']}. {step['done']}."]
            for step in made.get("history", [])
        ),
    ]


def figure_tables(facts: dict[str, Any]) -> list[Rows]:
    """The figures of merit, each table under a row of headings."""
    parts = {part: facts[part] for part in PARTS if part in facts}
    titles = PARTS | {"periods": f"Each {facts.get('periods', {}).get('column')} held out"}
    rows = [["", *(titles[part] for part in parts)]]
    rows.append(["Samples", *(f"{figures['samples']:,}" for figures in parts.values())])
    if "accuracy" in facts["cv"]:
        rows.append(["Accuracy", *(percent(figures["accuracy"]) for figures in parts.values())])
        return [
            rows,
            *(confusion_rows(titles[p], f) for p, f in parts.items() if p != "calibration"),
        ]
    labels = {
        "rmse": ", ".join(f"RMSE{end}" for part, end in _SUFFIXES.items() if part in parts),
        "sep": ", ".join(f"SE{end}" for part, end in _SUFFIXES.items() if part in parts),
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
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells, in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    indent = "\n" + " " * (sum(widths[:-1]) + 2 * len(widths) - 2)
    room = max(60, _WIDTH - len(indent))
    lines = []
    for *cells, last in rows:
        last = indent.join(
            textwrap.wrap(last, room, break_on_hyphens=False, break_long_words=False)
        )
        lines.append("  ".join([*map(str.ljust, cells, widths), last]).rstrip())
    return "\n".join(lines)
