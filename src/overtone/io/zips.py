"""A zip archive as a folder, whose files are named as members and never by where they lie."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from overtone.errors import OvertoneError
from overtone.io.grid import reading_as
from overtone.io.limits import check_limit
from overtone.io.parts import Part
from overtone.notes import collected_notes, note

_SMALL = 5 * 10**7  # bytes, which may be packed as tightly as they like


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


@dataclass(frozen=True)
class Unpacked:
    archive: Path
    folder: Path

    def named(self, parts: Iterator[Part]) -> Iterator[Part]:
        """The parts of one member. They, and all that is said of them, name it in the archive."""
        while True:
            try:
                with collected_notes(quiet=True) as notes:
                    part = next(parts, None)
            except OvertoneError as error:
                raise type(error)(self._as_member(str(error))) from None
            for text in notes:
                note(self._as_member(text))
            if part is None:
                return
            part.path, part.source = Path(self._as_member(str(part.path))), self.archive
            part.origins = list(map(self._as_member, part.origins))
            yield part

    def _as_member(self, text: str) -> str:
        return text.replace(str(self.folder), str(self.archive))


@contextmanager
def unpacked(path: Path, encoding: str | None) -> Iterator[Unpacked]:
    """Some libraries read only real files, so the members lie in a temporary folder meanwhile."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with (
            reading_as(path, "a zip archive"),
            zipfile.ZipFile(path, metadata_encoding=encoding) as archive,
        ):
            for member in _checked_members(path, archive):
                _extract(path, archive, member, folder)
        yield Unpacked(path, Path(folder))


def _checked_members(path: Path, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members, seen = archive.infolist(), set()
    size = sum(member.file_size for member in members)  # zipfile unpacks no more than is stated
    check_limit(path, len(members), "files")
    check_limit(path, size, "unpacked bytes")
    if size > _SMALL:
        check_limit(path, size // path.stat().st_size, "times its packed size")
    for member in members:
        member.filename = member.filename.replace("\\", "/")  # as some Windows programs write
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts:
            raise OvertoneError(
                f'{path} holds "{member.filename}", which leads outside it. Pack the folder again.'
            )
        if name in seen and not member.is_dir():
            raise OvertoneError(f'{path} holds "{member.filename}" twice. Rename one of the two.')
        seen.add(name)
    return members


def _extract(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: str) -> None:
    try:
        archive.extract(member, folder)
    except RuntimeError:
        raise OvertoneError(
            f"{path} has a password, or an unusual compression. Unpack it, and give the folder."
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise OvertoneError(
            f"{path / member.filename} is damaged: it is not what the archive lists. "
            "Pack or copy the archive again."
        ) from None
