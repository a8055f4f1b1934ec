"""Start-up, and the largest inputs."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

import overtone
from benchmarks.harness import isolated, public, seconds, simulated
from overtone import cli
from overtone.assessment.splits import kennard_stone


def run(*arguments: object) -> float:
    call = [sys.executable, *map(str, arguments)]
    return seconds(partial(subprocess.run, call, check=True, capture_output=True), 2)


def start_up(folder: Path) -> None:
    spectra = public("cassava")
    overtone.calibrate(spectra, "tbc", cv=2, period="none").save(folder / "auto.overtone")
    overtone.write(spectra[:1], folder / "one.csv")
    peer = run("-c", "import sklearn.cross_decomposition")
    print(f"  Importing sklearn.cross_decomposition: {peer:.3f} s")
    predict = ["predict", folder / "auto.overtone", folder / "one.csv"]
    for label, arguments in (("predict, one spectrum, auto", predict), ("--help", ["--help"])):
        own = run("-m", "overtone", *arguments)
        print(f"  overtone {label}: {own:.3f} s, {own / peer:.2f} of that", flush=True)


def calibrate(rows: int) -> tuple[float, float, float]:
    X, y = simulated(rows, 1000)
    spectra, start = overtone.Spectra(X, np.arange(1000), {"y": y}), time.perf_counter()
    facts = overtone.calibrate(spectra, "y").to_dict()
    return time.perf_counter() - start, facts["cv"]["rmse"], facts["plain_pls"]["cv"]["rmse"]


def split(rows: int) -> float:
    return seconds(partial(kennard_stone, simulated(rows, 1000)[0], rows * 3 // 4))


def command(*arguments: object) -> float:
    start = time.perf_counter()
    with suppress(SystemExit):
        cli.main(list(map(str, arguments)))
    return time.perf_counter() - start


def predict_many(folder: Path, released: Path | None) -> None:
    X, y = simulated(10_000, 100)
    overtone.write(overtone.Spectra(X[:200], range(100), {"y": y[:200]}), folder / "known.csv")
    lines = [",".join(f"{value:.5f}" for value in row) for row in X]
    many, out, model = folder / "many.csv", folder / "out.csv", folder / "many.overtone"
    own = Path(overtone.__file__).parents[1]

    def whole_command(source: Path, method: str) -> float:
        """The best of three. Each version predicts with the model that it makes itself."""
        call = partial(
            subprocess.run,
            check=True,
            capture_output=True,
            env=os.environ | {"PYTHONPATH": str(source)},
        )
        start = [sys.executable, "-m", "overtone"]
        for path in (model, out):
            path.unlink(missing_ok=True)
        call(
            [
                *start,
                "calibrate",
                folder / "known.csv",
                "--target",
                "y",
                "--method",
                method,
                "-o",
                model,
            ],
            cwd=folder,
        )
        predict = partial(call, [*start, "predict", model, many, "-o", out])
        return min(seconds(predict, 1e-9) for _ in range(3))

    overtone.calibrate(overtone.read(folder / "known.csv"), "y").save(folder / "m")
    for rows in (100_000, 1_000_000):
        with many.open("w") as file:
            file.write(f"sample,{','.join(map(str, range(100)))}\n")
            file.writelines(f"S{row},{lines[row % len(lines)]}\n" for row in range(rows))
        taken, memory = isolated(command, "predict", folder / "m", many, "-o", out)
        with out.open() as file:
            assert sum(1 for _ in file) == rows + 1
        print(
            f"  overtone predict, {rows:,} × 100, auto: {taken:.1f} s, {memory:.0f} MB", flush=True
        )
    for method in ("auto", "snv+pls") if released else ():
        old, new = (whole_command(source, method) for source in (released.resolve(), own))
        print(
            f"  The same with {method}: {new:.1f} s, and {old:.1f} s at commit 9b6aa0c: "
            f"{old / new:.1f}×",
            flush=True,
        )


def main(released: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
        predict_many(Path(folder), released)
    for rows in (1000, 10_000, 100_000):
        (taken, error, pls_error), memory = isolated(calibrate, rows)
        print(
            f"  calibrate, {rows:,} × 1,000, auto: {taken:.1f} s, {memory:.0f} MB; "
            f"RMSECV {error:.3f}, and PLS's {pls_error:.3f}",
            flush=True,
        )
    taken, memory = isolated(split, 50_000)
    print(f"  Kennard-Stone, 50,000 × 1,000: {taken:.1f} s, {memory:.0f} MB")
