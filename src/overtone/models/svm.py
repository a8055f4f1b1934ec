"""Support vector machines with an RBF kernel, on libsvm through scikit-learn."""

from abc import abstractmethod
from dataclasses import KW_ONLY
from itertools import combinations
from typing import Any

import numpy as np
import sklearn
from sklearn import svm

from overtone import progress
from overtone.arrays import Floats, Values
from overtone.engines.kernels import median_distance
from overtone.errors import OvertoneError
from overtone.estimator import Classifier, GridTuned, Regressor, Training
from overtone.estimator.settings import each, setting, several, with_settings
from overtone.options.rules import FOLDS, positive
from overtone.parallel import spread
from overtone.runtime.expansions import KERNELS, Activation, Kernel, squared_distances
from overtone.runtime.operations import Affine, Composition, Operation, Scale

MOST_SPECTRA = 10_000


@with_settings
class BaseSVM(GridTuned):
    """The kernel is an RBF, and the solver is libsvm's. It takes up to 10,000 spectra.

    Parameters
    ----------
    width : float or list of float
        The kernel's σ, in median distances between spectra. A list is chosen from.
    cost : float or list of float
        libsvm's C. A quantity is first scaled to unit variance.

    References
    ----------
    Chang and Lin (2011), ACM Transactions on Intelligent Systems and Technology.
    """

    width: Any = setting((0.5, 1, 2, 4, 8), several(positive()))
    cost: Any = setting((1, 30, 1000, 30_000), several(positive()))
    _: KW_ONLY
    cv: int | str = setting(5, FOLDS)

    @abstractmethod
    def _solve(
        self, kernel: Floats, y: Values, cost: float, outputs: int
    ) -> tuple[Affine, Operation]:
        """The expansion in the kernel's columns, and what turns its values into outputs."""

    def check(self, data: Training) -> None:
        super().check(data)
        if len(data.X) > MOST_SPECTRA:
            raise OvertoneError(f"It takes up to {MOST_SPECTRA:,} spectra. Use ls-svm for more.")

    def memory(self, data: Training) -> int:
        return super().memory(data) + 4 * 8 * len(data.X) ** 2

    def _learn(self, data: Training) -> Operation:
        centre = Scale(data.X.mean(axis=0), np.ones(1))
        X, folds, costs = centre(data.X), self._folds(data), each(self.cost)
        squares = squared_distances(X, X)
        unit, outputs = median_distance(squares), data.Y.shape[1]

        def errors_of(width: float) -> Floats:
            kernel = KERNELS["rbf"](squares / (width * unit) ** 2)
            predicted = np.empty((len(costs), *data.Y.shape))
            for fold in range(folds.max() + 1):
                out = folds == fold
                own, across = kernel[np.ix_(~out, ~out)], kernel[np.ix_(out, ~out)]
                for place, cost in enumerate(costs):
                    progress.checkpoint()
                    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
                        predicted[place, out] = Composition(
                            self._solve(own, data.y[~out], cost, outputs)
                        )(across)
            return data.rmse_of(predicted - data.Y)

        errors = np.array(spread(errors_of, each(self.width)))
        width, cost = self._choose(errors, width=each(self.width), cost=costs)
        kernel = KERNELS["rbf"](squares / (width * unit) ** 2)
        expansion, finish = self._solve(kernel, data.y, cost, outputs)
        support, terms = expansion.matrix.any(axis=1), (("rbf", width * unit, 1.0),)
        machine = Kernel(X[support], terms, expansion.matrix[support], expansion.offset)
        return Composition((centre, machine, finish))


@with_settings
class SVM(Regressor, BaseSVM):
    """Support vector regression.

    Parameters
    ----------
    epsilon : float
        Errors within this many standard deviations of the lab values cost nothing.
    """

    cost: Any = setting((1, 10, 100, 1000), several(positive()))
    epsilon: float = setting(0.05, positive())

    def _solve(
        self, kernel: Floats, y: Values, cost: float, outputs: int
    ) -> tuple[Affine, Operation]:
        scale = y.std() or 1
        fit = svm.SVR(kernel="precomputed", C=cost, epsilon=self.epsilon)
        fit.fit(kernel, (y - y.mean()) / scale)
        weights = np.zeros((len(y), 1))
        weights[fit.support_] = scale * fit.dual_coef_.T
        return Affine(weights, scale * fit.intercept_ + y.mean()), Composition()


class SVMClassifier(Classifier, BaseSVM):
    """A support vector machine for each pair of classes. A class scores by how little it loses."""

    def _solve(
        self, kernel: Floats, y: Values, cost: float, outputs: int
    ) -> tuple[Affine, Operation]:
        present = np.unique(y)
        pairs = list(combinations(range(len(present)), 2))
        weights, offset = np.zeros((len(y), len(pairs))), np.zeros(len(pairs))
        losers = np.zeros((2, len(pairs), outputs))
        if pairs:
            fit = svm.SVC(kernel="precomputed", C=cost, random_state=0).fit(kernel, y)
            sign = -1 if len(present) == 2 else 1  # scikit-learn turns the two-class case round
            offset, owners = sign * fit.intercept_, y[fit.support_]
        for place, (first, second) in enumerate(pairs):
            for own, row in ((present[first], second - 1), (present[second], first)):
                weights[fit.support_[owners == own], place] = (
                    sign * fit.dual_coef_[row, owners == own]
                )
            losers[0, place, present[second]] = losers[1, place, present[first]] = 1
        both_ways = Affine(np.hstack([np.eye(len(pairs)), -np.eye(len(pairs))]), np.zeros(1))
        absent = np.where(np.isin(np.arange(outputs), present), 0.0, -50.0)
        losses = Affine(-4 * losers.reshape(-1, outputs), absent)
        tally = Composition((both_ways, Activation("relu"), losses, Activation("softmax")))
        return Affine(weights, offset), tally
