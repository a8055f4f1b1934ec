"""What every request must pass: its host, its origin, the token and the limit on its size."""

import base64
import hmac
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from overtone.errors import OvertoneError

LOOPBACK = "127.0.0.1"
SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Access:
    """Where a server listens, and who may use it."""

    host: str = LOOPBACK
    token: str | None = None

    def __post_init__(self) -> None:
        if not (self.token or is_loopback(self.host)):
            raise OvertoneError(
                f"Other computers could reach {self.host or 'that address'}, so it needs a token. "
                "Put a long random one in OVERTONE_TOKEN, or give it with --token."
            )
        if self.token and len(self.token) < SHORTEST_TOKEN:
            raise OvertoneError(f"Give a token of at least {SHORTEST_TOKEN} characters.")

    def refusal(self, headers: dict[bytes, bytes]) -> tuple[int, str] | None:
        """The status and the reason, if a request may not pass."""
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        # A web site can point its own name at 127.0.0.1, but the browser then sends that name.
        if is_loopback(self.host) and not is_loopback(_name_in(host)):
            return 403, f"This server answers only as localhost or {LOOPBACK}."
        if origin is not None and origin not in (b"http://" + host, b"https://" + host):
            return 403, "This server takes no requests from other web sites."
        if self.token:
            given = _token_in(headers.get(b"authorization", b""))
            if not hmac.compare_digest(given, self.token.encode()):
                return 401, "Send the token as `Authorization: Bearer TOKEN`, or as the password."
        return None


def is_loopback(host: str) -> bool:
    if host.lower() in ("localhost", LOOPBACK):
        return True
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return False


def _name_in(host: bytes) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host.decode()}").hostname or ""
    return ""


def _token_in(authorization: bytes) -> bytes:
    """A program sends a bearer token. A browser asks for a password, and sends that."""
    scheme, _, given = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(given).partition(b":")[2]
    return given


@dataclass
class Guard:
    """Plain ASGI middleware, which costs a request next to nothing."""

    app: ASGIApp
    access: Access
    most_bytes: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        headers, received = dict(scope["headers"]), 0
        refusal = self.access.refusal(headers)
        if not refusal and int(headers.get(b"content-length", 0)) > self.most_bytes:
            refusal = 413, too_large(self.most_bytes)
        if refusal:
            status, reason = refusal
            ask = {"WWW-Authenticate": 'Basic realm="Overtone"'} if status == 401 else None
            return await JSONResponse({"error": reason}, status, ask)(scope, receive, send)

        async def counting() -> Message:  # a request need not state its length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self.most_bytes:
                raise HTTPException(413, too_large(self.most_bytes))
            return message

        return await self.app(scope, counting, send)


def too_large(most_bytes: int) -> str:
    return (
        f"That is more than {most_bytes / 1e6:,g} MB, which is the limit for one upload. "
        "Send less at a time, or use the overtone command."
    )
