from collections.abc import Iterable, Sequence
from pathlib import Path

from overtone.api.outputs import check_nothing_added, is_predictions
from overtone.data.spectra import Spectra
from overtone.files import PathLike, check_output, file_stem, holds_anything, replacing
from overtone.io.earlier import check_table_output
from overtone.io.envi import write_envi
from overtone.io.writing import check_table_name, write_table
from overtone.present.chart import Axis
from overtone.present.picture import is_map_picture, map_picture
from overtone.runtime.loading import ModelSource, opened
from overtone.runtime.model import Model
from overtone.workflows.cube import FLAGS, Mapped, run_mapping


class CubeMap(Mapped):
    """`predict`'s columns as images. A pixel with no value is NaN.

    Attributes
    ----------
    bands : dict of ndarray of shape (lines, columns)
        By the headers of `predict`.
    legends : dict
        For each band of codes, such as `flag`, what 0, 1, 2 and so on stand for.
    model : Model
        The one that was applied.
    sources : tuple of str
        The cube's files.
    """

    def save(self, path: PathLike, *, overwrite: bool = False) -> list[Path]:
        """Writes an ENVI map for a name in `.hdr`, or else a table, and a PNG for each target.

        It replaces an earlier map, and other files only with `overwrite`.
        """
        path, targets = Path(path), self.model.reported
        files = map_files(self.model, path, self.sources, overwrite)
        pictures, is_envi = files[-len(targets) :], path.suffix.lower() == ".hdr"
        if not (is_envi or overwrite) and holds_anything(path):
            check_nothing_added(path, ["line", "column", *self.bands], ())
        if is_envi:
            write_envi(path, self.bands, self.legends)
        else:
            write_table(self.table(), path)
        for target, file in zip(targets, pictures, strict=True):
            values, flags = (self.bands[self.model.column(target, key)] for key in ("", "flag"))
            title = Axis.of(target.name, target.unit).title
            title += "" if self.model.is_usable(target) else ": unusable"
            picture = map_picture(values, flags == FLAGS.index("foreign"), title, target.classes)
            with replacing(file) as draft:
                picture.save(draft)
        return files


def map_files(model: Model, path: Path, inputs: Sequence[PathLike], overwrite: bool) -> list[Path]:
    """The files of a map, with the pictures last, once it is known that each may be written."""
    files = [path]
    if path.suffix.lower() == ".hdr":
        files.append(path.with_suffix(".img"))
        for file in files:
            check_output(file, inputs, overwrite or _is_map(path))
    else:
        check_table_name(path)
        check_table_output(path, inputs, overwrite, is_predictions)
    for end in _endings([target.name for target in model.reported]):
        files.append(picture := path.with_name(f"{path.stem}{end}.png"))
        check_output(picture, inputs, overwrite or is_map_picture(picture))
    return files


def _is_map(header: Path) -> bool:
    """Only a map's header describes the codes of the flag."""
    if not header.is_file():
        return False
    with header.open("rb") as file:
        return b"flag: 0 none / 1 unusual / 2 foreign" in file.read(1024)


def _endings(targets: list[str]) -> list[str]:
    """One for each target's picture. Windows takes `Fat` and `fat` for one name."""
    if len(targets) == 1:
        return [""]
    ends = [f"-{file_stem(name)}" for name in targets]
    if len({end.casefold() for end in ends}) == len(ends):
        return ends
    return [f"{end}-{number}" for number, end in enumerate(ends, start=1)]


def predict_cube(
    model: ModelSource,
    cube: PathLike,
    pieces: Iterable[Spectra] | None = None,
    *,
    force: bool = False,
) -> CubeMap:
    """Maps a hyperspectral cube, a few lines at a time.

    Parameters
    ----------
    model : Model, Calibration or path
        A model, a result that has one, or its file.
    cube : path
        The .hdr file of an ENVI cube.
    pieces : iterable of Spectra, optional
        Its pixels in order. By default `read_chunks(cube)`.
    force : bool, default=False
        Give foreign pixels a value too.

    Returns
    -------
    CubeMap
        An image for each column of `predict`.
    """
    return CubeMap(**vars(run_mapping(opened(model), cube, pieces, force)))
