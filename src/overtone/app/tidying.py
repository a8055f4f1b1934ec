"""History, backups, and freeing space. Nothing is deleted that something else needs."""

import os
import shutil
from pathlib import Path

from fastapi import Request, Response
from starlette.datastructures import FormData

from overtone.app.runs import Run, WorkFolder
from overtone.app.site import Count, Number, Site, last_name, text_in
from overtone.errors import OvertoneError, counted, listed
from overtone.io.names import comparable
from overtone.lab import loop
from overtone.lab.backup import BACKUPS, write_backup
from overtone.lab.search import day_place
from overtone.lab.store import add_to_log, log_entries
from overtone.lab.versions import DRAFT

_PAGE = 100
_DELETED = ".deleted-"


def add_tidying(site: Site, backups: Path | None) -> None:
    work, store = site.work, site.work.store
    backups = (backups or work.path / BACKUPS).resolve()

    @site.get("/history")
    def history(words: str = "", before: Count = 0) -> Response:
        versions, found = work.versions(), []
        for run in work.each_run(before):
            paths = [str(run.form.get("model")), *run.models]
            models = dict.fromkeys(versions[path].title for path in paths if path in versions)
            about = [*(Path(path).name for path in run.inputs.values()), *models]
            text = comparable(" ".join([run.title, run.started, run.command, *about]))
            if all(word in text for word in comparable(words).split()):
                found.append((run, ", ".join(about)))
            if len(found) > _PAGE:
                break
        older = found[_PAGE - 1][0].number if len(found) > _PAGE else 0
        return site.page("history", runs=found[:_PAGE], words=words, older=older)

    @site.get("/storage")
    def storage(request: Request, done: Count = 0) -> Response:
        return site.page(
            "lab/storage",
            backups=backups,
            saved={path.name: path.stat().st_size for path in _backups_in(backups)},
            size=store.path.stat().st_size,
            free=shutil.disk_usage(work.path).free,
            entries=log_entries(store, before=done + 1, most=1) if done else [],
            who=last_name(request),
        )

    @site.post("/storage/backup")
    def back_up(sent: FormData) -> str:
        with work.tidying:
            path = write_backup(store, backups)
        with store.writing() as db:
            entry = add_to_log(db, text_in(sent, "who") or "Not named", f"Wrote the backup {path}.")
        return f"/storage?done={entry}"

    @site.post("/storage/older-backups")
    def delete_backups(sent: FormData) -> str:
        older = _backups_in(backups)[1:]
        with store.writing() as db:
            what = f"Deleted {counted(len(older), 'older backup')}, and kept the newest."
            entry = add_to_log(db, text_in(sent, "who"), what)
            for path in older:
                path.unlink()
        return f"/storage?done={entry}"

    @site.post("/storage/spectra")
    def free_spectra(sent: FormData) -> str:
        day = text_in(sent, "day")
        with store.writing() as db:
            count = db.execute(_FREEING, [day_place(day, "00:00"), loop.LATEST]).rowcount
            what = f"Deleted the spectra of {counted(count, 'result')} from before {day}."
            entry = add_to_log(db, text_in(sent, "who"), what)
        store.shrink()
        return f"/storage?done={entry}"

    @site.get("/runs/{number}/delete")
    def asking(request: Request, number: Number) -> Response:
        run = work.run(number)
        size = sum(
            file.stat().st_size for file in (work.path / run.name).rglob("*") if file.is_file()
        )
        about = {"doomed": run, "size": size, "needs": _needs(work, run), "who": last_name(request)}
        return site.page("lab/delete", **about)

    @site.post("/runs/{number}/delete")
    def delete(sent: FormData, number: int) -> str:
        with work.tidying:
            return f"/storage?done={_delete(work, work.run(number), text_in(sent, 'who'))}"


# Reviews read a version's latest results, and updates those that have lab values.
_FREEING = """
DELETE FROM scans WHERE result IN (SELECT id FROM results WHERE place < ?)
AND result NOT IN (SELECT result FROM lab_values)
AND result NOT IN (
    SELECT results.id FROM versions JOIN results ON results.id IN (
        SELECT id FROM results WHERE version = versions.id ORDER BY place DESC LIMIT ?
    ) WHERE state = 'in use'
    OR versions.id IN (SELECT replaced FROM versions WHERE state = 'in use')
)
"""


def _backups_in(folder: Path) -> list[Path]:
    """The newest first."""
    return sorted(folder.glob("overtone-????-??-??-*.zip"), key=os.path.getmtime, reverse=True)


def _needs(work: WorkFolder, run: Run) -> list[str]:
    """Why a run must stay."""
    reasons = ["It is still running."] if run.state == "running" else []
    if users := [str(other.number) for other in work.runs() if _uses(other, run)]:
        reasons.append(f"Its files are used by no. {listed(users)}, which must be deleted first.")
    for version in {one for path, one in work.versions().items() if path in run.models}:
        has_results = work.store.rows("SELECT 1 FROM results WHERE version=? LIMIT 1", version.id)
        if version.origin in run.models and (version.state != DRAFT or has_results):
            reasons.append(f"It is the record of {version.title}, which has been used.")
    if run.kind == "predict" and run.state == "done" and not work.batch_of(run):
        reasons.append("Its predictions could not be taken into the store.")
    return reasons


def _uses(user: Run, run: Run) -> bool:
    paths = [*user.inputs.values(), *map(str, user.form.values())]
    is_named = any(path.startswith(f"{run.name}/") for path in paths)
    return user.number != run.number and (is_named or user.form.get("spectra") == run.number)


def _delete(work: WorkFolder, run: Run, who: str) -> int:
    """A kill leaves the run whole, or hidden for the next deletion to finish."""
    own = f"{run.name}/%"
    with work.store.writing() as db:
        if reasons := _needs(work, run):
            raise OvertoneError(" ".join(reasons))
        entry = add_to_log(db, who, f"Deleted no. {run.number}: {run.title}.")
        db.execute("INSERT OR REPLACE INTO runs VALUES (?, 1)", [run.number])
        db.execute("DELETE FROM model_paths WHERE path LIKE ?", [own])
        db.execute(
            "UPDATE versions SET origin = coalesce((SELECT min(path) FROM model_paths WHERE "
            "version = versions.id), origin) WHERE origin LIKE ?",
            [own],
        )
        db.execute("DELETE FROM versions WHERE origin LIKE ?", [own])
        db.execute(
            "DELETE FROM files WHERE digest NOT IN "
            "(SELECT model FROM versions UNION SELECT coalesce(data, '') FROM versions)"
        )
        (work.path / run.name).rename(work.path / f"{_DELETED}{run.name}")
    for folder in work.path.glob(f"{_DELETED}*"):
        shutil.rmtree(folder, ignore_errors=True)
    work.store.shrink()
    return entry
