"""In an update, the new samples are the present: the model is levelled on them."""

import numpy as np

from overtone.arrays import MAD_TO_SD, Floats
from overtone.data.spectra import sample_means
from overtone.data.training import Training
from overtone.runtime.operations import Operation

_FEWEST_SAMPLES = 3
_GROSS = 4  # standard deviations


def recent_offset(operation: Operation, data: Training) -> float:
    """What a fit to all the rows still lacks on the new ones, less what may be their luck."""
    if data.recent is None or data.is_classes:
        return 0.0
    new = data.rows(data.recent)
    misses = sample_means(new.y - operation.in_chunks(new.X)[:, 0], new.samples)
    if len(misses) < _FEWEST_SAMPLES:
        return 0.0
    misses = without_gross(misses)
    mean, luck = misses.mean(), misses.var(ddof=1) / len(misses)
    return float(mean**3 / (mean**2 + luck or 1))


def without_gross(misses: Floats) -> Floats:
    """One mistyped lab value or bad scan among ten must not move every later result."""
    apart = abs(misses - np.median(misses))
    return misses[apart <= _GROSS * MAD_TO_SD * np.median(apart)]
