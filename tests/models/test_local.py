"""Local PLS against a loop over scikit-learn's and the textbook's PLS."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import cross_val_predict
from support import mixtures, nipals

import overtone
from overtone.models import PLS, LocalPLS


def curved(rows=120, columns=25):
    random = np.random.default_rng(1)
    X = random.normal(size=(rows, 4)) @ random.normal(size=(4, columns))
    X += random.normal(3, 0.05, X.shape)
    return X, np.sin(X[:, 0] / 2) + 0.2 * X[:, 1] ** 2


@pytest.mark.parametrize("weights", ["uniform", "tricube"])
def test_equals_a_pls_model_on_each_rows_neighbours(weights):
    X, y = curved()
    X, y, new = X[10:], y[10:], X[:10]
    whole, expected = PLSRegression(3, scale=False).fit(X, y), []
    for row in new[:, None]:
        apart = (whole.x_scores_ - whole.transform(row)) / whole.x_scores_.std(axis=0)
        distances = np.linalg.norm(apart, axis=1)
        *near, beyond = distances.argsort()[:31]
        says = (1 - (distances[near] / distances[beyond]) ** 3) ** 3 if weights == "tricube" else 1
        says, table = says * np.ones(30), np.column_stack([X, y])[near]
        mean = np.average(table, axis=0, weights=says)
        # With their mirror images, scaled rows have the weighted mean and covariances.
        scaled = np.sqrt(says)[:, None] * (table - mean)
        table = mean + np.vstack([scaled, -scaled])
        expected.append(nipals(table[:, :-1], table[:, -1], row, 7)[-1].item())
    ours = LocalPLS(30, 7, distance_components=3, weights=weights).fit(X, y)
    np.testing.assert_allclose(ours.predict(new), expected, atol=1e-7)


def test_with_every_row_as_a_neighbour_it_is_pls():
    meat = overtone.example()
    X, y = meat.values, meat.table["fat"]
    ours = LocalPLS(1000, 18, weights="uniform", dimensions=100).fit(X[20:], y[20:])
    expected = PLS(18).fit(X[20:], y[20:]).predict(X[:20])
    np.testing.assert_allclose(ours.predict(X[:20]), expected, atol=1e-6)


def test_its_tuning_error_is_that_of_refitting_without_each_row():
    X, y = curved(40)
    tuned = LocalPLS((12, 20), (2, 3), distance_components=3, cv="loo").fit(X, y)
    fixed = LocalPLS(**tuned.best_params_, distance_components=3)
    errors = cross_val_predict(fixed, X, y, cv=40) - y
    assert tuned.rmsecv_ == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_it_follows_a_curve_that_pls_cannot():
    X, y = curved(500)
    local, plain = (kind().fit(X[100:], y[100:]) for kind in (LocalPLS, PLS))
    assert 1 - local.score(X[:100], y[:100]) < 0.3 * (1 - plain.score(X[:100], y[:100]))


def test_neighbours_that_are_copies_give_their_mean():
    X, y = curved(8)
    model = LocalPLS(4, 3).fit(X.repeat(6, axis=0), y.repeat(6))
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9)


def test_its_file_predicts_with_no_fitting_library(tmp_path):
    overtone.calibrate(mixtures(30, 20), "fat", method="local-pls(15,3)").save(tmp_path / "m")
    script = (
        "import sys, overtone; m = overtone.load('m')\n"
        "assert m.predict(overtone.Spectra(m.probe, m.axis))['fat'].notna().all()\n"
        "assert not {'sklearn', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
