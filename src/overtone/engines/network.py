"""Networks with one hidden layer, trained many at a time: all the folds, or a whole ensemble."""

from dataclasses import dataclass

import numpy as np

from overtone import progress
from overtone.arrays import Floats, Indices, Mask
from overtone.errors import OvertoneError
from overtone.runtime.expansions import ACTIVATIONS

_MOST_STALE = 6  # epochs with no gain on the stopping rows
_FIRST_DAMPING, _MOST_DAMPING = 1.0, 1e8
_CELLS = 2**21  # of the Jacobians in one batch


@dataclass
class Networks:
    """Tanh units with linear outputs or, if `sigmoid`, sigmoids in both layers.

    The last weight of each unit is its bias. Rows run along the last axis, as `with_ones` gives.
    """

    first: Floats  # (networks, hidden, inputs + 1)
    second: Floats  # (networks, outputs, hidden + 1)
    sigmoid: bool = False

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        """The hidden units' values, and the outputs of shape (networks, outputs, rows)."""
        hidden: Floats = self.first.reshape(-1, len(inputs)) @ inputs
        hidden = ACTIVATIONS["sigmoid"](hidden) if self.sigmoid else np.tanh(hidden, out=hidden)
        hidden = hidden.reshape(*self.first.shape[:2], -1)
        outputs = self.second[:, :, :-1] @ hidden
        outputs += self.second[:, :, -1:]
        return hidden, ACTIVATIONS["sigmoid"](outputs) if self.sigmoid else outputs

    def gradient(self, inputs: Floats, targets: Floats, weights: Floats) -> tuple[Floats, ...]:
        """Each network's weighted squared error, and half its gradient in the two layers."""
        hidden, outputs = self.forward(inputs)
        errors = outputs - targets
        deltas = errors * weights[:, None]
        loss = np.einsum("nor,nor->n", deltas, errors)
        if self.sigmoid:
            deltas *= outputs * (1 - outputs)
        second = np.concatenate([deltas @ hidden.mT, deltas.sum(axis=2, keepdims=True)], axis=2)
        outgoing = self.second[:, :, :-1].mT
        hidden_deltas = outgoing * deltas if len(targets) == 1 else outgoing @ deltas
        slope = np.square(hidden)
        hidden_deltas *= np.subtract(hidden if self.sigmoid else 1, slope, out=slope)
        first = hidden_deltas.reshape(-1, inputs.shape[1]) @ inputs.T
        return loss, first.reshape(self.first.shape), second

    def normal_equations(
        self, inputs: Floats, targets: Floats, rows: Mask
    ) -> tuple[Floats, Floats]:
        """JᵀJ and Jᵀe over the given rows, for tanh networks.

        A weight's column of J is one signal times its gain to each output, so JᵀJ needs the
        products of the signals alone, however many outputs there are.
        """
        hidden, outputs = self.forward(inputs)
        count, units, width = self.first.shape
        inner, kept = units * width, rows[:, None].astype(float)
        signals = np.empty((count, inner + units + 1, inputs.shape[1]))
        slopes = (1 - hidden**2) * kept
        signals[:, :inner] = (slopes[:, :, None] * inputs).reshape(count, inner, -1)
        signals[:, inner:-1], signals[:, -1:] = hidden * kept, kept
        first_gains = self.second[:, :, :-1].mT.repeat(width, axis=1)
        second_gains = np.tile(np.eye(len(targets)).repeat(units + 1, axis=0), (count, 1, 1))
        gains = np.concatenate([first_gains, second_gains], axis=1)
        products, gradients = signals @ signals.mT, signals @ (outputs - targets).mT
        if len(targets) > 1:
            second_signals = inner + np.tile(np.arange(units + 1), len(targets))
            signal_of_weight = np.append(np.arange(inner), second_signals)
            products = products.take(signal_of_weight, axis=1).take(signal_of_weight, axis=2)
            gradients = gradients[:, signal_of_weight]
        products *= gains @ gains.mT if len(targets) > 1 else gains * gains.mT
        return products, (gradients * gains).sum(axis=2)

    def flat(self) -> Floats:
        count = len(self.first)
        return np.hstack([self.first.reshape(count, -1), self.second.reshape(count, -1)])

    def like(self, flat: Floats) -> "Networks":
        """Networks of this shape, with other weights."""
        first, second = np.split(flat, [self.first[0].size], axis=1)
        shapes = (-1, *self.first.shape[1:]), (-1, *self.second.shape[1:])
        return Networks(first.reshape(shapes[0]), second.reshape(shapes[1]), self.sigmoid)


