"""The view of a comparison."""

from collections.abc import Sequence
from dataclasses import replace

from overtone.options.base import NOTHING
from overtone.present.blocks import Block, Section, Table, Verdict, View, detail
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number, percent
from overtone.present.verdicts import calibration_verdict
from overtone.present.views import parts
from overtone.present.views.model import detection_text
from overtone.present.views.model_json import trial_json
from overtone.runtime.evidence import QuantityEvidence, SampleSet
from overtone.runtime.grades import grade_of
from overtone.runtime.record import Json, plain
from overtone.workflows.compare import Compared, Entrant, Failed, Ranked

_LIMITS = "Bars are 95% limits, from resampling the samples."
_PAIRED = (
    "Every chain ran on the same folds. Each is set against the best, sample by sample, and is "
    "tied with it if p is 0.05 or more. That test can part two chains whose limits overlap."
)
# A table's columns: for each heading, the samples and the figure.
Headings = dict[str, tuple[SampleSet, str]]
_SEC: Headings = {"SEC": ("calibration", "sep"), "r cal": ("calibration", "r")}
_FOLDS: Headings = {
    "RMSEC": ("calibration", "rmse"),
    "RMSECV": ("cv", "rmse"),
    "SECV": ("cv", "sep"),
    "R² cv": ("cv", "r2"),
    "r cv": ("cv", "r"),
}
_TEST: Headings = {
    "RMSEP": ("test", "rmse"),
    "Bias test": ("test", "bias"),
    "R² test": ("test", "r2"),
    "r test": ("test", "r"),
}
_CLASSES: Headings = {
    "Calibration": ("calibration", "accuracy"),
    "Cross-validation": ("cv", "accuracy"),
    "Test": ("test", "accuracy"),
}


def comparison_view(result: Compared) -> View:
    first, made = result.ranked[0], result.made
    is_acquisition = bool(first.conditions.varied)
    settings = parts.settings_table(result.contest, made.reading)
    record = detail(
        _designs(result), settings, parts.facts_table(parts.made_rows(made), "The data")
    )
    sections = [
        Section("Side by side", [detail(_PAIRED), *_tables(result), _errors(result)]),
        Section("Acquisition study", [_acquisition(result)] if is_acquisition else []),
        Section("What the methods found", [] if is_acquisition else _found(result)),
        Section(parts.HOW_MADE, [_chains(result), record]),
    ]
    subtitle = f"{made.date[:10]} · {first.trial.evidence.cv.samples:,} calibration samples"
    title = f"Comparison of methods for {result.contest.target}"
    return View(title, [_verdict(result)], sections, made.notes, subtitle)


def _label(chain: Entrant) -> str:
    """A chain's name, with the conditions under which it ran."""
    varied = [f"{name} {value}" for name, value in chain.conditions.varied]
    conditions = ", ".join(filter(None, [chain.conditions.validation, *varied]))
    return f"{chain.name} ({conditions})" if conditions else chain.name


def _verdict(result: Compared) -> Verdict:
    """Which chain did best, and which cannot be told from it."""
    sentences, any_usable = [], False
    for best in (chain for chain in result.ranked if chain.best):
        rivals = [
            c
            for c in result.ranked
            if c.conditions.validation == best.conditions.validation and c is not best
        ]
        cv = best.trial.evidence.cv
        sentences.append(
            f"{_label(best)} did best in cross-validation, with an {cv.score_name} of "
            f"{cv.score_text}."
        )
        if ties := [_label(chain) for chain in rivals if chain.as_good_as_best]:
            sentences.append(f"These cannot be told from it: {'; '.join(ties)}.")
        elif rivals:
            sentences.append("Every other chain is significantly worse.")
        if grade_of(best.trial.evidence).usable:
            any_usable = True
        else:
            sentences.append(
                f"Even so: {calibration_verdict(best.study.target, None, best.trial.evidence).text}"
            )
    return Verdict(" ".join(sentences), "passed" if any_usable else "failed")


def _tables(result: Compared) -> list[Table]:
    """The test set's figures of a quantity stand apart, since one table would not fit the page."""
    is_classes = bool(result.ranked[0].study.classes)
    is_tested = any(chain.trial.evidence.test for chain in result.ranked)

    def figures(chain: Entrant, headings: Headings) -> list[str]:
        sets = chain.trial.evidence.parts if isinstance(chain, Ranked) else {}
        show = percent if is_classes else number
        return [show(sets[part][key] if part in sets else None) for part, key in headings.values()]

    if is_classes:
        main = {name: at for name, at in _CLASSES.items() if is_tested or at[0] != "test"}
    else:
        main = _SEC | _FOLDS if result.paper and result.paper.quotes_sec else _FOLDS
    rows = [["Chain", "Variables", *main, "Seconds", "Against the best"]]
    for chain in result.entrants:
        kept, seconds, standing = "–", "–", "failed"
        if isinstance(chain, Ranked):
            steps = chain.trial.chain.account().steps
            kept = " → ".join(str(step.variables) for step in steps if step.variables) or "all"
            seconds, standing = f"{chain.seconds:.2f}", _standing(chain).lower()
            standing += "" if chain.best else f" (p = {chain.p_value:.2g})"
        rows.append([_label(chain), kept, *figures(chain, main), seconds, standing])
    if is_classes or not is_tested:
        return [Table(rows)]
    tested = [["Chain", *_TEST], *([_label(c), *figures(c, _TEST)] for c in result.entrants)]
    return [Table(rows, "Calibration and cross-validation"), Table(tested, "Test set")]


