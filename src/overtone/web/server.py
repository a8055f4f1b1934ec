"""What the app and the endpoint share: plain errors, and listening."""

import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from overtone import __version__
from overtone.errors import OvertoneError
from overtone.runtime.record import Json
from overtone.web.guard import Access, Guard


class Refusal(BaseModel):
    """What is wrong, where, and what to do."""

    error: str


def guarded_app(title: str, access: Access, most_bytes: int, **settings: Any) -> FastAPI:
    """An app with no routes yet, which answers every mistake with one message."""
    app = FastAPI(
        title=title,
        version=__version__,
        docs_url=None,  # these two pages would load scripts from the internet
        redoc_url=None,
        responses={"4XX": {"model": Refusal, "description": "Refused"}},
        **settings,
    )
    app.add_middleware(Guard, access=access, most_bytes=most_bytes)
    for kind in (OvertoneError, HTTPException, ValidationError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ValidationError | RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "The request"
        return JSONResponse({"error": f"{place}: {first['msg']}."}, 422)
    return JSONResponse({"error": str(error)}, 422)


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
