"""Uploaded files, kept under their own names, which name the samples."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from overtone import windows
from overtone.errors import OvertoneError

MOST_FILES = 20_000
_DEEPEST = 16
FILES_SCHEMA = {"type": "array", "items": {"type": "string", "format": "binary"}}


def files_in(form: FormData, field: str) -> list[UploadFile]:
    """A browser sends a nameless file for a field that was left empty."""
    return [one for one in form.getlist(field) if isinstance(one, UploadFile) and one.filename]


def keep(uploads: Iterable[UploadFile], folder: Path) -> Path:
    """Writes the files into `folder`, and returns what to read: the only file, or the folder."""
    uploads = list(uploads)
    paths = [folder.joinpath(*_parts(upload.filename or "")) for upload in uploads]
    for upload, path in zip(uploads, paths, strict=True):
        name = upload.filename
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                shutil.copyfileobj(upload.file, file)
        except FileExistsError:
            raise OvertoneError(f"Two files are named {name}. Rename one of them.") from None
        except OSError as error:
            advice = windows.advice_on(error)
            raise OvertoneError(f"{name} could not be kept: {error.strerror}.{advice}") from None
    return paths[0] if len(paths) == 1 else folder


def _parts(name: str) -> list[str]:
    """The folders and the file, none of which may lead elsewhere."""
    parts = re.split(r"[/\\]", name)
    is_odd = len(parts) > _DEEPEST or re.search(r"[\x00-\x1f]", name)
    if is_odd or any(not part.strip(". ") or windows.is_reserved(part) for part in parts):
        raise OvertoneError(f"{name!r} cannot be used as a file's name. Rename the file.")
    return parts


def as_sent(message: str, folders: Iterable[Path]) -> str:
    """A message with the files named as their sender knows them."""
    for folder in folders:
        message = message.replace(f"{folder}{os.sep}", "").replace(str(folder), "these files")
    return message
