"""A saved model's predictions beside lab values."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from overtone.arrays import Indices
from overtone.data.columns import words_of
from overtone.data.lab_values import LabValues
from overtone.data.labelled import measured_values
from overtone.data.spectra import Spectra, check_spectra, first_rows, numbered
from overtone.errors import OvertoneError
from overtone.options.base import NOTHING, Options
from overtone.options.jobs import OneTarget, PredictOptions
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import Target


@dataclass(frozen=True, eq=False, repr=False)
class ModelUse:
    """What every job on a saved model records."""

    model: Model
    options: Options
    made: Provenance


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame  # `predict`'s results, foreign ones too, and `predicted`, `reference`
    measurements: Indices  # each scan's row in that table
    lab: LabValues | None


def target_and_column(
    model: Model, spectra: Spectra, options: OneTarget
) -> tuple[Target, str | None]:
    """The target, and the column of its lab values. One with a similar header is asked about."""
    check_spectra(spectra)
    headers = {str(name).strip().casefold(): str(name) for name in spectra.table.columns[1:]}
    asked, column = options.target, options.lab_column
    if asked and not column and asked.strip().casefold() in headers:
        meant = [t.name for t in model.targets if _resembles(asked, t.name)]
        if len(meant) == 1 and not any(
            t.name.casefold() == asked.strip().casefold() for t in model.targets
        ):
            asked, column = meant[0], asked
    target = model.target(asked)
    if column:
        return target, None if column.casefold() == NOTHING else str(spectra.column(column).name)
    if target.name.casefold() in headers:
        return target, headers[target.name.casefold()]
    others = {other.name.casefold() for other in model.targets}
    if near := [
        own for key, own in headers.items() if key not in others and _resembles(own, target.name)
    ]:
        raise OvertoneError(
            f'There is no column "{target.name}". Does "{near[0]}" hold its lab values? '
            f"If so, give `--lab-column {near[0]}`, and if not, `--lab-column none`."
        )
    return target, None


def _resembles(header: str, target: str) -> bool:
    """`Fat %`, `crude_fat` and `fatt` all do `fat`."""
    own, wanted = words_of(header), words_of(target)
    is_near = SequenceMatcher(None, header.casefold(), target.casefold()).ratio() >= 0.75
    return is_near or wanted <= own or bool(own and own <= wanted)


def scored(
    model: Model,
    target: Target,
    spectra: Spectra,
    column: str | None,
    regroup: Callable[[Indices], Indices] = numbered,
) -> Scored:
    """One row for each measurement, as `regroup` may revise them."""
    alone, lab = model.only(target), None
    scans = alone.scans_of(spectra)
    if column:
        scores = alone.agreement_scores(scans.measured)
        lab, groups = measured_values(spectra, column, bool(target.classes), scores, regroup)
        lab = lab.spelled_as(target.classes, model.recipe.authentic)
    else:
        groups = regroup(alone.measurements_of(scans, PredictOptions()))
    rows, columns = first_rows(groups), target.assess(scans.measured[0], groups, force=True)
    names, predicted = spectra.names[rows], columns.pop("")
    table = pd.DataFrame({"sample": names, "predicted": predicted, **columns})
    values = np.full(len(rows), np.nan) if lab is None else lab.values[rows]
    table["reference"] = pd.Series(values).where(values != "")
    table["seen"] = target.evidence.knows(spectra.values, groups, names, values, predicted)
    return Scored(table, groups, lab)
