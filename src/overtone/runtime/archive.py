"""The model file: a zip of one JSON manifest and `.npy` arrays. Opening it runs no code."""

import io
import json
import zipfile
from functools import lru_cache

import numpy as np

from overtone import __version__
from overtone.arrays import Floats, Values
from overtone.errors import OvertoneError
from overtone.files import PathLike, replacing
from overtone.runtime.record import Json, Record, digest, encode

FORMAT = 2
MOST_UNPACKED_BYTES = 4 * 2**30
_MANIFEST = "manifest.json"


class LaterFormatError(OvertoneError):
    """A sound file, from a later version."""


def write_archive(path: PathLike, model: Record, probe_outputs: Floats) -> None:
    """Writes the whole file, or leaves the earlier one."""
    arrays: list[Values] = []
    manifest = {
        "overtone_format": FORMAT,
        "model": encode(model, arrays),
        "probe_outputs": probe_outputs.tolist(),
        "arrays": len(arrays),
    }
    manifest["digest"] = digest(manifest, arrays)
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1, allow_nan=False))
        for index, array in enumerate(arrays):
            with archive.open(f"arrays/{index}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(path: PathLike) -> tuple[Json, list[Values]]:
    """The manifest and its arrays, if they are as they were saved."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["overtone_format"] > FORMAT:
            raise LaterFormatError(
                f"{path} has format {manifest['overtone_format']}, and Overtone {__version__} "
                f"reads up to format {FORMAT}. Upgrade Overtone."
            )
        arrays = [_array(archive.read(f"arrays/{at}.npy")) for at in range(manifest["arrays"])]
    stated = manifest.pop("digest", None)
    has_none = stated is None and manifest["overtone_format"] == 1
    if not has_none and stated != digest(manifest, arrays):
        raise ValueError("it was changed after it was saved")
    return manifest, arrays


def _array(content: bytes) -> Values:
    """From a `.npy` file. One of another length than it states, is refused."""
    start = 10 + int.from_bytes(content[8:10], "little")
    shape, is_fortran, dtype = _header(content[:start])
    if dtype.hasobject:
        raise ValueError("an array holds objects, which only allow_pickle would open")
    values = np.frombuffer(content, dtype, offset=start)
    return values.reshape(shape, order="F" if is_fortran else "C").copy(order="K")


@lru_cache(maxsize=1024)  # parsing them was a third of opening a model, and shapes repeat
def _header(content: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    return np.lib.format.read_array_header_1_0(file)
