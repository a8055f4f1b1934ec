import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from overtone.arrays import Floats
from overtone.engines.pca import principal
from overtone.estimator import Classifier, Training, Weighted
from overtone.models.latent import Ranking, summed_by_rank
from overtone.runtime.expansions import Activation, softmax
from overtone.runtime.operations import Affine, Composition, Operation

_SAMPLES_FOR_A_COLUMN = 3
_ABSENT = -1e3  # the log prior of a class that a fold lacks


class LDA(Classifier, Weighted, Ranking):
    """Linear discriminant analysis, with the classes' shares as their priors.

    Spectra have too many points for a covariance within classes, so it works on their first
    principal components (PCA-LDA). A few columns, such as those after `pca` or `spa`, are all used.

    Parameters
    ----------
    n_components : int or None
        How many principal components are used. None takes all, if there are no more columns than
        `max_components` and three samples for each. If not, it takes the number whose
        probabilities have the lowest cross-validated squared error.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_features)
        The linear discriminant functions.
    intercept_ : ndarray of shape (n_classes,)
        The probabilities are the softmax of ``X @ coef_.T + intercept_``.

    References
    ----------
    Fisher (1936), Annals of Eugenics.
    """

    def _learn(self, data: Training) -> Operation:
        return Composition((super()._learn(data), Activation("softmax")))

    def _fit_model(self, data: Training) -> Affine:
        few = len(data.axis) <= min(self.max_components, data.sample_count // _SAMPLES_FOR_A_COLUMN)
        if few and not self.n_components:
            self.n_components_, self.rmsecv_by_rank_ = len(data.axis), np.empty(0)
        else:
            self._choose_rank(np.empty(0) if self.n_components else self._rmsecv_by_rank(data))
        whiten, means, log_priors = _discriminants(data, self.n_components_)
        offset = whiten.offset @ means.T - np.vecdot(means, means) / 2 + log_priors
        return Affine(whiten.matrix @ means.T, offset)

    def _by_rank(self, known: Training, X: Floats) -> Floats:
        whiten, means, log_priors = _discriminants(known, self.max_components)
        offsets = log_priors - (means.T**2).cumsum(axis=0)[:, None] / 2
        return softmax(summed_by_rank(whiten(X), means.T) + offsets)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's posterior probability, of shape (n_rows, n_classes)."""
        return self._apply(X)


def _discriminants(data: Training, most: int) -> tuple[Affine, Floats, Floats]:
    """A map to unit covariance within classes, the class means there, and the log priors.

    The map is triangular on the principal components, so its first columns serve each lower rank.
    """
    Y = data.Y if data.weights is None else data.Y * data.weights[:, None]
    sizes, freedom = Y.sum(axis=0), len(data.X) - int(Y.any(axis=0).sum())
    project = principal(data.X, min(most, freedom), weights=data.weights).scores(whiten=True)
    scores = project(data.X)
    means = Y.T @ scores / np.where(sizes > 0, sizes, 1)[:, None]
    within = (scores - means[data.y]) * np.sqrt(Y.sum(axis=1))[:, None]
    # The floor is for a component on which each class is a single point.
    covariance = within.T @ within / sizes.sum() + 1e-12 * np.eye(scores.shape[1])
    root = solve_triangular(np.linalg.cholesky(covariance), np.eye(len(covariance)), lower=True).T
    log_priors = np.log(sizes / sizes.sum(), out=np.full(len(sizes), _ABSENT), where=sizes > 0)
    return Affine(project.matrix @ root, project.offset @ root), means @ root, log_priors
