"""Reading a large CSV against pandas, and a folder of small files against their library.

python -m benchmarks.reading [--rows N] [--points N] [--files N]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import openreadout
import pandas as pd

import overtone
from benchmarks.harness import SHARED, seconds


def with_library(folder: Path) -> list[tuple]:
    """Only the values and the axis, with none of the checks."""
    found = []
    for path in sorted(folder.iterdir()):
        with openreadout.File(path) as file:
            found.append((file.read_trace(), file.trace_axis()))
    return found


def report(label: str, ours: float, theirs: float) -> None:
    print(f"{label}: {ours:.3f} s, against {theirs:.3f} s ({ours / theirs:.2f} times)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("rows", 10_000), ("points", 1000), ("files", 2000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table, folder = Path(scratch, "wide.csv"), Path(scratch, "scans")
        values = np.random.default_rng(0).random((size.rows, size.points)).round(6)
        overtone.write(overtone.Spectra(values, 1000 + 2 * np.arange(size.points)), table)
        report(
            f"{size.rows:,} × {size.points:,} CSV, against pandas.read_csv",
            seconds(lambda: overtone.read(table)),
            seconds(lambda: pd.read_csv(table)),
        )
        folder.mkdir()
        for number in range(size.files):
            shutil.copyfile(SHARED / "formats/opus/issue81_A1.1.0", folder / f"S{number}.0")
        report(
            f"{size.files:,} OPUS files, against openreadout",
            seconds(lambda: overtone.read(folder)),
            seconds(lambda: with_library(folder)),
        )


if __name__ == "__main__":
    main()
