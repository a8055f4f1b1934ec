"""The viridis scale, which keeps its order for colour-blind readers and in grey."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

VIRIDIS = ("#440154", "#414487", "#2A788E", "#22A884", "#7AD151", "#DDD518")


def viridis(values: ArrayLike, low: float, high: float) -> NDArray[np.uint8]:
    """Red, green and blue along a last axis, from dark blue at `low` to yellow at `high`."""
    shares = np.nan_to_num((np.asarray(values) - low) / (high - low or 1))
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in VIRIDIS]).T
    stops = np.linspace(0, 1, len(VIRIDIS))
    return (
        np.stack([np.interp(shares, stops, one) for one in channels], -1).round().astype(np.uint8)
    )
