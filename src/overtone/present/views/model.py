"""A saved model: what `inspect` shows, and the parts that a calibration's view shares."""

from collections.abc import Iterator
from dataclasses import replace

from overtone.arrays import LEVEL
from overtone.data.axis import ranges, span_text
from overtone.errors import counted, listed
from overtone.present.blocks import Block, Rows, Section, Table, Verdict, View, detail
from overtone.present.numbers import number, percent
from overtone.present.page import MOST_LISTED
from overtone.present.verdicts import check_name, moves_by_cause, swelling_text
from overtone.present.views import parts
from overtone.present.views.constituents import (
    derived_section,
    model_summary,
    model_verdicts,
    with_reasons,
)
from overtone.present.views.learning import more_samples
from overtone.runtime.evidence import (
    ByInstrument,
    Evidence,
    QuantityEvidence,
    Robustness,
    SampleSet,
    Update,
)
from overtone.runtime.figures import Figures
from overtone.runtime.model import Model
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.scoring import ModelUse

SET_TITLES = {
    "calibration": "Calibration",
    "cv": "Cross-validation",
    "recent": "New samples",
    "instrument": "Weakest instrument",
    "test": "Test",
}
_SET_LETTERS = {"calibration": "C", "cv": "CV", "test": "P"}
_FIGURES = {"bias": "Bias", "slope": "Slope", "r2": "R²", "r": "r", "rpd": "RPD", "rer": "RER"}
_HELD_OUT = (
    "Judge the model by the samples that it had not seen: those of cross-validation, where each "
    "is predicted by a model fitted without it, and those of any test set."
)
_QUANTITY_TERMS = (
    "RMSE is the typical error, and SE is what remains of it without the bias. RPD and RER are "
    "the lab values' standard deviation and range over SE."
)
_ROBUSTNESS_TERMS = (
    "Each change was made to calibration spectra, and its effect is a root mean square. One that "
    "exceeds the RMSE needs an instrument that is steadier than this."
)
_CLASS_TERMS = (
    "Sensitivity is the share of a class that is found, and specificity the share of the other "
    "samples that are kept out of it."
)


def model_view(model: Model) -> View:
    """With its notes as a section, since they were told when it was made, and not now."""
    sections = [
        one
        for target in model.targets
        for one in titled(
            model, target, [merit(target), more_samples(target), findings(target), suspects(target)]
        )
    ]
    sections += [
        derived_section(model),
        Section("Notes on its making", model.made.notes),
        making(model),
    ]
    return View(
        f"Model of {listed(t.name for t in model.targets)}",
        model_verdicts(model),
        sections,
        summary=model_summary(model),
    )


def titled(model: Model, target: Target, sections: list[Section]) -> list[Section]:
    """A target's sections, under its name if the model has several."""
    if len(model.targets) == 1:
        return sections
    return [replace(one, title=f"{target.name}: {one.title.lower()}") for one in sections]


def merit(target: Target) -> Section:
    evidence = target.evidence
    periods = f"Each {evidence.periods.column} held out" if evidence.periods else ""
    titles = {part: SET_TITLES.get(part, periods) for part in evidence.parts}
    sets = list(evidence.parts.values())
    counted_as = "Samples" if evidence.samples == evidence.cv.samples else "Measurements"
    if evidence.cv.samples > len(evidence.reference):  # as by repeated folds
        counted_as = "Predictions"
    rows = [["", *titles.values()], [counted_as, *(f"{one.samples:,}" for one in sets)]]
    confusions = []
    if target.classes:
        rows.append(["Accuracy", *(percent(one.accuracy) for one in sets)])
        confusions = [
            parts.confusion_table(titles[part], one) for part, one in evidence.checks.items()
        ]
    else:
        letters = [_SET_LETTERS[part] for part in evidence.parts if part in _SET_LETTERS]
        labels = {
            key: ", ".join(name + end for end in letters)
            for key, name in (("rmse", "RMSE"), ("sep", "SE"))
        }
        rows += [
            [label, *(number(one[key]) for one in sets)]
            for key, label in (labels | _FIGURES).items()
        ]
    title = f"Figures of merit, with errors in {target.unit}" if target.unit else "Figures of merit"
    terms, remarks = _CLASS_TERMS if target.classes else _QUANTITY_TERMS, " ".join(_remarks(target))
    blocks: list[Block] = [detail(_HELD_OUT), Table(rows, title), *confusions, detail(terms)]
    if evidence.instruments:
        blocks.append(_instrument_table(evidence.instruments))
    if evidence.robustness:
        blocks.append(detail(_robustness_table(evidence.robustness), _ROBUSTNESS_TERMS))
    return Section("What it measures, and how well", [*blocks, remarks] if remarks else blocks)


def _instrument_table(each: ByInstrument) -> Table:
    rows = [[each.column, "Samples", each.figures[0].score_name, "Bias"]]
    for name, one in zip(each.names, each.figures, strict=True):
        rows.append([name, f"{one.samples:,}", one.score_text, number(one.get("bias"))])
    return Table(rows, "Each instrument, in cross-validation")


def _robustness_table(robustness: Robustness) -> Table:
    moves = moves_by_cause(robustness).items()
    rows = [[cause.capitalize(), number(move)] for cause, move in moves]
    return Table([["Change in the spectra", "Predictions move by"], *rows], "Robustness")


