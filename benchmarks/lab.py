"""A simulated lab of a given size: its spectra, files and models, each made when first needed."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

import overtone
from benchmarks.harness import simulated
from overtone.terahertz.simulation import write_pellets


@dataclass(frozen=True)
class Lab:
    """Each sample has two scans, and each quantity and class a band of its own."""

    root: Path
    samples: int = 120
    points: int = 100
    targets: int = 1
    classes: int = 2
    products: int = 2

    def __getitem__(self, name: str) -> object:
        """For the fields of a command."""
        return getattr(self, name)

    @cached_property
    def folder(self) -> Path:
        return Path(mkdtemp(dir=self.root))

    def scanned(self, seed: int) -> overtone.Spectra:
        random, rows = np.random.default_rng(seed), np.arange(self.samples)
        X, y = simulated(self.samples, self.points, seed)
        amounts = random.uniform(1, 2, (self.samples, self.targets))
        amounts[:, 0], kinds = y, rows % self.classes
        X += amounts[:, 1:] @ self.bands(self.targets)[1:] + self.bands(self.classes)[kinds]
        facts = {
            "sample": [f"S{seed}x{row:06}" for row in rows],
            "kind": [f"kind {kind}" for kind in kinds],
            "date": (pd.Timestamp(2020 + seed, 1, 1) + pd.to_timedelta(rows, "h")).astype(str),
            "unit_name": random.choice(["A", "B", "C"], self.samples),
            **dict(zip(self.quantities, amounts.T, strict=True)),
        }
        X = X.repeat(2, axis=0) + random.normal(0, 0.001, (2 * self.samples, self.points))
        table = pd.DataFrame(facts).iloc[rows.repeat(2)].reset_index(drop=True)
        return overtone.Spectra(X.round(6), np.linspace(1100, 2500, self.points), table, "nm")

    def bands(self, count: int) -> np.ndarray:
        centres = np.random.default_rng(count).permutation(np.linspace(0.05, 0.95, count))
        return 0.1 * np.exp(-(((np.linspace(0, 1, self.points) - centres[:, None]) / 0.02) ** 2))

    def written(self, spectra: overtone.Spectra, name: str) -> Path:
        overtone.write(spectra, self.folder / name)
        return self.folder / name

    @property
    def quantities(self) -> list[str]:
        return [f"q{number}" for number in range(self.targets)]

    @property
    def all_targets(self) -> str:
        return " ".join(f"--target {name}" for name in self.quantities)

    @cached_property
    def spectra(self) -> overtone.Spectra:
        return self.scanned(0)

    @cached_property
    def unnamed(self) -> overtone.Spectra:
        """Only the spectra and lab values tell which rows are one sample."""
        table = self.spectra.table[["q0"]]
        return overtone.Spectra(self.spectra.values, self.spectra.axis, table, "nm")

    @cached_property
    def old(self) -> Path:
        return self.written(self.spectra, "old.csv")

    @cached_property
    def new(self) -> Path:
        return self.written(self.scanned(1), "new.csv")

    @cached_property
    def moved(self) -> Path:
        """The same samples on another instrument."""
        return self.written(replace(self.spectra, values=1.05 * self.spectra.values), "moved.csv")

    @cached_property
    def workbook(self) -> Path:
        return self.written(self.spectra, "old.xlsx")

    @cached_property
    def jcamp(self) -> Path:
        return self.written(self.spectra, "old.jdx")

    @cached_property
    def sheet(self) -> Path:
        values = self.spectra.table[::2].set_index("sample")[self.quantities]
        values.add_prefix("lab_").to_csv(self.folder / "sheet.csv")
        return self.folder / "sheet.csv"

    @cached_property
    def pellets(self) -> Path:
        write_pellets(self.folder / "pellets", self.samples // 4)
        return self.folder / "pellets"

    @cached_property
    def fit(self) -> overtone.Calibration:
        return overtone.calibrate(self.spectra, self.quantities, method="snv+pls")

    @cached_property
    def model(self) -> Path:
        self.fit.save(self.folder / "model.overtone")
        return self.folder / "model.overtone"

    @cached_property
    def sorter(self) -> Path:
        overtone.calibrate(self.spectra, "kind", method="pls").save(self.folder / "kind.overtone")
        return self.folder / "kind.overtone"

    @cached_property
    def models(self) -> Path:
        (folder := self.folder / "models").mkdir()
        for number, band in enumerate(self.bands(self.products)):
            own = replace(self.spectra, values=self.spectra.values + 3 * number * band)
            overtone.calibrate(own, "q0", method="pls").save(folder / f"{number}.overtone")
        return folder
