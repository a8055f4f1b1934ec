"""A spectrum as a few principal components of each of its intervals."""

from dataclasses import dataclass

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.engines.pca import leading_axes
from overtone.runtime.operations import Filter

_COMPONENTS = 8  # more change the error by well under 1%


@dataclass(frozen=True)
class Bands:
    """Every interval has as many scores, and its largest come first."""

    edges: Indices
    scores: Filter

    @property
    def count(self) -> int:
        return len(self.edges) - 1


def bands_of(X: Floats, edges: Indices) -> Bands:
    width = int(np.diff(edges).max())
    starts = np.minimum(edges[:-1], X.shape[1] - width)
    columns = starts[:, None] + np.arange(width)
    # Narrower intervals are padded with zeros, so that all are decomposed in one call.
    inside = ((columns >= edges[:-1, None]) & (columns < edges[1:, None]))[:, :, None]
    blocks = (X - X.mean(axis=0)).T[columns]
    blocks *= inside
    count = max(1, min(_COMPONENTS, width, len(X) - 1))
    axes = leading_axes(blocks.mT, count) * inside
    return Bands(edges, Filter(starts.repeat(count), axes.mT.reshape(-1, width)))
