"""The size of a calibration's report, and its time beside that of the calibration.

python -m benchmarks.reports [--rows N] [--points N] [--method CHAIN]
"""

import argparse
import tempfile
import time
from pathlib import Path

import overtone
from benchmarks.harness import simulated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--points", type=int, default=1000)
    parser.add_argument("--method", default="auto")
    given = parser.parse_args()
    X, y = simulated(given.rows, given.points)
    spectra = overtone.Spectra(X, range(given.points), {"fat": y}, "channels")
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
