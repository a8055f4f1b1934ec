"""The files of an earlier run, which a new one takes over with some added or taken off."""

import shutil
from pathlib import Path

from overtone.app.forms import texts_of
from overtone.app.runs import Run, WorkFolder

ONE_FILE = ("reference", "blank", "thickness")  # the fields in which a new file replaces the old


def files_sent(work: WorkFolder, path: str) -> dict[str, Path]:
    """The files of one of a run's inputs, by the names under which they were sent."""
    found, parts = work.path / path, Path(path).parts
    root = work.path.joinpath(*parts[:2]) if len(parts) > 2 or found.is_dir() else found.parent
    files = sorted(found.rglob("*")) if found.is_dir() else [found]
    return {file.relative_to(root).as_posix(): file for file in files if file.is_file()}


def take_over(work: WorkFolder, run: Run, fields: tuple[str, ...]) -> None:
    """The form's `again` is the earlier run, and each line of `without` is FIELD[/NAME].

    Files that stay as they were are shared. Otherwise the new run gets a folder of its own.
    """
    again = run.form.get("again")
    without = set("\n".join(texts_of(run.form.pop("without", None))).splitlines())
    earlier = work.run(again).inputs if isinstance(again, int) else {}
    for field, path in earlier.items():
        is_replaced = field in ONE_FILE and field in run.inputs
        if field not in fields or field in without or field.endswith("_file") or is_replaced:
            continue
        files = files_sent(work, path)
        kept = {name: file for name, file in files.items() if f"{field}/{name}" not in without}
        if kept and kept == files and field not in run.inputs:
            run.inputs[field] = path
        elif kept:
            folder = f"{run.name}/{field}"
            for name, file in kept.items():
                _link(file, work.path / folder / name)
            names = list(files_sent(work, folder))
            run.inputs[field] = f"{folder}/{names[0]}" if len(names) == 1 else folder


def _link(file: Path, path: Path) -> None:
    """A newer file of that name stays. A link takes no space, but not every disk has them."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.hardlink_to(file)
    except OSError:
        shutil.copy2(file, path)
