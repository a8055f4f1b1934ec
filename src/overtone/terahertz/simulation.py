"""Simulated traces with known optical constants, to try Overtone without an instrument.

python -m overtone.terahertz.simulation FOLDER [SEED]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import fft

from overtone.arrays import Floats
from overtone.files import PathLike
from overtone.io.writing import write_table
from overtone.terahertz import slab
from overtone.terahertz.slab import Complexes
from overtone.terahertz.traces import Measurement, Trace

_STEP, _POINTS, _PADDED = 0.05, 1400, 8192  # late echoes must not wrap round into the record
_NOISE = 1e-4  # of the empty beam's peak


def pellets(count: int = 170, seed: int = 0) -> tuple[list[Measurement], Floats]:
    """Flour-like pellets with an additive that has a line at 1.94 THz, and its content in %."""
    random = np.random.default_rng(seed)
    content = random.uniform(0, 20, count).round(2)
    thickness = random.normal(1.0, 0.03, count)
    packing = random.normal(1, 0.01, (count, 1))
    frequency = fft.rfftfreq(_PADDED, _STEP)
    flour = 1.3 + _line(frequency, 4.5, 4.0, 0.15)
    additive = content[:, None] * _line(frequency, 1.94, 0.15, 1.8e-4)
    index = np.sqrt(1 + packing * (flour + additive))
    path = slab.air_path(frequency, thickness[:, None])
    through = np.exp(slab.log_first_pass(index, path)) / (1 - slab.round_trip(index, path))

    time = np.arange(_PADDED) * _STEP
    since = (time - 10) / 0.15
    pulse = -since * np.exp((1 - since**2) / 2)
    drift = random.normal(1, 0.003, (count, 1))
    fields = np.vstack([pulse, drift * fft.irfft(fft.rfft(pulse) * through)])[:, :_POINTS]
    fields += random.normal(0, _NOISE, fields.shape)
    names = [f"P{number:03d}" for number in range(1, count + 1)]
    blank, *traces = map(Trace, [time[:_POINTS]] * (count + 1), fields, ["blank", *names])
    gauged = (thickness + random.normal(0, 0.002, count)).round(3).tolist()
    return list(map(Measurement, names, traces, [blank] * count, gauged)), content


def _line(frequency: Floats, centre: float, width: float, strength: float) -> Complexes:
    """A Lorentz oscillator's part of the permittivity."""
    return np.asarray(strength * centre**2 / (centre**2 - frequency**2 + 1j * width * frequency))


def write_pellets(folder: PathLike, count: int = 170, seed: int = 0) -> None:
    """Makes a new folder with `traces/`, `blank.csv`, `thickness.csv` and `lab.csv`."""
    folder = Path(folder)
    folder.mkdir(parents=True)
    (folder / "traces").mkdir()
    measurements, content = pellets(count, seed)
    files = {f"traces/{one.name}": one.trace for one in measurements}
    for name, trace in {**files, "blank": measurements[0].blank}.items():
        assert trace is not None
        columns = np.column_stack([trace.time, trace.field])
        header = "Time (ps),Simulated signal"
        np.savetxt(folder / f"{name}.csv", columns, "%.7g", ",", header=header, comments="")
    names = pd.DataFrame({"sample": [one.name for one in measurements]})
    thickness = [one.thickness for one in measurements]
    write_table(names.assign(thickness_mm=thickness), folder / "thickness.csv")
    write_table(names.assign(benzoic_acid=content), folder / "lab.csv")


if __name__ == "__main__":
    name, seed = sys.argv[1:2], "".join(sys.argv[2:]) or "0"
    if not (name and seed.isdecimal()) or name[0].startswith("-") or Path(name[0]).exists():
        sys.exit("Name a new folder: python -m overtone.terahertz.simulation FOLDER [SEED]")
    write_pellets(name[0], seed=int(seed))
