"""Keeping a saved model right."""

import os
from collections.abc import Mapping
from typing import Any, cast

import pandas as pd

from overtone.api.result import Result
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.options.calls import taking_after_two
from overtone.options.jobs import MonitorOptions, TransferOptions, ValidateOptions
from overtone.present.views.all_targets import (
    all_monitorings_json,
    all_monitorings_view,
    all_validations_json,
    all_validations_view,
)
from overtone.present.views.monitoring import monitoring_json, monitoring_view
from overtone.present.views.transfer import transfer_json, transfer_view
from overtone.present.views.validation import validation_json, validation_view
from overtone.runtime.loading import ModelSource, opened
from overtone.workflows.all_targets import MonitoredAll, ValidatedAll, monitor_all, validate_all
from overtone.workflows.monitor import Monitored, run_monitoring
from overtone.workflows.scoring import ModelCheck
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


class Validations(ValidatedAll, Result):
    """Of all a model's targets. `validation["fat"]` is that of one, and `untested` says why not.

    `corrected` is the one new model, in which each correction that is worth it was made.
    """

    def __getitem__(self, name: str) -> Validation:
        name = self.model.target(name).name
        if name in self.untested:
            raise OvertoneError(self.untested[name])
        return cast(Validation, self.parts[name])

    @property
    def table(self) -> pd.DataFrame:
        """Each `target`'s table, one below another."""
        return _stacked(self.parts)

    view = all_validations_view
    to_dict = all_validations_json


class Monitorings(MonitoredAll, Result):
    """Of all a model's targets. `monitoring["fat"]` is that of one."""

    def __getitem__(self, name: str) -> Monitoring:
        return cast(Monitoring, self.parts[self.model.target(name).name])

    @property
    def table(self) -> pd.DataFrame:
        """Each `target`'s points, one below another."""
        return _stacked(self.parts)

    view = all_monitorings_view
    to_dict = all_monitorings_json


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
def validate(
    model: ModelSource, spectra: Spectra, options: ValidateOptions
) -> Validation | Validations:
    """Tests a model's bias, error, slope and intervals against new samples' lab values."""
    loaded = opened(model)
    if options.target or len(loaded.targets) == 1:
        return Validation(**_fields(run_validation(loaded, spectra, options), model))
    found = validate_all(loaded, spectra, options)
    parts = {name: Validation(**_fields(part, model)) for name, part in found.parts.items()}
    return Validations(**_fields(found, model, parts=parts))


@taking_after_two(MonitorOptions)
def monitor(
    model: ModelSource, spectra: Spectra, options: MonitorOptions
) -> Monitoring | Monitorings:
    """Charts predicted minus reference where there are lab values, and distances always."""
    loaded = opened(model)
    if options.target or len(loaded.targets) == 1:
        return Monitoring(**_fields(run_monitoring(loaded, spectra, options), model))
    found = monitor_all(loaded, spectra, options)
    parts = {name: Monitoring(**_fields(part, model)) for name, part in found.parts.items()}
    return Monitorings(**_fields(found, model, parts=parts))


def _fields(found: ModelCheck, model: ModelSource, **more: object) -> dict[str, Any]:
    """With the model's file, which the advised commands name."""
    file = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    return vars(found) | {"model_file": file} | more


def _stacked(parts: Mapping[str, Validated | Monitored]) -> pd.DataFrame:
    tables = {name: part.table for name, part in parts.items()}
    return pd.concat(tables, names=["target"]).reset_index("target").reset_index(drop=True)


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
