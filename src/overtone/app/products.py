"""Home, and each product's pages: its health, its lab values and its update."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from fastapi import Request, Response
from starlette.datastructures import FormData

import overtone
from overtone.app.bench import Bench, Reported
from overtone.app.forms import options_from
from overtone.app.searching import changed_cells
from overtone.app.site import (
    Count,
    Number,
    Site,
    download,
    last_name,
    passing_run,
    table_download,
    text_in,
)
from overtone.files import model_file_name
from overtone.lab import loop
from overtone.lab.packing import kept_file
from overtone.lab.search import Stored, results_where
from overtone.lab.store import Store, log_entries
from overtone.lab.values import keep_values, sheet_values, typed_values
from overtone.lab.versions import (
    IN_USE,
    NotStoredError,
    Version,
    all_products,
    all_versions,
    model_of,
    product_of,
    version_in_use,
)
from overtone.options.jobs import MonitorOptions
from overtone.options.reading import Reading
from overtone.present.page import as_page
from overtone.present.views.advice import update_options
from overtone.workflows.scoring import ModelCheck

_RECENT = 10


def add_products(site: Site) -> None:
    work, store = site.work, site.work.store

    @site.get("/")
    def home() -> Response:
        versions = all_versions(store)
        used = {one.product: one for one in versions if one.state == IN_USE}
        last = (
            "SELECT measured FROM results WHERE product = products.id ORDER BY place DESC LIMIT 1"
        )
        return site.page(
            "lab/home",
            products=all_products(store),
            used=used,
            models={product: model_of(store, one) for product, one in used.items()},
            reviews=loop.reviews_now(store),
            last=dict(map(tuple, store.rows(f"SELECT id, ({last}) FROM products"))),
            drafts=[one for one in versions if one.state == "draft"],
        )

    @site.get("/products/{number}")
    def product(number: Number, done: Count = 0) -> Response:
        version = version_in_use(store, number)
        review = loop.reviews_now(store).get(version.id) if version else None
        return site.page(
            "lab/product",
            product=product_of(store, number),
            version=version,
            model=version and model_of(store, version),
            review=review,
            plots=loop.control_plots(store, version) if version and review else [],
            versions=all_versions(store, "product = ?", number),
            entries=log_entries(store, number, most=_RECENT),
            done=done,
        )

    @site.get("/products/{number}/reports/{kind}")
    def report(number: Number, kind: str) -> Response:
        version = _in_use(store, number)
        job = overtone.validate if kind == "validation" else overtone.monitor
        view = job(model_of(store, version), loop.routine_spectra(store, version)).view()
        # The library's advice and its command are for files, and the product's page has its own.
        sections = [one for one in view.sections if one.title != "What to do"]
        view = replace(
            view, title=f"{version.title}: {view.title}", sections=sections, command=None
        )
        return download(as_page(view), f"{version.title} {kind}", "html", "text/html")

    @site.get("/products/{number}/lab-values")
    def lab_values(request: Request, number: Number) -> Response:
        version = _in_use(store, number)
        return site.page(
            "lab/values",
            version=version,
            model=model_of(store, version),
            picks=_suggested(store, version),
            who=last_name(request),
        )

    @site.get("/products/{number}/suggested.{suffix}")
    def suggested(number: Number, suffix: str) -> Response:
        version = _in_use(store, number)
        rows = [(one.sample, one.measured[:16], why) for one, why in _suggested(store, version)]
        table = pd.DataFrame(rows, columns=["sample", "date", "reason"])
        table[model_of(store, version).names] = None
        return table_download(table, f"{version.title} for the lab", suffix)

    @site.post("/products/{number}/lab-values")
    def enter(sent: FormData, number: int) -> str:
        model, values, remarks = model_of(store, _in_use(store, number)), [], list[str]()
        for text in sent.getlist("result"):
            found = results_where(store, "id = ? AND product = ?", str(text), number)
            values += [
                v
                for one in found
                for v in typed_values(one, model, changed_cells(sent, one.id, model))
            ]
        with passing_run(sent, "reference") as run:
            if sheet := run.inputs.get("reference"):
                reading = options_from(Reading, run.form)
                own, remarks = sheet_values(store, number, model, Path(sheet), reading)
                values = own + values
        entry = keep_values(store, number, values, text_in(sent, "who"), remarks)
        loop.review_in_use(store, number)
        return f"/products/{number}?done={entry}"

    @site.post("/products/{number}/update")
    def update(sent: FormData, number: int) -> int:
        version = _in_use(store, number)
        with work.new("update", f"Update of {version.title}") as run:
            work.start(run, partial(_update, Bench(work, run), version), is_long=True)
        return run.number


def _in_use(store: Store, product: int) -> Version:
    if version := version_in_use(store, product):
        return version
    raise NotStoredError(f"{product_of(store, product).name} has no version in use.")


def _suggested(store: Store, version: Version) -> list[tuple[Stored, str]]:
    """In the order of their worth, each with the reason."""
    review = loop.reviews_now(store).get(version.id)
    reasons = dict(review.picks if review else ())
    found = results_where(store, f"id IN ({', '.join('?' * len(reasons))})", *reasons)
    by_number = {one.id: one for one in found}
    return [(by_number[number], reason) for number, reason in reasons.items()]


def _update(bench: Bench, version: Version) -> Reported:
    """The old model and both sets of data become files, so that the command repeats it."""
    run, store = bench.run, bench.work.store
    model, (old, new) = model_of(store, version), loop.update_data(store, version)
    before, data = f"{run.name}/version-{version.id}.overtone", f"{run.name}/data"
    (store.folder / before).write_bytes(kept_file(store, version.model))
    (store.folder / data).mkdir()
    for name, spectra in {"calibration.csv": old, "lab-values.csv": new}.items():
        overtone.write(spectra, store.folder / data / name)
    run.inputs["data"] = data
    run.form |= {"samples": old.sample_rule} if old.sample_rule else {}
    options = update_options(ModelCheck(model, MonitorOptions(), model.made, new))
    name = model_file_name(model.names)
    bench.command(["calibrate", data], replace(options, like=before), name)
    calibration = overtone.calibrate(bench.read(), **vars(replace(options, like=model)))
    bench.save(calibration.model, name, "updated")
    return bench.report(calibration)