def _standing(chain: Ranked) -> str:
    if chain.best:
        return "Best"
    return "Tied" if chain.as_good_as_best else "Worse"


def _chains(result: Compared) -> Table:
    """What each chain is and what it chose, or why it failed."""
    rows = []
    for chain in result.entrants:
        lines = [chain.method]
        if isinstance(chain, Failed):
            lines.append(chain.error)
        else:
            account, evidence = chain.trial.chain.account(), chain.trial.evidence
            lines += [f"{s.name}: {s.chose} {s.caveat}" for s in account.steps if s.chose]
            if account.single_band and isinstance(evidence, QuantityEvidence):
                lines.append(detection_text(evidence))
        rows += [["" if place else _label(chain), line] for place, line in enumerate(lines)]
    return parts.facts_table(rows, "The chains")


def _scores(result: Compared, title: str, across: Axis, series: list[Series]) -> Figure:
    is_classes = bool(result.ranked[0].study.classes)
    up = "Accuracy in cross-validation (%)" if is_classes else "RMSECV"
    return Figure(
        title.replace("{}", "accuracy" if is_classes else "error", 1), across, up, series, _LIMITS
    )


def _series(name: str, x: Sequence[object], chains: list[Ranked]) -> Series:
    scale = 100 if chains[0].study.classes else 1
    scores = [scale * chain.trial.evidence.cv.score for chain in chains]
    limits = [[scale * end for end in chain.cv_range] for chain in chains]
    return Series(name, x, scores, labels=list(map(_label, chains)), ranges=limits)


def _errors(result: Compared) -> Figure:
    series = []
    for standing in ("Best", "Tied", "Worse"):
        if chains := [chain for chain in result.ranked if _standing(chain) == standing]:
            points = _series(standing, list(map(_label, chains)), chains)
            series.append(replace(points, style="muted" if standing == "Worse" else "plain"))
    return replace(_scores(result, "Each chain's {}", Axis("Chain", "text"), series), sideways=True)


def _acquisition(result: Compared) -> Figure:
    """Against the number of scans, or else against the instrument's setting."""
    curves: dict[str, list[Ranked]] = {}
    for chain in result.ranked:
        others = replace(chain.conditions, varied=chain.conditions.varied[:-1])
        curves.setdefault(
            _label(Entrant(chain.name, chain.method, others, chain.study)), []
        ).append(chain)
    series = [
        replace(_series(name, [c.conditions.varied[-1][1] for c in chains], chains), kind="path")
        for name, chains in curves.items()
    ]
    varied = result.ranked[0].conditions.varied[-1][0]
    across = Axis("Scans averaged", "whole") if result.contest.by_scans else Axis(varied, "text")
    figure = _scores(result, f"{{}} against {varied}", across, series)
    return replace(figure, title=figure.title[0].upper() + figure.title[1:])


def _found(result: Compared) -> list[Block]:
    """What several chains found alike is shown once, for the first of them."""
    figures: dict[str, Figure] = {}
    tables: dict[str, Table] = {}
    for chain in result.ranked:
        fitted = chain.trial.chain
        for finding in fitted.findings():
            if finding.kind != "table":
                named = replace(finding, title=f"{_label(chain)}: {finding.title}")
                figures.setdefault(
                    finding.table.to_csv(), parts.finding_figure(named, fitted.unit_)
                )
        for table in parts.step_tables(fitted.account()):
            tables.setdefault(
                str(table.rows), replace(table, title=f"{_label(chain)}: {table.title}")
            )
    if not (figures or tables):
        return []
    # Narrow figures go together, so that they pair up. A paper's tables are its result.
    drawn = detail(
        parts.INNER_ERRORS, *sorted(figures.values(), key=lambda figure: not figure.half)
    )
    return [drawn, *tables.values()] if result.paper else [drawn, detail(*tables.values())]


def _designs(result: Compared) -> Table:
    rows = [["Samples", "Folds", "Grouped by", "Test set", "With no lab value"]]
    for chain in result.ranked:
        evidence, test = chain.trial.evidence, chain.study.design.test
        row = [f"{evidence.cv.samples:,}", str(evidence.folds), evidence.group or "sample"]
        row += [str(test or NOTHING), f"{len(evidence.without_value):,}"]
        if row not in rows:
            rows.append(row)
    return Table(rows, "Validation")


def comparison_json(result: Compared) -> Json:
    """Each of `chains` is like the result of `calibrate`."""
    chains = []
    for chain in result.entrants:
        conditions: Json = (
            {"validation": chain.conditions.validation} if chain.conditions.validation else {}
        )
        row: Json = {
            "name": chain.name,
            "method": chain.method,
            "conditions": conditions | dict(chain.conditions.varied),
        }
        if isinstance(chain, Failed):
            row["error"] = chain.error
        else:
            study, account, evidence = (
                chain.study,
                chain.trial.chain.account(),
                chain.trial.evidence,
            )
            row |= trial_json(study.target, None, study.design, account, evidence)
            row |= {
                key: getattr(chain, key)
                for key in ("best", "p_value", "as_good_as_best", "cv_range", "seconds")
            }
        chains.append(row)
    about = {"target": result.contest.target, "paper": result.contest.paper}
    return plain({**about, "chains": chains, "notes": result.made.notes})
