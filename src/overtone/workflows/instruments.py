"""One model for several instruments: how it does on each."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from overtone.arrays import Floats
from overtone.data.columns import instrument_columns
from overtone.data.spectra import as_text, numbered
from overtone.options.base import is_nothing
from overtone.runtime.evidence import ByInstrument
from overtone.runtime.figures import Figures, QuantityFigures
from overtone.workflows.study import Study

_LEVEL = 0.05  # for all the instruments together
_MOST_INSTRUMENTS = 60


def instrument_labels(study: Study, asked: str | None) -> pd.Series | None:
    """Each row's instrument, if the data name several."""
    spectra = study.calibration.spectra
    names = [asked] if asked else instrument_columns(spectra.table)
    for name in [] if is_nothing(asked or "") else names:
        labels = as_text(spectra.column(name)).replace("", "not stated")
        labels = labels.groupby(labels.str.casefold()).transform("first")
        if labels.name != study.target and 1 < labels.nunique() <= _MOST_INSTRUMENTS:
            return labels
    return None


def by_instrument(
    study: Study, labels: pd.Series, outputs: Floats, pooled: Figures
) -> ByInstrument:
    """From each scan's held-out outputs."""
    codes = numbered(labels)
    figures = [study.figures_on(codes == code, outputs) for code in range(codes.max() + 1)]
    weakest = None
    # After an update, it is the new samples that count, and not an instrument that was given up.
    if isinstance(pooled, QuantityFigures) and study.data.recent is None and pooled.rmse:
        chances = [
            fdtrc(one.samples, pooled.samples, (one.loss / pooled.rmse) ** 2) for one in figures
        ]
        worse = np.flatnonzero(np.array(chances) < _LEVEL / len(figures)).tolist()
        weakest = max(worse, key=lambda place: figures[place].loss, default=None)
    return ByInstrument(str(labels.name), tuple(labels.unique()), tuple(figures), weakest)
