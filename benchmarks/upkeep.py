"""Picks, updates and transfers on the public tasks, beside their usual alternatives."""

import argparse
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd

import overtone
from benchmarks.auto import Split, covered, field_split, predictions, rmse, splits
from benchmarks.harness import SHARED
from overtone.assessment.splits import kennard_stone
from overtone.data.spectra import first_rows, sample_means

CHOICES = ("picks", "random", "kennard-stone")
UPDATED = ("week == 1", "instrument == 'B1'", "a later year")
WHEAT_PAIRS = (("A1", "A4"), ("B1", "B4"), ("A1", "B4"), ("B1", "A4"))


def chosen(pool: overtone.Spectra, count: int, how: str, model=None) -> np.ndarray:
    """The scans of `count` samples, found without any lab value."""
    names = pool.names[first_rows(pool.samples)]
    if how == "picks":
        bare = overtone.Spectra(pool.values, pool.axis, {"sample": pool.names}, pool.unit)
        names = overtone.explore(bare, pick=count, model=model).picked["sample"]
    elif how == "random":
        names = np.random.default_rng(0).permutation(names)[:count]
    else:
        names = names[kennard_stone(sample_means(pool.values, pool.samples), count)]
    return pool.table["sample"].isin(names).to_numpy()


def large_tasks() -> Iterator[tuple[str, str, Split, float]]:
    """Those of both lists with 150 calibration samples or more, and tuned PLS's error."""
    field, others = (pd.read_csv(SHARED / f"data/{name}.csv") for name in ("field_tasks", "tasks"))
    others = others.query("kind == 'quantity' and split == 'official' and file != 'cassava.csv'")
    found = [(t, field_split(t.file, t.target, t.cal, t.test)) for t in field.itertuples()]
    found += [(t, next(splits(t.file, t.target, t.split))) for t in others.itertuples()]
    for task, split in found:
        if split[0].samples.max() + 1 >= 150:
            yield task.file, task.target, split, task.tuned_pls


def quarters() -> pd.DataFrame:
    rows = {}
    for place, (file, target, (known, new), tuned) in enumerate(large_tasks()):
        count = round((known.samples.max() + 1) / 4)
        models = {
            how: overtone.calibrate(known[chosen(known, count, how)], target).model
            for how in CHOICES
        }
        rows[f"{place:>2} {file} {target}"] = {
            how: rmse(predictions(model, new, target)) / tuned for how, model in models.items()
        }
    return pd.DataFrame(rows).T


