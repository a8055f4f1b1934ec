"""The page on which an operator measures."""

import pandas as pd
from fastapi import Response
from starlette.datastructures import FormData

from overtone.app.background import Background
from overtone.app.bench import Bench
from overtone.app.site import SPECTRA_FIELDS, Count, Site, number_in, passing_run, text_in
from overtone.lab.loop import reviews_now
from overtone.lab.results import keep_results, rows_of_scans, taken_from
from overtone.lab.search import results_where
from overtone.lab.store import Store, add_to_log, storable
from overtone.lab.versions import IN_USE, NotStoredError, all_versions, models_in_use, product_of
from overtone.options.jobs import PredictOptions
from overtone.present.replies import MARKS

_MOST_SHOWN, _EARLIER = 100, 8
_WORST_FIRST = (
    f"CASE mark {' '.join(f'WHEN {mark!r} THEN {at}' for at, mark in enumerate(MARKS))} END"
)


def add_measuring(site: Site, background: Background) -> None:
    store = site.work.store

    def watched() -> dict[str, object]:
        latest = results_where(store, "source = 'watch' ORDER BY id DESC LIMIT ?", _EARLIER + 1)
        batch = latest[0].batch if latest else 0
        faults = {folder: background.fault(folder) for folder in background.folders}
        earlier = [one for one in latest if one.batch != batch]
        return _batch(store, batch) | {"earlier": earlier, "faults": faults}

    @site.get("/measure")
    def measure(batch: Count = 0, product: Count = 0) -> Response:
        used = sorted(all_versions(store, "state = ?", IN_USE), key=lambda one: one.product_name)
        shown = watched() if background.folders and not batch else _batch(store, batch)
        watches = {folder: background.product(folder) for folder in background.folders}
        return site.page("lab/measure", used=used, product=product, watches=watches, **shown)

    @site.get("/measure/latest")
    def latest(batch: Count = 0, faults_shown: Count = 0) -> Response:
        """No content while the page shows all that there is."""
        newest = store.rows(
            "SELECT batch FROM results WHERE source='watch' ORDER BY id DESC LIMIT 1"
        )
        faults = sum(bool(background.fault(folder)) for folder in background.folders)
        if (newest[0][0] if newest else 0, faults) == (batch, faults_shown):
            return Response(status_code=204)
        return site.page("lab/latest", **watched())

    @site.post("/measure")
    def dropped(sent: FormData) -> str:
        product = number_in(sent, "product")
        used, options = models_in_use(store, product), PredictOptions()
        with passing_run(sent, *SPECTRA_FIELDS) as run:
            spectra = Bench(site.work, run).read(model=used)
            table = pd.DataFrame(used.tabulate(used.scans_of(spectra), options))
        taken = taken_from(used, table, spectra, rows_of_scans(used, spectra, options))
        batch = keep_results(store, taken, "app", run.notes)
        return f"/measure?batch={batch}&product={product or 0}"

    @site.post("/measure/watches/{number}")
    def watch_for(sent: FormData, number: int) -> str:
        if number >= len(background.folders):
            raise NotStoredError("That folder is no longer watched.")
        folder, product = storable(background.folders[number]), number_in(sent, "product")
        what = product_of(store, product).name if product else "whichever product fits"
        with store.writing() as db:
            db.execute("INSERT OR REPLACE INTO watches VALUES (?, ?)", (folder, product))
            add_to_log(db, text_in(sent, "who"), f"New files in {folder} are measured as {what}.")
        return "/measure"


def _batch(store: Store, batch: int) -> dict[str, object]:
    """What needs a look comes first."""
    query = "SELECT mark, count(*) FROM results INDEXED BY by_batch WHERE batch = ? GROUP BY mark"
    counts = dict(map(tuple, store.rows(query, batch)))
    rows = results_where(
        store, f"batch = ? ORDER BY {_WORST_FIRST}, id LIMIT ?", batch, _MOST_SHOWN
    )
    notes = [row[0] for row in store.rows("SELECT note FROM batch_notes WHERE batch = ?", batch)]
    alarmed = {number for number, one in reviews_now(store).items() if one.outcome == "failed"}
    alarms = {one.product: one.product_name for one in rows if one.version in alarmed}
    return {"batch": batch, "counts": counts, "rows": rows, "notes": notes, "alarms": alarms}
