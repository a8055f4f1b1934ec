import numpy as np

from overtone.data.spectra import sample_means
from overtone.engines import process
from overtone.engines.bands import bands_of
from overtone.engines.interval_search import interval_edges
from overtone.estimator import Classifier, Finding, Regressor, Step, Training
from overtone.estimator.settings import setting, whole, with_settings
from overtone.runtime.operations import Composition, Operation

_TOLERANCE = 0.02  # in log likelihood


@with_settings
class BaseGP(Step):
    """It has a linear kernel for each interval of the spectra, and a smooth kernel. Their weights
    maximise the restricted likelihood. Scans and copies are averaged first.

    Parameters
    ----------
    intervals : int
        How many even intervals the spectra are split into.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        Each point's weight in the linear kernel, over the noise, along `axis_`.

    References
    ----------
    Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, MIT Press.
    """

    intervals: int = setting(24, whole(1, 200))

    def _learn(self, data: Training) -> Operation:
        distinct = data.distinct()
        distinct = distinct if distinct.max() > 0 else np.arange(len(distinct))
        X, Y = sample_means(data.X, distinct), sample_means(data.Y, distinct)
        edges = interval_edges(len(data.axis), min(self.intervals, len(data.axis)))
        rows = process.learning_rows(len(X))
        bands = bands_of(X[rows], edges)
        scores = bands.scores(X[rows])
        seen = process.Observations(scores, Y[rows], bands.count, probes=scores[:1])
        fitted = process.learn(seen, process.sketch(seen, _TOLERANCE), _TOLERANCE)
        self.weights_ = np.exp(fitted.fit.theta[: bands.count]).repeat(np.diff(edges))
        if len(rows) < len(X):
            predictor = fitted.predictor_on_all(bands.scores, X, Y, robust=False)
        else:
            predictor = fitted.predictor()
        return Composition((bands.scores, predictor))

    def findings(self) -> list[Finding]:
        columns = {"Axis": self.axis_, "log10 of the weight": np.log10(self.weights_)}
        return [Finding.of("The weight of each band", "spectrum", columns)]


class GP(Regressor, BaseGP):
    """Gaussian process regression."""


class GPClassifier(Classifier, BaseGP):
    """One Gaussian process for all the classes' codes, 1 or 0."""
