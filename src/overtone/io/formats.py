"""Which reader a file needs, judged by its first bytes and then by its name."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from overtone.io import envi, instruments
from overtone.io.asd import read_asd
from overtone.io.foreign import check_not_foreign
from overtone.io.foss import read_foss
from overtone.io.grid import WORKBOOKS, check_file, reading_as
from overtone.io.jcamp import read_jcamp
from overtone.io.limits import check_limit
from overtone.io.matlab import read_matlab
from overtone.io.parts import Part, choose
from overtone.io.spectra_table import plain_export, read_table

_Reader = Callable[[Path, str | None], Iterator[Part]]
_JCAMP = rb"(?i)(\xef\xbb\xbf)?(\s*\$\$[^\r\n]*+)*\s*##(TITLE|JCAMP.?DX)\s*="
# For each format: how it starts, how its name ends, and its reader.
_FORMATS: dict[str, tuple[bytes, str, _Reader]] = {
    "Bruker OPUS": (rb"\x0a\x0a\xfe\xfe", "", instruments.read_vendor_file),
    "Thermo OMNIC": (rb"Spectral (Data|Exte) File", "spa spg srs", instruments.read_vendor_file),
    "PerkinElmer": (rb"PEPE", "sp", instruments.read_vendor_file),
    "JCAMP-DX": (_JCAMP, "dx jdx jcm jcamp", read_jcamp),
    "GRAMS SPC": (rb"(?!)", "spc", instruments.read_spc),
    "ASD": (rb"(ASD|as[2-8])(?=(?s:.)*\x00)", "asd", read_asd),
    "FOSS": (rb"(?!)", "nir cal", read_foss),
    "MATLAB": (rb"MATLAB \d", "mat", read_matlab),
}
_BY_SUFFIX = {f".{end}": kind for kind, (_, ends, _) in _FORMATS.items() for end in ends.split()}
_TEXT = (".csv", ".tsv", ".txt", ".dat", ".dpt", ".asc", ".prn", ".xy", ".tab", ".sed", ".sig")
_OCEAN_OPTICS = (".absorbance", ".transmission", ".reflection", ".scope")
SUFFIXES = {*_BY_SUFFIX, *_TEXT, *_OCEAN_OPTICS, *WORKBOOKS, ".parquet", ".hdr", ".sam"}


def is_candidate(path: Path) -> bool:
    """Whether a file that was found in a folder may hold spectra."""
    suffix = path.suffix.lower()
    if path.name.startswith((".", "~$")) or suffix == ".sam" or envi.header_of(path):
        return False
    if suffix == ".txt" and not path.stat().st_size:
        return False
    return suffix in SUFFIXES or suffix[1:].isdigit()


def read_file(
    path: Path, dataset: str | None, layout: str | None, rows: int | None, encoding: str | None
) -> Iterator[Part]:
    """The spectra in a file. Given `rows`, a wide table or a cube comes in parts of that size."""
    is_text = path.name.lower().endswith(_TEXT + _OCEAN_OPTICS)
    if is_text and layout != "rows" and (part := plain_export(path, dataset, encoding)):
        yield part
        return
    check_file(path, or_folder=True)
    with reading_as(path, "a file"), path.open("rb") as file:
        start = file.read(256)
    if re.match(rb"(\xef\xbb\xbf)?\s*ENVI", start) and path.suffix.lower() == ".hdr":
        choose(path, ["cube"], dataset)
        with reading_as(path, "ENVI"):
            yield from envi.read_envi(path, rows)
        return
    signed = (kind for kind, (magic, _, _) in _FORMATS.items() if re.match(magic, start))
    if not (kind := next(signed, None)):
        check_not_foreign(path, start)
        kind = _BY_SUFFIX.get(path.suffix.lower())
    if kind or not rows:
        check_limit(path, path.stat().st_size, "bytes")
    if kind:
        with reading_as(path, kind):
            yield from _FORMATS[kind][2](path, dataset)
    else:
        yield from read_table(path, dataset, layout, rows, encoding)
