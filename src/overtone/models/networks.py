"""Back-propagation networks on principal component scores."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.engines import network
from overtone.engines.network import Networks
from overtone.engines.pca import principal
from overtone.estimator import Classifier, GridTuned, Regressor, Training
from overtone.estimator.settings import each, setting, several, with_settings
from overtone.options.rules import FOLDS, Rule, one_of, positive, whole
from overtone.parallel import spread
from overtone.runtime.expansions import Activation
from overtone.runtime.operations import Affine, Composition, Operation

MOMENTUM = Rule("a number from 0 to 0.99", lambda value: value == 0 or positive(0.99).allows(value))
_OPTIMISER = one_of("momentum", "lm")
_STOPPING_SHARE = 0.2


@with_settings
class BaseBPANN(GridTuned):
    """Principal component scores of unit variance go into one tanh layer with linear outputs.
    Several such networks are averaged.

    Parameters
    ----------
    n_components : int or list of int
        How many scores go in. A list is chosen from.
    hidden : int or list of int
        The size of the tanh layer.
    n_networks : int
        How many are averaged. They are the better half of twice as many, since some starts stall.
    optimiser : {"momentum", "lm"}
        Gradient descent, or Levenberg-Marquardt with early stopping on a fifth of the samples.
    rate : float
        The learning rate of gradient descent.
    momentum : float
        The share of its last step that gradient descent takes again.
    initial : float
        The first weights lie within ± this.
    epochs : int
        The most passes over the data.
    goal : float
        Training stops at this mean squared error, with a quantity scaled to run from −1 to 1.

    References
    ----------
    Rumelhart, Hinton and Williams (1986), Nature.

    Hagan and Menhaj (1994), IEEE Transactions on Neural Networks, for `lm`.
    """

    n_components: Any = setting((3, 6, 9, 12, 15), several(whole(1, 100)))
    hidden: Any = setting((3, 5, 8), several(whole(1, 50)))
    n_networks: int = setting(10, whole(1, 100))
    optimiser: str = setting("momentum", _OPTIMISER)
    rate: float = setting(0.1, positive())
    momentum: float = setting(0.9, MOMENTUM)
    initial: float = setting(0.3, positive())
    epochs: int = setting(1000, whole(1))
    goal: float = setting(0.0002, positive())
    _: KW_ONLY
    cv: int | str = setting(5, FOLDS)

    def _learn(self, data: Training) -> Operation:
        pca = principal(data.X, max(each(self.n_components)))
        widths, sizes = pca.counts(each(self.n_components)), each(self.hidden)
        scores, centre = pca.scores(whiten=True)(data.X), data.Y.mean(axis=0)
        reach = 1.0 if data.is_classes else np.ptp(data.y) / 2 or 1.0
        targets, folds = (data.Y - centre).T / reach, self._folds(data)
        held_out = folds == np.arange(folds.max() + 1)[:, None]
        seed = int(np.random.default_rng(self.random_state).integers(2**32))

        def train(inputs: Floats, widths: Indices, hidden: int, rows: Mask) -> Networks:
            random = np.random.default_rng([seed, hidden, inputs.shape[1]])
            start = network.random_networks(
                widths, inputs.shape[1], hidden, len(targets), self.initial, random
            )
            return self._train(start, network.with_ones(inputs), targets, rows, data.groups, random)

        def errors_of(batch: tuple[int, list[int]]) -> Floats:
            hidden, some = batch
            inputs, rows = scores[:, : max(some)], np.tile(~held_out, (len(some), 1))
            nets = train(inputs, np.repeat(some, len(held_out)), hidden, rows)
            residuals = (nets.forward(network.with_ones(inputs))[1] - targets) * ~rows[:, None]
            by_width = residuals.reshape(len(some), len(held_out), *targets.shape).sum(axis=1)
            return reach * data.rmse_of(by_width.mT)

        # Descent can mask unused inputs at little cost; Levenberg-Marquardt would solve for them.
        groups = [widths] if self.optimiser == "momentum" else [[width] for width in widths]
        errors = spread(errors_of, [(hidden, some) for hidden in sizes for some in groups])
        hidden, width = self._choose(np.concatenate(errors), hidden=sizes, n_components=widths)
        everything = np.ones((2 * self.n_networks, len(scores)), dtype=bool)
        nets = train(scores[:, :width], np.full(len(everything), width), hidden, everything)
        misses = np.square(nets.forward(network.with_ones(scores[:, :width]))[1] - targets)
        nets = nets.like(nets.flat()[np.argsort(misses.sum(axis=(1, 2)))[: self.n_networks]])
        unscale = Affine(reach * np.eye(len(targets)), centre)
        return Composition((pca.scores(whiten=True, count=width), frozen(nets), unscale))

    def _train(
        self,
        start: Networks,
        inputs: Floats,
        targets: Floats,
        rows: Mask,
        groups: Indices,
        random: np.random.Generator,
    ) -> Networks:
        if self.optimiser == "momentum":
            return network.descend(
                start,
                inputs,
                targets,
                rows,
                rate=self.rate,
                momentum=self.momentum,
                epochs=self.epochs,
                goal=self.goal,
            )
        stopping = np.zeros_like(rows)
        for own, stop in zip(rows, stopping, strict=True):
            present = random.permutation(np.unique(groups[own]))
            stop[:] = own & np.isin(
                groups, present[: max(1, round(_STOPPING_SHARE * len(present)))]
            )
        training = rows & ~stopping
        training |= rows & ~training.any(axis=1, keepdims=True)  # one group has to do for both
        return network.levenberg_marquardt(
            start, inputs, targets, training, stopping, epochs=self.epochs, goal=self.goal
        )


@with_settings
class BaseBPNN(BaseBPANN):
    """The same network, trained by Levenberg-Marquardt."""

    optimiser: str = setting("lm", _OPTIMISER)
    initial: float = setting(0.05, positive())
    epochs: int = setting(200, whole(1))
    goal: float = setting(1e-5, positive())


def frozen(nets: Networks) -> Operation:
    """Side by side, networks are one wide network. With linear outputs it gives their mean."""
    first = nets.first.reshape(-1, nets.first.shape[2])
    second = np.concatenate(nets.second[:, :, :-1], axis=1) / len(nets.second)
    layers = (
        Affine(first[:, :-1].T.copy(), first[:, -1].copy()),
        Activation("sigmoid" if nets.sigmoid else "tanh"),
        Affine(second.T.copy(), nets.second[:, :, -1].mean(axis=0)),
    )
    return Composition(layers + (Activation("sigmoid"),) * nets.sigmoid)


class BPANN(Regressor, BaseBPANN):
    """The cocoa paper's back-propagation network, trained by gradient descent."""


class BPANNClassifier(Classifier, BaseBPANN):
    """The cocoa paper's network, with one output for each class."""


class BPNN(Regressor, BaseBPNN):
    """The wheat flour paper's back-propagation network, trained by Levenberg-Marquardt."""


class BPNNClassifier(Classifier, BaseBPNN):
    """The wheat flour paper's network, with one output for each class."""
