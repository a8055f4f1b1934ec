"""Checking a saved model on new samples."""

import os
from collections.abc import Mapping
from typing import Any, cast

import pandas as pd

from overtone.api.result import Result
from overtone.data.frames import as_spectra
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.options.calls import taking_after_two
from overtone.options.jobs import MonitorOptions, ValidateOptions
from overtone.present.views.all_targets import (
    all_monitorings_json,
    all_monitorings_view,
    all_validations_json,
    all_validations_view,
)
from overtone.present.views.monitoring import monitoring_json, monitoring_view
from overtone.present.views.validation import validation_json, validation_view
from overtone.runtime.loading import ModelSource, opened
from overtone.workflows.all_targets import MonitoredAll, ValidatedAll, monitor_all, validate_all
from overtone.workflows.monitor import Monitored, run_monitoring
from overtone.workflows.scoring import ModelCheck
from overtone.workflows.validate import Validated, run_validation


class Validation(Validated, Result):
    """A model's predictions for new samples, tested against their lab values.

    Attributes
    ----------
    table : DataFrame with a row for each sample
        `sample`, `reference`, `predicted`, and the interval, `flag` and `distance` of
        `predict`.
    tests : Tests
        The figures and tests on all samples. `to_dict` has them as plain data.
    without_flagged, without_suspects : Tests or None
        The same without such samples, if there are any.
    suspects : tuple
        The samples whose lab value deserves a second look: `sample`, `by` and `reason`.
    is_unsettled : bool
        There are repeat scans, and no telling which.
    lab_error : float or None
        The lab's own standard error.
    correction : Correction or None
        The `slope` and `intercept`, if `correct` was given.
    corrected : Model or None
        The model with that correction, unless it gains nothing.
    model : Model
        The one that was tested.
    target : Target
        Its target that was tested.
    excluded : dict
        The samples that were left out, each with any reason.
    tolerance : float or None
        The largest RMSEP that is accepted.
    column : str or None
        That of the target's lab values.
    measured : DataFrame
        Like `table`, with the samples that have no lab value too.
    remedy : {"bias", "slope", "update", "pick"} or None
        A correction, an update, or picking samples for one.
    last : int or None
        How many of the latest spectra the remedy rests on, if not on all.
    spectra : Spectra
        Those that were given.
    model_file : str or None
        The model's file, if it was given as one.
    options : Options
        The arguments, as they were given.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
    """

    view = validation_view
    to_dict = validation_json


class Monitoring(Monitored, Result):
    """Control charts of a model in use.

    Attributes
    ----------
    table : DataFrame with a row for each point, in time order
        `date`, `sample`, `predicted`, `reference`, `residual`, a check sample's `drift`, and
        the interval, `flag` and `distance` of `predict`.
    alarms : list
        Each rule that was broken, and where.
    limits : dict
        The control limits, by the column that is charted.
    sep : float or None
        The standard error on which they rest. None for classes.
    model : Model
        The one that is watched.
    target : Target
        Its target that is charted.
    column : str or None
        That of the target's lab values.
    measured : DataFrame
        Like `table`, with the samples that have no lab value too.
    remedy : {"bias", "slope", "update", "pick"} or None
        A correction, an update, or picking samples for one.
    last : int or None
        How many of the latest spectra the remedy rests on, if not on all.
    spectra : Spectra
        Those that were given.
    model_file : str or None
        The model's file, if it was given as one.
    options : Options
        The arguments, as they were given.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
    """

    view = monitoring_view
    to_dict = monitoring_json


class Validations(ValidatedAll, Result):
    """The validation of all a model's targets. `validation["fat"]` is that of one.

    Attributes
    ----------
    parts : dict of Validation
        By the targets' names.
    untested : dict
        The reason for each target that has none.
    corrected : Model or None
        The one new model, in which each correction that is worth it was made.
    model : Model
        The one that was tested.
    spectra : Spectra
        Those that were given.
    model_file : str or None
        The model's file, if it was given as one.
    options : Options
        The arguments, as they were given.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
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
    """Control charts of all a model's targets. `monitoring["fat"]` is that of one.

    Attributes
    ----------
    parts : dict of Monitoring
        By the targets' names.
    model : Model
        The one that is watched.
    spectra : Spectra
        Those that were given.
    model_file : str or None
        The model's file, if it was given as one.
    options : Options
        The arguments, as they were given.
    made : Provenance
        The `date`, `files`, `versions` and `notes` of the run.
    """

    def __getitem__(self, name: str) -> Monitoring:
        return cast(Monitoring, self.parts[self.model.target(name).name])

    @property
    def table(self) -> pd.DataFrame:
        """Each `target`'s points, one below another."""
        return _stacked(self.parts)

    view = all_monitorings_view
    to_dict = all_monitorings_json


@taking_after_two(ValidateOptions)
def validate(
    model: ModelSource, spectra: Spectra | pd.DataFrame, options: ValidateOptions
) -> Validation | Validations:
    """Tests a model's bias, error, slope and intervals against new samples' lab values.

    Parameters
    ----------
    model : Model, Calibration or path
        A model, a result that has one, or its file.
    spectra : Spectra or DataFrame
        New samples, with their lab values in its table.

    Returns
    -------
    Validation, or Validations for several targets
        Its `passed` is the verdict.
    """
    loaded, spectra = opened(model), as_spectra(spectra)
    if options.target or len(loaded.targets) == 1:
        return Validation(**_fields(run_validation(loaded, spectra, options), model))
    found = validate_all(loaded, spectra, options)
    parts = {name: Validation(**_fields(part, model)) for name, part in found.parts.items()}
    return Validations(**_fields(found, model, parts=parts))


@taking_after_two(MonitorOptions)
def monitor(
    model: ModelSource, spectra: Spectra | pd.DataFrame, options: MonitorOptions
) -> Monitoring | Monitorings:
    """Charts predicted minus reference where there are lab values, and distances always.

    Parameters
    ----------
    model : Model, Calibration or path
        A model, a result that has one, or its file.
    spectra : Spectra or DataFrame
        Routine scans, with any dates and lab values in its table.

    Returns
    -------
    Monitoring, or Monitorings for several targets
        Its `in_control` is the verdict.
    """
    loaded, spectra = opened(model), as_spectra(spectra)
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
