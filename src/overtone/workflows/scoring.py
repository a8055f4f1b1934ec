"""A saved model's predictions beside lab values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from overtone.arrays import Indices, Values
from overtone.data.columns import date_columns, words_of
from overtone.data.dates import parse_dates
from overtone.data.lab_units import fits_unit
from overtone.data.lab_values import LabValues, stated_unit
from overtone.data.labelled import measured_values
from overtone.data.spectra import Spectra, as_text, check_spectra, first_rows, numbered
from overtone.errors import OvertoneError, TooLittleError
from overtone.notes import note
from overtone.options.base import NOTHING, Options
from overtone.options.jobs import MonitorOptions, PredictOptions
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.scopes import for_target
from overtone.runtime.target import Target


@dataclass(frozen=True, eq=False, repr=False)
class ModelUse:
    """What every job on a saved model records."""

    model: Model
    options: Options
    made: Provenance


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(ModelUse):
    """A model tried on new spectra."""

    spectra: Spectra
    model_file: str | None = field(default=None, kw_only=True)  # as it was given


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame  # `predict`'s results, foreign ones too, and `predicted`, `reference`
    measurements: Indices  # each scan's row in that table
    lab: LabValues | None


def target_and_column(
    model: Model, spectra: Spectra, options: MonitorOptions
) -> tuple[Target, str | None]:
    """The target, and the column of its lab values. One with a similar header is asked about."""
    check_spectra(spectra)
    headers = {str(name).strip().casefold(): str(name) for name in spectra.table.columns[1:]}
    asked, column = options.target, None
    if asked and not options.lab_column and asked.strip().casefold() in headers:
        meant = [t.name for t in model.targets if _resembles(asked, t.name)]
        if len(meant) == 1 and not any(
            t.name.casefold() == asked.strip().casefold() for t in model.targets
        ):
            asked, column = meant[0], asked
    target = model.target(asked)
    column = column or str(for_target(options, target.name, model.names).lab_column or "")
    if column:
        return target, None if column.casefold() == NOTHING else str(spectra.column(column).name)
    if target.name.casefold() in headers:
        return target, headers[target.name.casefold()]
    others = {other.name.casefold() for other in model.reported}
    if near := [
        own for key, own in headers.items() if key not in others and _resembles(own, target.name)
    ]:
        scope = f"{target.name}:" if len(model.targets) > 1 else ""
        raise TooLittleError(
            f'There is no column "{target.name}". Does "{near[0]}" hold its lab values? '
            f"If so, give `--lab-column {scope}{near[0]}`, and if not, `--lab-column {scope}none`."
        )
    return target, None


def in_time_order(spectra: Spectra, time: str | None) -> tuple[Spectra, Values]:
    """The rows sorted, and each one's day or run number."""
    name = time or next(iter(date_columns(spectra.table)), None)
    if name is None:
        note(
            "There are no dates, so the points are in file order. Name their column with `--time`."
        )
        return spectra, np.full(len(spectra), None)
    column = spectra.column(name)
    texts = as_text(column)
    if (texts == "").any():
        raise OvertoneError(
            f"{spectra.place(int((texts == '').argmax()))} has no {name}. Fill it in."
        )
    if pd.api.types.is_numeric_dtype(column):
        moments, days = column, texts.str.replace(r"(?<=^\d{5})\.\d+$", "", regex=True)
    else:
        moments = parse_dates(column)
        days = moments.dt.strftime("%Y-%m-%d")
    order = np.argsort(moments.to_numpy(), kind="stable")
    return spectra[order], days.to_numpy(object)[order]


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
        stated = stated_unit(spectra, column)
        if stated and target.unit and not fits_unit(target.unit, stated):
            raise OvertoneError(
                f"The lab values of {column} are in {stated}, but the model gives {target.unit}. "
                "Convert them, or correct the unit in the lab sheet."
            )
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
