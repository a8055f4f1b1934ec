import pandas as pd

from overtone.api.result import Result
from overtone.assessment.permutation import Permutation
from overtone.data.frames import as_spectra, with_test_spectra
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.methods.chain import Chain
from overtone.options.calls import taking
from overtone.options.recipe import CalibrateOptions
from overtone.present.blocks import View
from overtone.present.views.calibration import calibration_view
from overtone.present.views.model_json import calibration_json
from overtone.resources import using
from overtone.runtime.figures import Figures
from overtone.runtime.record import Json, plain
from overtone.runtime.target import Target
from overtone.workflows.calibrate import Calibrated, TargetFit, run_calibration
from overtone.workflows.diagnostics import (
    Diagnostics,
    acceptance_of,
    diagnostics_of,
    held_out_scores,
    roc_curves,
)
from overtone.workflows.permuting import with_permutations


class Calibration(Calibrated, Result):
    """A `model` with its evidence. With several targets, `calibration["fat"]` is that of one.

    Attributes
    ----------
    model : Model
        The method fitted to all calibration samples.
    fits : tuple
        For each target, the samples, folds and fitted chain from which the properties are
        made.
    options : Options
        The arguments, as they were given.
    """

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
    def _fit(self) -> TargetFit:
        return self.fits[self.model.targets.index(self._only)]

    @property
    def cv(self) -> Figures:
        """The cross-validated figures of merit, which read as `cv.rmse` or `cv["rmse"]`.

        A quantity has `samples`, `rmse`, `sep`, `bias`, `slope`, `intercept`, `r2`, `r`, `rpd` and
        `rer`. Classes have `samples`, `classes`, `accuracy`, `sensitivity` and `specificity` by
        class, and `confusion`, of shape (reference classes, predicted classes).
        """
        return self._only.evidence.cv

    @property
    def test(self) -> Figures | None:
        """The same for the test set, or None if there is none."""
        return self._only.evidence.test

    @property
    def suspects(self) -> pd.DataFrame:
        """Samples that deserve a second look: `sample`, `by` and `reason`."""
        return pd.DataFrame(self._only.evidence.suspects, columns=["sample", "by", "reason"])

    @property
    def estimator(self) -> Chain:
        """The fitted `Chain`. A step that holds another's estimator has it as `estimator_`."""
        return self._fit.trial.chain

    @property
    def predictions(self) -> pd.DataFrame:
        """One row for each sample in each `set` (calibration, cv or test).

        The other columns are `sample`, `reference` and `predicted`.
        """
        return self._fit.trial.predictions

    @property
    def diagnostics(self) -> Diagnostics | None:
        """Scores, loadings, weights, VIP and the like, or None if no step has components."""
        return diagnostics_of(self._fit.study, self._fit.trial)

    @property
    def class_scores(self) -> pd.DataFrame | None:
        """`sample`, `set` (cv or test), `reference`, and each class's held-out score.

        None for a quantity.
        """
        return held_out_scores(self._fit.study, self._fit.trial) if self._only.classes else None

    @property
    def roc(self) -> pd.DataFrame | None:
        """The ROC curve of each class against the rest, or None for a quantity.

        The columns are `set` (cv or test), `class`, `threshold`, `false_positive_rate`,
        `sensitivity` and `auc`. The threshold is on the lead of the class's score over the next.
        """
        return roc_curves(self._fit.study, self._fit.trial) if self._only.classes else None

    @property
    def acceptance(self) -> pd.DataFrame | None:
        """The points of DD-SIMCA's acceptance plot, or None for another method.

        The columns are `sample`, `set` (calibration or test), `reference`, `score_distance` (h/h₀),
        `residual_distance` (q/q₀) and `accepted`.
        """
        found = acceptance_of(self._fit.study, self._fit.trial)
        return found[0] if found else None

    @property
    def permutation(self) -> Permutation | None:
        """The permutation test, if `permutations` was given."""
        return self._fit.permutation

    @property
    def usable(self) -> bool:
        """Whether every target was calibrated, and is fit for some use."""
        return self.model.is_all_usable

    def predict(
        self,
        spectra: Spectra | pd.DataFrame,
        *,
        per_scan: bool = False,
        force: bool = False,
        probabilities: bool = False,
    ) -> pd.DataFrame:
        """See `Model.predict`."""
        return self.model.predict(
            spectra, per_scan=per_scan, force=force, probabilities=probabilities
        )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """See `Model.save`."""
        self.model.save(path, overwrite=overwrite)

    def view(self) -> View:
        return calibration_view(self)

    def to_dict(self) -> Json:
        found = calibration_json(self.model)
        for own, fit in zip(found.get("targets", [found]), self.fits, strict=True):
            if test := fit.permutation:
                own["permutation"] = plain(test) | {"p_value": test.p_value}
        return found


@taking(CalibrateOptions)
def calibrate(spectra: Spectra | pd.DataFrame, options: CalibrateOptions) -> Calibration:
    """Fits a method, and measures its error on samples that no part of it has seen.

    A method is a chain's text, or any scikit-learn estimator. That is copied and refitted in
    each fold, and is itself left untouched.

    Parameters
    ----------
    spectra : Spectra or DataFrame
        With the lab values in its table.

    Returns
    -------
    Calibration
        The model, its errors and its report.
    """
    spectra, options = as_spectra(spectra), with_test_spectra(options)
    with using(options.jobs, options.cluster):
        return Calibration(**vars(with_permutations(run_calibration(spectra, options))))
