"""What the app and the endpoint share: plain errors, and listening."""

import mimetypes
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from overtone import __version__
from overtone.errors import OvertoneError
from overtone.runtime.record import Json
from overtone.web.guard import Access, Guard

_REFUSED = (
    OvertoneError,
    HTTPException,
    ValidationError,
    RequestValidationError,
    MemoryError,
    ClientDisconnect,
)
_MESSAGE_END = 1000  # characters


class Refusal(BaseModel):
    """What is wrong, where, and what to do."""

    error: str


def guarded_app(title: str, access: Access, most_bytes: int, **settings: Any) -> FastAPI:
    """An app with no routes yet, which answers every mistake with one message."""
    # On Windows these come from the registry, where other programs often set them wrongly.
    for suffix, media_type in {".js": "javascript", ".css": "css", ".html": "html"}.items():
        mimetypes.add_type(f"text/{media_type}", suffix)
    app = FastAPI(
        title=title,
        version=__version__,
        docs_url=None,  # these two pages would load scripts from the internet
        redoc_url=None,
        responses={"4XX": {"model": Refusal, "description": "Refused"}},
        **settings,
    )
    app.add_middleware(Guard, access=access, most_bytes=most_bytes)
    for kind in _REFUSED:
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ValidationError | RequestValidationError):
        return JSONResponse({"error": first_fault(error)}, 422)
    if isinstance(error, MemoryError):
        return JSONResponse({"error": "The server lacks the memory for this. Send less."}, 413)
    if isinstance(error, ClientDisconnect):
        return JSONResponse(None, 400)  # which nobody is left to read
    # A message may quote a cell of any length, or a name that is no Unicode.
    message = str(error).encode(errors="backslashreplace").decode()
    if len(message) > 2 * _MESSAGE_END:
        message = f"{message[:_MESSAGE_END]}…{message[-_MESSAGE_END:]}"
    return JSONResponse({"error": message}, 422)


def refusals_as_pages(app: FastAPI, page: Callable[..., Response]) -> None:
    """A browser that opens a bad address gets `page(message=...)`, where a program gets JSON."""

    async def refuse(request: Request, error: Exception) -> Response:
        if "text/html" not in request.headers.get("accept", ""):
            return await _refuse(request, error)
        is_plain = isinstance(error, OvertoneError)
        return page(message=error if is_plain else "Nothing is at this address.")

    for kind in _REFUSED:
        app.add_exception_handler(kind, refuse)


def first_fault(error: ValidationError | RequestValidationError, *within: object) -> str:
    """Where in a request the first bad value is, and what is wrong with it."""
    first = error.errors()[0]
    place = ".".join(map(str, [*within, *first["loc"]]))[:200] or "The request"
    return f"{place}: {first['msg']}."


def request_body(media_type: str, schema: Json) -> Json:
    """Describes to OpenAPI the body of a route that reads its own."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def listen(app: FastAPI, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Serves until Ctrl-C. `ready` gets the address once it takes connections."""
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OvertoneError(
            f"Cannot listen on {name}:{port}: {error.strerror}. If Overtone is running already, "
            "use that one. Otherwise choose another --port."
        ) from None
    # Or each answer's body would wait some 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, proxy_headers=False, ws="none"
    )
    with listener, suppress(KeyboardInterrupt):
        ready(f"http://{name}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
