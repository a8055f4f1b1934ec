import pandas as pd

from overtone.api.result import Result
from overtone.data.spectra import Spectra
from overtone.files import PathLike
from overtone.options.docstrings import describing
from overtone.options.jobs import TransferOptions
from overtone.present.views.transfer import transfer_json, transfer_view
from overtone.runtime.loading import ModelSource, opened
from overtone.workflows.transfer import Transferred, run_transfer


class Transfer(Transferred, Result):
    """A model moved to a second instrument.

    Attributes
    ----------
    model : Model
        The model for the second instrument.
    pairs : Pairs
        The samples that were scanned on both.
    moves : tuple
        For each target, the method that was used and what it left.
    options : Options
        The arguments, as they were given.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
    """

    @property
    def table(self) -> pd.DataFrame:
        """Each pair's value on the `first` instrument, and on the second `before` and `after`."""
        return pd.concat([move.table for move in self.moves], ignore_index=True)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """See `Model.save`."""
        self.model.save(path, overwrite=overwrite)

    view = transfer_view
    to_dict = transfer_json


@describing(TransferOptions)
def transfer(
    model: ModelSource,
    source: Spectra,
    destination: Spectra,
    calibration: Spectra | None = None,
    *,
    method: str | None = None,
) -> Transfer:
    """A model for the `destination` instrument, from samples scanned there and on the `source`.

    Those samples need no lab values: the aim is to predict what the first instrument does.

    Parameters
    ----------
    model : Model, Calibration or path
        A model, a result that has one, or its file.
    source, destination : Spectra
        The same samples on the first and the second instrument, paired by name.
    calibration : Spectra, optional
        The model's calibration data, with lab values. They make a refit possible.

    Returns
    -------
    Transfer
        Its `model` is for the second instrument.
    """
    options = TransferOptions(method=method)
    return Transfer(
        **vars(run_transfer(opened(model), (source, destination), calibration, options))
    )
