"""Running a model on every pixel of a hyperspectral cube."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike, check_output, file_stem, replacing
from overtone.io.envi import cube_shape, write_envi
from overtone.io.reading import read_chunks
from overtone.io.writing import write_table
from overtone.report.picture import map_picture
from overtone.runtime.model import Model
from overtone.workflows.scoring import opened

FLAGS = ("", "unusual", "foreign")
_CODES = {"flag": FLAGS, "specification": ("in", "borderline", "out")}


@dataclass(frozen=True)
class CubeMap:
    """`predict`'s columns as images. A pixel with no value is NaN.

    Attributes
    ----------
    bands : dict of arrays of shape (lines, columns)
    legends : dict
        For each band of codes, such as `flag`, what 0, 1, 2 and so on stand for.
    """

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

    def save(self, path: PathLike) -> list[Path]:
        """Writes an ENVI map for a name in `.hdr`, or else a table, and a PNG for each target."""
        path, targets = Path(path), self.model.targets
        ends = [f"-{file_stem(t.name)}" if len(targets) > 1 else "" for t in targets]
        pictures = [path.with_name(f"{path.stem}{end}.png") for end in ends]
        files = [path, *([path.with_suffix(".img")] * (path.suffix.lower() == ".hdr")), *pictures]
        for file in files:
            check_output(file, self.sources)
        if path.suffix.lower() == ".hdr":
            write_envi(path, self.bands, self.legends)
        else:
            write_table(self.table(), path)
        for target, file in zip(targets, pictures, strict=True):
            values, flags = (self.bands[self.model.column(target, key)] for key in ("", "flag"))
            title = f"{target.name} ({target.unit})" if target.unit else target.name
            with replacing(file) as draft:
                map_picture(values, flags == FLAGS.index("foreign"), title, target.classes).save(
                    draft
                )
        return files


def predict_cube(
    model: Model | PathLike,
    cube: PathLike,
    pieces: Iterable[Spectra] | None = None,
    *,
    force: bool = False,
) -> CubeMap:
    """Maps an ENVI cube, a few lines at a time. `pieces` default to `read_chunks(cube)`."""
    model, shape = opened(model), cube_shape(Path(cube))
    if shape is None:
        raise OvertoneError(f"{cube} is no ENVI cube. Give its .hdr file.")
    legends: dict[str, tuple[str, ...]] = {"flag": FLAGS}
    for target in model.targets:
        legends |= {model.column(target, key): labels for key, labels in _CODES.items()}
        legends |= {model.column(target): target.classes} if target.classes else {}
    bands: dict[str, Floats] = {}
    sources: tuple[str, ...] = ()
    for spectra in read_chunks(cube) if pieces is None else pieces:
        columns = model.assess(*model.aligned(spectra), np.arange(len(spectra)), force)[0]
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
    return CubeMap(model, bands, {k: v for k, v in legends.items() if k in bands}, sources)
