"""The size of a calibration's report, and its time beside that of the calibration.

python -m benchmarks.reports [--rows N] [--points N] [--method CHAIN]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import overtone


def simulated(rows: int, points: int) -> overtone.Spectra:
    """Twelve bands with scatter and noise. The lab value is the height of the first."""
    random, axis = np.random.default_rng(0), np.linspace(1100, 2500, points)
    bands = np.exp(-(((axis - random.uniform(1100, 2500, (12, 1))) / 60) ** 2))
    amounts = random.uniform(0, 1, (rows, 12))
    values = (0.5 + amounts @ bands) * random.normal(1, 0.05, (rows, 1))
    values += random.normal(0, 0.002, values.shape)
    return overtone.Spectra(values, axis, pd.DataFrame({"fat": 10 * amounts[:, 0]}), "nm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--points", type=int, default=1000)
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    spectra = simulated(given.rows, given.points)
    with tempfile.TemporaryDirectory() as scratch:
        # Each is timed once, with its imports, as the command would run it.
        path, start = Path(scratch, "fat.html"), time.perf_counter()
        calibration = overtone.calibrate(spectra, "fat", method=given.method)
        fitted = time.perf_counter()
        calibration.save_report(path)
        fitting, writing = fitted - start, time.perf_counter() - fitted
        size = path.stat().st_size / 1e6
        print(
            f"{given.rows:,} × {given.points:,}, {given.method}: {size:.1f} MB "
            f"in {writing:.2f} s, which adds {writing / fitting:.1%} to {fitting:.1f} s"
        )


if __name__ == "__main__":
    main()
