"""Commands that start a server."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from overtone.cli.arguments import WORK_FOLDER, LabFolder, WorkPath
from overtone.cli.terminal import tell

Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
Host = Annotated[str, Option(metavar="ADDRESS", help="Any but this computer's own needs a token.")]
Token = Annotated[
    str | None, Option(envvar="OVERTONE_TOKEN", help="A secret that every request must carry.")
]


def app(
    folder: WorkPath = WORK_FOLDER,
    port: Port = 8350,
    browser: Annotated[bool, Option(help="Open the page in the web browser.")] = True,
    host: Host = "127.0.0.1",
    token: Token = None,
    watch: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="An instrument's folder, to measure from.")
    ] = None,
    backups: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where backups go: best on another disk.")
    ] = None,
) -> None:
    """Open Overtone as a page in the web browser."""
    import webbrowser
    from threading import Thread

    from overtone.app.pages import local_app
    from overtone.web.guard import Access
    from overtone.web.server import listen

    def ready(address: str) -> None:
        tell(f"Overtone is at {address} and keeps its work in {folder}, until Ctrl-C.")
        if browser:  # opening some browsers waits until they close
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    listen(local_app(folder, Access(host, token), watch or (), backups), host, port, ready)


def serve(
    models: Annotated[
        list[Path],
        Argument(metavar="MODEL...", help="Model files, or a folder with one for each product."),
    ],
    port: Port = 8351,
    host: Host = "127.0.0.1",
    token: Token = None,
    lab: LabFolder = None,
) -> None:
    """Answer requests for predictions, over HTTP."""
    from overtone.line.endpoint import line_app
    from overtone.web.guard import Access
    from overtone.web.server import listen

    def ready(address: str) -> None:
        tell(f"Serving at {address} (see /openapi.json). Stop with Ctrl-C.")

    listen(line_app(models, Access(host, token), lab), host, port, ready)