def forecasts() -> pd.DataFrame:
    """From a random half of each task's samples, over the cross-validated error with all."""
    rows = {}
    for place, (file, target, (known, _), _) in enumerate(large_tasks()):
        half = known[chosen(known, (known.samples.max() + 1) // 2, "random")]
        some, every = (
            overtone.calibrate(own, target, period="none").to_dict() for own in (half, known)
        )
        rows[f"{place:>2} {file} {target}"] = {
            "forecast": some["learning_curve"]["forecast"] / every["cv"]["rmse"],
            "error with half": some["cv"]["rmse"] / every["cv"]["rmse"],
        }
    return pd.DataFrame(rows).T


def joined(old: overtone.Spectra, new: overtone.Spectra) -> overtone.Spectra:
    table = pd.concat([old.table, new.table], ignore_index=True)
    return overtone.Spectra(np.vstack([old.values, new.values]), old.axis, table, old.unit)


def less_bias(table: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    return table.assign(said=table["said"] - (measured["said"] - measured["truth"]).mean())


def updates() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Errors over those of commit 9b6aa0c with no update; and the predictions after picks."""
    tasks, rows, tables = pd.read_csv(SHARED / "data/field_tasks.csv"), {}, []
    for task in tasks.itertuples():
        if not (task.cal.endswith(UPDATED[:2]) or task.tested_on == UPDATED[2]):
            continue
        known, pool = field_split(task.file, task.target, task.cal, task.test)
        old, errors = overtone.calibrate(known, task.target).model, {}
        for how in CHOICES:
            sent = chosen(pool, 10, how, old)
            new = overtone.calibrate(joined(known, pool[sent]), like=old).model
            table = predictions(new, pool[~sent], task.target)
            errors[how] = rmse(table)
            tables += [table] if how == "picks" else []
        before, sent = predictions(old, pool, task.target), chosen(pool, 10, "random")
        errors["bias correction"] = rmse(less_bias(before[~sent], before[sent]))
        errors["nothing"] = rmse(before)
        rows[f"{task.file} {task.target}"] = pd.Series(errors) / task.released_auto
    return pd.DataFrame(rows).T, pd.concat(tables)


def transfers() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Errors over a tuned PLS recalibration's; and the predictions after picks."""
    rows, tables = {}, []
    for first, second in WHEAT_PAIRS:
        queries = [
            f"instrument == '{name}' and set == '{part}'"
            for name, part in ((first, "cal"), (second, "cal"), (second, "test"))
        ]
        known, scans = field_split("wheat_instruments", "protein", *queries[:2])
        new = field_split("wheat_instruments", "protein", *queries[1:])[1]
        old, errors = overtone.calibrate(known, "protein").model, {}
        for how in CHOICES:
            sent = chosen(known, 15, how)
            moved = overtone.transfer(old, known[sent], scans[sent], known).model
            table = predictions(moved, new, "protein")
            errors[how] = rmse(table)
            tables += [table] if how == "picks" else []
        sent = chosen(known, 15, "picks")
        moved = overtone.transfer(old, known[sent], scans[sent], method="pds").model
        before = predictions(old, new, "protein")
        errors["bias correction"] = rmse(
            less_bias(before, predictions(old, scans[sent], "protein"))
        )
        errors |= {"pds": rmse(predictions(moved, new, "protein")), "nothing": rmse(before)}
        rows[f"{first} to {second}"] = pd.Series(errors) / tuned_pls_error(scans, new)
    return pd.DataFrame(rows).T, pd.concat(tables)


def tuned_pls_error(known: overtone.Spectra, new: overtone.Spectra) -> float:
    """With the best of 17 preprocessings by ten folds, as in the lists of tasks."""
    slopes = [f"savgol(window={w},deriv={d})" for w in (7, 15, 25) for d in (1, 2)]
    steps = [
        "none",
        "snv",
        "msc",
        *slopes,
        *(f"snv+{one}" for one in slopes),
        *(f"{one}+snv" for one in slopes[2:4]),
    ]
    model = overtone.calibrate(
        known, "protein", method=f"({'|'.join(f'({one})' for one in steps)})+pls"
    ).model
    return rmse(predictions(model, new, "protein"))


def picking_speed(released: Path | None) -> None:
    """Commit 9b6aa0c takes no model, so both calls are set against its one."""
    ours = Path(overtone.__file__).parents[1]
    runs = {"picks": (ours, ()), "picks for a model": (ours, ("--model",))}
    runs |= {"commit 9b6aa0c's picks": (released, ())} if released else {}
    for label, (source, words) in runs.items():
        call = [sys.executable, "-m", "benchmarks.picking", *words]
        said = subprocess.check_output(
            call, env=os.environ | {"PYTHONPATH": str(source)}, text=True
        )
        print(f"100 of 50,000 × 1,000 by {label}: {said}", end="", flush=True)


def show(title: str, table: pd.DataFrame, required: float, aim: float) -> None:
    table.loc["Geometric mean"] = table.apply(geometric_mean)
    print(f"{title}. Required {required:.2f}, aim {aim:.2f}")
    print(table.to_string(float_format="{:.3f}".format), end="\n\n", flush=True)


def show_trust(table: pd.DataFrame) -> None:
    print(
        f"Intervals cover {covered(table).mean():.1%} of the new spectra; "
        f"{np.mean(table['distance'] > 1):.1%} are flagged by distance, and "
        f"{table['flag'].str.startswith('foreign').mean():.1%} are foreign.\n"
    )


def main(parts: list[str], released: Path | None) -> None:
    logging.getLogger("overtone").setLevel(logging.ERROR)
    if "picks" in parts:
        show("Error from a quarter of the samples, over tuned PLS's from all", quarters(), 0.9, 0.8)
    if "updates" in parts:
        errors, table = updates()
        show("Error after ten new samples, over commit 9b6aa0c's with none", errors, 0.8, 0.65)
        show_trust(table)
    if "transfers" in parts:
        errors, table = transfers()
        show("Error with 15 standards, over a tuned PLS recalibration's", errors, 1.05, 0.9)
        show_trust(table)
    if "curves" in parts:
        table = forecasts()
        print(table.to_string(float_format="{:.3f}".format))
        print(f"The forecast is off by a median of {median(abs(table['forecast'] - 1)):.1%}.\n")
    if "speed" in parts:
        picking_speed(released)


if __name__ == "__main__":
    PARTS = ["picks", "updates", "transfers", "curves", "speed"]
    parser = argparse.ArgumentParser("python -m benchmarks.upkeep", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--released", type=Path, metavar="SRC", help="src of commit 9b6aa0c")
    asked = parser.parse_args()
    main(asked.only or PARTS, asked.released)
