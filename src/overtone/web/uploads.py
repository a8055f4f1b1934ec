"""Uploaded files, kept under their own names, which name the samples."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from overtone.errors import OvertoneError

MOST_FILES = 20_000
FILES_SCHEMA = {"type": "array", "items": {"type": "string", "format": "binary"}}


def files_in(form: FormData, field: str) -> list[UploadFile]:
    """A browser sends a nameless file for a field that was left empty."""
    return [one for one in form.getlist(field) if isinstance(one, UploadFile) and one.filename]


def keep(uploads: Iterable[UploadFile], folder: Path) -> Path:
    """Writes the files into `folder`, and returns what to read: the only file, or the folder."""
    paths = []
    for upload in uploads:
        name = upload.filename or ""
        parts = re.split(r"[/\\]", name)
        path = folder.joinpath(*parts)
        odd = any(not part.strip(". ") or re.search(r"[\x00-\x1f]", part) for part in parts)
        if odd or (os.name == "nt" and (":" in name or path.is_reserved())):
            raise OvertoneError(f"{name!r} cannot be used as a file's name. Rename the file.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                shutil.copyfileobj(upload.file, file)
        except FileExistsError:
            raise OvertoneError(f"Two files are named {name}. Rename one of them.") from None
        except OSError as error:
            raise OvertoneError(f"{name} could not be kept: {error.strerror}.") from None
        paths.append(path)
    return paths[0] if len(paths) == 1 else folder


def as_sent(message: str, folders: Iterable[Path]) -> str:
    """A message with the files named as their sender knows them."""
    for folder in folders:
        message = message.replace(f"{folder}{os.sep}", "").replace(str(folder), "these files")
    return message
