"""Names for the kinds of array that pass between modules, and constants they share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Values = NDArray[Any]  # lab values: numbers for a quantity, labels for a class
Columns = dict[str, Values]  # of a table, by their headers

MAD_TO_SD = 1.4826  # of a normal distribution: its standard deviation over its median deviation


LEVEL = 0.05  # at which a difference is significant
