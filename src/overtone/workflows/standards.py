"""The lab values of a transfer's standards, wherever they were given."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.lab_values import lab_values
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, listed
from overtone.io.lab_sheet import LabSheet, join
from overtone.notes import collected_notes, note
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.pairs import Pairs

_IMPLAUSIBLE = 4  # times the model's error


def standard_values(
    target: Target, pairs: Pairs, scans: tuple[Spectra, Spectra], calibration: Spectra | None
) -> Floats:
    """One for each pair, and NaN where there is none to trust."""
    values = pd.Series(np.nan, [name.casefold() for name in pairs.names])
    if not isinstance(target, QuantityTarget):
        return values.to_numpy()
    said = target.operation(pairs.first)[:, 0]
    for spectra in _sources(scans, calibration):
        with collected_notes(quiet=True), suppress(OvertoneError):  # they need have none
            own = pd.Series(lab_values(spectra, target.name, False).values)
            own = (
                own.groupby([name.casefold() for name in spectra.names])
                .first()
                .reindex(values.index)
            )
            is_off = abs(own - said) > _IMPLAUSIBLE * target.evidence.typical_error
            # Numbered standards share their names with other samples.
            if is_off.sum() < own.count() / 4:
                values = values.fillna(own)
    values = values.mask(values.index.isin([name.casefold() for name in target.evidence.excluded]))
    is_off = abs(values.to_numpy() - said) > _IMPLAUSIBLE * target.evidence.typical_error
    if is_off.any():
        note(
            f"The {target.name} of these standards is far from what the first instrument finds, "
            f"and was not used: {listed(pairs.names[is_off])}."
        )
    return np.where(is_off, np.nan, values)


def _sources(scans: tuple[Spectra, Spectra], calibration: Spectra | None) -> list[Spectra]:
    """The surest first: an instrument's export may hold its own results under the same header."""
    sources = list(filter(None, (calibration, *scans)))
    if calibration and (reading := calibration.reading) and reading.reference:
        with collected_notes(quiet=True), suppress(OvertoneError):
            sheet = LabSheet(Path(reading.reference), reading)
            sources.insert(0, join(scans[0], sheet, may_strip=False, is_whole=False))
    return sources
