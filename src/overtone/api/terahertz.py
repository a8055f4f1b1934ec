from overtone.api.result import Result
from overtone.options.calls import taking
from overtone.options.jobs import TerahertzOptions
from overtone.present.views.terahertz import terahertz_json, terahertz_view
from overtone.workflows.thz import Converted, TraceSources, run_conversion


class TerahertzResult(Converted, Result):
    """Its `spectra` hold the chosen quantity. docs/terahertz.md lists the other arrays."""

    view = terahertz_view
    to_dict = terahertz_json


@taking(TerahertzOptions)
def thz(traces: TraceSources, options: TerahertzOptions) -> TerahertzResult:
    """The absorption coefficient in cm⁻¹ and the refractive index, from transmitted pulses.

    `traces` are dotTHz files, two-column text files, folders of either, or `Measurement`s.
    """
    return TerahertzResult(**vars(run_conversion(traces, options)))
