import pandas as pd

from overtone.api.result import Result
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.methods.chain import Chain
from overtone.options.calls import taking
from overtone.options.recipe import CalibrateOptions
from overtone.present.blocks import View
from overtone.present.views.calibration import calibration_view
from overtone.present.views.model_json import calibration_json
from overtone.runtime.figures import Figures
from overtone.runtime.record import Json
from overtone.runtime.target import Target
from overtone.workflows.calibrate import Calibrated, run_calibration


class Calibration(Calibrated, Result):
    """A `model` with its evidence. With several targets, `calibration["fat"]` is that of one."""

    def __getitem__(self, name: str) -> "Calibration":
        target = self.model.target(name)
        fit = self.fits[self.model.targets.index(target)]
        return Calibration(self.model.only(target), (fit,), self.options)

    @property
    def _only(self) -> Target:
        if len(self.fits) > 1:
            name = self.model.targets[0].name
            raise OvertoneError(
                f'There are several targets. Pick one, as in calibration["{name}"].'
            )
        return self.model.targets[0]

    @property
    def cv(self) -> Figures:
        """The cross-validated figures of merit."""
        return self._only.evidence.cv

    @property
    def test(self) -> Figures | None:
        """The test set's figures of merit."""
        return self._only.evidence.test

    @property
    def suspects(self) -> pd.DataFrame:
        """Samples that deserve a second look: `sample`, `by` and `reason`."""
        return pd.DataFrame(self._only.evidence.suspects, columns=["sample", "by", "reason"])

    @property
    def estimator(self) -> Chain:
        """The fitted steps, with all that they found."""
        return self[self._only.name].fits[0].trial.chain

    @property
    def predictions(self) -> pd.DataFrame:
        """`sample`, `set` (calibration, cv or test), `reference` and `predicted`."""
        return self[self._only.name].fits[0].trial.predictions

    @property
    def usable(self) -> bool:
        return self.model.is_all_usable

    def predict(
        self, spectra: Spectra, *, per_scan: bool = False, force: bool = False
    ) -> pd.DataFrame:
        """See `Model.predict`."""
        return self.model.predict(spectra, per_scan=per_scan, force=force)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """See `Model.save`."""
        self.model.save(path, overwrite=overwrite)

    def view(self) -> View:
        return calibration_view(self)

    def to_dict(self) -> Json:
        return calibration_json(self.model)


@taking(CalibrateOptions)
def calibrate(spectra: Spectra, options: CalibrateOptions) -> Calibration:
    """Fits a method, and measures its error on samples that no part of it has seen."""
    return Calibration(**vars(run_calibration(spectra, options)))
