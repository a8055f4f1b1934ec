"""The record of how a model or another result was made."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Self

from overtone import __version__
from overtone.data.spectra import Spectra
from overtone.errors import each_once
from overtone.options.reading import Reading
from overtone.runtime.extraction import Extraction
from overtone.runtime.record import Keyed, Record


@dataclass(frozen=True)
class Ancestor(Record):
    """A model from which another was made."""

    parent: str  # its fingerprint
    parent_made: str
    done: str


@dataclass(frozen=True, eq=False)
class Provenance(Keyed):
    """When, with which software and from what."""

    date: str
    versions: dict[str, str]
    files: tuple[str, ...] = ()
    reading: Reading | None = None  # how they were read
    notes: tuple[str, ...] = ()
    data_fingerprint: str = ""  # of the spectra, axis, lab values and grouping that were fitted
    seed: int = 0
    history: tuple[Ancestor, ...] = ()
    first_fingerprint: str = ""  # by which a model of format 1 is still known
    extraction: Extraction | None = None  # if the spectra came from terahertz traces
    paths: tuple[str, ...] = ()  # the files and folders of spectra, as they were given

    @classmethod
    def now(cls, inputs: Sequence[Spectra] = (), notes: Iterable[str] = ()) -> Self:
        """With the files and notes of the spectra that were used, and the work's own notes."""
        return cls(
            datetime.now(UTC).isoformat(timespec="seconds"),
            _versions(),
            each_once(file for spectra in inputs for file in spectra.sources),
            inputs[0].reading if inputs else None,
            each_once([*(text for spectra in inputs for text in spectra.notes), *notes]),
            extraction=Extraction.of(inputs[0]) if inputs else None,
            paths=inputs[0].paths if inputs else (),
        )


@cache
def _versions() -> dict[str, str]:
    from importlib.metadata import version  # slow to import, and not needed to predict

    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "numba")}
    return {"overtone": __version__, "python": platform.python_version(), **libraries}
