"""Colours that colour-blind readers can tell apart. Viridis keeps its order in grey too."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

OKABE_ITO = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
STYLES = {"muted": "#9AA3AC", "guide": "#4A535C", "alert": "#D55E00"}
VIRIDIS = ("#440154", "#414487", "#2A788E", "#22A884", "#7AD151", "#DDD518")


def viridis(values: ArrayLike, low: float, high: float) -> NDArray[np.uint8]:
    """Red, green and blue along a last axis, from dark blue at `low` to yellow at `high`."""
    shares = np.nan_to_num((np.asarray(values) - low) / (high - low or 1))
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in VIRIDIS]).T
    stops = np.linspace(0, 1, len(VIRIDIS))
    return (
        np.stack([np.interp(shares, stops, one) for one in channels], -1).round().astype(np.uint8)
    )
