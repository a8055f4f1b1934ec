"""Would more samples help?"""

from overtone.present.blocks import Detail, Section
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number, percent
from overtone.runtime.evidence import LearningCurve
from overtone.runtime.target import Target

_WORTH_IT = 0.05  # of the error


def more_samples(target: Target) -> Section:
    title, curve, floor = "Would more samples help?", target.evidence.learning, _floor_text(target)
    if curve is None:
        return Section(title, ["No learning curve was measured: it takes 16 samples.", floor])
    shown = percent if target.classes else number
    now, twice = curve.errors[-1], 2 * target.evidence.samples
    what = "share of wrong classes" if target.classes else "RMSECV"
    answer = "Probably." if curve.forecast < (1 - _WORTH_IT) * now else "Hardly, if they are alike."
    text = (
        f"{answer} Twice the samples, {twice:,}, would take the {what} from {shown(now)} to about "
        f"{shown(curve.forecast)}."
    )
    return Section(title, [f"{text} {floor}".strip(), Detail(lambda: [_figure(target, curve)])])


def _floor_text(target: Target) -> str:
    if target.classes:
        return ""
    error = target.evidence.lab_error
    if error and error > target.evidence.cv.loss:
        return (
            f"The lab's own error, {number(error)}, is more than the RMSECV, which includes it. "
            "Check that figure, and that no sample's scans are under different names."
        )
    if error:
        return (
            f"The lab's own error is {number(error)}: against single analyses, no model can show "
            "less."
        )
    return "The floor is the lab's own error, which `--lab-error` or replicates would tell."


def _figure(target: Target, curve: LearningCurve) -> Figure:
    ahead = [curve.samples[-1], 2 * target.evidence.samples], [curve.errors[-1], curve.forecast]
    floor = target.evidence.lab_error
    return Figure(
        "Learning curve",
        Axis("Samples learned from", "whole"),
        "Share of wrong classes" if target.classes else Axis.of("RMSE", target.unit),
        [
            Series("Measured", curve.samples, curve.errors, "line"),
            Series("Forecast", *ahead, "line", style="guide"),
        ],
        "The method was fitted again to parts of the samples, and tried on the rest. The forecast "
        "is for more samples of the same kind.",
        limits={"The lab's own error": floor} if floor else {},
    )
