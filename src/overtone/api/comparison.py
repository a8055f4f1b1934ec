import pandas as pd

from overtone.api.result import Result
from overtone.data.spectra import Spectra
from overtone.methods.chain import Chain
from overtone.options.calls import taking
from overtone.options.recipe import CompareOptions
from overtone.present.views.comparison import comparison_json, comparison_view
from overtone.workflows.compare import Compared, Ranked, run_comparison


class Comparison(Compared, Result):
    """Chains side by side."""

    @property
    def table(self) -> pd.DataFrame:
        """One row a chain, with columns such as `cv.rmse`."""
        return pd.json_normalize(self.to_dict()["chains"], max_level=1)

    @property
    def estimators(self) -> list[Chain | None]:
        """Each row's fitted steps, or None where it failed."""
        return [one.trial.chain if isinstance(one, Ranked) else None for one in self.entrants]

    view = comparison_view
    to_dict = comparison_json


@taking(CompareOptions)
def compare(spectra: Spectra, options: CompareOptions) -> Comparison:
    """Validates chains on the same folds, and says which cannot be told from the best."""
    return Comparison(**vars(run_comparison(spectra, options)))
