"""From files and folders to one set of `Spectra`."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from overtone.arrays import Values
from overtone.data.dates import DATE, parse_dates
from overtone.data.spectra import Spectra, as_text
from overtone.errors import OvertoneError, counted, listed
from overtone.files import PathLike
from overtone.io import envi
from overtone.io.foreign import export_advice
from overtone.io.formats import is_candidate, read_file
from overtone.io.lab_sheet import LabSheet, join, settled, uncensored
from overtone.io.names import FOLDER, by_pattern, name_parts
from overtone.io.parts import NoSpectraError, Part, combine, written_cells
from overtone.io.zips import Unpacked, is_zip, unpacked
from overtone.notes import collected_notes, note
from overtone.options.calls import taking
from overtone.options.reading import Reading, ReadingInPieces

Paths = PathLike | Iterable[PathLike]
_DIGITS = re.compile(r"(\d+)")


@taking(Reading)
def read(paths: Paths, options: Reading) -> Spectra:
    """Reads tables, instrument files, and folders and zips of them.

    Parameters
    ----------
    paths : path or list of paths
        Files, folders or zips.

    Returns
    -------
    Spectra of shape (n_rows, n_points)
        With any lab values in its table.
    """
    with _Reader(each_path(paths), options) as reader, collected_notes() as notes:
        parts = [part for file in reader.files(None) for part in file]
        spectra = reader.spectra(parts, is_whole=True)
    spectra = spectra.where(options.where)
    return replace(spectra, notes=tuple(notes)) if notes else spectra


@taking(ReadingInPieces)
def read_chunks(paths: Paths, options: ReadingInPieces) -> Iterator[Spectra]:
    """As `read`, but a wide text table or a cube of more than `rows` spectra comes in pieces.

    Pieces keep the input's order, and the files between large ones form one piece. A sample's
    scans may fall in different pieces.

    Parameters
    ----------
    paths : path or list of paths
        Files, folders or zips.

    Returns
    -------
    iterator of Spectra
        Each piece is read when it is asked for.
    """
    return chunks_of(paths, options, by_axis=False)


def chunks_of(paths: Paths, options: ReadingInPieces, by_axis: bool) -> Iterator[Spectra]:
    """`read_chunks`. If `by_axis`, files of other axes or signals are parted, and not refused."""
    any_kept = False
    with _Reader(each_path(paths), options) as reader:
        pieces = _pieces(reader.files(options.rows))
        for parts, is_whole in _parted_by_axis(pieces) if by_axis else pieces:
            spectra = reader.spectra(parts, is_whole)
            if (kept := spectra.meeting(options.where)).any():
                any_kept = True
                yield spectra if kept.all() else spectra[kept]
    if not any_kept:
        spectra.where(options.where)  # which says why


def as_read(parts: list[Part], paths: list[Path], options: Reading) -> Spectra:
    """What another reader found in these paths, named and joined to lab values as by `read`."""
    with _Reader(paths, options) as reader:
        return reader.spectra(parts, is_whole=True)


def each_path(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _pieces(files: Iterator[Iterator[Part]]) -> Iterator[tuple[list[Part], bool]]:
    """Lists of parts, and whether each is all that there is."""
    small: list[Part] = []
    is_whole = True
    for file in files:
        start = list(islice(file, 2))
        if len(start) < 2:
            small += start
            continue
        if small:
            yield small, False
        small, is_whole = [], False
        while start:
            yield [start.pop(0)], False
        yield from (([part], False) for part in file)
    if small:
        yield small, is_whole


def _parted_by_axis(pieces: Iterable[tuple[list[Part], bool]]) -> Iterator[tuple[list[Part], bool]]:
    for parts, is_whole in pieces:
        kinds: dict[object, list[Part]] = {}
        for part in parts:
            # Some instruments move their axis a little at every scan.
            ends = f"{part.axis.min():.3g} {part.axis.max():.3g}"
            key = (len(part.axis), ends, part.unit, part.signal, part.is_percent)
            kinds.setdefault(key, []).append(part)
        yield from ((own, is_whole and len(kinds) == 1) for own in kinds.values())


class _Reader(ExitStack):
    """One reading of some files and folders. Zips stay unpacked until it ends."""

    def __init__(self, paths: list[Path], options: Reading) -> None:
        super().__init__()
        self.paths, self.options = paths, options

    @cached_property
    def sheet(self) -> LabSheet:
        return LabSheet(Path(self.options.reference or ""), self.options)

    @cached_property
    def root(self) -> str:
        """The folder that holds every file."""
        folders = [(p if p.is_dir() or is_zip(p) else p.parent).absolute() for p in self.paths]
        with suppress(ValueError):  # there is none for two drives
            return os.path.commonpath(folders).rstrip(os.sep) + os.sep
        return ""

    def files(self, rows: int | None) -> Iterator[Iterator[Part]]:
        """The parts of each file that holds spectra. A file that is named twice is read once."""
        seen, skipped, any_read = set(), [], False
        sheet = _identity(Path(self.options.reference)) if self.options.reference else None
        options = self.options
        for file, in_folder, archive in self._found():
            if (identity := _identity(file)) in seen:
                continue
            try:
                if in_folder and (identity == sheet or not is_candidate(file)):
                    raise NoSpectraError
                parts = read_file(file, options.dataset, options.layout, rows, options.encoding)
                parts = archive.named(parts) if archive else parts
                first = list(islice(parts, 1))
            except NoSpectraError:
                if not in_folder:
                    raise
                skipped += [] if envi.header_of(file) else [file.name]
            else:
                seen.add(identity)
                any_read |= bool(first)
                yield chain(first, parts)
        strays = f"Skipped {counted(len(skipped), 'file')} with no spectra: {listed(skipped)}."
        if not any_read:
            strays = f"{strays} {export_advice(skipped)}".strip()
            absence = f"There are no spectra in {listed(self.paths) or 'no files'}."
            raise OvertoneError(f"{absence} {strays}" if skipped else absence)
        if skipped:
            note(strays)

    def _found(self) -> Iterator[tuple[Path, bool, Unpacked | None]]:
        """Each file, whether it was found and not named, and the zip that it came from."""
        for path in dict.fromkeys(self.paths):
            files = list(_walk(path)) if path.is_dir() else []
            # Beside spectra a zip is most often their copy, which would double them.
            zips = [] if any(map(is_candidate, files)) else list(filter(is_zip, files or [path]))
            for zipped in zips:
                archive = self.enter_context(unpacked(zipped, self.options.encoding))
                yield from ((file, True, archive) for file in _walk(archive.folder))
            if path.is_dir():
                yield from ((file, True, None) for file in files if file not in zips)
            elif not zips:
                yield envi.header_of(path) or path, False, None

    def spectra(self, parts: list[Part], is_whole: bool) -> Spectra:
        """The parts as one set, with their samples' names and lab values."""
        name_parts(parts, self.options.name_column)
        if self.options.scan_pattern:
            for part in parts:
                part.facts["sample"] = by_pattern(
                    map(str, part.facts["sample"]), self.options.scan_pattern
                )
        _tell_folders_apart(parts)
        sources = list(dict.fromkeys(str(part.source or part.path) for part in parts))
        cubes = [str(envi.data_of(Path(s))) for s in sources if s.lower().endswith(".hdr")]
        spectra = combine(
            parts,
            self.options.unit,
            self.options.signal,
            sources=(*sources, *cubes),
            files=self._files_of(parts),
            paths=tuple(map(str, self.paths)),
            written=written_cells(parts),
            reading=self.options.part(Reading),
        )
        if self.options.censored or (self.options.replicates and not self.options.reference):
            spectra = self._with_own_values_settled(spectra)
        if self.options.reference:
            spectra = join(spectra, self.sheet, not self.options.scan_pattern, is_whole)
        return self._with_dates_in_order(spectra) if self.options.date_order else spectra

    def _files_of(self, parts: list[Part]) -> Values:
        """Each row's file, from the root."""
        here = str(Path.cwd()).rstrip(os.sep) + os.sep
        paths = [str(p.path) if p.path.is_absolute() else here + str(p.path) for p in parts]
        files = [path.removeprefix(self.root).replace(os.sep, "/") for path in paths]
        return np.array(files, dtype=object).repeat([len(part.values) for part in parts])

    def _with_own_values_settled(self, spectra: Spectra) -> Spectra:
        table, errors = spectra.table.copy(), {}
        for name in table.columns[1:]:
            cells = table[name] = uncensored(table[name], self.options.censored)
            if self.options.replicates and not self.options.reference and cells.dtype.kind == "f":
                # A value that stands beside several scans is still one analysis.
                once = (cells.notna() & ~table.duplicated(["sample", name])).to_numpy()
                means, error = settled(cells[once], spectra.names[once], self.options.replicates)
                if error is not None:
                    table[name], errors[name] = means.reindex(spectra.names).to_numpy(), error
        return replace(spectra, table=table, lab_errors=errors)

    def _with_dates_in_order(self, spectra: Spectra) -> Spectra:
        table = spectra.table.copy()
        for name in table.columns[1:]:
            texts = as_text(table[name])
            if texts.any() and all(DATE.match(t) and t[0].isdigit() for t in texts.unique() if t):
                dates = parse_dates(table[name], self.options.date_order)
                table[name] = as_text(dates).str.removesuffix(" 00:00:00").replace("", None)
        return replace(spectra, table=table)


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):  # which reading it explains
        return path
    return (status.st_dev, status.st_ino or path.resolve())


