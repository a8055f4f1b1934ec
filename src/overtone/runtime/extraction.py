"""What a model keeps of how its spectra came from terahertz traces."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from overtone.arrays import Floats
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.options.jobs import QUANTITIES
from overtone.runtime.record import Record

# The columns in which the settings travel with the spectra, through any table.
THICKNESS = "thickness_mm"
PELLET = ("blank_thickness_mm", "blank_index")
TRACES_ADVICE = (
    "Give traces to a command with `--blank` and `--thickness`, or to overtone.read_traces."
)
_LOBE = 8  # times the median deviation: a pulse swings this far both ways, and a line only one


@dataclass(frozen=True)
class Extraction(Record):
    """The band is the model's axis."""

    quantity: str
    against_pellet: bool = False  # or else against the empty beam
    blank_thickness: float | None = None  # each None unless all the traces shared it
    blank_index: float | None = None

    @classmethod
    def of(cls, spectra: Spectra) -> "Extraction | None":
        """None unless they are what `thz` gives."""
        table = spectra.table
        if spectra.unit != "THz" or spectra.signal not in QUANTITIES or THICKNESS not in table:
            return None
        pellet = table.reindex(columns=PELLET).apply(pd.to_numeric, errors="coerce")
        shared = [
            float(cells.iloc[0]) if (cells == cells.iloc[0]).all() else None
            for _, cells in pellet.items()
        ]
        return cls(spectra.signal, bool(pellet.notna().any(axis=None)), *shared)

    @property
    def blank(self) -> str:
        if not self.against_pellet:
            return "the empty beam"
        size = f" of {self.blank_thickness:g} mm" if self.blank_thickness else ""
        index = f" with index {self.blank_index:.4g}" if self.blank_index else ""
        return f"a reference pellet{size}{index}"

    def check_same_blank(self, new: "Extraction | None") -> None:
        """Absorption beyond a pellet's is another quantity than the whole. An index is not."""
        if new and self.quantity == "absorption" and new.against_pellet != self.against_pellet:
            raise OvertoneError(
                f"The absorption was measured against {new.blank}, and the calibration's against "
                f"{self.blank}. Use the same kind of blank; a pellet takes `--blank-thickness` "
                "and `--blank-index`."
            )


def check_no_pulse(values: Floats) -> None:
    """Refuses time traces, which can pass for spectra when no header states a unit."""
    swings = values[0] - np.median(values[0])
    if min(swings.max(), -swings.min()) > _LOBE * np.median(abs(swings)):
        raise OvertoneError(
            f"These look like pulses in time. {TRACES_ADVICE} If they are spectra, give `--unit`."
        )
