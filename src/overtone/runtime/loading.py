"""Opening a model file of any format."""

import os
from pathlib import Path

import numpy as np

from overtone.arrays import Floats
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.options.recipe import ModelLike
from overtone.runtime import curves, local  # noqa: F401 (a file may hold their operations)
from overtone.runtime.archive import LaterFormatError, read_archive
from overtone.runtime.format_1 import from_format_1
from overtone.runtime.model import Model
from overtone.runtime.record import decode

ModelSource = PathLike | ModelLike


def load(path: PathLike) -> Model:
    """Opens a model file, and checks that it still predicts what it did when it was saved.

    Parameters
    ----------
    path : str or path
        A file that `save` wrote. It holds only data, so opening it runs no code.

    Returns
    -------
    Model
        Ready to predict.
    """
    if not Path(path).is_file():
        raise OvertoneError(f"{path}: there is no such model file.")
    try:
        manifest, arrays = read_archive(path)
        rebuild = from_format_1 if manifest["overtone_format"] == 1 else decode
        model = rebuild(manifest["model"], arrays)
        _check_probe(model, np.array(manifest["probe_outputs"]))
    except LaterFormatError:
        raise
    except Exception as error:  # damage can surface as nearly any exception
        raise OvertoneError(
            f"{path} is damaged, or is not an Overtone model ({error}). "
            "Restore it from a copy, or calibrate again."
        ) from error
    return model


def opened(source: ModelSource) -> Model:
    """A model, from itself, from a result that has one, or from its file."""
    model = getattr(source, "model", source)
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise OvertoneError("Pass a model, or the path of its file.")
    return load(model)


def _check_probe(model: Model, expected: Floats) -> None:
    scale = max(abs(target.evidence.out_of_fold).max() for target in model.targets)
    if not np.allclose(model.probe_outputs(), expected, rtol=1e-6, atol=1e-6 * scale):
        raise ValueError("its probe spectrum gives another prediction than when it was saved")
    # A file with no digest can hold anything. What cannot answer must fail now, and not in use.
    _ = model.assess_probe(), model.warnings
