"""The cost of picking 100 of 50,000 spectra. It uses only names that commit 9b6aa0c has too."""

import sys
import time

import numpy as np

import overtone
from benchmarks.harness import isolated, simulated


def picking_seconds(for_a_model: bool) -> tuple[float, float]:
    X, y = simulated(50_000, 1000)
    axis, given = np.linspace(1100, 2500, 1000), {}
    spectra = overtone.Spectra(X, axis, unit="nm")
    if for_a_model:
        known = overtone.Spectra(X[:200], axis, {"y": y[:200]}, "nm")
        given["model"] = overtone.calibrate(known, "y", method="pls").model
    overtone.explore(spectra[:300], pick=5, **given)  # loads the code
    wall, cpu = time.perf_counter(), time.process_time()
    overtone.explore(spectra, pick=100, **given)
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    (wall, cpu), peak = isolated(picking_seconds, "--model" in sys.argv)
    print(f"{wall:.1f} s, {cpu:.1f} s of CPU, {peak:,.0f} MB")
