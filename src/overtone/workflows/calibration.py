"""The result of `calibrate`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from overtone.files import PathLike
from overtone.runtime.model import Model
from overtone.spectra import Spectra
from overtone.workflows.describe import describe_target

if TYPE_CHECKING:
    from overtone.methods.chain import Chain


@dataclass(frozen=True, repr=False)
class Calibration:
    """A model with its evidence.

    Attributes
    ----------
    model : Model
    estimator : Chain
        The fitted steps, with all that they found.
    predictions : DataFrame
        `sample`, `set` (calibration, cv or test), `reference` and `predicted`.
    """

    model: Model
    estimator: "Chain"
    predictions: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """What `calibrate --json` prints."""
        return self.model.targets[0].facts

    @property
    def cv(self) -> dict[str, Any]:
        """The cross-validated figures of merit."""
        return self.to_dict()["cv"]

    @property
    def test(self) -> dict[str, Any] | None:
        """The test set's figures of merit."""
        return self.to_dict().get("test")

    @property
    def usable(self) -> bool:
        return self.to_dict()["verdict"]["usable"]

    def predict(self, spectra: Spectra, **options: Any) -> pd.DataFrame:
        """See `Model.predict`."""
        return self.model.predict(spectra, **options)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """See `Model.save`."""
        self.model.save(path, overwrite=overwrite)

    def __repr__(self) -> str:
        return describe_target(self.to_dict())
