"""What the lab's pages share: how a page is drawn, and how a form is taken."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import quote, unquote

import pandas as pd
from fastapi import FastAPI, HTTPException, Path as InAddress, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from overtone.app.forms import entered
from overtone.app.runs import Run, WorkFolder
from overtone.app.tasks import TASKS
from overtone.errors import OvertoneError
from overtone.files import file_stem
from overtone.io.writing import write_table
from overtone.lab.versions import NotStoredError
from overtone.notes import collected_notes
from overtone.options.reading import ReadingTraces
from overtone.spelling import spelled_by
from overtone.web import uploads

SPECTRA_FIELDS = ("data", "blank", "thickness")
_LARGEST = 2**63 - 1  # that SQLite takes
Number = Annotated[int, InAddress(ge=0, le=_LARGEST)]
Count = Annotated[int, Query(ge=0, le=_LARGEST)]
Action = Callable[..., str | int]  # it gives the next address, or the number of a run to follow
_TABLES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_A_SHIFT = 8 * 3600  # seconds for which a browser offers the last name again


@dataclass(frozen=True)
class Site:
    app: FastAPI
    work: WorkFolder
    page: Callable[..., Response]

    def get(self, path: str) -> Callable[[Callable[..., Response]], Any]:
        """A page. What it cannot show, it says in a page too."""

        def add(show: Callable[..., Response]) -> Any:
            @wraps(show)
            def shown(**given: object) -> Response:
                try:
                    with spelled_by(_SPELLER), collected_notes(quiet=True):
                        return show(**given)
                except OvertoneError as error:
                    status = 404 if isinstance(error, NotStoredError) else 422
                    return self.page("missing", status, message=error)

            return self.app.get(path, include_in_schema=False)(shown)

        return add

    def post(self, path: str) -> Callable[[Action], Action]:
        """A form's action, which takes the form and any `number` in its address."""

        def add(act: Action) -> Action:
            def acting(sent: FormData, **given: int) -> str | int:
                with spelled_by(_SPELLER), collected_notes(quiet=True):
                    try:
                        return act(sent, **given)
                    except OSError as error:
                        raise OvertoneError(str(error)) from error

            @self.app.post(path, name=act.__name__, include_in_schema=False)
            async def posted(request: Request) -> Response:
                given = {name: _number(text) for name, text in request.path_params.items()}
                async with request.form(max_files=uploads.MOST_FILES) as sent:
                    then, who = await run_in_threadpool(acting, sent, **given), text_in(sent, "who")
                answer = JSONResponse({"number" if isinstance(then, int) else "next": then})
                if who:
                    answer.set_cookie(
                        "who", quote(who[:200]), _A_SHIFT, httponly=True, samesite="strict"
                    )
                return answer

            return act

        return add


_SPELLER = TASKS["read"].label


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < len(str(_LARGEST))):
        raise HTTPException(404)
    return int(text)


def text_in(sent: FormData, name: str) -> str:
    return value.strip() if isinstance(value := sent.get(name), str) else ""


def number_in(sent: FormData, name: str) -> int | None:
    return _number(text) if (text := text_in(sent, name)) else None


def last_name(request: Request) -> str:
    """That which was last given for the log, in this browser."""
    return unquote(request.cookies.get("who", ""))


@contextmanager
def passing_run(sent: FormData, *fields: str) -> Iterator[Run]:
    """A run that is not kept, with these uploads and the options for reading them."""
    run = Run(0, "", "", "", form=entered(sent, [ReadingTraces], ()))
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        collected_notes(quiet=True) as notes,
    ):
        folders = {field: Path(scratch, field) for field in fields}
        try:
            for field, folder in folders.items():
                if given := uploads.files_in(sent, field):
                    run.inputs[field] = str(uploads.keep(given, folder))
            yield run
        except OvertoneError as error:
            raise OvertoneError(uploads.as_sent(str(error), folders.values())) from None
    run.notes = [uploads.as_sent(text, folders.values()) for text in notes]


def download(content: bytes | str, title: str, suffix: str, media_type: str) -> Response:
    """Its name says what it is, and of which day."""
    name = f"{file_stem(title)}-{date.today()}.{suffix}"
    how = "inline" if suffix == "html" else "attachment"
    headers = {"Content-Disposition": f"{how}; filename*=utf-8''{quote(name)}"}
    return Response(content, headers=headers | {"Cache-Control": "no-store"}, media_type=media_type)


def table_download(table: pd.DataFrame, title: str, suffix: str) -> Response:
    if suffix not in _TABLES:
        raise NotStoredError("A table comes as csv or as xlsx.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        write_table(table, path := Path(scratch, f"table.{suffix}"))
        return download(path.read_bytes(), title, suffix, _TABLES[suffix])
