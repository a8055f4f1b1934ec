import pandas as pd

from overtone.api.result import Result
from overtone.data.frames import as_spectra, with_test_spectra
from overtone.data.spectra import Spectra
from overtone.methods.chain import Chain
from overtone.options.calls import taking
from overtone.options.recipe import CompareOptions
from overtone.present.views.comparison import comparison_json, comparison_view
from overtone.workflows.compare import Compared, Ranked, run_comparison


class Comparison(Compared, Result):
    """Chains side by side.

    Attributes
    ----------
    entrants : tuple
        One for each row of `table`, with its `name` and `method`. One that ran has
        `trial.predictions`, and one that failed has `error`.
    contest : Options
        The arguments that shaped the comparison.
    paper : Paper or None
        The paper whose chains and validation were used.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
    """

    @property
    def table(self) -> pd.DataFrame:
        """One row a chain, in the order given.

        Its columns include `name`, `method`, figures such as `cv.rmse`, `test.r2` or `cv.accuracy`,
        `best`, `p_value` against the best, `as_good_as_best`, `seconds`, and `error` if any failed.
        """
        return pd.json_normalize(self.to_dict()["chains"], max_level=1)

    @property
    def estimators(self) -> list[Chain | None]:
        """Each row's fitted steps, or None where it failed."""
        return [one.trial.chain if isinstance(one, Ranked) else None for one in self.entrants]

    view = comparison_view
    to_dict = comparison_json


@taking(CompareOptions)
def compare(spectra: Spectra | pd.DataFrame, options: CompareOptions) -> Comparison:
    """Validates chains on the same folds, and says which cannot be told from the best.

    Chains' texts and scikit-learn estimators may be mixed. A dict of methods gives their names.
    One that fails does not stop the others.

    Parameters
    ----------
    spectra : Spectra or DataFrame
        With the lab values in its table.

    Returns
    -------
    Comparison
        Its `table` has a row for each method.
    """
    return Comparison(**vars(run_comparison(as_spectra(spectra), with_test_spectra(options))))
