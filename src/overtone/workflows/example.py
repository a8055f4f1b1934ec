"""The one data set that comes with Overtone."""

from pathlib import Path

from overtone.data.spectra import Spectra
from overtone.io.reading import read

EXAMPLE = Path(__file__).parents[1] / "data" / "tecator.csv"


def example() -> Spectra:
    """Tecator's 215 meat spectra, with `water`, `fat`, `protein` and `set` (cal or test).

    They are in the public domain. `tecator.NOTICE.txt`, beside the data, must stay with them.
    """
    return read(EXAMPLE)
