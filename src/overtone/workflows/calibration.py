"""The result of `calibrate`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.report import Report, Reported
from overtone.runtime.model import Model
from overtone.workflows.describe import describe_target

if TYPE_CHECKING:
    from overtone.assessment.domain import FittedDomain
    from overtone.methods.chain import Chain
    from overtone.workflows.study import Study


@dataclass(frozen=True)
class Fit:
    """The evidence for one target, beyond what its model holds."""

    study: "Study"
    estimator: "Chain"
    predictions: pd.DataFrame
    domain: "FittedDomain"


@dataclass(frozen=True, repr=False)
class Calibration(Reported):
    """A model with its evidence. With several targets, `calibration["fat"]` is that of one."""

    model: Model
    fits: tuple[Fit, ...]

    def __getitem__(self, name: str) -> "Calibration":
        target = self.model.target(name)
        fit = self.fits[self.model.targets.index(target)]
        return Calibration(replace(self.model, targets=(target,)), (fit,))

    def to_dict(self) -> dict[str, Any]:
        """What `calibrate --json` prints. Several targets are listed under `targets`."""
        facts = [target.facts for target in self.model.targets]
        return facts[0] if len(facts) == 1 else {"method": facts[0]["method"], "targets": facts}

    def _only(self) -> tuple[dict[str, Any], Fit]:
        if len(self.fits) > 1:
            name = self.model.targets[0].name
            raise OvertoneError(
                f'There are several targets. Pick one, as in calibration["{name}"].'
            )
        return self.to_dict(), self.fits[0]

    @property
    def cv(self) -> dict[str, Any]:
        """The cross-validated figures of merit."""
        return self._only()[0]["cv"]

    @property
    def test(self) -> dict[str, Any] | None:
        """The test set's figures of merit."""
        return self._only()[0].get("test")

    @property
    def suspects(self) -> pd.DataFrame:
        """Samples that deserve a second look: `sample`, `by` and `reason`."""
        return pd.DataFrame(self._only()[0]["suspects"], columns=["sample", "by", "reason"])

    @property
    def estimator(self) -> "Chain":
        """The fitted steps, with all that they found."""
        return self._only()[1].estimator

    @property
    def predictions(self) -> pd.DataFrame:
        """`sample`, `set` (calibration, cv or test), `reference` and `predicted`."""
        return self._only()[1].predictions

    @property
    def usable(self) -> bool:
        return all(target.facts["verdict"]["usable"] for target in self.model.targets)

    def predict(self, spectra: Spectra, **options: Any) -> pd.DataFrame:
        """See `Model.predict`."""
        return self.model.predict(spectra, **options)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """See `Model.save`."""
        self.model.save(path, overwrite=overwrite)

    def report(self) -> Report:
        from overtone.workflows.reports.calibration import calibration_report

        return calibration_report(self)

    def __repr__(self) -> str:
        return "\n\n\n".join(describe_target(target.facts) for target in self.model.targets)
