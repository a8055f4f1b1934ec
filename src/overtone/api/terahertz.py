from overtone.api.result import Result
from overtone.options.calls import taking
from overtone.options.jobs import TerahertzOptions
from overtone.present.views.terahertz import terahertz_json, terahertz_view
from overtone.workflows.thz import Converted, TraceSources, run_conversion


class TerahertzResult(Converted, Result):
    """Optical constants from time traces.

    Attributes
    ----------
    spectra : Spectra
        The chosen quantity, over the band that all the samples share.
    measurements : tuple of Measurement
        The traces, one for each row of the arrays that follow.
    unusable : tuple of str
        The names of those with no usable band.
    options : Options
        The arguments, as they were given.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
    frequency : array of shape (points,)
        In THz, from zero to well past the usable bands.
    sample_amplitude, blank_amplitude : arrays of shape (rows, points)
        Spectra of the windowed traces, in the signal's unit times ps.
    sample_floor, blank_floor : arrays of shape (rows,)
        The root mean square of the noise in those spectra.
    index, absorption : arrays of shape (rows, points)
        The refractive index, and the absorption coefficient in cm⁻¹. NaN outside the row's band.
    saturated : array of shape (rows, points)
        Points inside the band at which the signal is lost in the noise.
    window : array of shape (rows, 2)
        The first and last time used of the sample's trace, in ps.
    echoes : array of shape (rows,)
        "windowed", "modelled", or "none" where the trace shows none.
    """

    view = terahertz_view
    to_dict = terahertz_json


@taking(TerahertzOptions)
def thz(traces: TraceSources, options: TerahertzOptions) -> TerahertzResult:
    """The absorption coefficient in cm⁻¹ and the refractive index, from transmitted pulses.

    Parameters
    ----------
    traces : path, or list of paths or of Measurement
        dotTHz files, two-column text files, or folders of either.

    Returns
    -------
    TerahertzResult
        Its `spectra` are ready for `calibrate`.
    """
    return TerahertzResult(**vars(run_conversion(traces, options)))
