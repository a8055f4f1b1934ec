"""The figures that reviewers expect of a calibration."""

from dataclasses import replace

import numpy as np
import pandas as pd

from overtone.arrays import LEVEL
from overtone.assessment.permutation import Permutation
from overtone.errors import counted
from overtone.present.blocks import Block, Table, detail
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number, percent
from overtone.present.views.model import SET_TITLES
from overtone.runtime.target import Target
from overtone.workflows.calibrate import TargetFit
from overtone.workflows.diagnostics import Diagnostics, acceptance_of, diagnostics_of, roc_curves

BY_RANK = "Error against rank"
_COMPONENTS_DRAWN = 3
_VARIABLES: dict[str, tuple[str, dict[str, float], str]] = {
    "coefficient": ("Regression vector", {}, "It acts on the spectra as they reach the step."),
    "vip": (
        "VIP",
        {"": 1.0},
        "Variable importance in projection. Points above 1 count more than most.",
    ),
    "selectivity_ratio": (
        "Selectivity ratio",
        {},
        "The variance of a point that goes with the predictions, over the rest of it.",
    ),
}


def component_blocks(target: Target, fit: TargetFit) -> list[Block]:
    if (found := diagnostics_of(fit.study, fit.trial)) is None:
        return []
    about = f"These are the components of {found.chain}, fitted to all calibration samples."
    if found.is_stand_in:
        about += " It stands in for the method, which blends many models and has none of its own."
    blocks: list[Block] = [about, _scores(target, found), *_by_rank(found)]
    for title, table in (("Loadings", found.loadings), ("Weights", found.weights)):
        if table is not None:
            first = table.iloc[:, :_COMPONENTS_DRAWN].add_prefix("Component ")
            blocks.append(_along_axis(found, title, title[:-1], first, "The sign is arbitrary."))
    for key, (title, limits, caption) in _VARIABLES.items():
        if columns := [name for name in found.variables if name.partition(" ")[0] == key]:
            table = found.variables[columns].rename(columns=lambda name: name.partition(" ")[2])
            blocks.append(replace(_along_axis(found, title, title, table, caption), limits=limits))
    return blocks


def _scores(target: Target, found: Diagnostics) -> Figure:
    table, shares, series = found.scores, found.by_rank["x_variance"].dropna(), []
    titles = [f"Component {rank} ({percent(share)})" for rank, share in shares[:2].items()]
    titles += ["First orthogonal component"] if "orthogonal" in table else []
    table = table if len(titles) > 1 else table.assign(second=np.arange(len(table)) + 1)
    for name, rows in table.groupby("reference" if target.classes else "set"):
        points = Series(str(name), rows.iloc[:, 3], rows.iloc[:, 4], labels=rows["sample"])
        if not target.classes:
            points = replace(points, name=SET_TITLES[str(name)], shade=rows["reference"])
        series.append(points)
    caption = "A percentage is the component's share of the variance that earlier steps leave."
    if target.evidence.test:
        caption += (
            " Test samples are drawn too." if target.classes else " Diamonds are test samples."
        )
    shade = Axis.of(target.name, target.unit).title
    up = titles[1] if len(titles) > 1 else Axis("Sample", "whole")
    return Figure("Scores", titles[0], up, series, caption, shade_title=shade)


def _by_rank(found: Diagnostics) -> list[Figure]:
    def paths(table: pd.DataFrame, **names: str) -> list[Series]:
        columns = {name: table[key].dropna() for key, name in names.items() if key in table}
        return [Series(name, one.index, one, "path") for name, one in columns.items()]

    ranks = Axis("Components", "whole")
    shares = paths(100 * found.by_rank.cumsum(), x_variance="Spectra", y_variance="Lab values")
    caption = "Summed over the components in use."
    figures = [Figure("Explained variance", ranks, "Explained (%)", shares, caption, half=True)]
    if errors := paths(found.by_rank, rmsecv="Inner RMSECV", rmsec="RMSEC"):
        caption = "Both flatter the model. A widening gap between them means overfitting."
        caption = caption if len(errors) > 1 else "On the samples that were fitted, so it flatters."
        figures.append(Figure(BY_RANK, ranks, "Error", errors, caption, half=True))
    return figures


