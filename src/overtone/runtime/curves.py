"""The operations that need a library of their own, which they import only when they run."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from overtone.arrays import Floats
from overtone.data.axis import gaps, runs
from overtone.runtime.operations import Normalise, Operation

_MAD_OF_A_NORMAL = 0.6745
_ROWS = 256  # among which a like one is sought


@dataclass(frozen=True, eq=False)
class ShrinkWavelets(Operation):
    """Soft-thresholds the wavelet packets of each unbroken stretch of each row."""

    wavelet: str
    levels: int
    axis: Floats

    def __call__(self, X: Floats) -> Floats:
        return np.hstack([self._denoised(X[:, stretch]) for stretch in runs(gaps(self.axis))])

    def _denoised(self, X: Floats) -> Floats:
        import pywt

        levels = min(self.levels, pywt.dwt_max_level(X.shape[1], self.wavelet))
        if not levels:
            return X
        packets, lengths = X[None], []
        for level in range(levels):
            lengths.append(packets.shape[2])
            packets = self._split(packets)
            if level == 0:
                noise = np.median(abs(packets[1]), axis=1)[:, None] / _MAD_OF_A_NORMAL
        threshold = noise * np.sqrt(2 * np.log(X.shape[1]))
        details = packets[1:]
        details -= np.minimum(np.maximum(details, -threshold), threshold)
        packets = np.concatenate([packets[:1], details])
        for length in reversed(lengths):
            packets = self._merged(packets)[:, :, :length]
        return packets[0]

    def _split(self, packets: Floats) -> Floats:
        """The smooth halves of all the packets, and then their details."""
        import pywt

        return np.concatenate(pywt.dwt(packets, self.wavelet))

    def _merged(self, packets: Floats) -> Floats:
        import pywt

        return pywt.idwt(*np.split(packets, 2), self.wavelet)


@dataclass(frozen=True, eq=False)
class RemoveBaseline(Operation):
    """Subtracts a baseline that pybaselines fits to each unbroken stretch of each row."""

    method: str
    stiffness: float
    axis: Floats
    by_pentapy: bool = False  # or by SciPy. They round differently, so a model keeps to its own.
    METHODS: ClassVar[tuple[str, ...]] = ("asls", "arpls", "airpls", "rubberband")

    def __call__(self, X: Floats) -> Floats:
        from pybaselines import Baseline

        if self.method not in self.METHODS:
            raise ValueError(f"unknown baseline {self.method!r}")
        result = np.zeros_like(X)
        for stretch in runs(gaps(self.axis)):
            axis = self.axis[stretch]
            if len(axis) < 4:
                continue  # so few points are all baseline
            even = np.linspace(axis[0], axis[-1], len(axis))  # as the penalty assumes
            fitter = Baseline(even, check_finite=False, assume_sorted=True)
            fitter.banded_solver = 1 if self.by_pentapy else 3
            for at in range(0, len(X), _ROWS):
                rows, out = X[at : at + _ROWS, stretch], result[at : at + _ROWS, stretch]
                bends = rows - rows[:, [0, -1]] @ _line_between_ends(axis)
                # A straight line is its own baseline, and has no hull.
                bent = abs(bends).max(axis=1) > 1e-12 * abs(rows).max(axis=1)
                if bent.any():
                    found = self._baselines(fitter, _moved(rows[bent], axis, even), bends[bent])
                    out[bent] = rows[bent] - _moved(found, even, axis)
        return result

    def _baselines(self, fitter: Any, rows: Floats, bends: Floats) -> Floats:
        if self.method != "asls":
            settings = {} if self.method == "rubberband" else {"lam": self.stiffness}
            return np.array([getattr(fitter, self.method)(row, **settings)[0] for row in rows])
        # This problem is convex, so any start leads to the same line, and a like row's does sooner.
        shapes = Normalise("snv")(bends)
        likest = np.where(np.tri(len(rows), k=-1), shapes @ shapes.T, -np.inf).argmax(axis=1)
        baselines, weights = np.empty_like(rows), np.ones_like(rows)
        for at, row in enumerate(rows):
            for start in (weights[likest[at]], None):
                baselines[at], found = fitter.asls(row, lam=self.stiffness, weights=start)
                if not found["tol_history"][-1]:  # it settled, and does not go round in circles
                    break
            weights[at] = found["weights"]
        return baselines


def _line_between_ends(axis: Floats) -> Floats:
    share = (axis - axis[0]) / (axis[-1] - axis[0])
    return np.stack([1 - share, share])


def _moved(rows: Floats, old: Floats, new: Floats) -> Floats:
    return (
        rows if np.array_equal(old, new) else np.array([np.interp(new, old, row) for row in rows])
    )
