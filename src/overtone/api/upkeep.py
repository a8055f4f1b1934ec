"""Keeping a saved model right."""

import pandas as pd

from overtone.api.result import Result
from overtone.data.spectra import Spectra
from overtone.files import PathLike
from overtone.options.calls import taking_after_two
from overtone.options.jobs import MonitorOptions, TransferOptions, ValidateOptions
from overtone.present.views.monitoring import monitoring_json, monitoring_view
from overtone.present.views.transfer import transfer_json, transfer_view
from overtone.present.views.validation import validation_json, validation_view
from overtone.runtime.loading import ModelSource, opened
from overtone.workflows.monitor import Monitored, run_monitoring
from overtone.workflows.transfer import Transferred, run_transfer
from overtone.workflows.validate import Validated, run_validation


class Validation(Validated, Result):
    """`table` has each sample's `reference`, `predicted`, interval and flag.

    `corrected` is the new model, if a correction was asked for.
    """

    view = validation_view
    to_dict = validation_json


class Monitoring(Monitored, Result):
    """`table` has the points in time order: `date`, `sample`, `predicted`, `residual` and more."""

    view = monitoring_view
    to_dict = monitoring_json


class Transfer(Transferred, Result):
    """The result of `transfer`. Its `model` is for the second instrument."""

    @property
    def table(self) -> pd.DataFrame:
        """Each pair's value on the `first` instrument, and on the second `before` and `after`."""
        return pd.concat([move.table for move in self.moves], ignore_index=True)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """See `Model.save`."""
        self.model.save(path, overwrite=overwrite)

    view = transfer_view
    to_dict = transfer_json


@taking_after_two(ValidateOptions)
def validate(model: ModelSource, spectra: Spectra, options: ValidateOptions) -> Validation:
    """Tests a model's bias, error, slope and intervals against new samples' lab values."""
    return Validation(**vars(run_validation(opened(model), spectra, options)))


@taking_after_two(MonitorOptions)
def monitor(model: ModelSource, spectra: Spectra, options: MonitorOptions) -> Monitoring:
    """Charts predicted minus reference where there are lab values, and distances always."""
    return Monitoring(**vars(run_monitoring(opened(model), spectra, options)))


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
    calibration : Spectra or None
        The model's calibration data, with lab values. They make a refit possible.
    method : {"none", "offset", "refit", "slope-bias", "ds", "pds"} or None
        None chooses among the first three, by leaving out transfer samples.
    """
    options = TransferOptions(method=method)
    return Transfer(
        **vars(run_transfer(opened(model), (source, destination), calibration, options))
    )
