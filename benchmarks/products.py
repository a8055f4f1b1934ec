"""Finding each sample's product, what fifty products cost, and noticing a class never seen."""

import argparse
import logging
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import overtone
from benchmarks.harness import public, seconds
from overtone import Spectra
from overtone.data.spectra import numbered

FOLDERS = {
    "Four materials": {"corn": "oil", "soil": "Nt", "cassava": "tbc", "biscuit_dough": "fat"},
    "One grain on three instruments": {"corn": "oil", "corn_mp5": "oil", "corn_mp6": "oil"},
}
CLASSES = {
    "mayonnaise": "oil_type",
    "meat_mir": "species",
    "olive_oil_origin": "country",
    "grapes": "variety",
}


def identification(targets: dict[str, str], folder: Path, method: str) -> str:
    for name, target in targets.items():
        fit = overtone.calibrate(public(name).where("set=cal"), target, method=method)
        fit.save(folder / f"{name}.overtone")
    products, outcomes = overtone.load_products(folder), []
    for name in targets:
        found = products.predict(public(name).where("set=test"), per_scan=True)["product"]
        outcomes += [{name: "right", "": "none"}.get(one, "wrong") for one in found]
    counts = ", ".join(f"{outcomes.count(one)} {one}" for one in ("right", "none", "wrong"))
    return f"{counts}: {outcomes.count('right') / len(outcomes):.1%}"


def cost(folder: Path, method: str) -> str:
    """The products are corn with a band of its own each, so all fifty share an axis."""
    corn = public("corn")
    centres = np.linspace(1150, 2450, 50)[:, None]
    bands = 0.02 * np.exp(-(((corn.axis - centres) / 20) ** 2))
    one, fifty = folder / "one", folder / "fifty"
    one.mkdir()
    fifty.mkdir()
    for number, band in enumerate(bands):
        fit = overtone.calibrate(replace(corn, values=corn.values + band), "oil", method=method)
        for place in (fifty, one) if number == 0 else (fifty,):
            fit.save(place / f"{number}.overtone")
    values, times = np.resize(corn.values, (1000, len(corn.axis))), {}
    for place, added in ((one, bands[0]), (fifty, bands.repeat(20, axis=0))):
        spectra, file = Spectra(values + added, corn.axis), place / "new.csv"
        overtone.write(spectra, file)
        words = [sys.executable, "-m", "overtone", "predict", place, file]
        times[place] = np.array(
            [
                seconds(lambda: subprocess.run(words, check=True, capture_output=True), 3),  # noqa: B023
                seconds(lambda: overtone.load_products(place).predict(spectra)),  # noqa: B023
            ]
        )
    ratios = times[fifty] / times[one]
    return ", ".join(
        f"{how} {times[fifty][at]:.2f} s, {ratios[at]:.1f}× one"
        for at, how in enumerate(("the command", "in Python, with nothing to read"))
    )


def unseen_classes(method: str) -> pd.DataFrame:
    """Each class is left out in turn, and each third of the others' samples is tested in turn."""
    rows = []
    for name, target in CLASSES.items():
        spectra = public(name)
        spectra = Spectra(spectra.values, spectra.axis, spectra.table[["sample", target]])
        labels, thirds = spectra.table[target].to_numpy(), numbered(spectra.names) % 3
        for label in np.unique(labels):
            for third in range(3):
                known = (labels != label) & (thirds != third)
                fit = overtone.calibrate(spectra[known], target, method=method)
                table = fit.predict(spectra[~known])
                flagged, is_new = table["flag"] != "", table[f"{target} (given)"] == label
                rows.append((name, flagged[is_new].mean(), flagged[~is_new].mean()))
    shares = pd.DataFrame(rows, columns=["", "left out", "known"]).set_index("")
    by_set = shares.groupby(level=0, sort=False).mean()
    means = {"Mean of the sets": by_set.mean(), "Mean of the classes": shares.mean()}
    return pd.concat([by_set, pd.DataFrame(means).T])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    chain = parser.parse_args().method
    logging.disable(logging.WARNING)
    for title, own in FOLDERS.items():
        with TemporaryDirectory() as scratch:
            print(f"{title}: {identification(own, Path(scratch), chain)}", flush=True)
    with TemporaryDirectory() as scratch:
        print(f"Fifty products, 1,000 spectra: {cost(Path(scratch), chain)}", flush=True)
    print("Samples with any flag")
    print(unseen_classes(chain).to_string(float_format="{:.1%}".format))
