import pandas as pd

from overtone.api.result import Result
from overtone.data.spectra import Spectra
from overtone.options.calls import taking
from overtone.options.jobs import ExploreOptions
from overtone.present.views.exploration import exploration_json, exploration_view
from overtone.present.views.picks import reasons_for
from overtone.workflows.explore import Explored, run_exploration


class Exploration(Explored, Result):
    """What spectra and lab values show before any model."""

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
def explore(spectra: Spectra, options: ExploreOptions) -> Exploration:
    """Checks spectra and lab values, and says what to do next."""
    return Exploration(**vars(run_exploration(spectra, options)))
