"""What PLS and PCR share: a linear model whose rank is chosen by cross-validation."""

from abc import abstractmethod

import numpy as np

from overtone.arrays import Floats
from overtone.errors import OvertoneError, counted
from overtone.estimator import Finding, Training, Tuned
from overtone.estimator.settings import setting, whole, with_settings
from overtone.runtime.operations import Affine, Operation

RANKS = whole(1, 200)


@with_settings
class Latent(Tuned):
    """Centred, and not scaled: scaling would raise noisy bands to the level of the signal.

    Parameters
    ----------
    n_components : int or None
        None takes the rank with the lowest cross-validated error.
    max_components : int
        The highest rank tried, if the data allow it.

    Attributes
    ----------
    n_components_ : int
    rmsecv_by_rank_ : array
        From rank 1 on. Empty if `n_components` is given.
    coef_, intercept_ : arrays of shape (outputs, columns) and (outputs,)
    """

    n_components: int | None = setting(None, RANKS)
    max_components: int = setting(30, RANKS)

    def check(self, data: Training) -> None:
        super().check(data)
        if self.n_components and self.n_components > min(len(data.X) - 1, len(data.axis)):
            raise OvertoneError(
                f"n_components is {self.n_components}, more than {len(data.X)} spectra of "
                f"{len(data.axis)} points allow. Lower it, or leave it out to have it chosen."
            )

    @abstractmethod
    def _fit_model(self, data: Training) -> Affine:
        """Calls `_choose_rank`, and gives the model of that rank."""

    def _choose_rank(self, rmsecv_by_rank: Floats) -> int:
        self.rmsecv_by_rank_ = rmsecv_by_rank
        if self.n_components:
            self.n_components_ = self.n_components
        else:
            self.n_components_ = int(rmsecv_by_rank.argmin()) + 1
            self.rmsecv_ = float(rmsecv_by_rank.min())
        return self.n_components_

    def _learn(self, data: Training) -> Operation:
        model = self._fit_model(data)
        self.coef_, self.intercept_ = model.matrix.T, np.asarray(model.offset)
        return model

    def summary(self) -> str:
        return counted(self.n_components_, "component")

    def findings(self) -> list[Finding]:
        errors = self.rmsecv_by_rank_
        columns = {"Components": np.arange(len(errors)) + 1, "Inner RMSECV": errors}
        return [Finding.of("Error against rank", "line", columns)] if len(errors) else []
