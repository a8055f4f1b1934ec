from types import SimpleNamespace

import numpy as np
import pytest

from overtone.terahertz import Trace

C = 0.299792458


class Slab:
    """A slab with one Lorentz line, `height` cm⁻¹ high and `width` THz wide.

    It is computed apart from the product: by the characteristic matrix, in the opposite sign
    convention, and with echoes that fall outside the record really lost.
    """

    def __init__(self, thickness, n=1.5, centre=1.2, width=0.1, height=20.0, echoes=True):
        self.thickness, self.n, self.centre, self.width = thickness, n, centre, width
        self.height, self.echoes = height, echoes

    def index(self, f):
        strength = self.height / 10 * C * self.n * self.width / (2 * np.pi)
        return np.sqrt(self.n**2 + strength / (self.centre**2 - f**2 - 1j * self.width * f))

    def absorption(self, f):
        return 40 * np.pi * f * self.index(f).imag / C

    def transmission(self, f):
        n, air = self.index(f), 2 * np.pi * f * self.thickness / C
        if not self.echoes:
            return 4 * n / (n + 1) ** 2 * np.exp(1j * (n - 1) * air)
        return np.exp(-1j * air) / (np.cos(n * air) - 0.5j * (n + 1 / n) * np.sin(n * air))


def record(slab=None, step=0.05, start=0.0, length=80.0, noise=1e-4, seed=0, pulse=0.2):
    """A pulse of height 1 at 10 ps, after the slab if there is one."""
    count = 2 * round(400 / step)
    f = np.fft.rfftfreq(count, step)
    w = 2 * np.pi * f
    spectrum = 1j * w * pulse**2 * np.sqrt(2 * np.pi * np.e) * np.exp(-((w * pulse) ** 2) / 2)
    spectrum *= np.exp(1j * w * (10 - start)) * (slab.transmission(f) if slab else 1)
    field = np.fft.irfft(spectrum.conj() / step)[: round(length / step)]
    field += np.random.default_rng([seed, slab is None]).normal(0, noise, len(field))
    return Trace(start + step * np.arange(len(field)), field, "sample" if slab else "air")


@pytest.fixture(scope="session")
def simulated():
    return SimpleNamespace(Slab=Slab, record=record)
