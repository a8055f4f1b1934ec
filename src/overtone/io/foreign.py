"""Formats that labs bring and Overtone cannot read, each with the export that it can."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from overtone.errors import OvertoneError


class _Foreign(NamedTuple):
    name: str
    export: str
    suffixes: str = ""
    start: bytes = rb"(?!)"


_OLE = rb"\xd0\xcf\x11\xe0"  # Microsoft's container, which old workbooks use too
_AS_JCAMP, _AS_TEXT = "the spectra as JCAMP-DX", "the spectra as text or CSV"
_SOURCE = "the calibration's spectra and lab values as JCAMP-DX or text, and calibrate on those"
_UNPACK = "its contents to a folder, and give that folder"
_NIRCAL = _Foreign("a Büchi NIRCal project", _AS_JCAMP, start=rb"(?is).{0,64}NIRCAL.*\x00")
_SHIMADZU = _Foreign("a Shimadzu UVProbe or LabSolutions file", _AS_TEXT, "ispd irs smf vspd uvd")
_FORMATS = (
    _NIRCAL,
    _SHIMADZU,
    _Foreign("a Büchi NIRCal spectra file", _AS_JCAMP, "nsf"),
    _Foreign("an Unscrambler file", "the matrix as JCAMP-DX, MATLAB or text", "unsb uns 00d"),
    _Foreign("a JASCO Spectra Manager file", _AS_JCAMP, "jws jwb", rb"L~S "),
    _Foreign("an Agilent Cary file", _AS_TEXT, "dsw bsw dsn bsn", rb".Varian UV-VIS"),
    _Foreign("an Agilent MicroLab or Resolutions Pro file", "the spectra as SPC", "a2r bsp"),
    _Foreign("an Agilent ChemStation file", _AS_TEXT, "sd kd"),
    _Foreign("a Metrohm or FOSS Vision file", _AS_JCAMP, "da cn"),
    _Foreign("a WinISI equation or library file", "the .cal file behind it", "eqa pca lib plf"),
    _Foreign("a WinISI standardisation file", "the standardised spectra as .nir", "std"),
    _Foreign("a Bruker QUANT or IDENT method", _SOURCE, "q2 q1 faa"),
    _Foreign("a Thermo TQ Analyst method", _SOURCE, "qnt"),
    _Foreign("a SIMCA project", "the data set as Excel or text", "usp"),
    _Foreign("a PerkinElmer Spotlight image", "the spectra as .sp or text", "fsm"),
    _Foreign("a VIAVI MicroNIR file", _AS_TEXT, "sam"),
    _Foreign("an Avantes AvaSoft file", _AS_TEXT, "raw8 rfl8 abs8 trm8 irr8 rwd8 roh"),
    _Foreign("an Ocean Optics processed spectrum", _AS_TEXT, "procspec"),
    _Foreign("a Renishaw WiRE file", _AS_TEXT, "wdf", rb"WDF1"),
    _Foreign("a Horiba LabSpec file", _AS_TEXT, "l6s l6m ngs"),
    _Foreign("an Origin project", "the worksheet as CSV", "opj opju", rb"CPYU?A \d"),
    _Foreign("an R data file", "the table with write.csv", "rdata rda rds"),
    _Foreign(
        "a database, as Perten and Metrohm software keep",
        "the spectra as JCAMP-DX, Excel or text",
        "mdb accdb mdf sdf fdb",
        rb"SQLite format 3|\x00\x01\x00\x00Standard (Jet|ACE)",
    ),
    _Foreign("a NumPy array", "it as CSV, with the axis as headers", "npy npz", rb"\x93NUMPY"),
    _Foreign("a 7-Zip or RAR archive", _UNPACK, "7z rar", rb"7z\xbc\xaf|Rar!\x1a"),
    _Foreign("a dotTHz file of time traces", "spectra from it with overtone thz", "thz"),
    _Foreign("an HDF5 or netCDF file", _AS_TEXT, "h5 hdf5 nc cdf", rb"\x89HDF|CDF[\x01\x02]"),
)
_BY_SUFFIX = {f".{suffix}": one for one in _FORMATS for suffix in one.suffixes.split()}
_STARTS = [(re.compile(one.start), one) for one in _FORMATS]


def check_not_foreign(path: Path, start: bytes) -> None:
    """Refuses a known format, by its first bytes, or by its name unless it holds text."""
    suffix = path.suffix.lower()
    signed = next((one for pattern, one in _STARTS if pattern.match(start)), None)
    if suffix == ".spc" and re.match(_OLE, start):
        signed = _SHIMADZU
    is_binary = re.search(rb"[\x00-\x08]", start) and start[:2] not in (b"\xff\xfe", b"\xfe\xff")
    if found := (_BY_SUFFIX.get(suffix) if is_binary else None) or signed:
        raise OvertoneError(_advice(path, found))


def advice_on(names: Iterable[str]) -> str:
    """What to do about the first of these files whose name is that of a known format."""
    known = ((name, _BY_SUFFIX.get(Path(name).suffix.lower())) for name in names)
    return next((_advice(name, found) for name, found in known if found), "")


def unknown_layout(path: Path, kind: str) -> OvertoneError:
    """The refusal of a file that has a readable format's name, and other contents."""
    others = {".nir": "Büchi NIRCal's", ".spc": "Shimadzu's"}.get(path.suffix.lower())
    return OvertoneError(
        f"{path} is in no layout of {kind} that Overtone knows, and may be "
        f"{others or 'from other software'}. Export {_AS_JCAMP} or text."
    )


def _advice(place: object, found: _Foreign) -> str:
    return (
        f"{place} seems to be {found.name}, which Overtone cannot read as spectra. "
        f"Export {found.export}."
    )
