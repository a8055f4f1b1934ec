"""The app's pages and searches with 200,000 results in 20 products, against 2,000."""

import argparse
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from fastapi.testclient import TestClient

import overtone
from benchmarks.harness import simulated
from overtone.app.pages import local_app
from overtone.lab.loop import review_in_use
from overtone.lab.releases import put_in_use
from overtone.lab.results import keep_results, taken_from
from overtone.lab.search import results_where
from overtone.lab.store import Store
from overtone.lab.values import Analysis, keep_values
from overtone.lab.versions import add_version
from overtone.web.guard import Access

PRODUCTS, ROUND, POINTS, TARGETS = 20, 100, 100, ["fat", "protein", "water", "ash"]
PAGES = {
    "Home": "/",
    "A product": "/products/7",
    "Its suggested samples": "/products/7/lab-values",
    "A version": "/versions/7",
    "Measure": "/measure?batch=601",
    "A certificate": "/results/650",
    "History": "/history",
    "The log": "/log",
    "Backup": "/storage",
    "Predict": "/predict",
    "The newest results": "/results",
    "By product, with trends": "/results?product=Product+7",
    "By sample": "/results?sample=S000650",
    "By a part of every name": "/results?sample=S00",
    "By a name that none has": "/results?sample=S999999",
    "By a short name": "/results?sample=7",
    "By file": "/results?file=truck-00007",
    "By mark": "/results?mark=out",
    "By a mark that none has": "/results?mark=unreadable&file=truck",
    "By date": "/results?since=2024-01-01&until=2024-01-02",
    "By all at once": "/results?sample=S00&file=truck&product=Product+7&mark=in&until=2024-01-09",
    "An export of one file": "/results.csv?file=truck-00007",
}


def _spectra(rows: int, seed: int) -> overtone.Spectra:
    X, y = simulated(rows, POINTS, seed)
    table = pd.DataFrame({name: y + at for at, name in enumerate(TARGETS)})
    return overtone.Spectra(X, np.linspace(1100, 2500, POINTS), table, "nm")


def _filled(folder: Path, count: int, models: list[overtone.Model]) -> TestClient:
    """A hundred predictions of each product, stored again and again under new names and times."""
    store, rounds, new = Store(folder), [], _spectra(ROUND, 99)
    for number, model in enumerate(models, start=1):
        put_in_use(store, add_version(store, model).id, "Ana", "First", f"Product {number}")
        rounds.append(taken_from(model, model.predict(new), new, new.samples))
    for file in range(count // ROUND):
        taken = [
            replace(
                one,
                replies=replace(one.replies, sample=f"S{number:06d}"),
                file=f"truck-{file + 1:05d}.csv",
                measured=str(datetime(2024, 1, 1) + timedelta(minutes=5 * number)),
            )
            for number, one in enumerate(rounds[file % PRODUCTS], start=file * ROUND + 1)
        ]
        keep_results(store, taken, "app")
    for product in range(1, PRODUCTS + 1):  # the lab analyses one sample in twenty
        values = [
            Analysis(one, name, new.table[name][(one.id - 1) % ROUND])
            for one in results_where(store, "product = ? AND id % 20 = 0", product)
            for name in TARGETS
        ]
        keep_values(store, product, values, "Ana")
        review_in_use(store, product)
    return TestClient(local_app(folder, Access()), "http://127.0.0.1")


def main(count: int, clock: str) -> None:
    now = getattr(time, clock)
    models = [
        overtone.calibrate(_spectra(60, seed), TARGETS, method="pls(8)", spec="fat<=4.5").model
        for seed in range(PRODUCTS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        clients = [_filled(Path(folder, str(size)), size, models) for size in (2000, count)]
        print(f"  {'':<28}{'2,000':>11}{count:>11,}   ratio   first visit")
        for label, address in PAGES.items():
            times = np.zeros((8, 2))
            for turn, side in np.ndindex(times.shape):
                start = now()
                clients[side].get(address).raise_for_status()
                times[turn, side] = 1e3 * (now() - start)
            few, many = np.median(times[1:], axis=0)
            print(
                f"  {label:<28}{few:8.1f} ms{many:8.1f} ms{many / few:8.2f}{times[0, 1]:11.0f} ms"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=200_000)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy computer")
    asked = parser.parse_args()
    main(asked.results, "process_time" if asked.cpu else "perf_counter")
