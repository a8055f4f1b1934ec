"""Whether two methods differ by more than the luck of the samples."""

import numpy as np
from scipy.special import ndtr

from overtone.arrays import Floats

_FLIPS = 9999
_NORMAL_FROM = 500


def sign_flip_p(differences: Floats) -> float:
    """Two-sided, for paired differences in loss: van der Voet's randomisation test.

    On right-or-wrong losses it is McNemar's test.
    """
    differences = differences[differences != 0]
    if len(differences) >= _NORMAL_FROM:
        return float(2 * ndtr(-abs(differences.sum()) / np.linalg.norm(differences)))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_FLIPS, len(differences)))
    as_large = abs(signs @ differences) >= abs(differences.sum()) * (1 - 1e-12)
    return float((as_large.sum() + 1) / (_FLIPS + 1))
