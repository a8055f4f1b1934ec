"""Choosing the rows whose values would teach a Bayesian linear model most about all the rows.

Each choice removes the most predictive variance, summed over the rows (Cohn 1996).
"""

import numpy as np

from overtone import progress
from overtone.arrays import Floats


def most_informative(features: Floats, count: int) -> list[tuple[int, int]]:
    """Each chosen row, with the count of rows that are nearer to it than to any earlier one.

    The coefficients of the features have a prior variance of 1, and so has the noise.
    """
    covariance, products = np.eye(features.shape[1]), features.T @ features
    variances = np.vecdot(features, features)
    # Each row's squared covariances with all the rows, summed.
    reaches = np.vecdot(features @ products, features)
    norms, nearest = variances.copy(), np.full(len(features), np.inf)
    is_free, chosen = np.ones(len(features), dtype=bool), []
    for place in range(count):
        progress.checkpoint()
        row = int(np.where(is_free, reaches / (variances + 1), -np.inf).argmax())
        is_free[row] = False
        direction = covariance @ features[row]
        direction /= np.sqrt(direction @ features[row] + 1)
        spread = products @ direction
        shared, echo, overlap = (
            np.array([direction, covariance @ spread, features[row]]) @ features.T
        )
        gain, distances = direction @ spread, norms - 2 * overlap + norms[row]
        chosen.append((row, int((distances < nearest).sum())))
        nearest = np.minimum(nearest, distances)
        covariance -= np.outer(direction, direction)
        variances -= shared**2
        reaches -= shared * (2 * echo - gain * shared)
        # They fall by orders of magnitude, and their rounding errors do not.
        if (place + 1).bit_count() == 1:
            through = features @ covariance
            variances, reaches = (
                np.vecdot(through, features),
                np.vecdot(through @ products, through),
            )
    return chosen
