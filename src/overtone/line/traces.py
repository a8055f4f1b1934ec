"""The form fields that come with terahertz traces."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from starlette.datastructures import UploadFile

from overtone.errors import OvertoneError
from overtone.line.reader import check_shapes
from overtone.options.reading import ReadingForModel
from overtone.runtime.model import Model
from overtone.terahertz.units import millimetres
from overtone.web import uploads
from overtone.workflows.reading_traces import are_traces

_FILE, _NUMBER = uploads.FILES_SCHEMA["items"], {"type": "number"}
TRACE_FIELDS = {
    "blank": _FILE,
    "thickness": {"anyOf": [_NUMBER, _FILE]},
    "blank_thickness": _NUMBER,
    "blank_index": _NUMBER,
}
_MOST_CHARACTERS = 50


def trace_settings(
    fields: Mapping[str, list[UploadFile]],
    path: Path,
    folder: Path,
    model: Callable[[], Model | None],
) -> ReadingForModel | None:
    """None unless `path` holds traces. A blank and a table of thicknesses are kept in `folder`."""
    given: dict[str, Any] = {}
    for name, schema in TRACE_FIELDS.items():
        parts = [one for key, own in fields.items() if key.replace("-", "_") == name for one in own]
        if len(parts) > 1:
            raise OvertoneError(f'"{name}" came {len(parts)} times. Send it once.')
        for part in parts:
            if part.filename and schema is not _NUMBER:
                check_shapes(parts)
                given[name] = uploads.keep(parts, folder)
            elif schema is _FILE:
                raise OvertoneError(f'Send "{name}" as a file. With curl: -F {name}=@FILE')
            else:
                given[name] = _number(name, part)
    if not are_traces([path], ReadingForModel(**given)):
        return None
    return ReadingForModel(**given, model=model())


def _number(name: str, part: UploadFile) -> float:
    """Text is never taken for a path, which would be the server's own."""
    text = part.file.read(_MOST_CHARACTERS).decode(errors="replace")
    if (number := millimetres(text)) is None:
        raise OvertoneError(f'"{name}" came as the text "{text}", which is not a number.')
    return number
