"""Running a model on every pixel of a hyperspectral cube."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.io.envi import cube_shape
from overtone.io.reading import read_chunks
from overtone.runtime.model import Model

FLAGS = ("", "unusual", "foreign", "unusable")
_CODES = {"flag": FLAGS, "specification": ("in", "borderline", "out")}


@dataclass(frozen=True)
class Mapped:
    model: Model
    bands: dict[str, Floats]
    legends: dict[str, tuple[str, ...]]
    sources: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """One row a pixel."""
        line, column = np.indices(self.bands["flag"].shape).reshape(2, -1)
        table = pd.DataFrame(
            {"line": line, "column": column} | {k: v.ravel() for k, v in self.bands.items()}
        )
        for name, labels in self.legends.items():
            table[name] = table[name].map(dict(enumerate(labels)))
        return table


def run_mapping(
    model: Model, cube: PathLike, pieces: Iterable[Spectra] | None, force: bool
) -> Mapped:
    shape = cube_shape(Path(cube))
    if shape is None:
        raise OvertoneError(f"{cube} is no ENVI cube. Give its .hdr file.")
    legends: dict[str, tuple[str, ...]] = {"flag": FLAGS}
    for target in model.reported:
        legends |= {model.column(target, key): labels for key, labels in _CODES.items()}
        legends |= {model.column(target): target.classes} if target.classes else {}
    bands: dict[str, Floats] = {}
    sources: tuple[str, ...] = ()
    for spectra in read_chunks(cube) if pieces is None else pieces:
        columns = model.assess(
            model.measure(*model.intake.aligned(spectra)), np.arange(len(spectra)), force
        )
        pixels = tuple(spectra.table[name].to_numpy(int) for name in ("line", "column"))
        del columns["scans"]
        for name, values in columns.items():
            if name in legends:
                codes, texts = pd.factorize(values)
                labels = [
                    text.partition(":")[0] if legends[name] is FLAGS else text for text in texts
                ]
                known = {label: code for code, label in enumerate(legends[name])}
                values = np.array([*(known.get(label, np.nan) for label in labels), np.nan])[codes]
            if name not in bands:
                bands[name] = np.full(shape, np.nan, dtype=np.float32)
            bands[name][pixels] = values.clip(-1e38, 1e38)
        sources = spectra.sources
    return Mapped(model, bands, {k: v for k, v in legends.items() if k in bands}, sources)
