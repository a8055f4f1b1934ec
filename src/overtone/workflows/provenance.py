"""The record of how a model was made."""

import hashlib
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from overtone import __version__

if TYPE_CHECKING:
    from overtone.workflows.study import Study


def made_from(studies: list["Study"]) -> dict[str, Any]:
    """The fingerprint covers the spectra, axis, lab values and grouping that were fitted."""
    digest, files = hashlib.sha256(), []
    for study in studies:
        data = study.data
        digest.update(study.fingerprints.tobytes())
        for numbers in (data.axis, data.y, data.samples, data.groups):
            digest.update(numbers.astype("<f8").tobytes())
        digest.update("\0".join(map(str, data.classes)).encode())
        files += [
            f for part in (study.calibration, study.test) if part for f in part.spectra.sources
        ]
    made = {"files": list(dict.fromkeys(files)), "data_fingerprint": digest.hexdigest()}
    return stamp() | made | {"seed": int(studies[0].seed)}


def stamp() -> dict[str, Any]:
    """When, and with which software."""
    return {"date": datetime.now(UTC).isoformat(timespec="seconds"), "versions": _versions()}


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}
    return {"overtone": __version__, "python": platform.python_version(), **libraries}
