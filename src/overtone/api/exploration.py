import pandas as pd

from overtone.api.result import Result
from overtone.data.frames import as_spectra
from overtone.data.spectra import Spectra
from overtone.options.calls import taking
from overtone.options.jobs import ExploreOptions
from overtone.present.views.exploration import exploration_json, exploration_view
from overtone.present.views.picks import reasons_for
from overtone.workflows.explore import Explored, run_exploration


class Exploration(Explored, Result):
    """What spectra and lab values show before any model.

    Attributes
    ----------
    spectra : Spectra
        Those that were given.
    columns, colours : dict of arrays
        By header, the lab values of each sample, and what colours each spectrum.
    faults : list of str
        What is wrong in those columns.
    pca : Principal
        Of the samples' mean spectra: `mean`, `variances`, and `axes` of shape (n_components,
        n_points).
    noise : ndarray of shape (n_points,)
        The noise along the axis.
    noisy, saturated : list of (low, high)
        Such bands of the axis.
    detector_steps : list of float
        The last position before each step between detectors.
    scan_differences : Series
        How far the scans of each sample differ, by its name.
    repeats : Repeats or None
        What repeat scans show.
    duplicates : list of list of str
        The names of identical spectra.
    domain : FittedDomain or None
        Each spectrum's held-out `distances` from the others. None if the samples are too few.
    outliers : list
        The samples that lie far from the others.
    picks : Picks or None
        What `picked` is made from.
    model : Model or None
        The one for which samples were picked.
    options : Options
        The arguments, as they were given.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
    """

    @property
    def picked(self) -> pd.DataFrame:
        """The samples for wet chemistry, most informative first: `order`, `sample`, `reason`."""
        reasons = reasons_for(self.picks) if self.picks else []
        return pd.DataFrame(
            {"order": range(1, len(reasons) + 1), "sample": self.chosen, "reason": reasons}
        )

    view = exploration_view
    to_dict = exploration_json


@taking(ExploreOptions)
def explore(spectra: Spectra | pd.DataFrame, options: ExploreOptions) -> Exploration:
    """Checks spectra and lab values, and says what to do next.

    Parameters
    ----------
    spectra : Spectra or DataFrame
        They need no lab values.

    Returns
    -------
    Exploration
        The findings, and any samples that were picked.
    """
    return Exploration(**vars(run_exploration(as_spectra(spectra), options)))
