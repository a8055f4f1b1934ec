from collections.abc import Iterable

from overtone.api.result import Result
from overtone.files import PathLike
from overtone.present.blocks import View
from overtone.present.views.terahertz import terahertz_json, terahertz_view
from overtone.runtime.record import Json
from overtone.terahertz.traces import Measurement, Trace
from overtone.workflows.thz import Converted, run_conversion


class TerahertzResult(Converted, Result):
    """Its `spectra` hold the chosen quantity. docs/terahertz.md lists the other arrays."""

    def view(self) -> View:
        return terahertz_view(self)

    def to_dict(self) -> Json:
        return terahertz_json(self)


def thz(
    traces: PathLike | Iterable[PathLike | Measurement],
    *,
    blank: PathLike | Trace | None = None,
    thickness: float | PathLike | None = None,
    quantity: str = "absorption",
    blank_thickness: float | None = None,
    blank_index: float | None = None,
) -> TerahertzResult:
    """The absorption coefficient in cm⁻¹ and the refractive index, from transmitted pulses.

    Parameters
    ----------
    traces
        dotTHz files, two-column text files, folders of either, or `Measurement`s.
    blank
        The trace with no sample. It replaces any reference in a dotTHz file.
    thickness
        In mm, or a table with one for each sample name. It replaces any in a dotTHz file.
    quantity
        What `spectra` holds: "absorption" or "index".
    blank_thickness, blank_index
        For a blank that is a reference pellet. Its absorption is taken off the samples'.
    """
    converted = run_conversion(traces, blank, thickness, quantity, blank_thickness, blank_index)
    return TerahertzResult(**vars(converted))
