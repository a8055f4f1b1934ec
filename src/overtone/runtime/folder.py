"""Opening a folder of models."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, listed
from overtone.files import PathLike
from overtone.notes import collected_notes, note
from overtone.runtime.domain import FOREIGN
from overtone.runtime.loading import load
from overtone.runtime.model import Model
from overtone.runtime.nearest import NONE, Finder
from overtone.runtime.products import Products


def load_products(
    folder: PathLike, *, product: str | None = None, product_column: str | None = None
) -> Products:
    """Opens the models in a folder, each as the product that its file is named after.

    Parameters
    ----------
    folder : str or path
        A damaged model in it is named in a note, and left out.
    product : str, optional
        The product of all samples. By default each one's is found from its spectrum.
    product_column : str, optional
        The column that gives the product of each.

    Returns
    -------
    Products
        It has `predict`, as a model does, and the `models` by product.
    """
    return products_of(sound_models(Path(folder)).items()).stated(product, product_column)


def model_files(folder: Path) -> list[Path]:
    """Not those in subfolders, which is where a lab keeps its old versions."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise OvertoneError(f"{folder} cannot be read as a folder: {error.strerror}.") from None
    named = (path for path in paths if path.suffix.lower() == ".overtone")
    return [path for path in named if not (path.name.startswith(".") or path.is_dir())]


def sound_models(folder: Path) -> dict[Path, Model]:
    """At least one. Each file that cannot be opened is named."""
    paths, models, twins = model_files(folder), {}, dict[bytes, list[str]]()
    if not paths:
        raise OvertoneError(f"{folder} holds no model: no file in it ends in .overtone.")
    for path in paths:
        try:
            found = models[path] = load(path)
        except OvertoneError as error:
            note(f"{error} Until then, its samples get no value, or that of a product like it.")
            continue
        if not found.targets[0].domain.entry.operations:  # a transfer keeps the probe
            twins.setdefault(found.probe.tobytes(), []).append(path.stem)
    if not models:
        raise OvertoneError(f"None of the models in {folder} can be opened.")
    for names in (names for names in twins.values() if len(names) > 1):
        note(
            f"{listed(names)} were calibrated on the same spectra, so no spectrum can tell them "
            "apart. Keep one file for a product: calibrate its targets together, and move old "
            "versions to a subfolder."
        )
    return models


def products_of(models: Iterable[tuple[Path, Model]]) -> Products:
    by_name: dict[str, Model] = {}
    for path, model in models:
        if path.stem in by_name:
            raise OvertoneError(f"Two models are named {path.stem}. Rename one of the files.")
        by_name[path.stem] = model
    return Products(tuple(by_name), Finder(tuple(by_name.values())))


def pointing_to_neighbours(path: Path, model: Model | Products) -> Callable[[Spectra], Spectra]:
    """A function that hands spectra on, with a note if some are foreign to this model and fit
    another in its folder. The others are not opened before that.
    """
    if isinstance(model, Products):  # whose flags say it
        return lambda spectra: spectra
    alone = Finder((model,))

    @cache
    def neighbours() -> Products:
        with collected_notes(quiet=True):
            return load_products(path.parent)

    def checked(spectra: Spectra) -> Spectra:
        with suppress(OvertoneError):  # what lies beside a model must not stop its work
            has_others = len(model_files(path.parent)) > 1
            if has_others and (foreign := alone.distances(spectra)[:, 0] > FOREIGN).any():
                nearest = neighbours().finder.nearest(spectra[foreign])
                if (fitted := nearest.product != NONE).any():
                    names = listed(dict.fromkeys(spectra.names[foreign][fitted]))
                    note(f"Foreign to {path.stem}: {names}.{neighbours().advice(nearest)}")
        return spectra

    return checked
