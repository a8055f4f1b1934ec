"""The report of a comparison."""

from dataclasses import replace
from typing import Any

from overtone.report import Axis, Block, Figure, Report, Section, Series, Table
from overtone.workflows.comparison import Comparison, label
from overtone.workflows.describe import step_tables
from overtone.workflows.provenance import stamp
from overtone.workflows.reports import shared

_LIMITS = "Bars are 95% limits, from resampling the samples."
_PAIRED = (
    "Every chain ran on the same folds. Each is set against the best, sample by sample, and is "
    "tied with it if p is 0.05 or more. That test can part two chains whose limits overlap."
)


def comparison_report(comparison: Comparison) -> Report:
    """The table, the errors with their limits, and what each chain found."""
    first, acquisition = comparison.scored[0], _acquisition(comparison)
    details = shared.facts_table(comparison.detail_rows(), "The chains")
    made = shared.made_rows(comparison.made or stamp())
    found = [] if acquisition else _found(comparison)
    return Report(
        f"Comparison of methods for {comparison.facts['target']}",
        comparison.verdict(),
        [
            Section("Side by side", [_PAIRED, *_tables(comparison), _errors(comparison)]),
            Section("Acquisition study", acquisition),
            Section("What the methods found", [shared.INNER, *found] if found else []),
            Section(
                "How it was made",
                [details, _designs(comparison), shared.facts_table(made, "Data and software")],
            ),
        ],
        passed=any(chain["best"] and chain["verdict"]["usable"] for chain in comparison.scored),
        subtitle=f"{made[0][1][:10]} · {first['samples']:,} calibration samples",
    )


def _tables(comparison: Comparison) -> list[Table]:
    """The test set's figures stand apart, if one table would not fit the page."""
    chains, *columns = zip(*comparison.rows(), strict=True)
    tested = [column for column in columns if column[0].endswith(("RMSEP", " test"))]
    parts = {"Calibration and cross-validation": [c for c in columns if c not in tested]}
    parts = parts | {"Test set": tested} if tested else {"": columns}
    return [Table(list(zip(chains, *part, strict=True)), title) for title, part in parts.items()]


def _measure(comparison: Comparison) -> str:
    return "Accuracy in cross-validation (%)" if comparison.is_classes else "RMSECV"


def _series(name: str, x: list[Any], chains: list[dict[str, Any]], kind: Any) -> Series:
    key, scale = ("accuracy", 100) if "accuracy" in chains[0]["cv"] else ("rmse", 1)
    ranges = [[scale * end for end in chain["cv_range"]] for chain in chains]
    scores = [scale * chain["cv"][key] for chain in chains]
    return Series(name, x, scores, kind, labels=list(map(label, chains)), ranges=ranges)


def _errors(comparison: Comparison) -> Figure:
    standings: dict[str, list[dict[str, Any]]] = {"Best": [], "Tied with it": [], "Worse": []}
    for chain in comparison.scored:
        tied = "Tied with it" if chain["as_good_as_best"] else "Worse"
        standings["Best" if chain["best"] else tied].append(chain)
    series = [
        replace(
            _series(standing, list(map(label, chains)), chains, "points"),
            style="muted" if standing == "Worse" else "plain",
        )
        for standing, chains in standings.items()
        if chains
    ]
    title = f"Each chain's {'accuracy' if comparison.is_classes else 'error'}"
    axis = Axis("Chain", "text")
    return Figure(title, axis, _measure(comparison), series, _LIMITS, sideways=True)


def _acquisition(comparison: Comparison) -> list[Block]:
    """Against the number of scans, or else against the instrument's setting."""
    varied = [key for key in comparison.scored[0]["conditions"] if key != "validation"]
    if not varied:
        return []
    key, curves = varied[-1], dict[str, list[dict[str, Any]]]()
    for chain in comparison.scored:
        others = {name: value for name, value in chain["conditions"].items() if name != key}
        curves.setdefault(label(chain | {"conditions": others}), []).append(chain)
    series = [
        _series(name, [chain["conditions"][key] for chain in chains], chains, "path")
        for name, chains in curves.items()
    ]
    axis = Axis("Scans averaged", "whole") if key == "scans" else Axis(key, "text")
    title = f"{'Accuracy' if comparison.is_classes else 'Error'} against {key}"
    return [Figure(title, axis, _measure(comparison), series, _LIMITS)]


def _found(comparison: Comparison) -> list[Block]:
    """What several chains found alike is shown once, for the first of them."""
    blocks: dict[str, Block] = {}
    for chain, fitted in zip(comparison.facts["chains"], comparison.estimators, strict=True):
        if fitted is None:
            continue
        for finding in fitted.findings():
            if finding.kind != "table":
                named = replace(finding, title=f"{label(chain)}: {finding.title}")
                blocks.setdefault(
                    finding.table.to_csv(), shared.finding_figure(named, fitted.unit_)
                )
        for title, rows in step_tables(chain):
            blocks.setdefault(str(rows), Table(rows, f"{label(chain)}: {title}"))
    # Narrow figures go together, so that they pair up.
    return sorted(blocks.values(), key=lambda block: not getattr(block, "half", False))


def _designs(comparison: Comparison) -> Table:
    rows = [["Samples", "Folds", "Grouped by", "Test set", "Excluded", "With no lab value", "Seed"]]
    for chain in comparison.scored:
        settings = chain["settings"]
        row = [f"{chain['samples']:,}", str(chain["folds"]), settings["group"] or "sample"]
        row += [settings["test"] or "none", ", ".join(settings["exclude"]) or "none"]
        row += [f"{len(chain['without_value']):,}", str(settings["seed"])]
        rows += [row] * (row not in rows)
    return Table(rows, "Validation")
