"""The view of a calibration: that of its model, with figures of the data."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from overtone.data.spectra import Spectra
from overtone.errors import listed
from overtone.estimator.scores import Projecting
from overtone.methods.objects import is_all_text
from overtone.options.recipe import CalibrateOptions, Recipe
from overtone.options.rules import is_splitter
from overtone.present.blocks import Block, Detail, Section, Table, View
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.views import diagnostics, parts
from overtone.present.views.constituents import derived_section, model_summary, model_verdicts
from overtone.present.views.learning import more_samples
from overtone.present.views.model import SET_TITLES, findings, making, merit, suspects, titled
from overtone.runtime.fitting import Stage, composed
from overtone.runtime.target import Target
from overtone.windows import as_typed
from overtone.workflows.bands import band_effects, kept_points, preprocessing
from overtone.workflows.calibrate import Calibrated, TargetFit
from overtone.workflows.study import GIVEN_IN_PYTHON

_PERTURBED = 12  # spectra


def calibration_view(result: Calibrated) -> View:
    model, sections = result.model, []
    drawn = max(10, parts.MOST_DRAWN // len(model.targets))
    for target, fit in zip(model.targets, result.fits, strict=True):
        predictions = _classes if target.classes else _quantities
        own = [
            merit(target),
            more_samples(target),
            Section("Spectra", [Detail(partial(_spectra, target, fit, drawn))]),
            Section("Predictions", [Detail(partial(predictions, target, fit))]),
            findings(target, Detail(partial(_found, target, fit))),
            Section("Components", [Detail(partial(diagnostics.component_blocks, target, fit))]),
            Section("Permutation test", diagnostics.permutation_blocks(fit.permutation)),
            suspects(target, Detail(partial(_outliers, target, fit))),
        ]
        sections += titled(model, target, own)
    return View(
        f"Calibration for {listed(target.name for target in model.targets)}",
        model_verdicts(model),
        [*sections, derived_section(model), making(model)],
        model.made.notes,
        parts.subtitle_of(model.made, model),
        _command(result),
        model_summary(model),
    )


def _spectra(target: Target, fit: TargetFit, count: int) -> list[Block]:
    spectra, values, chain = (
        fit.study.calibration.spectra,
        fit.study.calibration.values,
        fit.trial.chain,
    )
    rows, stages = parts.typical_rows(values, count), preprocessing(chain, fit.study.data)
    across, shade = Axis.spectral(spectra.unit), Axis.of(target.name, target.unit).title

    def figure(title: str, up: str, caption: str, stages: list[Stage]) -> Figure:
        axis, X = (
            stages[-1].axis if stages else spectra.axis,
            composed(stages)(spectra.values[rows]),
        )
        lines = parts.coloured_lines(axis, X, spectra.names[rows], values[rows])
        return Figure(title, across, up, lines, caption, shade_title=shade)

    caption = parts.shown_text(len(rows), len(spectra))
    measured = figure("Spectra as measured", parts.signal_title(spectra), caption, [])
    if not stages:
        return [measured, "The model takes the spectra as they are, with no preprocessing."]
    caption = f"The same spectra after {'+'.join(stage.step for stage in stages)}."
    if chain.final_step.blends:
        caption += " The method blends several preprocessings, and this one has the most say."
    return [measured, figure("Spectra after preprocessing", "Preprocessed signal", caption, stages)]


def _quantities(target: Target, fit: TargetFit) -> list[Block]:
    held_out = fit.trial.predictions.query("set != 'calibration'")
    sets = {SET_TITLES[str(part)]: rows for part, rows in held_out.groupby("set", sort=False)}
    return [*parts.agreement_figures(sets, target.name, target.unit)]


def _classes(target: Target, fit: TargetFit) -> list[Block]:
    reference, scores = target.evidence.reference, target.evidence.out_of_fold
    own = reference[:, None] == np.arange(len(target.classes))
    leads = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
    places, names = reference.argsort(kind="stable").argsort() + 1, fit.study.calibration.names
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
    more = [*diagnostics.acceptance_blocks(fit), *diagnostics.roc_blocks(fit)]
    wrong = fit.trial.predictions.query("set != 'calibration' and reference != predicted")
    if wrong.empty:
        return [figure, "Every held-out sample was put in its own class.", *more]
    wrong = wrong.assign(set=wrong["set"].map(SET_TITLES))
    rows = wrong[["sample", "set", "reference", "predicted"]].to_numpy().tolist()
    headings = ["Sample", "Held out in", "Reference", "Predicted"]
    return [figure, Table([headings, *rows], "Samples put in another class", is_list=True), *more]


def _found(target: Target, fit: TargetFit) -> list[Block]:
    found, unit = fit.trial.chain.findings(), fit.study.calibration.spectra.unit
    if isinstance(model := fit.trial.chain.fitted_steps()[-1][1], Projecting):
        own = [one.title for one in model.findings()]  # of which one stands with the components
        if diagnostics.BY_RANK in own:
            del found[len(found) - len(own) + own.index(diagnostics.BY_RANK)]
    blocks: list[Block] = [_bands(target, fit)]
    if any("Inner RMSECV" in finding.table for finding in found):
        blocks.append(parts.INNER_ERRORS)
    return blocks + [
        parts.finding_figure(finding, unit) for finding in found if finding.kind != "table"
    ]


def _bands(target: Target, fit: TargetFit) -> Figure:
    spectra, values = fit.study.calibration.spectra, fit.study.calibration.values
    axis, mean = spectra.axis, spectra.values.mean(axis=0)
    some = spectra.values[parts.typical_rows(values, _PERTURBED)]
    centres, effects = band_effects(target.operation, some, mean)
    outline = (mean - mean.min()) / (np.ptp(mean) or 1) * (effects.max() or 1)
    series = [
        Series("Effect of the band", axis[centres], effects, "bars"),
        Series.spectrum("Mean spectrum, rescaled", axis, outline, style="muted"),
    ]
    if (kept := kept_points(fit.trial.chain)) is not None:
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


def _outliers(target: Target, fit: TargetFit) -> list[Block]:
    marked = [one.sample for one in target.evidence.suspects]
    return [parts.outlier_map(fit.domain, fit.study.calibration.spectra.names, marked)]


def _command(result: Calibrated) -> str | None:
    """From the recorded options, if all the data came from files."""
    study, reading = result.fits[0].study, result.model.made.reading
    if not (reading and study.calibration.spectra.paths) or study.design.test == GIVEN_IN_PYTHON:
        return None
    if is_splitter(result.options.cv) or not is_all_text(result.model.recipe.method):
        return None
    recipe = result.model.recipe
    recipe = replace(recipe, exclude=[one for one in study.design.exclude if one in recipe.exclude])
    like, remark = result.options.like, ""
    settings = recipe.words()
    if isinstance(like, str):  # only what was given, since the rest is inherited again
        given = result.options.part(Recipe)
        given = replace(given, test=recipe.test) if isinstance(given.test, Spectra) else given
        settings = [*given.words(), "--like", like, "-o", f"{Path(like).stem}-new.overtone"]
    elif like is not None:
        remark = "# To compare with the earlier model too, save it and add --like with its file.\n"
    words = [*study.calibration.spectra.paths, *reading.words(), *settings]
    words += CalibrateOptions(permutations=result.options.permutations).words()
    return remark + (
        "# Changes made to the spectra in Python are not recorded. Check that the data\n"
        f"# fingerprint is the same.\novertone calibrate {as_typed(words)}"
    )
