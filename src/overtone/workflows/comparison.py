"""The result of `compare`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from overtone.report import Report, Reported
from overtone.workflows.describe import Rows, aligned, number, percent, step_tables, wrapped

if TYPE_CHECKING:
    from overtone.methods.chain import Chain

_QUANTITY = {
    "RMSEC": ("calibration", "rmse"),
    "RMSECV": ("cv", "rmse"),
    "SECV": ("cv", "sep"),
    "R² cv": ("cv", "r2"),
    "r cv": ("cv", "r"),
    "RMSEP": ("test", "rmse"),
    "Bias test": ("test", "bias"),
    "R² test": ("test", "r2"),
    "r test": ("test", "r"),
}
_CLASSES = {
    "Calibration": ("calibration", "accuracy"),
    "Cross-validation": ("cv", "accuracy"),
    "Test": ("test", "accuracy"),
}


@dataclass(frozen=True, repr=False)
class Comparison(Reported):
    """Chains side by side.

    Attributes
    ----------
    estimators : list of Chain
        Each row's fitted steps, or None where it failed.
    made : dict
        The files, fingerprint and versions, for the report.
    """

    facts: dict[str, Any]
    estimators: list["Chain | None"]
    made: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """What `compare --json` prints. Each of `chains` is like the result of `calibrate`."""
        return self.facts

    @property
    def table(self) -> pd.DataFrame:
        """One row a chain, with columns such as `cv.rmse`."""
        return pd.json_normalize(self.facts["chains"], max_level=1)

    @property
    def scored(self) -> list[dict[str, Any]]:
        """The chains that ran."""
        return [chain for chain in self.facts["chains"] if "error" not in chain]

    @property
    def is_classes(self) -> bool:
        return "accuracy" in self.scored[0]["cv"]

    def verdict(self) -> str:
        """Which chain did best, and which cannot be told from it."""
        sentences = []
        for best in (chain for chain in self.scored if chain["best"]):
            design = best["conditions"].get("validation")
            rivals = [c for c in self.scored if c["conditions"].get("validation") == design]
            ties = [label(c) for c in rivals if c["as_good_as_best"] and c is not best]
            score = (
                f"an accuracy of {percent(best['cv']['accuracy'])}"
                if self.is_classes
                else f"an RMSECV of {number(best['cv']['rmse'])}"
            )
            sentences.append(f"{label(best)} did best in cross-validation, with {score}.")
            if ties:
                sentences.append(f"These cannot be told from it: {'; '.join(ties)}.")
            elif len(rivals) > 1:
                sentences.append("Every other chain is significantly worse.")
            if not best["verdict"]["usable"]:
                sentences.append("Even so, it is not usable.")
        return " ".join(sentences)

    def rows(self) -> Rows:
        """The table as text, under a row of headings."""
        figures, show = (_CLASSES, percent) if self.is_classes else (_QUANTITY, number)
        if self.facts["paper"] == "bayberry" and not self.is_classes:
            figures = {"SEC": ("calibration", "sep"), "r cal": ("calibration", "r")} | figures
        figures = {name: at for name, at in figures.items() if any(at[0] in c for c in self.scored)}
        rows = [["Chain", "Variables", *figures, "Seconds", "Against the best"]]
        for chain in self.facts["chains"]:
            if "error" in chain:
                rows.append([label(chain), *"–" * (len(figures) + 2), "failed"])
                continue
            kept = " → ".join(str(s["variables"]) for s in chain["steps"] if s["variables"])
            cells = [show(chain.get(part, {}).get(key)) for part, key in figures.values()]
            standing = (
                f"{'tied' if chain['as_good_as_best'] else 'worse'} (p = {chain['p_value']:.2g})"
            )
            standing = "best" if chain["best"] else standing
            rows.append([label(chain), kept or "all", *cells, f"{chain['seconds']:.2f}", standing])
        return rows

    def detail_rows(self) -> Rows:
        """What each chain is and what it chose, or why it failed."""
        rows = []
        for chain in self.facts["chains"]:
            lines = [chain["method"], chain.get("error", "")]
            lines += [
                f"{s['name']}: {s['chose']} {s['caveat']}"
                for s in chain.get("steps", [])
                if s["chose"]
            ]
            if "detection_limit" in chain:
                lines.append(f"Detection limit: {number(chain['detection_limit'])}")
            rows += [
                ["" if i else label(chain), line] for i, line in enumerate(filter(None, lines))
            ]
        return rows

    def report(self) -> Report:
        from overtone.workflows.reports.comparison import comparison_report

        return comparison_report(self)

    def __repr__(self) -> str:
        parts = [wrapped(self.verdict()), aligned(self.rows()), aligned(self.detail_rows())]
        shown = {
            aligned(rows): f"{label(c)}: {title}"
            for c in reversed(self.scored)
            for title, rows in step_tables(c)
        }
        if self.facts["paper"] and not any("scans" in c["conditions"] for c in self.scored):
            parts += [f"{title}\n{text}" for text, title in reversed(shown.items())]
        return "\n\n".join(parts)


def label(chain: dict[str, Any]) -> str:
    """A chain's name, with the conditions under which it ran."""
    conditions = [
        value if key == "validation" else f"{key} {value}"
        for key, value in chain["conditions"].items()
    ]
    return f"{chain['name']} ({', '.join(conditions)})" if conditions else chain["name"]