def _walk(folder: Path) -> Iterator[Path]:
    """Files in the order of their numbers: B2 before B10. Hidden folders are left alone."""

    def order(name: str) -> list[str]:
        return [piece.zfill(20) if piece.isdigit() else piece for piece in _DIGITS.split(name)]

    def refuse(error: OSError) -> None:
        raise OvertoneError(f"{error.filename} cannot be read: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted((f for f in folders if not f.startswith((".", "__MACOSX"))), key=order)
        yield from map(Path(parent).joinpath, sorted(names, key=order))


def _tell_folders_apart(parts: list[Part]) -> None:
    """lot1/A.spa and lot2/A.spa are two samples, unless a lab sheet lists just A."""
    unnamed = [part for part in parts if not part.is_named]
    if len({part.facts["sample"][0] for part in unnamed}) == len(unnamed):
        return
    homes: dict[str, set[str]] = {}
    for part in unnamed:
        homes.setdefault(part.facts["sample"][0], set()).add(os.path.dirname(part.path))  # noqa: PTH120
    for part in unnamed:
        if len(folders := homes[part.facts["sample"][0]]) > 1:
            root = os.path.commonpath([Path(folder).resolve() for folder in folders])
            folder = part.path.parent.resolve().relative_to(root).as_posix()
            part.facts["sample"] = [folder + FOLDER + name for name in part.facts["sample"]]
