"""`auto` on the public tasks: its errors over tuned PLS's, its speed, intervals and flags."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd

import overtone
from benchmarks.harness import SHARED, foreign_seconds, public, seconds
from overtone.methods import Auto

TIMED = (("beer.csv", "extract"), ("gasoline.csv", "octane"), ("tecator.csv", "fat"))


def splits(file: str, target: str, how: str) -> Iterator[tuple[overtone.Spectra, overtone.Spectra]]:
    spectra = public(file)
    spectra = spectra[spectra.table[target].notna().to_numpy()]
    tests = (
        [spectra.samples % 3 == i for i in range(3)]
        if how == "thirds"
        else [spectra.matching("set=test")]
    )
    return ((spectra[~test], spectra[test]) for test in tests)


def predictions(file: str, target: str, how: str) -> pd.DataFrame:
    """For each test spectrum, from `calibrate` with its defaults."""
    tables = []
    for known, new in splits(file, target, how):
        model = overtone.calibrate(known, target).model
        table = model.predict(new, per_scan=True, force=True)
        whole = model.predict(new, force=True).set_index("sample").add_prefix("sample_")
        table = table.assign(said=table[target], truth=new.table[target])
        tables.append(table.join(whole[~whole.index.duplicated()], on="sample"))
    return pd.concat(tables)


def main(peers_python: str | None = None) -> None:
    tasks, ratios, wrong, thirds = pd.read_csv(SHARED / "data/tasks.csv"), [], [], []
    for task in tasks.itertuples():
        table = predictions(task.file, task.target, task.split)
        if task.kind == "class":
            wrong.append(
                (int((table["said"] != table["truth"]).sum()), round(task.tuned_pls * len(table)))
            )
            result = f"{wrong[-1][0]} wrong, against {wrong[-1][1]}"
        else:
            ratios.append(np.sqrt(np.mean((table["said"] - table["truth"]) ** 2)) / task.tuned_pls)
            result = f"{ratios[-1]:.2f}"
            table["covered"] = table["truth"].between(table["sample_lower"], table["sample_upper"])
        if task.split == "thirds":
            thirds.append(table.drop_duplicates("sample"))
        print(f"  {task.file:<22}{task.target:<10}{result}", flush=True)
    speeds = []
    for file, target in TIMED if peers_python else ():
        known = next(splits(file, target, "official"))[0]
        X, y = known.values, known.table[target].to_numpy()
        theirs, ours = (
            foreign_seconds(peers_python, "blender", X, y)["nirs4all"],
            seconds(partial(Auto().fit, X, y)),
        )
        speeds.append(theirs / ours)
        print(f"  {file:<22}{target:<10}{ours:.2f} s, against {theirs:.0f} s", flush=True)

    quantities = tasks[tasks["kind"] == "quantity"]
    rival = quantities["aom_blender"] / quantities["tuned_pls"]
    errors, pls_errors = np.sum(wrong, axis=0)
    rows = [
        ("", "Best rival", "Required", "Aim", "auto"),
        (
            "Geometric mean",
            f"{geometric_mean(rival):.2f}",
            0.67,
            0.5,
            f"{geometric_mean(ratios):.3f}",
        ),
        ("Worst task", f"{rival.max():.2f}", 1.15, 1.0, f"{max(ratios):.3f}"),
        (f"Class errors, against {pls_errors}", "", 34, 20, errors),
        (
            "Speed of one fit",
            1,
            150,
            500,
            f"{geometric_mean(speeds):.0f}" if speeds else "needs --peers",
        ),
    ]
    for label, *cells in rows:
        print(f"{label:<28}" + "".join(f"{cell:>14}" for cell in cells))
    pooled = pd.concat(thirds)
    print(
        f"Over the tasks split in thirds, intervals cover {pooled['covered'].dropna().mean():.1%}; "
        f"{np.mean(pooled['sample_distance'] > 1):.1%} of samples are flagged by distance, and "
        f"{pooled['sample_flag'].str.startswith('foreign').mean():.1%} are foreign."
    )
