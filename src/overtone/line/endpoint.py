"""The endpoint for a production line: spectra in; values, intervals and flags out."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json
from starlette.datastructures import QueryParams, UploadFile
from starlette.routing import Route

from overtone.arrays import Columns
from overtone.data.axis import ascending, unit_named
from overtone.data.spectra import Spectra, nameless, signal_named
from overtone.errors import OvertoneError, counted, suggestion
from overtone.lab.results import keep_results, rows_of_scans, taken_from
from overtone.lab.store import Store
from overtone.line.keeping import store_for
from overtone.line.reader import ReadingProcess, check_shapes
from overtone.line.scans import SentSpectra, check_size, scans_in
from overtone.line.traces import TRACE_FIELDS, trace_settings
from overtone.notes import collected_notes, note
from overtone.options.jobs import PredictOptions
from overtone.present.verdicts import target_verdict
from overtone.present.views.constituents import derived_json
from overtone.runtime.folder import products_of, sound_models
from overtone.runtime.loading import load
from overtone.runtime.model import Model, Scans
from overtone.runtime.products import Products
from overtone.runtime.record import Json, plain
from overtone.spelling import as_option, spelled_by
from overtone.web import uploads
from overtone.web.bodies import answered
from overtone.web.guard import Access
from overtone.web.multipart import fields_of
from overtone.web.server import guarded_app, request_body

MOST_BYTES = 100 * 10**6
_reader = ReadingProcess()


class Switches(BaseModel):
    """The query of both routes."""

    model_config = ConfigDict(extra="forbid")

    model: str = Field("", description="The model file's name. A folder's products need none.")
    per_scan: bool = False
    force: bool = False
    probabilities: bool = False

    @cached_property
    def options(self) -> PredictOptions:
        return PredictOptions(**self.model_dump(exclude={"model"}))


class Answer(BaseModel):
    """`predictions` has the rows and columns of `overtone predict`."""

    model: str
    fingerprint: str
    predictions: list[dict[str, str | float | None]]
    notes: list[str]


class Serving(NamedTuple):
    """What answers one request."""

    products: Products
    name: str  # of the model; empty to identify
    options: PredictOptions
    store: Store | None

    @property
    def points(self) -> int:
        """The most that a spectrum can have, once it is on a model's axis."""
        models = self.products.models
        return max(len(models[name].axis) for name in ([self.name] if self.name else models))

    def for_traces(self) -> Model | None:
        return self.products.models[self.name] if self.name else self.products.for_traces()

    def columns(self, spectra: Callable[[], Spectra], scans: Callable[[Model], Scans]) -> Columns:
        """They are in the store before they are answered."""
        columns = self._columns(spectra, scans)
        if self.store:
            used, read = self.products.models[self.name] if self.name else self.products, spectra()
            samples = rows_of_scans(used, read, self.options)
            keep_results(
                self.store, taken_from(used, pd.DataFrame(columns), read, samples), "serve"
            )
        return columns

    def _columns(self, spectra: Callable[[], Spectra], scans: Callable[[Model], Scans]) -> Columns:
        """The other products are asked about a named model's spectra only if some lie far out."""
        products, options = self.products, self.options
        if not self.name:
            return products.tabulate(products.scans_of(spectra()), options)
        model, has_others = products.models[self.name], len(products.names) > 1
        try:
            columns = model.tabulate(scans(model), options)
        except OvertoneError as error:
            advice = products.advice(products.finder.nearest(spectra())) if has_others else ""
            raise OvertoneError(f"{error}{advice}") from None
        if has_others and columns["distance"].max() > 1:
            products = products.stated(self.name)
            columns["flag"] = products.tabulate(products.scans_of(spectra()), options)["flag"]
        return columns


