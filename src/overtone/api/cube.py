from collections.abc import Iterable
from pathlib import Path

from overtone.data.spectra import Spectra
from overtone.files import PathLike, check_output, file_stem, replacing
from overtone.io.envi import write_envi
from overtone.io.writing import write_table
from overtone.present.chart import Axis
from overtone.present.picture import map_picture
from overtone.runtime.loading import ModelSource, opened
from overtone.workflows.cube import FLAGS, Mapped, run_mapping


class CubeMap(Mapped):
    """`predict`'s columns as images. A pixel with no value is NaN.

    Attributes
    ----------
    bands : dict of arrays of shape (lines, columns)
    legends : dict
        For each band of codes, such as `flag`, what 0, 1, 2 and so on stand for.
    """

    def save(self, path: PathLike) -> list[Path]:
        """Writes an ENVI map for a name in `.hdr`, or else a table, and a PNG for each target."""
        path, targets = Path(path), self.model.targets
        ends = [f"-{file_stem(t.name)}" if len(targets) > 1 else "" for t in targets]
        pictures = [path.with_name(f"{path.stem}{end}.png") for end in ends]
        is_envi = path.suffix.lower() == ".hdr"
        files = [path, path.with_suffix(".img"), *pictures] if is_envi else [path, *pictures]
        for file in files:
            check_output(file, self.sources)
        if is_envi:
            write_envi(path, self.bands, self.legends)
        else:
            write_table(self.table(), path)
        for target, file in zip(targets, pictures, strict=True):
            values, flags = (self.bands[self.model.column(target, key)] for key in ("", "flag"))
            title = Axis.of(target.name, target.unit).title
            title += "" if target.grade.usable else ": unusable"
            picture = map_picture(values, flags == FLAGS.index("foreign"), title, target.classes)
            with replacing(file) as draft:
                picture.save(draft)
        return files


def predict_cube(
    model: ModelSource,
    cube: PathLike,
    pieces: Iterable[Spectra] | None = None,
    *,
    force: bool = False,
) -> CubeMap:
    """Maps an ENVI cube, a few lines at a time. `pieces` default to `read_chunks(cube)`."""
    return CubeMap(**vars(run_mapping(opened(model), cube, pieces, force)))
