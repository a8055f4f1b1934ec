"""The commands under `overtone lab`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import overtone
from overtone.cli.arguments import WORK_FOLDER, Overwrite, WorkPath, output_flag
from overtone.cli.terminal import show, tell, tell_saved
from overtone.errors import OvertoneError
from overtone.files import check_output
from overtone.options.jobs import SearchOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from overtone.lab.store import Store

TablePath = Annotated[Path | None, output_flag("A table to write, in place of printing CSV.")]


def _store(folder: Path) -> "Store":
    """With every run of the app taken in, as those of an earlier release may not be yet."""
    from overtone.app.adoption import opened_work
    from overtone.lab.store import STORE_NAME

    if not ((folder / STORE_NAME).is_file() or any(folder.glob("*/run.json"))):
        raise OvertoneError(f"{folder} is no work folder. Name the app's own with `--folder`.")
    return opened_work(folder).store


def _lab(folder: Path) -> "overtone.lab.Lab":
    return overtone.lab.Lab(_store(folder).folder)


def _give(table: "DataFrame", output: Path | None, overwrite: bool) -> None:
    from overtone.io.writing import csv_text, write_table

    if output:
        check_output(output, overwrite=overwrite)
        write_table(table, output)
        tell_saved("the table", output)
    else:
        show(csv_text(table).rstrip("\n"))


def lab_results(
    search: SearchOptions,
    folder: WorkPath = WORK_FOLDER,
    output: TablePath = None,
    overwrite: Overwrite = False,
) -> None:
    """List stored results, with their versions and lab values."""
    _give(_lab(folder).results(**vars(search)), output, overwrite)


def lab_versions(
    folder: WorkPath = WORK_FOLDER, output: TablePath = None, overwrite: Overwrite = False
) -> None:
    """List each model, with its product and its state."""
    _give(_lab(folder).versions(), output, overwrite)


def lab_log(
    folder: WorkPath = WORK_FOLDER, output: TablePath = None, overwrite: Overwrite = False
) -> None:
    """List who did what."""
    _give(_lab(folder).log(), output, overwrite)


def lab_backup(
    folder: WorkPath = WORK_FOLDER,
    to: Annotated[Path | None, Option(metavar="FOLDER", help="By default its backups.")] = None,
) -> None:
    """Write the whole work folder as one zip file, even while it is in use."""
    from overtone.lab.backup import write_backup

    tell_saved("the backup", write_backup(_store(folder), to))


def lab_restore(
    backup: Annotated[Path, Argument(metavar="BACKUP", help="The zip file.")],
    folder: WorkPath = WORK_FOLDER,
) -> None:
    """Make a new work folder from a backup."""
    from overtone.lab.backup import restore_backup

    restore_backup(backup, folder)
    tell(f"Restored {backup} as the work folder {folder}.")


COMMANDS = (lab_results, lab_versions, lab_log, lab_backup, lab_restore)
