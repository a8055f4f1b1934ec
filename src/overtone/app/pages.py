"""The app's addresses: pages to read, and one to post each form to."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from overtone.app.adoption import opened_work
from overtone.app.background import Background
from overtone.app.bench import Bench
from overtone.app.form_parts import FORM_PARTS
from overtone.app.forms import Form, entered, form_schema
from overtone.app.measuring import add_measuring
from overtone.app.products import add_products
from overtone.app.releasing import add_releasing
from overtone.app.runs import Bar, Run, WorkFolder
from overtone.app.searching import add_searching
from overtone.app.site import Site
from overtone.app.tasks import TASKS
from overtone.app.tidying import add_tidying
from overtone.errors import OvertoneError
from overtone.files import file_stem
from overtone.options.base import apart
from overtone.present.page import plotly_script
from overtone.present.replies import MARKS, SampleReplies
from overtone.present.views.constituents import constituent_rows
from overtone.runtime.scopes import is_scoped
from overtone.spelling import spelled_by
from overtone.web import uploads
from overtone.web.guard import Access, too_large
from overtone.web.server import guarded_app, refusals_as_pages, request_body

_MOST_BYTES = 10**9
_RECENT = 8
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'"
)
_TEMPLATES = Environment(
    loader=PackageLoader("overtone.app"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.tests["scoped"] = is_scoped
_TEMPLATES.filters["apart"] = apart
_TEMPLATES.filters["replies"] = SampleReplies.from_json
_TEMPLATES.globals |= FORM_PARTS | {
    "values": {},
    "marks": MARKS,
    "constituent_rows": constituent_rows,
    "most_bytes": _MOST_BYTES,
    "most_files": uploads.MOST_FILES,
    "too_large": too_large(_MOST_BYTES),
}


@dataclass(frozen=True)
class Status:
    state: str
    message: str
    bars: list[Bar]


def local_app(
    folder: Path, access: Access, watched: Sequence[Path] = (), backups: Path | None = None
) -> FastAPI:
    """The app, which keeps its work in `folder`."""
    work = opened_work(folder)
    background = Background(work, watched)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        background.start()
        yield
        work.close()
        background.close()

    app = guarded_app("Overtone", access, _MOST_BYTES, lifespan=lifespan)
    app.mount("/static", StaticFiles(packages=[("overtone.app", "static")]))
    site = Site(app, work, partial(_page, work))
    add_products(site)
    add_releasing(site)
    add_measuring(site, background)
    add_searching(site)
    add_tidying(site, backups)
    _add_pages(app, work)
    for kind in TASKS:
        _add_form(app, work, kind)

    @app.get("/runs/{number}/status")
    def status(number: int) -> Status:
        """`state` is running, done, failed, cancelled or interrupted."""
        run = work.run(number)
        return Status(run.state, run.message, work.bars(number))

    @app.post("/runs/{number}/cancel", status_code=204)
    def cancel(number: int) -> None:
        work.cancel(number)

    @app.get("/runs/{number}/files/{name}")
    def output(number: int, name: str) -> FileResponse:
        """A report, a model or a spreadsheet. Uploads are never served."""
        run = work.run(number)
        path = work.path / run.name / name
        if name not in run.outputs or not path.is_file():
            raise HTTPException(404, f"Run {number} has no file {name}.")
        shown = "inline" if path.suffix == ".html" else "attachment"
        fresh = {"Cache-Control": "no-cache"}  # another work folder has the same numbers
        return FileResponse(
            path,
            headers=fresh,
            filename=_download_name(work, run, name),
            content_disposition_type=shown,
        )

    return app


def _download_name(work: WorkFolder, run: Run, name: str) -> str:
    """With its model and its day. The files of a map keep their names, by which they are joined."""
    if run.kind == "map":
        return name
    versions = work.versions()
    paths = (
        path for path in [*reversed(run.models), str(run.form.get("model"))] if path in versions
    )
    about = next((versions[path].title for path in paths), run.title)
    return f"{file_stem(about)}-{run.started[:10]}-no{run.number}-{name}"


def _page(work: WorkFolder, name: str, status: int = 200, **content: object) -> HTMLResponse:
    html = _TEMPLATES.get_template(f"{name}.html").render(work=work, **content)
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
    return HTMLResponse(html, status, headers)


def _add_pages(app: FastAPI, work: WorkFolder) -> None:
    get, page = partial(app.get, include_in_schema=False), partial(_page, work)

    def earlier(number: int) -> Form:
        """What was entered for a run, to fill its form with again."""
        return work.run(number).form | {"again": number} if number else {}

    refusals_as_pages(app, partial(page, "missing", 404))

    @get("/calibrate")
    def start(like: int = 0) -> HTMLResponse:
        done = (run for run in work.each_run() if run.kind == "read" and run.state == "done")
        return page("start", runs=list(islice(done, _RECENT)), values=earlier(like))

    @get("/plotly.min.js")
    def plotly() -> FileResponse:
        return FileResponse(plotly_script())

    @get("/runs/{number}")
    def shown(number: int, like: int = 0, report: bool = False) -> Response:
        try:
            run = work.run(number)
            if run.state != "done":
                return page("unfinished", run=run)
            if run.kind in ("update", "bring") and not report:
                return RedirectResponse(f"/versions/{work.versions()[next(iter(run.models))].id}")
            result, values, names = work.result(run), earlier(like), []
            if run.kind == "calibrate":
                names = work.result(Bench(work, run).source())["names"]
        except (OvertoneError, OSError) as error:
            return page("missing", 404, message=error)
        name = {"read": "spectra", "predict": "predictions"}.get(run.kind, "report")
        return page(name, run=run, result=result, values=values, names=names)

    @get("/{kind}")
    def with_a_model(kind: str, like: int = 0, model: str = "") -> HTMLResponse:
        if kind not in TASKS or kind == "read" or "spectra" in TASKS[kind].own_fields:
            return page("missing", 404, message="There is no such page.")
        # An operator must not find another model chosen just because someone has calibrated.
        last = next((r.form for r in work.each_run() if r.kind == kind and r.state == "done"), {})
        values = {"model": model or last.get("model"), **earlier(like)}
        return page("use", kind=kind, values=values)


def _add_form(app: FastAPI, work: WorkFolder, kind: str) -> None:
    task = TASKS[kind]
    schema = form_schema(task.options, task.own_fields, task.files)

    def perform(run: Run) -> object:
        with spelled_by(task.label):
            return task.perform(Bench(work, run))

    def begin(sent: FormData) -> int:
        with spelled_by(task.label):
            form = entered(sent, task.options, task.own_fields)
        with work.new(kind, task.title) as run:
            run.form = form
            for field in task.files:
                if given := uploads.files_in(sent, field):
                    path = uploads.keep(given, work.path / run.name / field)
                    run.inputs[field] = path.relative_to(work.path).as_posix()
            work.start(run, partial(perform, run), task.is_long)
        return run.number

    @app.post(f"/runs/{kind}", name=kind, openapi_extra=request_body("multipart/form-data", schema))
    async def post(request: Request) -> dict[str, int]:
        """Starts the work, and gives the number under which to follow it."""
        async with request.form(max_files=uploads.MOST_FILES) as sent:
            return {"number": await run_in_threadpool(begin, sent)}
