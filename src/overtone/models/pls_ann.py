import numpy as np

from overtone.data.axis import ranges, span_text
from overtone.engines import network
from overtone.errors import listed
from overtone.estimator import Classifier, Finding, Regressor, Training
from overtone.estimator.settings import setting, with_settings
from overtone.models.networks import MOMENTUM, frozen
from overtone.models.pls import BasePLS
from overtone.options.rules import positive, whole
from overtone.runtime.expansions import Sum
from overtone.runtime.operations import Composition, Operation, Pick, Scale


@with_settings
class BasePLSANN(BasePLS):
    """It is PLS, plus a sigmoid network that predicts PLS's cross-validation residuals. The
    attributes of PLS, and `transform`, are those of the linear part alone.

    Parameters
    ----------
    bands : int
        How many points the network sees: those with the largest PLS coefficients.
    hidden : int
        The size of its hidden layer.
    rate : float
        Its learning rate.
    momentum : float
        The share of its last step that it takes again.
    epochs : int
        The most passes over the data.
    goal : float
        Training stops at this mean squared error, with the residuals scaled into 0.1 to 0.9.

    Attributes
    ----------
    sensitive_bands_ : ndarray of shape (bands,)
        Those points' positions, largest coefficient first.
    residuals_ : ndarray of shape (n_rows, n_outputs)
        What the network learns: the lab values less PLS's out-of-fold predictions.
    rmsecv_

    References
    ----------
    The bayberry paper, of `compare(paper="bayberry")`.
    """

    bands: int = setting(25, whole(1, 1000))
    hidden: int = setting(6, whole(1, 200))
    rate: float = setting(0.2, positive())
    momentum: float = setting(0.1, MOMENTUM)
    epochs: int = setting(1000, whole(1))
    goal: float = setting(0.001, positive())

    keeps_residuals = True

    def _learn(self, data: Training) -> Operation:
        linear = super()._learn(data)
        self.__dict__.pop("rmsecv_", None)  # that is PLS's error, without the network
        columns = np.argsort(-np.linalg.norm(self.coef_, axis=0), kind="stable")[: self.bands]
        self.sensitive_bands_ = data.axis[columns]
        self._spans = ranges(data.axis, np.isin(data.axis, self.sensitive_bands_))
        self._sizes = self.coef_[abs(self.coef_[:, columns]).argmax(axis=0), columns]
        scale = Scale.standardising(data.X[:, columns])
        # A sigmoid reaches only from 0 to 1, so the residuals go between 0.1 and 0.9.
        reach = (abs(self.residuals_).max() or 1) / 0.4
        random, widths = np.random.default_rng(self.random_state), np.array([len(columns)])
        start = network.random_networks(
            widths, len(columns), self.hidden, data.Y.shape[1], 0.3, random
        )
        start.sigmoid = True
        trained = network.descend(
            start,
            network.with_ones(scale(data.X[:, columns])),
            0.5 + self.residuals_.T / reach,
            np.ones((1, len(data.X)), dtype=bool),
            rate=self.rate,
            momentum=self.momentum,
            epochs=self.epochs,
            goal=self.goal,
        )
        unscale = Scale(np.full(1, 0.5), np.full(1, reach))
        return Sum(
            (linear, Composition((Pick(columns), scale, frozen(trained), unscale))), (1.0, 1.0)
        )

    def summary(self) -> str:
        spans = listed(span_text(*span, None) for span in self._spans)
        return f"{super().summary()}; sensitive bands {spans} {self.unit_ or ''}".strip()

    def findings(self) -> list[Finding]:
        columns = {"Position": self.sensitive_bands_, "PLS coefficient": self._sizes}
        return [*super().findings(), Finding.of("Sensitive bands", "table", columns)]


class PLSANN(Regressor, BasePLSANN):
    """The bayberry paper's PLS-ANN."""


class PLSANNClassifier(Classifier, BasePLSANN):
    """PLS-ANN on every class's code, 1 or 0."""