def line_app(paths: Sequence[Path], access: Access, lab: Path | None = None) -> FastAPI:
    """Serves each model under its file's name, without the extension.

    If a folder is given, a request that names no model has its products identified.
    """
    found: list[tuple[Path, Model]] = []
    for path in paths:
        found += sound_models(path).items() if path.is_dir() else [(path, load(path))]
    products, identifies = products_of(found), any(path.is_dir() for path in paths)
    models = products.models
    for warning in products.warnings:
        note(warning)
    store = store_for(lab, products) if lab else None
    app = guarded_app("Overtone line endpoint", access, MOST_BYTES, lifespan=_with_reader)

    def answer(request: Request, predict: Callable[[Serving], Columns]) -> Response:
        switches = _switches(request.scope["query_string"])
        name = switches.model or ("" if identifies or len(models) > 1 else products.names[0])
        if name not in models and (name or not identifies):
            raise HTTPException(404, f"Name a model with ?model=NAME. {suggestion(name, models)}")
        with collected_notes(quiet=True) as notes, spelled_by(as_option):
            columns = predict(Serving(products, name, switches.options, store))
        rows = zip(*(cells.tolist() for cells in columns.values()), strict=True)
        body = {
            "model": name,
            "fingerprint": models[name].fingerprint if name else "",
            "predictions": [dict(zip(columns, row, strict=True)) for row in rows],
            "notes": (models[name] if name else products).warnings + notes,
        }
        return Response(to_json(body, inf_nan_mode="null"), media_type="application/json")

    # FastAPI's own parsing would take longer than the prediction, so these routes do theirs.
    query = [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in Switches.model_json_schema()["properties"].items()
    ]

    def route(path: str, media_type: str, schema: Json) -> Any:
        extra = request_body(media_type, schema) | {"parameters": query}
        return app.post(path, response_model=Answer, openapi_extra=extra)

    @route("/predict", "application/json", SentSpectra.model_json_schema())
    async def predict(request: Request) -> Response:
        """Predicts from spectra given as numbers."""

        def work(body: bytes) -> Response:
            return answer(request, partial(_from_json, body))

        return await answered(request, work, waits=bool(store))

    # Requests reach it first as a bare route, which skips FastAPI's search for dependencies.
    app.router.routes.insert(0, Route("/predict", predict, methods=["POST"]))
    properties = {"files": uploads.FILES_SCHEMA, **TRACE_FIELDS}
    files = {"type": "object", "properties": properties, "required": ["files"]}

    @route("/predict/files", "multipart/form-data", files)
    async def predict_files(request: Request) -> Response:
        """Predicts from files, in any format that Overtone reads, or from terahertz traces."""

        def work(body: bytes) -> Response:
            fields = fields_of(body, request.headers.get("content-type", ""))
            return answer(request, partial(_from_files, fields))

        return await answered(request, work, waits=True)

    @app.get("/models")
    def list_models() -> list[Json]:
        """What each model takes and gives."""
        return [_described(name, model) for name, model in models.items()]

    return app


@asynccontextmanager
async def _with_reader(app: FastAPI) -> AsyncIterator[None]:
    _reader.start()
    yield
    _reader.stop()


@lru_cache(maxsize=64)
def _switches(query: bytes) -> Switches:
    return Switches.model_validate(dict(QueryParams(query)))


def _from_json(body: bytes, serving: Serving) -> Columns:
    scans, X = scans_in(body, serving.points)
    names = [name.strip() for name in scans.samples or map(str, range(1, len(X) + 1))]
    if len(names) != len(X):
        raise OvertoneError(
            f"There are {counted(len(names), 'name')} in samples, and "
            f"{counted(len(X), 'spectrum', 'spectra')}. Give one name for each spectrum."
        )
    if not all(names):
        raise nameless(names.index(""))
    X, axis = ascending(X, np.array(scans.axis))
    unit = scans.unit and unit_named(scans.unit)
    facts, signal = {"sample": np.array(names, dtype=object)}, signal_named(scans.signal)

    def scans_of(model: Model) -> Scans:
        return Scans(facts, model.measure(*model.intake.aligned_values(X, axis, unit, signal)))

    return serving.columns(lambda: Spectra(X, axis, pd.DataFrame(facts), unit, signal), scans_of)


def _from_files(fields: dict[str, list[UploadFile]], serving: Serving) -> Columns:
    files = [one for one in fields.pop("files", ()) if one.filename]
    if not files:
        raise OvertoneError('No files came. Send them as multipart form data, named "files".')
    check_shapes(files)
    # Windows removes no file that a virus scanner has open, and that must not cost the answer.
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    with folder as scratch, collected_notes(quiet=True) as notes:
        try:
            path = uploads.keep(files, Path(scratch))
            traces = trace_settings(fields, path, Path(scratch), serving.for_traces)
            files.clear()  # the reader needs their memory
            spectra = _reader.read(path, traces)
            check_size(len(spectra), serving.points)
            columns = serving.columns(lambda: spectra, lambda model: model.scans_of(spectra))
        except OvertoneError as error:
            raise OvertoneError(uploads.as_sent(str(error), [Path(scratch)])) from None
    for text in notes:
        note(uploads.as_sent(text, [Path(scratch)]))
    return columns


def _described(name: str, model: Model) -> Json:
    targets = [
        {
            "name": target.name,
            "unit": target.unit,
            "classes": target.classes,
            "specification": (target.specification.least, target.specification.most),
            "passing_classes": target.specification.classes,
            "method": model.method(target),
            "verdict": target_verdict(target).text,
        }
        for target in model.targets
    ]
    takes = {"unit": model.unit, "signal": model.signal, "axis": model.axis}
    gives = {"targets": targets, "derived": derived_json(model)}
    return plain({"model": name, "fingerprint": model.fingerprint} | gives | takes)
