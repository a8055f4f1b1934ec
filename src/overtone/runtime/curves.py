"""The operations that need a library of their own, which they import only when they run."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from overtone.arrays import Floats
from overtone.data.axis import gaps, runs
from overtone.runtime.operations import Operation

_MAD_OF_A_NORMAL = 0.6745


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
    METHODS: ClassVar[tuple[str, ...]] = ("asls", "arpls", "airpls", "rubberband")

    def __call__(self, X: Floats) -> Floats:
        from pybaselines import Baseline

        if self.method not in self.METHODS:
            raise ValueError(f"unknown baseline {self.method!r}")
        settings = {} if self.method == "rubberband" else {"lam": self.stiffness}
        result = np.zeros_like(X)
        for stretch in runs(gaps(self.axis)):
            axis = self.axis[stretch]
            if len(axis) < 4:
                continue  # so few points are all baseline
            # The penalty assumes even steps.
            even = np.linspace(axis[0], axis[-1], len(axis))
            fit = getattr(Baseline(even), self.method)
            for row, out in zip(X[:, stretch], result[:, stretch], strict=True):
                # A straight line is its own baseline, and has no hull.
                if (
                    abs(row - np.interp(axis, axis[[0, -1]], row[[0, -1]])).max()
                    > 1e-12 * abs(row).max()
                ):
                    baseline = fit(np.interp(even, axis, row), **settings)[0]
                    out[:] = row - np.interp(axis, even, baseline)
        return result