def _remarks(target: Target) -> Iterator[str]:
    evidence = target.evidence
    if evidence.changes:
        yield "These figures are from before the model was corrected or transferred."
    if isinstance(target, QuantityTarget):
        if evidence.changes:
            yield f"Its expected error is now {number(target.evidence.expected.rmse)}."
        yield "Bias is predicted minus reference."
        yield f"A typical sample's 95% interval is ± {number(target.typical_interval)}."
        if target.repeatability:
            yield (
                f"Scans of one sample differ by {number(target.repeatability)} (standard "
                "deviation)."
            )
        yield from (swelling_text(evidence, one) for one in evidence.swellings)
        if target.account.single_band:
            yield detection_text(target.evidence)
    if recent := evidence.recent:
        is_felt = abs(recent.offset) > evidence.cv.loss / 100
        level = f", and levelled on them by {recent.offset:+.3g}" if is_felt else ""
        yield f"The model is for samples like the {recent.samples:,} new ones{level}."
    if evidence.update:
        yield update_text(evidence, evidence.update)
    if pls := evidence.yardstick:
        checks: dict[SampleSet, Figures | None] = {"cv": pls.cv, "test": pls.test}
        scores = [
            f"{one.score_text} {check_name(evidence, part)}" for part, one in checks.items() if one
        ]
        yield f"Plain PLS has an {pls.cv.score_name} of {' and '.join(scores)}."


def detection_text(evidence: QuantityEvidence) -> str:
    return f"The detection limit is {number(evidence.detection_limit)}."


def update_text(evidence: Evidence, update: Update) -> str:
    old, new, p_value = update.old, update.new, update.p_value
    if old is None or new is None or p_value is None:
        return "There are too few new samples to compare the models on."
    better = "new" if new.loss < old.loss else "old"
    outcome = f"The {better} one is better" if p_value < LEVEL else "They cannot be told apart"
    figures = (
        f"On {counted(update.samples, 'new sample')}, held out, the old model's "
        f"{old.score_name} is "
        f"{old.score_text} and the new one's {new.score_text}."
    )
    if update.absent > 0.1 * evidence.samples:
        return (
            f"{figures} That does not say which is better, since "
            f"{counted(update.absent, 'sample')} of the old "
            "model are absent, and the new one was not tried on their like."
        )
    return f"{figures} {outcome} (p = {p_value:.2g})."


def findings(target: Target, *figures: Block) -> Section:
    return Section("What the method found", [*figures, *parts.step_tables(target.account)])


def suspects(target: Target, *figures: Block) -> Section:
    blocks: list[Block] = [detail("No sample is suspect, by its lab value or by its spectrum.")]
    if target.evidence.suspects:
        advice = "These samples were kept. Check them, then mend them or use `--exclude`."
        blocks = [advice, parts.suspect_table(target.evidence.suspects)]
    return Section("Outliers and suspect samples", [*figures, *blocks])


def making(model: Model) -> Section:
    several = len(model.targets) > 1
    fits = [
        parts.facts_table(_fit_rows(model, t), f"The fit for {t.name}" if several else "The fit")
        for t in model.targets
    ]
    return Section(
        parts.HOW_MADE,
        [parts.settings_table(model.recipe, model.made.reading), *fits, model_table(model)],
    )


def _fit_rows(model: Model, target: Target) -> Rows:
    evidence, rows = target.evidence, []
    for place, step in enumerate(target.account.steps):
        chose = f": {step.chose}" if step.chose else ""
        rows.append(["" if place else "Fitted", f"{step.step}{chose} {step.caveat}"])
    spectra = counted(len(evidence.memory.spectra), "spectrum", "spectra")
    excluded = with_reasons(evidence.excluded, evidence.reasons)
    reasons = {"excluded": excluded, "with no lab value": evidence.without_value}
    left_out = [  # an auditor wants every name
        f"{len(names):,} {reason}: {listed(names, MOST_LISTED)}"
        for reason, names in reasons.items()
        if names
    ]
    return [
        *rows,
        ["Needs", needed_text(model, target)],
        [
            "Samples",
            f"{evidence.samples:,} ({spectra}), of which {evidence.independent:,} are independent",
        ],
        ["Left out", "; ".join(left_out) or "none"],
        [
            "Folds",
            f"{evidence.folds}, by {evidence.group or 'sample'}; every step is refitted in each",
        ],
    ]


def needed_text(model: Model, target: Target) -> str:
    """The raw points on which a target's predictions depend."""
    spans = ranges(model.axis, model.only(target).intake.needed)
    return listed((span_text(*span, model.unit) for span in spans), 100)


def model_table(model: Model, title: str = "Data and software") -> Table:
    """What a model takes, and where it comes from."""
    span = span_text(model.axis[0], model.axis[-1], model.unit)
    rows = [
        ["Axis", f"{span}, {len(model.axis)} points"],
        ["Signal", model.signal or "not stated"],
        *parts.made_rows(model.made),
        ["Seed", str(model.made.seed)],
        ["Model fingerprint", model.fingerprint],
    ]
    rows += [
        ["Parent", f"{one.parent}, made {one.parent_made}. {one.done}."]
        for one in model.made.history
    ]
    return parts.facts_table(rows, title)


def use_view(title: str, verdict: Verdict, sections: list[Section], use: ModelUse) -> View:
    """It ends with when a model was used, on which files and how; and with the model itself."""
    tables = [
        parts.facts_table(parts.made_rows(use.made), "This run"),
        parts.settings_table(use.options, use.made.reading),
        model_table(use.model, "The model"),
    ]
    record = Section(parts.HOW_MADE, [detail(*(table for table in tables if table.rows))])
    subtitle = parts.subtitle_of(use.made, use.model)
    return View(title, [verdict], [*sections, record], use.made.notes, subtitle)
