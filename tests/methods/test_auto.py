from dataclasses import replace

import numpy as np
import pytest
from support import changed, mixtures, training

import overtone
from overtone.assessment.validator import out_of_fold
from overtone.engines import process
from overtone.methods import Auto, build
from overtone.models import PLS


def error(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def test_it_beats_tuned_pls_on_meat(tecator):
    auto, tuned = (model.fit(tecator.X, tecator.y) for model in (Auto(), build("tuned-pls")))
    test = tecator.X_test, tecator.y_test
    assert error(auto, *test) < 0.75 * error(tuned, *test)


def test_it_is_the_default_shows_plain_pls_and_names_the_planted_band():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 96))
    spectra = overtone.Spectra(X, 1000 + np.arange(96), {"y": X[:, 40:44].sum(axis=1)}, "nm")
    result = overtone.calibrate(spectra, "y", cv=3)
    facts = result.to_dict()
    assert facts["method"] == "auto"
    assert facts["plain_pls"]["cv"] == overtone.calibrate(spectra, "y", method="pls", cv=3).cv
    assert "matter most are 1040–1043 nm" in facts["steps"][0]["chose"]
    assert "Plain PLS has an RMSE of" in " ".join(str(result).split())


@pytest.mark.parametrize("target", ["fat", "kind"])
def test_shuffled_lab_values_are_plainly_not_usable(target):
    for seed in range(3):
        spectra = mixtures(36, 30, seed=seed)
        shuffled = np.random.default_rng(seed).permutation(spectra.table[target])
        result = overtone.calibrate(changed(spectra, **{target: shuffled}), target, cv=4)
        assert not result.usable
        assert "not usable" in " ".join(str(result).split())


def test_copies_and_scans_do_not_pass_for_a_perfect_fit():
    spectra, new = mixtures(30, 30), mixtures(200, 30, seed=1)
    y = spectra.table["fat"].to_numpy() + np.random.default_rng(0).normal(0, 1, 30)
    twice = Auto().fit(spectra.values.repeat(2, axis=0), y.repeat(2))
    assert error(twice, new.values, new.table["fat"]) < 0.7


def test_slipped_decimal_points_hardly_bend_it():
    spectra, new = mixtures(80, 30, noise=0.01), mixtures(200, 30, noise=0.01, seed=1)
    y = spectra.table["fat"].to_numpy()
    mistyped = y * np.append([10, 0.1, 10, 10], np.ones(76))
    clean, spoiled = (
        error(Auto().fit(spectra.values, v), new.values, new.table["fat"]) for v in (y, mistyped)
    )
    assert spoiled < 1.3 * clean


def test_samples_beyond_those_that_set_the_weights_still_help(monkeypatch):
    random = np.random.default_rng(0)
    hidden = random.uniform(-1, 1, (900, 3))
    X = hidden @ random.normal(size=(3, 9)) + random.normal(0, 0.01, (900, 9))
    y = np.sin(3 * hidden[:, 0]) + hidden[:, 1] * hidden[:, 2] + random.normal(0, 0.05, 900)
    monkeypatch.setattr(process.learning_rows, "__defaults__", (60,))
    few, many = (error(Auto().fit(X[:n], y[:n]), X[600:], y[600:]) for n in (60, 600))
    assert many < 0.7 * few
    assert many < 0.3 * error(PLS().fit(X[:600], y[:600]), X[600:], y[600:])


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_units_of_spectra_and_values_do_not_matter(scale):
    spectra = mixtures(30, 30)
    X, y = spectra.values, spectra.table["fat"]
    scaled = Auto().fit(X * scale, y / scale).predict(X * scale) * scale
    np.testing.assert_allclose(scaled, Auto().fit(X, y).predict(X), rtol=1e-5)


def test_light_is_taken_to_absorbance():
    spectra, new = mixtures(50, 30, noise=0.001), mixtures(200, 30, noise=0.001, seed=1)
    model = Auto().fit(10 ** (-3 * spectra.values), spectra.table["fat"], axis=spectra.axis)
    assert model.leading_preprocessing().startswith("absorbance")
    assert error(model, 10 ** (-3 * new.values), new.table["fat"]) < 0.03


def test_a_labs_bias_in_one_week_is_not_learned_from_the_spectra():
    """The week shows in a band of its own, which next week lies elsewhere."""
    spectra, new = mixtures(90, 30, noise=0.01), mixtures(200, 30, noise=0.01, seed=1)
    band, week = np.exp(-(((spectra.axis - 1850) / 30) ** 2)), np.arange(90) % 3
    random = np.random.default_rng(0)
    X = spectra.values + np.outer(week + random.normal(0, 0.5, 90), 0.1 * band)
    data = replace(training(X, spectra.table["fat"].to_numpy() + week - 1), axis=spectra.axis)
    unnamed, named = (
        error(Auto().fit_to(replace(data, batches=own)), new.values + 0.5 * band, new.table["fat"])
        for own in ((), (week,))
    )
    assert named < 0.5 * unnamed


def test_a_held_out_lab_value_does_not_reach_its_own_prediction():
    spectra, folds = mixtures(30, 20, noise=0.01), np.arange(30) % 2
    y = spectra.table["fat"].to_numpy()
    data = replace(training(spectra.values, y), batches=(np.arange(30) % 3,))
    first, second = (out_of_fold(Auto(), replace(data, y=own), folds) for own in (y, y + 9 * folds))
    np.testing.assert_array_equal(first[folds == 1], second[folds == 1])
