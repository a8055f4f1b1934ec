"""Timing, memory and data for the benchmarks."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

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
