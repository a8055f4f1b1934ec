"""From a version's stored results to its health, the samples to analyse next, and its update."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from overtone.data.spectra import Spectra, as_text
from overtone.errors import OvertoneError, counted
from overtone.lab.copies import without_copies
from overtone.lab.packing import on_one_axis
from overtone.lab.search import STORED_AS, Stored, results_where, scans_of_results
from overtone.lab.store import Store, time_text
from overtone.lab.versions import Version, data_of_version, model_of, product_of, version_in_use
from overtone.notes import collected_notes
from overtone.options.jobs import ExploreOptions, MonitorOptions, ValidateOptions
from overtone.present.blocks import OUTCOMES
from overtone.present.figure import Figure
from overtone.present.plotting import plot
from overtone.present.views.monitoring import monitoring_sections, monitoring_verdict
from overtone.present.views.picks import reasons_for
from overtone.present.views.validation import validation_verdict
from overtone.runtime.model import Model
from overtone.runtime.record import Json, plain
from overtone.workflows.all_targets import monitor_all, overall, validate_all
from overtone.workflows.explore import run_exploration
from overtone.workflows.monitor import ENOUGH_POINTS, Monitored

LATEST = 500  # results in a review, and as many more that have lab values
_MOST_PICKS, _PICKED_FROM = 20, 200  # older samples have most likely been thrown away
_REMEDIES = {
    None: "",
    "bias": "The results are offset. Check the instrument and the lab, then draft an update.",
    "slope": "High and low values are off. If the instrument is sound, draft an update.",
    "update": "Draft an update, which learns from the new lab values.",
    "pick": "Send the suggested samples to the lab, and enter their values.",
}
_ANALYSED = "results.id IN (SELECT result FROM lab_values WHERE product = ? ORDER BY result DESC"


@dataclass(frozen=True)
class Standing:
    """What the stored results say of one target."""

    name: str
    outcome: str
    control: str
    validation: str
    remedy: str


@dataclass(frozen=True)
class Review:
    """`outcome` is passed only if every target is in control, and no validation failed."""

    time: str
    outcome: str = OUTCOMES[None]
    message: str = ""  # why there are no standings
    standings: list[Standing] = field(default_factory=list)
    picks: list[tuple[int, str]] = field(default_factory=list)  # results, each with its reason


def _latest(store: Store, version: Version) -> list[Stored]:
    """The oldest first."""
    newest = results_where(store, "version = ? ORDER BY place DESC LIMIT ?", version.id, LATEST)
    most = LATEST * len(model_of(store, version).targets)
    analysed = results_where(
        store, f"{_ANALYSED} LIMIT ?) AND +version = ?", version.product, most, version.id
    )
    results = {one.place: one for one in newest + analysed}
    return without_copies(store, [results[place] for place in sorted(results)])


def _spectra(store: Store, results: list[Stored], model: Model) -> Spectra:
    if not (parts := scans_of_results(store, results, model.names)):
        raise OvertoneError("Nothing has been measured with this version yet.")
    return on_one_axis(parts, model)


def routine_spectra(store: Store, version: Version) -> Spectra:
    """Those on which its validation and its control charts rest."""
    return _spectra(store, _latest(store, version), model_of(store, version))


def _newest(store: Store, version: Version) -> int:
    return store.rows("SELECT count(*) FROM results WHERE version = ?", version.id)[0][0]


def is_reviewed(store: Store, version: Version) -> bool:
    """Whether its review knows of every result and lab value."""
    query = "SELECT 1 FROM reviews WHERE version = ? AND revision = ? AND newest = ?"
    revision = product_of(store, version.product or 0).revision
    return bool(store.rows(query, version.id, revision, _newest(store, version)))


def review_version(store: Store, version: Version) -> None:
    """Runs the control charts, the validation and the picking, and stores what they find."""
    revision, newest = product_of(store, version.product or 0).revision, _newest(store, version)
    with collected_notes(quiet=True):
        try:
            review, plots = _reviewed(store, version)
        except OvertoneError as error:
            review, plots = Review(time_text(), message=str(error)), []
    with store.writing() as db:
        db.execute(
            "INSERT INTO reviews VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET "
            "revision = ?2, newest = ?3, review = ?4, plots = ?5 "
            "WHERE (?2, ?3) >= (revision, newest)",
            (version.id, revision, newest, json.dumps(plain(review)), json.dumps(plain(plots))),
        )


def review_in_use(store: Store, product: int | None) -> None:
    if version := version_in_use(store, product):
        review_version(store, version)


def _reviewed(store: Store, version: Version) -> tuple[Review, list[Json]]:
    model, results = model_of(store, version), _latest(store, version)
    spectra = _spectra(store, results, model)
    charts, tests = monitor_all(model, spectra, MonitorOptions()), {}
    with suppress(OvertoneError):  # until there are lab values enough
        tests = validate_all(model, spectra, ValidateOptions()).parts
    standings, outcomes, plots = [], [], []
    for name, part in charts.parts.items():
        test = tests.get(name)
        outcomes.append(False if test and test.passed is False else _in_control_now(part))
        remedy = part.advised or (test.advised if test else None)
        standings.append(
            Standing(
                name,
                OUTCOMES[outcomes[-1]],
                _control_text(part),
                _without_options(validation_verdict(test, is_alone=False).text) if test else "",
                _REMEDIES[remedy],
            )
        )
        figures = [b for b in monitoring_sections(part)[0].blocks if isinstance(b, Figure)]
        plots.append({"title": f"{name}: {figures[0].title}", "plot": plot(figures[0])})
    outcome = OUTCOMES[overall(outcomes)]
    return Review(time_text(), outcome, "", standings, _picks(store, results, model)), plots


def _in_control_now(part: Monitored) -> bool | None:
    """Hundreds of points hold an alarm by chance. It lapses once enough sound ones follow it."""
    followed = (part.table[alarm.chart][alarm.point :].count() for alarm in part.alarms)
    if part.last or any(count < ENOUGH_POINTS for count in followed):
        return False
    return replace(part, alarms=[]).in_control


def _control_text(part: Monitored) -> str:
    lapsed = len(part.alarms) if _in_control_now(part) is not False else 0
    verdict = monitoring_verdict(replace(part, alarms=[]) if lapsed else part)
    text = _without_options(verdict.text)
    if lapsed:
        text = text.replace("no alarm", "no recent alarm", 1)
        return f"{text} {counted(lapsed, 'earlier alarm')} did not last."
    return text


def _without_options(text: str) -> str:
    """The command's options mean nothing for stored results, which have remedies of their own."""
    sentences = re.sub(r" \(see `[^`]*`\)", "", text).split(". ")
    return f"{'. '.join(one for one in sentences if '`' not in one).rstrip('.')}."


