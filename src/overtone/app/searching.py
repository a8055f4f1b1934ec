"""The pages of stored results: the search with its trends and export, and one certificate."""

from typing import Annotated

from fastapi import Query, Request, Response
from starlette.datastructures import FormData

from overtone.app.site import Count, Number, Site, last_name, table_download, text_in
from overtone.errors import OvertoneError, each_once
from overtone.lab.loop import review_in_use
from overtone.lab.search import Stored, result_of, search_results
from overtone.lab.store import time_text
from overtone.lab.tables import results_table
from overtone.lab.values import keep_values, typed_values
from overtone.lab.versions import all_products, model_of, version_of
from overtone.options.jobs import SearchOptions
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.plotting import plot
from overtone.runtime.model import Model
from overtone.runtime.record import Json

PAGE_SIZES = (50, 500, 5000)


def add_searching(site: Site) -> None:
    store = site.work.store

    def asked(request: Request) -> dict[str, str]:
        texts = {
            one.name: request.query_params.get(one.name, "") for one in SearchOptions.options()
        }
        return {name: text.strip() for name, text in texts.items() if text.strip()}

    @site.get("/results")
    def search(
        request: Request,
        before: Count = 0,
        batch: Count = 0,
        most: Annotated[int, Query(ge=1, le=PAGE_SIZES[-1])] = PAGE_SIZES[0],
    ) -> Response:
        wanted, fault, rows = asked(request), "", []
        try:
            rows = search_results(store, SearchOptions(**wanted), most + 1, before, batch)
        except OvertoneError as error:
            fault = str(error)
        rows, has_more = rows[:most], len(rows) > most
        trends = []
        if wanted.get("product") and len(rows) > 1:
            trends = _trends(rows[::-1], model_of(store, version_of(store, rows[0].version or 0)))
        return site.page(
            "lab/results",
            wanted=wanted | ({"batch": batch} if batch else {}),
            rows=rows,
            older=rows[-1].place if has_more else 0,
            most=most,
            sizes=PAGE_SIZES,
            fault=fault,
            trends=trends,
            products=all_products(store),
        )

    @site.get("/results.{suffix}")
    def export(request: Request, suffix: str, batch: Count = 0) -> Response:
        rows = search_results(store, SearchOptions(**asked(request)), batch=batch)
        versions = list({one.version for one in rows if one.version})
        products = each_once(one.product_name for one in rows)
        title = version_of(store, versions[0]).title if len(versions) == 1 else ""
        title = title or (products[0] if len(products) == 1 else "")
        return table_download(results_table(store, rows), f"{title} results".strip(), suffix)

    @site.get("/results/{number}")
    def certificate(request: Request, number: Number) -> Response:
        result = result_of(store, number)
        version = version_of(store, result.version) if result.version else None
        return site.page(
            "lab/certificate",
            result=result,
            version=version,
            model=version and model_of(store, version),
            who=last_name(request),
            now=time_text()[:16],
        )

    @site.post("/results/{number}/lab-values")
    def typed(sent: FormData, number: int) -> str:
        result = result_of(store, number)
        if not (result.version and result.product):
            raise OvertoneError("Lab values need a product, and this result has none.")
        model = model_of(store, version_of(store, result.version))
        values = typed_values(result, model, changed_cells(sent, number, model))
        keep_values(store, result.product, values, text_in(sent, "who"))
        review_in_use(store, result.product)
        return f"/results/{number}"


def changed_cells(sent: FormData, result: int, model: Model) -> dict[str, str]:
    """By target. A cell that was left alone must not undo what another browser has entered."""
    fields = {name: f"{result}-{at}" for at, name in enumerate(model.names)}
    return {
        name: text_in(sent, f"value-{field}")
        for name, field in fields.items()
        if text_in(sent, f"value-{field}") != text_in(sent, f"was-{field}")
    }


def _trends(results: list[Stored], model: Model) -> list[Json]:
    """Of each quantity, with today's limits. Results of one time are set side by side."""
    is_dated = len({one.measured for one in results}) > len(results) / 2
    axis = Axis("Measured", "date") if is_dated else Axis("Result, the oldest first", "whole")
    trends = []
    for target in (one for one in model.reported if not one.classes):
        points: dict[str, list] = {"Predicted": [], "Lab": []}
        for at, one in enumerate(results, start=1):
            said = (c.exact.get("") for c in one.replies.cells if c and c.name == target.name)
            for name, value in zip(
                points, (next(said, None), one.lab.get(target.name)), strict=True
            ):
                if isinstance(value, float):
                    points[name].append((one.measured if is_dated else at, value, one.sample))
        series = [
            Series(name, x, y, labels=labels)
            for name, own in points.items()
            if own
            for x, y, labels in [map(list, zip(*own, strict=True))]
        ]
        ends = {"Least": target.specification.least, "Most": target.specification.most}
        limits = {label: end for label, end in ends.items() if end is not None}
        if series:
            figure = Figure(
                target.name, axis, Axis.of(target.name, target.unit), series, limits=limits
            )
            trends.append({"title": f"Trend of {target.name}", "plot": plot(figure)})
    return trends
