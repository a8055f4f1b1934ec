"""The files in a multipart body.

Starlette's parser steps through headers, and whatever looks like a boundary, in Python: a bad body
can keep it busy for minutes. This one only searches.
"""

import re
from io import BytesIO

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from overtone.web.uploads import MOST_FILES

_MOST_HEADER_BYTES = 2048
_BOUNDARY = re.compile(r'multipart/form-data\s*;.*?\bboundary="?([^";]{1,200})', re.I)
_DISPOSITION = re.compile(rb"\r\n(?i:content-disposition):([^\r]*)")
_VALUE = rb' *(?:"((?:[^"\\]++|\\.)*+)"|([^;\s]*+))'
_NAME, _FILE_NAME = (
    re.compile(rb"(?i); *+%s=%s" % (key, _VALUE)) for key in (b"name", b"filename")
)


def fields_of(body: bytes, content_type: str) -> dict[str, list[UploadFile]]:
    """The parts of each field. Text has no file name. A body of another type has no fields."""
    if not content_type.lower().startswith("multipart/form-data"):
        return {}
    if not (boundary := _BOUNDARY.match(content_type)):
        raise _broken()
    fields: dict[str, list[UploadFile]] = {}
    for start, stop in _parts(body, b"--" + boundary[1].strip().encode("latin-1")):
        blank = body.find(b"\r\n\r\n", start, min(stop + 2, start + _MOST_HEADER_BYTES))
        if blank < 0 or not (disposition := _DISPOSITION.search(body, start, blank)):
            raise _broken()
        name, content = _value(_FILE_NAME, disposition[1]), body[blank + 4 : stop]
        if name or content:  # a browser also sends the fields that were left empty
            part = UploadFile(BytesIO(content), filename=name)
            fields.setdefault(_value(_NAME, disposition[1]), []).append(part)
    return fields


def _parts(body: bytes, boundary: bytes) -> list[tuple[int, int]]:
    """Where each starts and stops, from the line end before its headers."""
    parts: list[tuple[int, int]] = []
    at = body.find(boundary)
    while at >= 0 and len(parts) <= MOST_FILES:
        start = at + len(boundary)
        if body.startswith(b"--", start):
            return parts
        if (stop := body.find(b"\r\n" + boundary, start)) < 0:
            break
        parts.append((start, stop))
        at = stop + 2
    if len(parts) > MOST_FILES:
        raise HTTPException(400, f"More than {MOST_FILES:,} files came. Send fewer at a time.")
    raise _broken()


def _value(pattern: re.Pattern[bytes], disposition: bytes) -> str:
    found = pattern.search(disposition)
    value = found[1] or found[2] or b"" if found else b""
    value = value.replace(b"\\\\", b"\\").replace(b'\\"', b'"')
    try:
        text = value.decode()
    except UnicodeDecodeError:
        text = value.decode("latin-1")
    # Some clients on Windows send a file's whole path.
    return text.rpartition("\\")[2] if text[1:3] == ":\\" or text.startswith("\\\\") else text


def _broken() -> HTTPException:
    return HTTPException(400, "The multipart body is cut short or malformed. Send it again.")