def _picks(store: Store, results: list[Stored], model: Model) -> list[tuple[int, str]]:
    """Among the latest result of each name, if that has no lab value."""
    waiting = {one.sample: one for one in results[-_PICKED_FROM:]}
    waiting = {name: one for name, one in waiting.items() if not one.lab}
    # Some may be scans of one sample, or bad ones, and too many to pick is refused.
    for count in (min(_MOST_PICKS, len(waiting) // 2), 1):
        with suppress(OvertoneError):
            spectra = _spectra(store, list(waiting.values()), model)
            spectra = replace(spectra, table=spectra.table[["sample"]])
            if picks := run_exploration(spectra, ExploreOptions(pick=count, model=model)).picks:
                numbers = (waiting[one.sample].id for one in picks.chosen)
                return list(zip(numbers, reasons_for(picks), strict=True))
    return []


def reviews_now(store: Store) -> dict[int, Review]:
    """By version. One that is older than a lab value or a release says nothing, and is left out."""
    rows = store.rows(
        "SELECT version, review FROM versions JOIN reviews ON version = versions.id JOIN products "
        "ON products.id = product WHERE state = 'in use' AND reviews.revision = products.revision"
    )
    found = {version: json.loads(text) for version, text in rows}
    return {
        version: Review(**own | {"standings": [Standing(**one) for one in own["standings"]]})
        for version, own in found.items()
    }


def control_plots(store: Store, version: Version) -> list[Json]:
    rows = store.rows("SELECT plots FROM reviews WHERE version = ?", version.id)
    return json.loads(rows[0][0]) if rows else []


def update_data(store: Store, version: Version) -> tuple[Spectra, Spectra]:
    """Its first calibration data, and the product's analysed results, on one axis."""
    model, old = model_of(store, version), data_of_version(store, version)
    analysed = results_where(store, f"{_ANALYSED}) ORDER BY place", version.product)
    parts = scans_of_results(store, without_copies(store, analysed), model.names)
    if not parts:
        raise OvertoneError("An update needs lab values of measured samples. Enter some first.")
    new = on_one_axis(parts, model)
    if STORED_AS in old.table:  # an earlier update took these, whose values may have changed since
        is_stored = (as_text(old.table[STORED_AS]) != "").to_numpy()
        if _lab_values(old[is_stored], model) == _lab_values(new, model):
            raise OvertoneError("There is no lab value since this version was made. Enter some.")
        old = old[~is_stored]
    spelled = {str(name).casefold(): name for name in old.table}
    table = new.table.rename(columns=lambda name: spelled.get(name.casefold(), name))
    # A column that only the new rows have would be taken for a period of all of them.
    table = table[[name for name in table if name in old.table or name == STORED_AS]]
    new = replace(new, table=table)
    both = on_one_axis([old, new], model)
    return both[: len(old)], both[len(old) :]


def _lab_values(spectra: Spectra, model: Model) -> set[tuple[str, ...]]:
    columns = (as_text(spectra.column(name)) for name in (STORED_AS, *model.names))
    return set(zip(*columns, strict=True))
