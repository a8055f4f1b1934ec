"""Maps from a second instrument's spectra to the first's, fitted on samples scanned on both."""

import numpy as np

from overtone.arrays import Floats
from overtone.runtime.operations import Affine, Composition, Filter, Operation, Scale

_WINDOW = 11
# Of a window's variance. A dozen pairs cannot fix a dozen weights unaided.
_RIDGES = (1e-3, 1e-1, 10.0, 1e3, 1e5)


def offset(first: Floats, second: Floats) -> Operation:
    """Takes off the mean difference."""
    return Scale((second - first).mean(axis=0), np.ones(1))


def direct(first: Floats, second: Floats) -> Operation:
    """Direct standardisation: each point of the first from the whole of the second."""
    centre, mean = second.mean(axis=0), first.mean(axis=0)
    mixes = Affine.centred(centre, np.linalg.pinv(second - centre, rcond=1e-9))
    return Composition((mixes, Affine(first - mean, mean)))


def piecewise(first: Floats, second: Floats, share: float = _RIDGES[0]) -> Operation:
    """Piecewise direct standardisation: each point from a window, shrunk towards no change."""
    points = first.shape[1]
    width = min(_WINDOW, points)
    starts = (np.arange(points) - width // 2).clip(0, points - width)
    windows = (second - second.mean(axis=0)).T[starts[:, None] + np.arange(width)]
    differences = (first - first.mean(axis=0) - second + second.mean(axis=0)).T
    products = windows @ windows.mT
    ridge = share * np.trace(products, axis1=1, axis2=2) / width + 1e-300
    weights = np.linalg.solve(
        products + ridge[:, None, None] * np.eye(width), windows @ differences[:, :, None]
    )[:, :, 0]
    weights[np.arange(points), np.arange(points) - starts] += 1
    filtered = Filter(starts, weights)
    return Composition((filtered, offset(first, filtered(second))))


def piecewise_for(predict: Operation, first: Floats, second: Floats) -> Operation:
    """Shrunk as suits these predictions: windows that fit the spectra can leave ripples in them."""
    wanted, folds = predict(first), np.arange(len(first)) % 3

    def miss(share: float) -> float:
        mapped = np.empty(second.shape)
        for out in folds == np.arange(3)[:, None]:
            mapped[out] = piecewise(first[~out], second[~out], share)(second[out])
        return np.square(predict(mapped) - wanted).sum()

    return piecewise(first, second, min(_RIDGES, key=miss))
