"""A version's page, from which it is put in use or taken out; and the log."""

from fastapi import Request, Response
from starlette.datastructures import FormData

from overtone.app.bench import Bench
from overtone.app.site import SPECTRA_FIELDS, Count, Number, Site, last_name, passing_run, text_in
from overtone.errors import OvertoneError
from overtone.lab.loop import review_in_use
from overtone.lab.packing import keep_file, packed_spectra
from overtone.lab.releases import put_in_use, take_out_of_use
from overtone.lab.store import add_to_log, log_entries
from overtone.lab.versions import all_products, model_of, version_in_use, version_of
from overtone.present.verdicts import target_verdict
from overtone.present.views.model import update_text
from overtone.spelling import spelled
from overtone.web import uploads

_LOG_PAGE = 100


def add_releasing(site: Site) -> None:
    work, store = site.work, site.work.store

    @site.get("/versions/{number}")
    def version(request: Request, number: Number) -> Response:
        shown = version_of(store, number)
        model, used = model_of(store, shown), version_in_use(store, shown.product)
        other = model_of(store, used) if used and used != shown else None
        is_update = other and [one.parent for one in model.made.history[-1:]] == [other.fingerprint]
        return site.page(
            "lab/version",
            version=shown,
            model=model,
            used=used,
            other=other,
            verdicts={one.name: spelled(target_verdict(one).text) for one in model.targets},
            comparisons={
                one.name: spelled(update_text(one.evidence, one.evidence.update))
                for one in model.targets
                if is_update and one.evidence.update and not one.evidence.changes
            },
            origin=int(shown.origin.partition("-")[0] or 0),
            products=all_products(store),
            who=last_name(request),
        )

    def switched(number: int, entry: int) -> str:
        product = version_of(store, number).product
        review_in_use(store, product)
        return f"/products/{product}?done={entry}"

    @site.post("/versions/{number}/use")
    def use(sent: FormData, number: int) -> str:
        texts = (text_in(sent, name) for name in ("who", "reason", "product"))
        return switched(number, put_in_use(store, number, *texts))

    @site.post("/versions/{number}/retire")
    def retire(sent: FormData, number: int) -> str:
        who, reason, undo = (text_in(sent, name) for name in ("who", "reason", "undo"))
        return switched(number, take_out_of_use(store, number, who, reason, bool(undo)))

    @site.post("/versions/{number}/data")
    def calibration_data(sent: FormData, number: int) -> str:
        shown = version_of(store, number)
        model = model_of(store, shown)
        with passing_run(sent, *SPECTRA_FIELDS, "reference") as run:
            spectra = Bench(work, run).read(model=model)
            model.intake.aligned(spectra)
            for name in model.names:
                spectra.column(name)
        with store.writing() as db:
            digest = keep_file(db, packed_spectra(spectra))
            db.execute("UPDATE versions SET data = ? WHERE id = ?", (digest, number))
            what = f"Gave version {number} its calibration data: {spectra.size_text}."
            add_to_log(db, text_in(sent, "who"), what, product=shown.product)
        return f"/versions/{number}"

    @site.post("/versions")
    def bring(sent: FormData) -> int:
        if len(given := uploads.files_in(sent, "model_file")) != 1:
            raise OvertoneError("Choose one model file, or drop it in.")
        with work.new("bring", f"The model file {given[0].filename}") as run:
            path = uploads.keep(given, work.path / run.name / "model_file")
            run.inputs["model_file"] = own = path.relative_to(work.path).as_posix()
            run.models[own] = path.name
            work.start(run, dict, is_long=False)
        return run.number

    @site.get("/log")
    def log(before: Count = 0) -> Response:
        entries = log_entries(store, before=before, most=_LOG_PAGE)
        older = entries[-1].id if len(entries) == _LOG_PAGE else 0
        return site.page("lab/log", entries=entries, older=older)
