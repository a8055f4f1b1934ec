"""The one data set that comes with Overtone."""

import shutil
from pathlib import Path

from overtone.data.spectra import Spectra
from overtone.io.reading import read

EXAMPLE = Path(__file__).parents[1] / "data" / "tecator.csv"
EXAMPLE_FILES = (EXAMPLE, EXAMPLE.with_suffix(".NOTICE.txt"))
EXAMPLE_CREDIT = "Meat spectra from a Tecator Infratec Food and Feed Analyzer."


def example() -> Spectra:
    """Tecator's 215 meat spectra, with `water`, `fat`, `protein` and `set` (cal or test).

    They are in the public domain. `tecator.NOTICE.txt`, beside the data, must stay with them.
    """
    return read(EXAMPLE)


def copy_example(folder: Path) -> list[Path]:
    """The table, and then its notice."""
    return [shutil.copyfile(file, folder / file.name) for file in EXAMPLE_FILES]
