"""The view of a transfer."""

from dataclasses import replace

import numpy as np

from overtone.data.kin import FEWEST_SAMPLES
from overtone.errors import counted
from overtone.present.blocks import OUTCOMES, Section, Table, Verdict, View
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number
from overtone.present.verdicts import grade_name, target_verdict
from overtone.present.views.constituents import whole_verdict
from overtone.present.views.model import use_view
from overtone.present.views.model_json import use_json, verdict_json
from overtone.runtime.record import Json, plain
from overtone.workflows.pairs import Pairs
from overtone.workflows.transfer import TargetMove, Transferred

_MOST_LINES = 30
_STATES = {True: "acceptable", False: "not acceptable", None: "inconclusive"}
_FEW = f"it takes {FEWEST_SAMPLES} different samples to judge what remains."
_UNTESTED = "Validate the new model on other samples, with lab values."


def transfer_view(result: Transferred) -> View:
    rows = [["Target", "Method", "RMS difference from the first instrument", ""]]
    figures = []
    for move in result.moves:
        for method, error in move.errors.items():
            rows.append(
                [move.target.name, method, number(error), "chosen" if method == move.method else ""]
            )
        if not move.target.classes:
            figures += [_agreement(move, "before"), _agreement(move, "after")]
    remarks = [_lab_text(move) for move in result.moves if move.lab_values]
    sections = [
        Section("Before and after", [Table(rows), *remarks, *figures]),
        Section("How the instruments differ", [_differences(result.pairs)]),
    ]
    view = use_view("Transfer to a second instrument", transfer_verdict(result), sections, result)
    if len(result.moves) == 1:
        return view
    own = [Verdict(_of_target(one), OUTCOMES[result.outcome(one.target)]) for one in result.moves]
    return replace(view, verdicts=[*view.verdicts, *own], summary=_summary(result))


def _states(result: Transferred) -> dict[str, str]:
    model = result.model
    return {one.name: _STATES[result.outcome(*model.inputs_of(one))] for one in model.reported}


def _summary(result: Transferred) -> Table:
    states = _states(result)
    rows = [["Constituent", "Method", "Difference before", "After", "What remains", "Verdict"]]
    for move in result.moves:
        name, errors = move.target.name, map(number, (move.before, move.after))
        rows.append([name, move.method, *errors, states[name], grade_name(move.target.grade)])
    rows += [[one.name, "derived", "", "", states[one.name], ""] for one in result.model.derived]
    return Table(rows, "Summary")


def _of_target(move: TargetMove) -> str:
    change = "as before" if move.target.grade is move.parent.grade else "which is a change"
    return f"The verdict on {move.target.name}, {change}: {target_verdict(move.target).text}"


def _lab_text(move: TargetMove) -> str:
    rows = move.table.dropna(subset="reference")
    first, before, after = (
        number(np.sqrt(np.mean((rows[when] - rows["reference"]) ** 2)))
        for when in ("first", "before", "after")
    )
    use = (
        "The refit learns from them."
        if move.method == "refit"
        else "Only a refit learns from them."
    )
    return (
        f"{move.target.name} has lab values for {counted(move.lab_values, 'standard')}. {use} "
        f"Against them, the second instrument's RMSE goes from {before} to {after}, and the "
        f"first's is {first}. That is no validation, since they may be calibration samples."
    )


def transfer_verdict(result: Transferred) -> Verdict:
    if len(result.moves) > 1:
        outcome = result.is_acceptable
        verdict = whole_verdict(outcome, _STATES[outcome], _states(result))
        doubt = f" {_FEW.capitalize()}" if result.outcome() is None else ""
        return replace(verdict, text=f"{verdict.text}{doubt} {_UNTESTED}")
    sentences = [
        f"{result.model.made.history[-1].done}, each sample being held out.",
        _of_target(result.moves[0]),
    ]
    if result.is_acceptable is False:
        return Verdict(" ".join(["What remains is not acceptable.", *sentences]), "failed")
    start = "What remains is acceptable." if result.is_acceptable else f"Inconclusive: {_FEW}"
    sentences.append(_UNTESTED)
    return Verdict(
        " ".join([start, *sentences]), "passed" if result.is_acceptable else "inconclusive"
    )


def _agreement(move: TargetMove, when: str) -> Figure:
    rows, target = move.table, move.target
    ends = [rows["first"].min(), rows["first"].max()]
    series = [
        Series("Agreement", ends, ends, "line", style="guide"),
        Series("Transfer samples", rows["first"], rows[when], labels=rows["sample"]),
    ]
    across, up = (Axis.of(f"{which} instrument", target.unit) for which in ("First", "Second"))
    return Figure(f"{target.name} {when} the transfer", across, up, series, half=True)


def _differences(pairs: Pairs) -> Figure:
    differences = pairs.second - pairs.first
    lines = [
        Series.spectrum("Each sample", pairs.axis, values, labels=name, style="muted")
        for name, values in zip(pairs.names[:_MOST_LINES], differences, strict=False)
    ]
    lines.append(Series.spectrum("Mean", pairs.axis, np.mean(differences, axis=0)))
    caption = "Lines that stray from the mean are what an offset cannot remove."
    return Figure(
        "Second instrument minus first", Axis.spectral(pairs.unit), "Difference", lines, caption
    )


def transfer_json(result: Transferred) -> Json:
    targets = [
        {"target": move.target.name, "acceptable": result.outcome(move.target)}
        | {key: getattr(move, key) for key in ("method", "errors", "before", "after", "lab_values")}
        for move in result.moves
    ]
    found = {
        "pairs": len(result.pairs.names),
        "targets": targets,
        "verdict": verdict_json(
            transfer_verdict(result),
            acceptable=result.is_acceptable,
            usable=all(move.target.grade.usable for move in result.moves),
        ),
    }
    return plain(found | use_json(result))
