"""Principal components, by the cheapest route that is precise enough."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from overtone.arrays import Floats
from overtone.runtime.operations import Affine

# Squaring X loses components whose variance is below about this share of the first's.
_SQUARING_LIMIT = 1e-8
_ROUNDING = 1e-11


@dataclass(frozen=True)
class Principal:
    mean: Floats
    axes: Floats  # (components, columns), orthonormal
    variances: Floats  # of the scores
    total_variance: float

    def scores(self, whiten: bool = False, count: int | None = None) -> Affine:
        """The map to the first `count` scores; if `whiten`, of unit variance."""
        spreads = np.sqrt(np.where(self.variances > 0, self.variances, 1)) if whiten else 1.0
        return Affine.centred(self.mean, (self.axes.T / spreads)[:, :count])

    def counts(self, wanted: list[int]) -> list[int]:
        """Numbers of components, scaled down to those that there are."""
        return sorted({min(int(count), len(self.axes)) for count in wanted})


def principal(
    X: Floats, most: int, precise: bool = True, weights: Floats | None = None
) -> Principal:
    """Up to `most` components: fewer if the rest are rounding error, but at least one.

    Unless `precise`, the faintest are dropped where they would need a full SVD.
    """
    mean = X.mean(axis=0) if weights is None else weights @ X / weights.sum()
    centred = X - mean if weights is None else (X - mean) * np.sqrt(weights)[:, None]
    wide, size = X.shape[1] > len(X), min(X.shape)
    most = max(1, min(most, X.shape[1], len(X) - 1))
    square = centred @ centred.T if wide else centred.T @ centred
    if 4 * most < size:
        energies, vectors = eigh(
            square, subset_by_index=(size - most, size - 1), check_finite=False
        )
    else:
        energies, vectors = np.linalg.eigh(square)
    energies, axes = energies[::-1][:most], vectors.T[::-1][:most]
    drop_faint = not precise and energies[0] > 0
    if drop_faint:
        most = int((energies > 1e-12 * energies[0]).sum())
        energies, axes = energies[:most], axes[:most]
    if drop_faint or energies[-1] > _SQUARING_LIMIT * energies[0]:
        axes = axes @ centred / np.sqrt(energies)[:, None] if wide else axes
    else:
        tall = len(X) > 2 * X.shape[1]
        reduced = np.linalg.qr(centred, mode="r") if tall else centred
        _, sizes, axes = np.linalg.svd(reduced, full_matrices=False)
        most = max(1, int((sizes[:most] > _ROUNDING * sizes[0]).sum()))
        energies, axes = sizes[:most] ** 2, axes[:most]
    # An axis has no sign of its own; its largest loading is made positive.
    signs = np.sign(axes[np.arange(most), abs(axes).argmax(axis=1)])
    freedom = max((len(X) if weights is None else weights.sum()) - 1, 1)
    return Principal(mean, axes * signs[:, None], energies / freedom, np.trace(square) / freedom)


def compressed(X: Floats) -> Floats:
    """X rotated into no more columns than it has rows. All distances stay as they were."""
    if X.shape[1] <= len(X):
        return X
    return np.asarray(np.linalg.qr((X - X.mean(axis=0)).T, mode="r")).T


def leading_axes(blocks: Floats, count: int) -> Floats:
    """For each centred block, orthonormal columns that nearly span its first components.

    Two rounds of subspace iteration (Halko, Martinsson and Tropp 2011) cost a tenth of an
    eigendecomposition. They start from cosines, so what they miss is the roughest part.
    """
    width = blocks.shape[-1]
    axes = np.cos(np.pi / width * np.outer(np.arange(width) + 0.5, np.arange(count)))
    for _ in range(2):
        axes = np.linalg.qr(blocks.mT @ (blocks @ axes)).Q
    return axes
