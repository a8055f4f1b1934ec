"""`auto` on the public tasks: its errors over tuned PLS's, its intervals, flags and speed."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

import overtone
from benchmarks.harness import SHARED, public

Split = tuple[overtone.Spectra, overtone.Spectra]
FLATTERING = "corn.csv"  # its spectra give its lab values better than any wet chemistry could
DISTURBED = ("corn.csv", "gasoline.csv", "biscuit_dough.csv")
TIMED = {"cassava": ["tbc"], "soil": ["Nt"], "milk_robot": ["fat", "protein", "lactose"]}
PERFECT_SCORE = 4.675  # the interval score of normal errors, in standard deviations


def labelled(file: str, target: str) -> overtone.Spectra:
    spectra = public(file)
    return spectra[spectra.table[target].notna().to_numpy()]


def splits(file: str, target: str, how: str) -> Iterator[Split]:
    spectra = labelled(file, target)
    tests = (
        [spectra.samples % 3 == i for i in range(3)]
        if how == "thirds"
        else [spectra.matching("set=test")]
    )
    return ((spectra[~test], spectra[test]) for test in tests)


def field_split(file: str, target: str, *queries: str) -> Split:
    """With only the columns that the method may see."""
    spectra = labelled(file, target)
    table = spectra.table.filter(["sample", target, "week", "year"])
    seen = overtone.Spectra(spectra.values, spectra.axis, table, spectra.unit)
    known, new = (seen[spectra.table.eval(query).to_numpy()] for query in queries)
    return known, new


def predictions(model: overtone.Model, new: overtone.Spectra, target: str) -> pd.DataFrame:
    """For each test spectrum by itself, beside what is said of its sample."""
    table = model.predict(new, per_scan=True, force=True)
    whole = model.predict(new, force=True).set_index("sample").add_prefix("sample_")
    table = table.assign(said=table[target], truth=new.table[target])
    return table.join(whole[~whole.index.duplicated()], on="sample")


def disturbed(new: overtone.Spectra) -> dict[str, overtone.Spectra]:
    values = {
        "unchanged": new.values,
        "rounded": new.values.round(3),
        "shifted": CubicSpline(new.axis, new.values, axis=1)(new.axis + 0.5),
    }
    return {how: overtone.Spectra(X, new.axis, new.table, new.unit) for how, X in values.items()}


def rmse(table: pd.DataFrame) -> float:
    return float(np.sqrt(np.mean((table["said"] - table["truth"]) ** 2)))


def covered(table: pd.DataFrame, prefix: str = "") -> pd.Series:
    return table["truth"].between(table[f"{prefix}lower"], table[f"{prefix}upper"])


def interval_score(table: pd.DataFrame) -> float:
    lower, upper, truth = (table[name] for name in ("lower", "upper", "truth"))
    miss = np.maximum(lower - truth, truth - upper).clip(lower=0)
    return float(np.mean(upper - lower + 40 * miss)) / (PERFECT_SCORE * rmse(table))


def field_tasks() -> pd.DataFrame:
    tasks, rows = pd.read_csv(SHARED / "data/field_tasks.csv"), []
    for task in tasks.itertuples():
        known, new = field_split(task.file, task.target, task.cal, task.test)
        table = predictions(overtone.calibrate(known, task.target).model, new, task.target)
        rows.append((rmse(table), interval_score(table), covered(table).mean()))
        error, score, coverage = rows[-1]
        print(
            f"  {task.file:<24}{task.target:<16}{error / task.tuned_pls:.2f}   "
            f"interval score {score:.2f}, coverage {coverage:.0%}",
            flush=True,
        )
    return tasks.join(pd.DataFrame(rows, columns=["auto", "score", "coverage"]))


def other_tasks() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each task's error; each sample of those split in thirds; and each disturbed spectrum."""
    tasks, errors, thirds, changed = pd.read_csv(SHARED / "data/tasks.csv"), [], [], []
    for task in tasks.itertuples():
        tables = []
        for known, new in splits(task.file, task.target, task.split):
            model = overtone.calibrate(known, task.target).model
            tables.append(predictions(model, new, task.target))
            for how, spectra in disturbed(new).items() if task.file in DISTURBED else ():
                own = predictions(model, spectra, task.target)
                changed.append(own.assign(task=f"{task.file} {task.target}", how=how))
        table = pd.concat(tables)
        if task.kind == "class":
            errors.append((table["said"] != table["truth"]).sum())
            result = f"{errors[-1]} wrong, against {task.tuned_pls * len(table):.0f}"
        else:
            errors.append(rmse(table))
            result = f"{errors[-1] / task.tuned_pls:.2f}"
            table["covered"] = covered(table, "sample_")
        if task.split == "thirds":
            thirds.append(table.drop_duplicates("sample"))
        print(f"  {task.file:<24}{task.target:<16}{result}", flush=True)
    return tasks.assign(auto=errors), pd.concat(thirds), pd.concat(changed, ignore_index=True)


