import numpy as np
import pytest

from overtone import OvertoneError
from overtone.engines import network


def problem(outputs, sigmoid=False):
    random = np.random.default_rng(outputs)
    nets = network.random_networks(np.array([4, 4]), 4, 3, outputs, 1.0, random)
    nets.sigmoid = sigmoid
    inputs = network.with_ones(random.normal(size=(15, 4)))
    return nets, inputs, random.normal(size=(outputs, 15)), random.random((2, 15)) < 0.7


def finite_differences(function, flat):
    steps = 1e-6 * np.eye(flat.shape[1])
    return np.stack([(function(flat + s) - function(flat - s)) / 2e-6 for s in steps], axis=-1)


@pytest.mark.parametrize("sigmoid", [False, True])
@pytest.mark.parametrize("outputs", [1, 3])
def test_the_gradient_matches_finite_differences(outputs, sigmoid):
    nets, inputs, targets, rows = problem(outputs, sigmoid)

    def half_loss(flat):
        errors = nets.like(flat).forward(inputs)[1] - targets
        return (errors**2 * rows[:, None]).sum(axis=(1, 2)) / 2

    loss, *layers = nets.gradient(inputs, targets, rows * 1.0)
    np.testing.assert_allclose(loss / 2, half_loss(nets.flat()))
    expected = finite_differences(half_loss, nets.flat())
    np.testing.assert_allclose(network.Networks(*layers).flat(), expected, atol=1e-7)


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_normal_equations_match_a_jacobian_by_finite_differences(outputs):
    nets, inputs, targets, rows = problem(outputs)

    def errors(flat):
        return ((nets.like(flat).forward(inputs)[1] - targets) * rows[:, None]).reshape(2, -1)

    jacobian = finite_differences(errors, nets.flat())
    products, pull = nets.normal_equations(inputs, targets, rows)
    np.testing.assert_allclose(products, jacobian.mT @ jacobian, atol=1e-6)
    np.testing.assert_allclose(
        pull, np.einsum("nrw,nr->nw", jacobian, errors(nets.flat())), atol=1e-6
    )


def test_descent_never_sees_masked_rows_or_inputs():
    nets, inputs, targets, rows = problem(1)
    nets.first[:, :, 3] = 0
    settings = {"rate": 0.1, "momentum": 0.5, "epochs": 30, "goal": 1e-9}
    plain = network.descend(nets, inputs, targets, rows, **settings)
    spoiled = network.descend(nets, inputs, np.where(rows[0], targets, 3), rows, **settings)
    assert np.array_equal(plain.flat()[0], spoiled.flat()[0])
    assert not plain.first[:, :, 3].any()
    with pytest.raises(OvertoneError, match="diverged"):
        network.descend(nets, inputs, targets, rows, **settings | {"rate": 1e4})


def test_levenberg_marquardt_recovers_a_planted_network_and_stops_early_on_noise():
    random = np.random.default_rng(0)
    inputs = network.with_ones(random.normal(size=(80, 2)))
    planted = np.tanh(inputs[:1] - 2 * inputs[1:2]) - 0.5 * np.tanh(inputs[1:2] + 1)
    start = network.random_networks(np.full(3, 2), 2, 6, 1, 0.3, random)
    rows = np.tile(np.arange(80) < 60, (3, 1))

    def stopping_error(targets):
        nets = network.levenberg_marquardt(
            start, inputs, targets, rows, ~rows, epochs=200, goal=1e-9
        )
        return np.mean((nets.forward(inputs)[1] - targets)[..., 60:] ** 2)

    assert stopping_error(planted) < 1e-4
    noise = random.normal(size=(1, 80))
    assert stopping_error(noise) <= np.mean((start.forward(inputs)[1] - noise)[..., 60:] ** 2)
