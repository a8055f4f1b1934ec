"""A saved model's predictions beside lab values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.data.lab_values import lab_values
from overtone.data.samples import by_day
from overtone.data.spectra import Spectra, first_rows
from overtone.options.base import Options
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.runtime.target import Target


def scored(model: Model, target: Target, spectra: Spectra, need_values: bool) -> pd.DataFrame:
    """`predict`'s results, foreign ones too, with `predicted`, `reference` and the first `row`."""
    samples, alone = by_day(spectra.facts()), model.only(target)
    rows = first_rows(samples)
    columns = alone.assess(alone.measure(*alone.intake.aligned(spectra)), samples, force=True)
    predicted = columns.pop(alone.column(target))
    table = pd.DataFrame({"sample": spectra.names[rows], "predicted": predicted, **columns})
    table["row"], table["reference"] = rows, np.nan
    headers = [str(header).strip().casefold() for header in spectra.table]
    if need_values or target.name.casefold() in headers:
        # A name that comes back on another day may have another lab value.
        lab = lab_values(spectra, target.name, bool(target.classes), samples)
        values = lab.spelled_as(target.classes, model.recipe.authentic).values
        table["reference"] = pd.Series(values[rows]).where(lab.known[rows])
    return table


@dataclass(frozen=True, eq=False, repr=False)
class ModelUse:
    """What every job on a saved model records."""

    model: Model
    options: Options
    made: Provenance
