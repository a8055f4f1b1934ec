"""How well jobs fill a cluster, on one that is started here with a worker to a core."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from distributed import Client, LocalCluster, SchedulerPlugin

import overtone
from benchmarks.harness import simulated
from overtone.parallel import cores

TREATMENTS = ("none", "snv", "msc", "detrend", *(f"savgol({n},2,1)" for n in range(7, 19, 2)))
MODELS = ("pls", "pcr", "ridge", "auto")


class Tally(SchedulerPlugin):
    """Counts the fits, and the most that could have run at once."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.ready: set[str] = set()
        self.most_ready = 0

    def transition(self, key: Any, start: str, finish: str, *_: Any, **__: Any) -> None:
        if "on_one_core" not in key:
            return
        self.seen.add(key)
        (self.ready.add if finish in ("queued", "processing") else self.ready.discard)(key)
        self.most_ready = max(self.most_ready, len(self.ready))


def measure(label: str, job: Callable[..., Any], cluster: LocalCluster, client: Client) -> None:
    def spent(**where: Any) -> np.ndarray:
        """Seconds on the clock, and on all processors. The scheduler is in this process."""

        def now() -> np.ndarray:
            workers = client.run(time.process_time).values() if "cluster" in where else ()
            return np.array([time.perf_counter(), time.process_time() + sum(workers)])

        start = now()
        job(**where)
        return now() - start

    one, here, tally = spent(jobs=1), spent(), Tally()
    cluster.scheduler.add_plugin(tally, name=label)
    there = spent(cluster=cluster.scheduler_address)
    tasks = len(tally.seen)
    print(
        f"  {label:<22}{tasks:6}{tally.most_ready:7}{one[1] / tasks * 1e3:9.0f} ms"
        f"{(there[1] - one[1]) / tasks * 1e3:8.1f} ms{one[0] / here[0]:9.2f}×"
        f"{one[0] / there[0]:9.2f}×",
        flush=True,
    )


def main() -> None:
    X, y = simulated(60, 100)
    values = {f"y{at}": y + 3 * X[:, 5 * at] for at in range(20)}
    spectra = overtone.Spectra(X, np.arange(100), values)
    chains = [f"{treatment}+{model}" for model in reversed(MODELS) for treatment in TREATMENTS]
    calibrate = partial(overtone.calibrate, spectra)
    jobs = {
        "compare, 40 chains": partial(overtone.compare, spectra, "y0", methods=chains),
        "calibrate, 20 targets": partial(calibrate, list(values)),
        "99 permutations": partial(calibrate, "y0", method="snv+pls", permutations=99),
    }
    with (
        LocalCluster(
            n_workers=cores(), threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        for address in (None, cluster.scheduler_address):  # which loads the compiled code
            overtone.compare(spectra, "y0", methods=chains[::10], cluster=address)
        print("  CPU time is for each task. Speeds are against one core.")
        print(f"  {'':<22} Tasks  Ready        Work   Overhead   Threads   Workers")
        for label, job in jobs.items():
            measure(label, job, cluster, client)


if __name__ == "__main__":
    main()
