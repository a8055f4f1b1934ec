"""Reading tables and text files against pandas, and OPUS files against their library.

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


def wide_table(scratch: Path, rows: int, points: int) -> None:
    table = scratch / f"{rows}x{points}.csv"
    values = np.random.default_rng(0).random((rows, points)).round(6)
    overtone.write(overtone.Spectra(values, 1000 + 2 * np.arange(points)), table)
    report(
        f"{rows:,} × {points:,} CSV, against pandas.read_csv",
        seconds(lambda: overtone.read(table)),
        seconds(lambda: pd.read_csv(table)),
    )


def two_column_files(folder: Path, files: int, points: int = 700) -> None:
    folder.mkdir()
    random, axis = np.random.default_rng(0), 1100 + 2 * np.arange(points)
    for number in range(files):
        columns, header = np.c_[axis, random.random(points)], "Wavelength (nm),Absorbance"
        np.savetxt(folder / f"S{number}.csv", columns, "%.1f,%.6f", header=header, comments="")
    report(
        f"{files:,} two-column files of {points} points, against a loop of pandas.read_csv",
        seconds(lambda: overtone.read(folder), budget=3),
        seconds(lambda: [pd.read_csv(path) for path in folder.iterdir()], budget=3),
    )


def opus_files(folder: Path, files: int) -> None:
    folder.mkdir()
    for number in range(files):
        shutil.copyfile(SHARED / "formats/opus/issue81_A1.1.0", folder / f"S{number}.0")
    report(
        f"{files:,} OPUS files, against openreadout",
        seconds(lambda: overtone.read(folder)),
        seconds(lambda: with_library(folder)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("rows", 10_000), ("points", 1000), ("files", 2000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for rows, points in ((size.rows, size.points), (30_000, 125), (100_000, 30)):
            wide_table(Path(scratch), rows, points)
        two_column_files(Path(scratch, "text"), size.files)
        opus_files(Path(scratch, "opus"), size.files)


if __name__ == "__main__":
    main()