def with_ones(X: Floats) -> Floats:
    """Rows as columns, above a row of ones for the biases."""
    return np.vstack([X.T, np.ones(len(X))])


def random_networks(
    widths: Indices,
    inputs: int,
    hidden: int,
    outputs: int,
    size: float,
    random: np.random.Generator,
) -> Networks:
    """Weights are uniform within ±`size`. A network sees only its first `width` inputs."""
    first = random.uniform(-size, size, (len(widths), hidden, inputs + 1))
    first[:, :, :-1] *= np.arange(inputs) < widths[:, None, None]
    return Networks(first, random.uniform(-size, size, (len(widths), outputs, hidden + 1)))


def descend(
    start: Networks,
    inputs: Floats,
    targets: Floats,
    rows: Mask,
    *,
    rate: float,
    momentum: float,
    epochs: int,
    goal: float,
) -> Networks:
    """Gradient descent with momentum, each network on its own rows, until it meets `goal`."""
    # Descent is nowhere near single precision's limit, and runs twice as fast in it.
    nets = Networks(start.first.astype(np.float32), start.second.astype(np.float32), start.sigmoid)
    inputs, targets = inputs.astype(np.float32), targets.astype(np.float32)
    weights = (rows / rows.sum(axis=1, keepdims=True)).astype(np.float32)
    rates = (rate * (nets.first != 0)).astype(np.float32), np.float32(rate)
    velocities = np.zeros_like(nets.first), np.zeros_like(nets.second)
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(epochs):
            progress.checkpoint()
            loss, *gradients = nets.gradient(inputs, targets, weights)
            done = loss < goal * len(targets)
            if done.all():
                break
            for layer, velocity, gradient, own_rate in zip(
                (nets.first, nets.second), velocities, gradients, rates, strict=True
            ):
                velocity *= momentum
                velocity -= own_rate * gradient
                velocity[done] = 0
                layer += velocity
    if not (loss < 1e6).all():
        raise OvertoneError("The network's training diverged. Lower its rate or its momentum.")
    return nets.like(nets.flat().astype(float))


def levenberg_marquardt(
    start: Networks,
    inputs: Floats,
    targets: Floats,
    rows: Mask,
    stopping_rows: Mask,
    *,
    epochs: int,
    goal: float,
) -> Networks:
    """Each network on its own rows, kept as it was when its stopping rows' error was lowest."""

    def errors(flat: Floats, which: Indices) -> tuple[Floats, ...]:
        squares = np.square(start.like(flat).forward(inputs)[1] - targets).mean(axis=1)
        masks = (rows[which], stopping_rows[which])
        return tuple((squares * mask).sum(axis=1) / mask.sum(axis=1) for mask in masks)

    flat = start.flat()
    count, size = flat.shape
    best = flat.copy()
    loss, lowest = errors(flat, np.arange(count))
    damping, stale, steps = np.full(count, _FIRST_DAMPING), np.zeros(count), np.zeros(count)
    products, gradients = np.empty((count, size, size)), np.empty((count, size))
    moved = live = np.arange(count)
    while len(live):
        progress.checkpoint()
        batches = max(1, len(moved) * size * inputs.shape[1] // _CELLS)
        for some in filter(len, np.array_split(moved, batches)):
            nets = start.like(flat[some])
            products[some], gradients[some] = nets.normal_equations(inputs, targets, rows[some])
        damped = products[live]
        damped[:, np.arange(size), np.arange(size)] += damping[live, None]
        trial = flat[live] - np.linalg.solve(damped, gradients[live, :, None])[:, :, 0]
        trial_loss, trial_stopping = errors(trial, live)
        better = trial_loss < loss[live]
        damping[live] = np.maximum(damping[live] * np.where(better, 1 / 3, 4), 1e-8)
        moved, stopping = live[better], trial_stopping[better]
        flat[moved], loss[moved] = trial[better], trial_loss[better]
        steps[moved] += 1
        gained = stopping < lowest[moved]
        best[moved[gained]], lowest[moved[gained]] = flat[moved[gained]], stopping[gained]
        stale[moved] = np.where(gained, 0, stale[moved] + 1)
        going = (stale < _MOST_STALE) & (steps < epochs) & (loss > goal) & (damping < _MOST_DAMPING)
        live, moved = np.flatnonzero(going), moved[going[moved]]
    return start.like(best)
