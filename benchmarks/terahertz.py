"""A thousand traces to optical constants, against thzpy.

python -m benchmarks.terahertz PEER_PYTHON [COUNT]

thzpy's licence keeps it out of Overtone's environment. PEER_PYTHON is the interpreter of another
one, which has it. Both sides start from arrays in memory and may use every core.
thzpy is timed twice: with a window and a frequency step near ours, and with a short window and no
padding, which is its quickest and gives about a tenth of the points.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import overtone
from benchmarks.harness import isolated, seconds
from overtone.parallel import cores
from overtone.terahertz import Trace
from overtone.terahertz.simulation import pellets

CHECKED_AT = 1.0  # THz
# The window's half width in ps, and the power of two by which thzpy pads it.
PEER_SETTINGS = {"like for like": (50, 1), "short window": (9, 0)}
# Each process converts its share twice, and prints its better time and the mean index.
PEER = f"""
import sys, time
import numpy as np
from thzpy.timedomain import common_window
from thzpy.transferfunctions import uniform_slab

data = dict(np.load(sys.argv[1]))
half_width, padding = map(int, sys.argv[2:])
blank, times = np.array([data["blank"], data["time"]]), []
for _ in range(2):
    start, results = time.perf_counter(), []
    for field, thickness in zip(data["fields"], data["thickness"]):
        pair = common_window([np.array([field, data["time"]]), blank], half_width)
        results.append(
            uniform_slab(thickness, *pair, upsampling=padding, all_optical_constants=True)
        )
    times.append(time.perf_counter() - start)
at = [np.interp({CHECKED_AT}, r["frequency"], np.real(r["refractive_index"])) for r in results]
print(min(times), np.mean(at), np.diff(results[0]["frequency"])[0])
"""


def ours(count: int) -> tuple[float, float]:
    measurements = pellets(count)[0]

    def work():
        # New traces each time, so that no run inherits what an earlier one worked out.
        fresh = [replace(m, trace=Trace(m.trace.time, m.trace.field)) for m in measurements]
        return overtone.thz(fresh)

    result = work()
    return seconds(work), result.index[:, result.frequency == CHECKED_AT].mean()


def peer(python: str, count: int, settings: tuple[int, int]) -> tuple[float, float, float]:
    measurements = pellets(count)[0]
    blank, running = measurements[0].blank, []
    with tempfile.TemporaryDirectory() as folder:
        for core in range(cores()):
            share, path = measurements[core :: cores()], Path(folder) / f"{core}.npz"
            fields, thickness = [m.trace.field for m in share], [m.thickness for m in share]
            np.savez(path, time=blank.time, blank=blank.field, fields=fields, thickness=thickness)
            command = [python, "-c", PEER, path, *map(str, settings)]
            running.append(subprocess.Popen(command, stdout=subprocess.PIPE))
        printed = np.array([one.communicate()[0].split()[-3:] for one in running], dtype=float)
    return printed[:, 0].max(), printed[:, 1].mean(), printed[0, 2]


def main(python: str, count: int = 1000) -> None:
    (our_time, our_index), memory = isolated(ours, count)
    print(f"Terahertz: {count:,} simulated traces, {cores()} cores for both")
    print(f"  Overtone {our_time:.2f} s, {memory:.0f} MB")
    for label, settings in PEER_SETTINGS.items():
        peer_time, peer_index, step = peer(python, count, settings)
        np.testing.assert_allclose(our_index, peer_index, rtol=0.005)
        print(
            f"  thzpy, {label} (steps of {step:.3f} THz): {peer_time:.2f} s; "
            f"Overtone is {peer_time / our_time:.1f} times as fast"
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