def _along_axis(
    found: Diagnostics, title: str, up: str, table: pd.DataFrame, caption: str
) -> Figure:
    table = table.sort_index()
    axis = table.index.to_numpy()
    lines = [Series.spectrum(name or title, axis, table[name].to_numpy()) for name in table]
    if not found.is_spectral or len(axis) <= 40:  # a lone point makes no line
        lines = [replace(line, kind="path") for line in lines]
    across = Axis.spectral(found.unit) if found.is_spectral else Axis("Variable", "whole")
    return Figure(title, across, up, lines, caption)


def roc_blocks(fit: TargetFit) -> list[Block]:
    curves, figures = roc_curves(fit.study, fit.trial), []
    if len(fit.study.classes) == 2:  # the second curve mirrors the first
        curves = curves[curves["class"] == fit.study.classes[0]]
    half = len(fit.study.classes) <= 3  # a longer legend needs the width
    for part, own in curves.groupby("set"):
        series = [Series("Chance", [0, 1], [0, 1], "line", style="guide")]
        for (label, area), curve in own.groupby(["class", "auc"], sort=False):
            rates = curve["false_positive_rate"], curve["sensitivity"]
            series.append(Series(f"{label} (AUC {area:.3f})", *rates, "line"))
        title = f"ROC curves: {SET_TITLES[str(part)].lower()}"
        caption = "Each class against the rest, by the lead of its held-out score."
        figures.append(Figure(title, "1 − specificity", "Sensitivity", series, caption, half=half))
    if not figures:
        return []
    areas = curves.drop_duplicates(["set", "class"])[["class", "set", "auc"]].to_numpy()
    rows = [[label, SET_TITLES[part], number(area)] for label, part, area in areas]
    return [*figures, Table([["Class", "Held out in", "AUC"], *rows], "Areas under the ROC curves")]


def acceptance_blocks(fit: TargetFit) -> list[Block]:
    if (found := acceptance_of(fit.study, fit.trial)) is None:
        return []
    (table, limits), shares = found, np.linspace(0, 1, 200) ** 2
    edge = np.log1p(limits[0] * shares), np.log1p(limits[1] * (1 - shares))
    series = [Series("Limit", *edge, "line", style="guide")]
    for (part, label), rows in table.groupby(["set", "reference"]):
        distances = np.log1p(rows["score_distance"]), np.log1p(rows["residual_distance"])
        series.append(Series(f"{label}, {part}", *distances, labels=rows["sample"]))
    caption = (
        "Samples within the dashed limit are accepted. It is set on held-out samples, so those "
        "that the model was fitted to have smaller residuals than new ones will."
    )
    axes = "Score distance, ln(1 + h/h₀)", "Residual distance, ln(1 + q/q₀)"
    return [Figure("Acceptance plot", *axes, series, caption)]


def permutation_blocks(test: Permutation | None) -> list[Block]:
    if test is None:
        return []
    name, show = ("accuracy", percent) if test.is_accuracy else ("RMSECV", number)
    ran = test.shuffled[np.isfinite(test.shuffled)]
    outcome = "That is beyond chance" if test.p_value <= LEVEL else "Chance could explain that"
    text = (
        f"The whole chain was cross-validated again on {counted(len(test.shuffled), 'shuffle')} of "
        f"the lab values. Its median {name} was then {show(pd.Series(ran).median())}, against "
        f"{show(test.observed)} on the true ones. {outcome} (p = {test.p_value:.2g})."
    )
    if failed := len(test.shuffled) - len(ran):
        text += f" It could not run on {failed} of them, which count against it."
    scale = 100 if test.is_accuracy else 1
    series = [
        Series("Shuffled lab values", np.arange(len(ran)) + 1, scale * np.sort(ran)),
        Series("True lab values", [1, len(ran)], [scale * test.observed] * 2, "line"),
    ]
    figure = Figure(
        "Permutation test",
        Axis("Shuffles, in order of their score", "whole"),
        "Accuracy (%)" if test.is_accuracy else name,
        series,
        "A chain with skill has its line clear of the points.",
    )
    return [text, detail(figure)] if len(ran) else [text]
