"""Ridge regression, on the spectra and on an RBF kernel."""

from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem

from overtone.arrays import Floats
from overtone.engines import ridge
from overtone.engines.kernels import MOST_EXACT_ROWS, typical_distance
from overtone.estimator import Classifier, GridTuned, Regressor, Training, Weighted
from overtone.estimator.settings import each, setting, several, with_settings
from overtone.options.rules import positive
from overtone.parallel import spread
from overtone.runtime.expansions import KERNELS, Kernel, squared_distances
from overtone.runtime.operations import Affine, Composition, Operation, Scale

_LANDMARKS = 1000


@with_settings
class BaseRidge(Weighted, GridTuned):
    """It is least squares with a penalty on the coefficients' squared length. The spectra are
    centred, and not scaled.

    Parameters
    ----------
    alpha : float, list of float or None
        The penalty. A list is chosen from. None tries 10⁻¹¹ to 10 times XᵀX's largest eigenvalue.

    Attributes
    ----------
    coef_ : ndarray of shape (n_outputs, n_features)
        The regression vector of the quantity, or of each class.
    intercept_ : ndarray of shape (n_outputs,)
        What is added to ``X @ coef_.T``.

    References
    ----------
    Hoerl and Kennard (1970), Technometrics.
    """

    alpha: Any = setting(None, several(positive()))

    def _learn(self, data: Training) -> Operation:
        solver, alphas = ridge.RidgeSolver.of_columns(data.X, data.weights), each(self.alpha)
        if self.alpha is None:
            alphas = ((solver.values.max(initial=0) or 1) * np.geomspace(1e-11, 10, 25)).tolist()
        Y, mean = data.weighed(data.Y), data.mean(data.X)
        residuals = solver.held_out_residuals(Y, np.array(alphas), self._folds(data))
        (alpha,) = self._choose(data.rmse_of(residuals, is_weighed=True), alpha=alphas)
        coefficients = (data.X - mean).T @ data.weighed(solver.duals(Y, alpha))
        model = Affine.centred(mean, coefficients, data.mean(data.Y))
        columns = np.argsort(data.order) if data.order else slice(None)
        self.coef_, self.intercept_ = model.matrix.T[:, columns], model.offset
        return model


@with_settings
class BaseLSSVM(GridTuned):
    """The least-squares support vector machine is ridge on an RBF kernel, with a free intercept.

    Beyond 2,000 spectra the kernel is Nyström's approximation on 1,000 of them.

    Parameters
    ----------
    width : float or list of float
        The kernel's σ, in median distances between spectra. A list is chosen from.
    alpha : float or list of float, default=powers of ten from 1e-9 to 10
        The penalty, which is 1/γ in Suykens's terms.

    References
    ----------
    Suykens and Vandewalle (1999), Neural Processing Letters.
    """

    width: Any = setting((0.25, 0.5, 1, 2, 4, 8, 16), several(positive()))
    alpha: Any = setting(tuple(10.0**power for power in range(-9, 2)), several(positive()))

    def memory(self, data: Training) -> int:
        return super().memory(data) + 5 * 8 * len(data.X) * min(len(data.X), MOST_EXACT_ROWS)

    def _learn(self, data: Training) -> Operation:
        centre = Scale(data.X.mean(axis=0), np.ones(1))
        X, folds, alphas = centre(data.X), self._folds(data), each(self.alpha)
        unit, exact = typical_distance(X), len(X) <= MOST_EXACT_ROWS
        squares = squared_distances(X, X) if exact else np.empty(0)

        def solver_of(width: float) -> tuple[ridge.RidgeSolver, Floats, Any]:
            if exact:
                kernel = KERNELS["rbf"](squares / (width * unit) ** 2)
                return ridge.RidgeSolver.of_kernel(kernel), kernel, None
            gamma = 0.5 / (width * unit) ** 2
            landmarks = Nystroem(
                gamma=gamma, n_components=_LANDMARKS, random_state=self.random_state
            )
            features = landmarks.fit_transform(X)
            return ridge.RidgeSolver.of_columns(features), features, landmarks

        def errors_of(width: float) -> Floats:
            solver = solver_of(width)[0]
            return data.rmse_of(solver.held_out_residuals(data.Y, np.array(alphas), folds))

        errors = np.array(spread(errors_of, each(self.width)))
        width, alpha = self._choose(errors, width=each(self.width), alpha=alphas)
        solver, features, landmarks = solver_of(width)
        weights = solver.duals(data.Y, alpha)
        if exact:
            offset = data.Y.mean(axis=0) - features.mean(axis=0) @ weights
        else:
            model = _linear(features, data.Y, weights)
            X, weights, offset = (
                landmarks.components_,
                landmarks.normalization_.T @ model.matrix,
                model.offset,
            )
        return Composition((centre, Kernel(X, (("rbf", width * unit, 1.0),), weights, offset)))


def _linear(X: Floats, Y: Floats, duals: Floats) -> Affine:
    mean = X.mean(axis=0)
    return Affine.centred(mean, (X - mean).T @ duals, Y.mean(axis=0))


class Ridge(Regressor, BaseRidge):
    """Ridge regression."""


class RidgeClassifier(Classifier, BaseRidge):
    """Ridge regression of every class's code, 1 or 0."""


class LSSVM(Regressor, BaseLSSVM):
    """LS-SVM regression."""


class LSSVMClassifier(Classifier, BaseLSSVM):
    """LS-SVM on every class's code, 1 or 0."""
