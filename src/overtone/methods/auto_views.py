"""The preprocessings that `auto` weighs, and what it is told to ignore in them."""

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.data.spectra import sample_means
from overtone.data.training import Training
from overtone.engines.pca import principal
from overtone.preprocess.savgol import SavitzkyGolay
from overtone.preprocess.scatter import EMSC
from overtone.runtime import disturbances
from overtone.runtime.expansions import Sum
from overtone.runtime.operations import Absorb, Affine, Composition, Filter, Normalise, Operation

RAW, LOG = "raw spectra", "log"
_DERIVATIVES = ((7, 1), (15, 1), (15, 2))  # window and order
_SCAN_DIRECTIONS, _SCAN_FLOOR = 100, 0.03
_USUAL_DRIFT = 1 / 3  # of the disturbances that a report shows, which are a bad day's
_MOST_BATCHES = 60


def plain_views(data: Training) -> dict[str, Operation]:
    """Scatter corrections and derivatives, each as far as there are points enough for it."""
    points, snv = len(data.axis), Normalise("snv")
    views: dict[str, Operation] = {RAW: Composition()}
    if points >= 10:
        views |= {"snv": snv, "emsc": EMSC().fit_to(data).operation_}
    # A second derivative of finely sampled spectra is all noise unless its window grows with them.
    wide = min(max(25, points // 40 * 2 + 1), 201)
    for window, order in (*_DERIVATIVES, (wide, 2)):
        if points >= 2 * window:
            name = f"savgol(window={window},deriv={order})"
            slopes = SavitzkyGolay(window, 2, order).fit_to(data).operation_
            views |= {
                name: slopes,
                f"snv+{name}": Composition((snv, slopes)),
                f"{name}+snv": Composition((slopes, snv)),
            }
    return views


def followed_by(view: Operation, line: Affine, points: int) -> Operation:
    """A plain view and then a linear model, which takes over a derivative at the view's end."""
    steps = view.operations if isinstance(view, Composition) else (view,)
    if steps and isinstance(steps[-1], Filter):
        return Composition((*steps[:-1], steps[-1].then(line, points)))
    return Composition((*steps, line))


def log_views(data: Training, names: list[str]) -> dict[str, Operation]:
    """Those views after a logarithm, which turns light into absorbance, if all values have one."""
    lowest = float(data.X.min())
    if lowest <= 0:
        return {}
    log = Absorb(float(data.X.max()), lowest / 2)
    views = plain_views(data.with_columns(log(data.X), data.axis))
    return {
        LOG if name == RAW else f"{LOG}+{name}": Composition((log, views[name])) for name in names
    }


def drift_probes(data: Training) -> Floats:
    """The mean spectrum, and then it with a usual gain, offset and shift."""
    mean = data.X.mean(axis=0, keepdims=True)
    if len(data.axis) < disturbances.FEWEST_POINTS:
        return mean
    disturbed = [
        mean * (1 + disturbances.GAIN),
        mean + disturbances.OFFSET * disturbances.height(mean),
    ]
    if disturbances.has_wavelengths(data.axis, data.unit):
        disturbed.append(disturbances.shifted(mean, data.axis, data.unit))
    return mean + _USUAL_DRIFT * (np.vstack([mean, *disturbed]) - mean)


def batch_shares(data: Training, distinct: Indices) -> tuple[Floats, ...]:
    """For each kind of batch that can be given offsets, each sample's share in each batch."""
    if data.is_classes:
        return ()
    found = []
    for batches in data.batches:
        count = int(batches.max()) + 1
        within = data.y - sample_means(data.y, batches)[batches]
        # Where the lab value mostly goes with the batch, offsets would take the place of spectra.
        if 1 < count <= _MOST_BATCHES and within.var() > data.y.var() / 2:
            found.append(sample_means(np.eye(count)[batches], distinct))
    return tuple(found)


def against_scan_noise(deviations: Floats, freedom: int) -> Operation:
    """Shrinks the directions in which scans of one sample differ, which cannot carry its value."""
    if freedom < 5 or not deviations.any():
        return Composition()
    pca = principal(deviations, min(freedom, _SCAN_DIRECTIONS), precise=False)
    floor = _SCAN_FLOOR * pca.total_variance / min(deviations.shape)
    if len(pca.axes) == _SCAN_DIRECTIONS:  # those left out must not end up the noisiest
        floor = max(floor, pca.variances[-1])
    removed = 1 - (1 + pca.variances / floor) ** -0.5
    there = Affine(pca.axes.T * removed, np.zeros(1))
    return Sum((Composition(), Composition((there, Affine(pca.axes, np.zeros(1))))), (1.0, -1.0))
