"""The model file: a zip of one JSON manifest and `.npy` arrays. Opening it runs no code."""

import json
import zipfile
from pathlib import Path

import numpy as np

from overtone import __version__
from overtone.arrays import Floats, Values
from overtone.errors import OvertoneError
from overtone.files import PathLike, check_output, replacing
from overtone.runtime import curves, expansions  # noqa: F401 (a file may hold their operations)
from overtone.runtime.model import Model
from overtone.runtime.record import decode, encode

FORMAT = 1
MOST_UNPACKED_BYTES = 4 * 2**30
_MANIFEST = "manifest.json"


def save(model: Model, path: PathLike, overwrite: bool) -> None:
    """Writes the whole file, or leaves the earlier one."""
    check_output(path, model.made["files"], overwrite)
    arrays: list[Values] = []
    manifest = {
        "overtone_format": FORMAT,
        "model": encode(model, arrays),
        "probe_outputs": _probe_outputs(model).tolist(),
        "arrays": len(arrays),
    }
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1, allow_nan=False))
        for index, array in enumerate(arrays):
            with archive.open(f"arrays/{index}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: PathLike) -> Model:
    """Opens a model file, and checks that it still predicts what it did when it was saved."""
    if not Path(path).is_file():
        raise OvertoneError(f"{path}: there is no such model file.")
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, path)
    except OvertoneError:
        raise
    except Exception as error:  # damage can surface as nearly any exception
        raise OvertoneError(
            f"{path} is damaged, or is not an Overtone model ({error}). "
            "Restore it from a copy, or calibrate again."
        ) from error


def _read(archive: zipfile.ZipFile, path: PathLike) -> Model:
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["overtone_format"] > FORMAT:
        raise OvertoneError(
            f"{path} has format {manifest['overtone_format']}, and Overtone {__version__} reads "
            f"up to format {FORMAT}. Upgrade Overtone."
        )
    arrays = []
    for index in range(manifest["arrays"]):
        with archive.open(f"arrays/{index}.npy") as member:
            arrays.append(np.lib.format.read_array(member, allow_pickle=False))
            if member.read(1):  # reaching the end is also what verifies the checksum
                raise ValueError("an array is longer than its header says")
    model = decode(manifest["model"], arrays)
    expected = np.array(manifest["probe_outputs"])
    scale = max(abs(target.out_of_fold).max() for target in model.targets)
    if not np.allclose(_probe_outputs(model), expected, rtol=1e-6, atol=1e-6 * scale):
        raise ValueError("its probe spectrum gives another prediction than when it was saved")
    return model


def _probe_outputs(model: Model) -> Floats:
    # A centred linear model maps the mean spectrum to the mean value whatever its coefficients,
    # so a slightly bent copy goes with it.
    bent = model.probe * (1 + 1e-3 * np.cos(np.arange(len(model.probe))))
    probes = np.vstack([model.probe, bent])
    return np.hstack([target.operation(probes) for target in model.targets])
