"""What the kernel models share."""

from math import ceil

import numpy as np

from overtone.arrays import Floats
from overtone.runtime.expansions import squared_distances

# Exact kernel methods take time as the cube of the rows.
MOST_EXACT_ROWS = 2000


def typical_distance(X: Floats) -> float:
    """The median distance between centred rows, from at most 500 of them."""
    rows = X[:: ceil(len(X) / 500)]
    return median_distance(squared_distances(rows, rows))


def median_distance(squares: Floats) -> float:
    """Of the pairs that differ by more than rounding, or 1 if none does."""
    apart = squares[squares > 1e-12 * squares.max()]
    return float(np.sqrt(np.median(apart))) if len(apart) else 1.0
