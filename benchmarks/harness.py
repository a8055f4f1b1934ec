"""Timing, memory and data for the benchmarks."""

import contextlib
import io
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import overtone

SHARED = Path(__file__).parents[2] / "shared"


def public(name: str) -> overtone.Spectra:
    """One of the public data sets, which lie beside the checkout."""
    return overtone.read(SHARED / "data" / f"{name.removesuffix('.csv')}.csv")


def seconds(work: Callable[[], Any], budget: float = 1.0) -> float:
    """The best of as many runs as fit the budget. Only a long first run is trusted alone."""
    times: list[float] = []
    while sum(times) < budget or (len(times) < 2 and sum(times) < 5 * budget):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def isolated(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result of running `work` in a new process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def _with_peak(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    result = work(*arguments)
    if sys.platform == "linux":  # where getrusage would count the parent's peak too
        status = Path("/proc/self/status").read_text()
        return result, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def peak_megabytes(work: Callable[[], Any]) -> float:
    """The most memory that `work` holds at once in Python objects and NumPy arrays."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def race(label: str, ours: Callable[[], Any], peers: dict[str, float], budget: float = 0.5) -> None:
    """Prints a path beside the fastest of its peers, which are given with their seconds."""
    ours()  # loads compiled code
    time.sleep(0.2)  # for a peer's BLAS threads to stop spinning
    own, fastest = seconds(ours, budget), min(peers, key=peers.__getitem__)
    print(
        f"  {label:<34}{own * 1e3:10.2f} ms {peak_megabytes(ours):7.1f} MB   {fastest:<18}"
        f"{peers[fastest] * 1e3:10.2f} ms {peers[fastest] / own:8.2f}×",
        flush=True,
    )


def foreign_seconds(
    python: str | None, name: str, X: np.ndarray, y: np.ndarray
) -> dict[str, float]:
    """The time of a peer whose licence keeps it in another environment, if one was given."""
    if python is None:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "data.npz"), X=X, y=y)
        script = Path(__file__).with_name("foreign_peers.py")
        answer = subprocess.check_output(
            [python, script, name, Path(folder, "data.npz")], text=True
        )
    return {"nirs4all": float(answer.split()[-1])}


def simulated(rows: int, points: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Eight overlapping bands with scatter and noise, and a value that is not linear in them."""
    random, axis = np.random.default_rng(seed), np.linspace(0, 1, points)
    bands = np.exp(-(((axis - np.linspace(0.1, 0.9, 8)[:, None]) / 0.07) ** 2))
    amounts = random.uniform(0.2, 1, (rows, 8))
    X = random.standard_normal((rows, points))
    X *= 0.003
    for at in range(0, rows, 5000):
        some = amounts[at : at + 5000]
        gain, offset = random.normal(1, 0.05, (2, len(some), 1))
        X[at : at + 5000] += gain * (some @ bands) + offset
    y = 4 * amounts[:, 2] + np.sin(5 * amounts[:, 4]) + 3 * amounts[:, 1] * amounts[:, 6]
    return X, y + random.normal(0, 0.05, rows)


def ikpls_errors(
    X: np.ndarray, y: np.ndarray, ranks: int, folds: np.ndarray, algorithm: int = 1
) -> np.ndarray:
    """The squared error of each rank, by ikpls's fast cross-validation."""
    from ikpls.fast_cross_validation import numpy as fast

    with contextlib.redirect_stdout(io.StringIO()):
        squares = fast.PLS(algorithm=algorithm, scale_X=False, scale_Y=False).cross_validate(
            X,
            y,
            ranks,
            folds,
            lambda true, said: ((said - true) ** 2).sum((1, 2)),
            n_jobs=1,
            verbose=0,
        )
    return np.sum(list(squares.values()), axis=0)
