"""Commands that start a server."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from overtone.cli.terminal import tell

Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
Host = Annotated[str, Option(metavar="ADDRESS", help="Any but this computer's own needs a token.")]
Token = Annotated[
    str | None, Option(envvar="OVERTONE_TOKEN", help="A secret that every request must carry.")
]


def serve(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Model files.")],
    port: Port = 8351,
    host: Host = "127.0.0.1",
    token: Token = None,
) -> None:
    """Answer requests for predictions, over HTTP."""
    from overtone.app.guard import Access
    from overtone.app.line import line_app
    from overtone.app.server import listen

    def ready(address: str) -> None:
        tell(f"Serving at {address} (see /openapi.json). Stop with Ctrl-C.")

    listen(line_app(models, Access(host, token)), host, port, ready)


COMMANDS = (serve,)
