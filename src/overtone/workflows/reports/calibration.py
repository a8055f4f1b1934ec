"""The report of a calibration."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from overtone.errors import counted, listed
from overtone.methods.building import build
from overtone.methods.chain import Chain, fit_steps
from overtone.methods.table import STEPS
from overtone.report import (
    Axis,
    Block,
    Figure,
    Report,
    Section,
    Series,
    Table,
    predicted_against_measured,
    residuals,
)
from overtone.runtime import operations
from overtone.runtime.target import Stage, Target
from overtone.workflows import describe
from overtone.workflows.bands import band_effects
from overtone.workflows.reports import shared

if TYPE_CHECKING:
    from overtone.workflows.calibration import Calibration, Fit

_PERTURBED = 12  # spectra
_MOST_FILES = 20  # in a command; more are named by their folders
_HELD_OUT = (
    "Judge the model by the samples that it had not seen: those of cross-validation, where each "
    "is predicted by a model fitted without it, and those of any test set."
)
_QUANTITY_TERMS = (
    "RMSE is the typical error, and SE is what remains of it without the bias. RPD and RER are "
    "the lab values' standard deviation and range over SE."
)
_CLASS_TERMS = (
    "Sensitivity is the share of a class that is found, and specificity the share of the other "
    "samples that are kept out of it."
)


def calibration_report(calibration: "Calibration") -> Report:
    """Each target in turn, then how the model was made."""
    model, sections = calibration.model, []
    several = len(model.targets) > 1
    drawn = max(10, shared.MOST_SPECTRA // len(model.targets))
    for target, fit in zip(model.targets, calibration.fits, strict=True):
        parts = {
            "What it measures, and how well": _merit(target.facts),
            "Spectra": _spectra(target, fit, drawn),
            "Predictions": _classes(target, fit) if target.classes else _quantities(target, fit),
            "What the method found": _found(target, fit),
            "Outliers and suspect samples": _outliers(target.facts, fit),
        }
        sections += [
            Section(f"{target.name}: {title.lower()}" if several else title, blocks)
            for title, blocks in parts.items()
        ]
    made: list[Block] = [_method(target.facts, several) for target in model.targets]
    origin = {row[0]: row[1] for row in describe.origin_rows(model) + shared.made_rows(model.made)}
    origin["Model fingerprint"] = model.fingerprint
    made.append(shared.facts_table([list(row) for row in origin.items()], "Data and software"))
    return Report(
        f"Calibration for {listed(target.name for target in model.targets)}",
        "\n".join(target.facts["verdict"]["text"] for target in model.targets),
        [*sections, Section("How it was made", made)],
        passed=calibration.usable,
        subtitle=f"{model.made['date'][:10]} · model {model.fingerprint[:12]}",
        command=_command(calibration),
    )


def _merit(facts: dict[str, Any]) -> list[Block]:
    terms = _CLASS_TERMS if "accuracy" in facts["cv"] else _QUANTITY_TERMS
    unit = f", with errors in {facts['target_unit']}" if facts.get("target_unit") else ""
    merit, *confusions = describe.figure_tables(facts)
    remarks = " ".join(describe.remarks(facts)).replace("± ", "±\N{NO-BREAK SPACE}")
    blocks: list[Block] = [_HELD_OUT, Table(merit, f"Figures of merit{unit}")]
    blocks += [*map(Table, confusions), terms, *filter(None, [remarks])]
    if rest := facts.get("test", {}).get("without_copies"):
        copies = counted(facts["test"]["samples"] - rest["samples"], "test sample")
        score = (
            f"accuracy is {describe.percent(rest['accuracy'])}"
            if "accuracy" in rest
            else f"RMSEP is {describe.number(rest['rmse'])}"
        )
        blocks.append(
            f"The spectra of {copies} are also in the calibration. Without them, {score}."
        )
    return blocks


def _spectra(target: Target, fit: "Fit", count: int) -> list[Block]:
    spectra, values = fit.study.calibration.spectra, fit.study.calibration.values
    rows, stages = shared.typical_rows(values, count), _preprocessing(fit)
    across, shade = Axis.spectral(spectra.unit), Axis.of(target.name, target.unit).title

    def figure(title: str, up: str, caption: str, stages: list[Stage]) -> Figure:
        X = operations.Composition(tuple(stage.operation for stage in stages))(spectra.values[rows])
        axis = stages[-1].axis if stages else spectra.axis
        lines = shared.coloured_lines(axis, X, spectra.names[rows], values[rows])
        return Figure(title, across, up, lines, caption, shade_title=shade)

    caption = shared.shown_text(len(rows), len(spectra))
    measured = figure("Spectra as measured", shared.signal_title(spectra), caption, [])
    if not stages:
        return [measured, "The model takes the spectra as they are, with no preprocessing."]
    caption = f"The same spectra after {'+'.join(stage.step for stage in stages)}."
    if target.facts["steps"][-1]["name"] == "auto":
        caption += " The method blends several preprocessings, and this one has the most say."
    return [measured, figure("Spectra after preprocessing", "Preprocessed signal", caption, stages)]


def _preprocessing(fit: "Fit") -> list[Stage]:
    """The steps up to the last one that treats the spectra and leaves them spectra."""
    *steps, (_, model) = fit.estimator.fitted_steps()
    names = [text.partition("(")[0] for text, _ in steps]
    shares = getattr(model, "shares_", None)
    if shares and "pca" not in names and (best := max(shares, key=shares.get)) != "raw spectra":
        data = fit.study.data
        for _, step in steps:
            data = step.pass_on(data)
        own = build(f"{best}+pls", classes=data.is_classes)
        assert isinstance(own, Chain)
        steps += fit_steps(own.steps[:-1], data, [])
        names = [text.partition("(")[0] for text, _ in steps]
    names = names[: names.index("pca")] if "pca" in names else names
    treats = [STEPS[name].package == "preprocess" and name != "mean-scans" for name in names]
    count = max((place + 1 for place, does in enumerate(treats) if does), default=0)
    return [Stage(text, step.operation_, step.axis_) for text, step in steps[:count]]


def _quantities(target: Target, fit: "Fit") -> list[Block]:
    parts = {
        describe.PARTS[str(part)]: rows
        for part, rows in fit.predictions.groupby("set", sort=False)
        if part != "calibration"
    }
    return [
        draw(parts, target.name, target.unit) for draw in (predicted_against_measured, residuals)
    ]


def _classes(target: Target, fit: "Fit") -> list[Block]:
    own = target.reference[:, None] == np.arange(len(target.classes))
    leads = target.out_of_fold[own] - np.where(own, -np.inf, target.out_of_fold).max(axis=1)
    places = target.reference.argsort(kind="stable").argsort() + 1
    names = fit.study.calibration.names
    figure = Figure(
        "How clearly each sample is placed",
        Axis("Samples, by class", "whole"),
        "Lead of its own class's score",
        [
            Series(label, places[rows], leads[rows], labels=names[rows])
            for label, rows in zip(target.classes, own.T, strict=True)
            if rows.any()
        ],
        "In cross-validation. A sample below the dashed line was put in another class.",
        limits={"": 0.0},
    )
    wrong = fit.predictions.query("set != 'calibration' and reference != predicted")
    if wrong.empty:
        return [figure, "Every held-out sample was put in its own class."]
    wrong = wrong.assign(set=wrong["set"].map(describe.PARTS))
    rows = wrong[["sample", "set", "reference", "predicted"]].to_numpy().tolist()
    headings = ["Sample", "Held out in", "Reference", "Predicted"]
    return [figure, shared.long_table([headings, *rows], "Samples put in another class")]


def _found(target: Target, fit: "Fit") -> list[Block]:
    unit = fit.study.calibration.spectra.unit
    found: list[Block] = [
        shared.finding_figure(finding, unit)
        for finding in fit.estimator.findings()
        if finding.kind != "table"
    ]
    found += [Table(rows, title) for title, rows in describe.step_tables(target.facts)]
    inner = any("Inner RMSECV" in finding.table for finding in fit.estimator.findings())
    return [_bands(target, fit), *[shared.INNER] * inner, *found]


def _bands(target: Target, fit: "Fit") -> Figure:
    spectra, values = fit.study.calibration.spectra, fit.study.calibration.values
    axis, mean = spectra.axis, spectra.values.mean(axis=0)
    some = spectra.values[shared.typical_rows(values, _PERTURBED)]
    centres, effects = band_effects(target.operation, some, mean)
    outline = (mean - mean.min()) / (np.ptp(mean) or 1) * (effects.max() or 1)
    series = [
        Series("Effect of the band", axis[centres], effects, "bars"),
        Series.spectrum("Mean spectrum, rescaled", axis, outline, style="muted"),
    ]
    kept = None
    for stage, step in zip(target.stages, target.facts["steps"], strict=True):
        if step["name"] == "pca":
            break
        kept = np.sort(stage.axis) if step["variables"] else kept
    if kept is not None:
        series.append(Series("Points kept", kept, np.interp(kept, axis, outline)))
    what = "the class scores" if target.classes else f"predicted {target.name}"
    return Figure(
        "The bands that matter",
        Axis.spectral(spectra.unit),
        Axis.of(f"Change in {what}", None if target.classes else target.unit),
        series,
        f"How far the predictions for {len(some)} spectra move (root mean square) when one band "
        "is made like the mean spectrum's. It shows what the model uses, not what causes it.",
    )


def _outliers(facts: dict[str, Any], fit: "Fit") -> list[Block]:
    names, suspects = fit.study.calibration.spectra.names, facts["suspects"]
    figure = shared.outlier_map(fit.domain, names, [one["sample"] for one in suspects])
    if not suspects:
        return [figure, "No sample is suspect, by its lab value or by its spectrum."]
    rows = [[one["sample"], one["by"], one["reason"]] for one in suspects]
    return [
        figure,
        "These samples were kept in the calibration. Check them, then mend them or use --exclude.",
        shared.long_table([["Sample", "Suspect by its", "Reason"], *rows]),
    ]


def _method(facts: dict[str, Any], several: bool) -> Table:
    rows, missing = describe.method_rows(facts), facts["without_value"]
    for row in rows:
        if row[0] == "Left out":  # an auditor wants every name
            row[1] = f"{len(missing):,} with no lab value: {listed(missing, shared.MOST_NAMES)}"
    if not missing and not facts["settings"]["exclude"]:
        rows.append(["Left out", "none"])
    return shared.facts_table(rows, f"Method for {facts['target']}" if several else "Method")


def _command(calibration: "Calibration") -> str | None:
    """From the recorded settings, if all the data came from files."""
    targets, study = calibration.model.targets, calibration.fits[0].study
    spectra, facts = study.calibration.spectra, targets[0].facts
    settings, files = dict(facts["settings"]), list(spectra.sources)
    sheet = files.pop() if files and spectra.lab_places else None
    if not files or settings["test"] == "given in Python":
        return None
    if len(files) > _MOST_FILES:
        files = list(dict.fromkeys(str(Path(file).parent) for file in files))
    if sheet and settings["test"]:
        settings["test"] = settings["test"].removesuffix(f", {sheet}")
    options = {
        "reference": sheet,
        "unit": spectra.unit,
        "signal": spectra.signal,
        "target": [target.name for target in targets],
        "target-unit": [target.unit for target in targets],
        "method": facts["method"],
        "authentic": facts.get("authentic"),
        **{key: settings.get(key) for key in ("test", "group", "period", "cv", "exclude")},
        "seed": settings["seed"] or None,
        "spec": calibration.model.limits,
    }
    words = ["overtone", "calibrate", *files, *["--classes"] * bool(settings["classes"])]
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            words += [f"--{name}", str(value)] * (value is not None)
    return (
        "# Rebuilt from the recorded settings. Add any reading options, such as --where, and\n"
        f"# check that the data fingerprint is the same.\n{shlex.join(words)}"
    )