def command_seconds(source: Path, name: str) -> tuple[float, float]:
    """The wall and CPU time of `overtone calibrate`, from the command to the saved report."""
    targets = [word for target in TIMED[name] for word in ("--target", target)]
    call = [sys.executable, "-m", "overtone", "calibrate", SHARED / f"data/{name}.csv", *targets]
    with tempfile.TemporaryDirectory() as folder:
        call += ["-o", Path(folder, "a.overtone"), "--report", Path(folder, "a.html")]
        start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        env = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": ""}
        subprocess.run(call, env=env, check=True, capture_output=True)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def speed(released: Path) -> float:
    sources, ratios = (released, Path(overtone.__file__).parents[1]), []
    for source in sources:  # compiles its modules and kernels, as installing and first use do
        command_seconds(source, "cassava")
    for name in TIMED:
        (wall, cpu), (our_wall, our_cpu) = (command_seconds(source, name) for source in sources)
        ratios.append(wall / our_wall)
        print(
            f"  {name:<24}{our_wall:.1f} s against {wall:.1f} s; "
            f"of CPU, {our_cpu:.1f} s against {cpu:.1f} s",
            flush=True,
        )
    return geometric_mean(ratios)


def print_table(field: pd.DataFrame, tasks: pd.DataFrame, faster: str) -> None:
    others = tasks[(tasks["kind"] == "quantity") & (tasks["file"] != FLATTERING)]

    def errors(part: pd.DataFrame, summary=geometric_mean) -> list[str]:
        methods = ("kernel_ridge", "released_auto", "auto")
        return [f"{summary(part[name] / part['tuned_pls']):.3f}" for name in methods]

    wrong = int(tasks["auto"][tasks["kind"] == "class"].sum())
    rows = [
        ("", "kernel_ridge", "9b6aa0c", "auto", "Required", "Aim"),
        (f"Error, {len(field)} field tasks", *errors(field), 0.79, "0.70"),
        (f"Error, {len(others)} other quantity tasks", *errors(others), 0.73, 0.65),
        ("Worst task", *errors(pd.concat([field, others]), max), "1.10", "1.00"),
        ("Class errors", "", 27, wrong, 27, 20),
        ("Interval score, field tasks", "", 1.44, f"{field['score'].mean():.3f}", "1.20", 1.05),
        ("Their mean coverage", "", "0.90", f"{field['coverage'].mean():.3f}", 0.92, 0.95),
        ("Speed of calibrate", "", 1, faster, 4, 10),
    ]
    for label, *cells in rows:
        print(f"{label:<32}" + "".join(f"{cell:>14}" for cell in cells))


def print_trust(thirds: pd.DataFrame, changed: pd.DataFrame) -> None:
    print(
        f"Over the tasks split in thirds, intervals cover {thirds['covered'].dropna().mean():.1%}; "
        f"{np.mean(thirds['sample_distance'] > 1):.1%} of samples are flagged by distance, and "
        f"{thirds['sample_flag'].str.startswith('foreign').mean():.1%} are foreign."
    )
    flagged = changed["flag"] != ""
    changed = changed.assign(flagged=flagged, either=flagged | covered(changed))
    shares = changed.pivot_table(["flagged", "either"], "task", "how")
    print("Spectra that are flagged, and that are either flagged or within their interval:")
    print(shares.to_string(float_format="{:.0%}".format))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.auto", description=__doc__)
    parser.add_argument("--released", type=Path, metavar="SRC", help="src of commit 9b6aa0c")
    parser.add_argument("--only-speed", action="store_true")
    asked = parser.parse_args()
    faster = f"{speed(asked.released):.1f}" if asked.released else "no --released"
    if asked.only_speed:
        print(f"Speed of calibrate: {faster}")
    else:
        field, (tasks, thirds, changed) = field_tasks(), other_tasks()
        print_table(field, tasks, faster)
        print_trust(thirds, changed)
