"""Tables and spectra to files."""

import re
from pathlib import Path

import pandas as pd

from overtone.errors import OvertoneError
from overtone.files import PathLike, check_output, replacing
from overtone.spectra import Spectra

_FORMULA = re.compile(r"(?!-\d+(\.\d+)?$)[-=+@\t\r]")


def write(spectra: Spectra, path: PathLike) -> None:
    """Writes a wide table, which `read` gives back as it was."""
    check_output(path, spectra.sources)
    labels = {"unit": spectra.unit, "signal": spectra.signal}
    facts = spectra.table.assign(**{name: label for name, label in labels.items() if label})
    headers = [repr(position).removesuffix(".0") for position in spectra.axis.tolist()]
    write_table(pd.concat([facts, pd.DataFrame(spectra.values, columns=headers)], axis=1), path)


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Writes the whole file, or leaves the earlier one."""
    if Path(path).suffix.lower() != ".csv":
        raise OvertoneError(f"{path}: give the output a name that ends in .csv.")
    with replacing(path) as draft:
        draft.write_text(csv_text(table), encoding="utf-8")


def csv_text(table: pd.DataFrame) -> str:
    """As CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = table.rename(columns=_inert)
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map(_inert)
    return safe.to_csv(index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
