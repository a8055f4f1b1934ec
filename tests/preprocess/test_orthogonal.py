"""OPLS against the paper's algorithm, and EPO against nuisances that are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from support import mixtures

import overtone
from overtone.errors import OvertoneError
from overtone.methods import build
from overtone.models import PLS, PLSDA
from overtone.preprocess import EPO, OPLS

SHAPES = np.array([np.sin(np.arange(40) / 3), np.linspace(-1, 1, 40)])


def test_opls_is_trygg_and_wolds_algorithm():
    spectra = mixtures(40, 30, noise=0.01)
    X, y = spectra.values, spectra.table["fat"].to_numpy()
    new = mixtures(5, 30, seed=1).values
    ours, mean = OPLS(3).fit(X, y), X.mean(axis=0)
    left, new_left = X - mean, new - mean
    weight = left.T @ y / np.linalg.norm(left.T @ y)
    for place in range(3):
        loading = left.T @ (left @ weight)
        orthogonal = loading - (weight @ loading) * weight
        orthogonal /= np.linalg.norm(orthogonal)
        score = left @ orthogonal
        loading = left.T @ score / (score @ score)
        left = left - np.outer(score, loading)
        new_left = new_left - np.outer(new_left @ orthogonal, loading)
        np.testing.assert_allclose(abs(ours.orthogonal_scores_[:, place]), abs(score), atol=1e-9)
    np.testing.assert_allclose(ours.transform(new), new_left + mean, atol=1e-9)
    assert np.corrcoef(ours.predictive_scores_[:, 0], left @ weight)[0, 1] == pytest.approx(1)
    after = build("opls(3)").fit(X, y)
    np.testing.assert_allclose(after.predict(new), PLS(4).fit(X, y).predict(new))
    tuned = PLS(max_components=16).fit(X, y)
    np.testing.assert_allclose(build("opls").fit(X, y).predict(new), tuned.predict(new))


def test_opls_plots_its_two_kinds_of_score_and_shows_no_leaked_error():
    spectra = mixtures(40, 30, noise=0.01)
    result = overtone.calibrate(spectra, "fat", method="snv+opls(2)", cv=3)
    expected = result.estimator["opls"].orthogonal_scores_[:, 0]
    np.testing.assert_allclose(result.diagnostics.scores["orthogonal"], expected, atol=1e-10)
    np.testing.assert_allclose(result.figures["Scores"].series[0].y, expected, atol=1e-10)
    assert "rmsecv" not in result.diagnostics.by_rank


def test_opls_of_classes_removes_nothing_that_tells_them_apart():
    spectra = mixtures(45, 30, noise=0.01)
    X, kinds = spectra.values, spectra.table["kind"]
    scores = OPLS(2).fit(X, kinds).orthogonal_scores_
    np.testing.assert_allclose(pd.DataFrame(scores).groupby(kinds).mean(), 0, atol=1e-12)
    kinds = kinds.replace("medium", "lean")
    np.testing.assert_allclose(
        build("opls(3)+pls(1)").fit(X, kinds).decision_function(X),
        PLSDA(4).fit(X, kinds).decision_function(X),
        atol=1e-8,
    )


def test_epo_projects_out_the_leading_directions_of_repeat_scans():
    spectra = mixtures(20, 40, scans=3, noise=0.01)
    X = pd.DataFrame(spectra.values)
    leading = np.linalg.svd(X - X.groupby(spectra.samples).transform("mean"))[2][:3]
    ours = EPO(3).fit_transform(spectra.values, samples=spectra.samples)
    np.testing.assert_allclose(ours, X @ (np.eye(40) - leading.T @ leading), atol=1e-10)


def test_epo_sees_the_scans_before_they_are_averaged():
    result = overtone.calibrate(mixtures(20, 10, scans=2), "fat", method="epo", mean_scans=True)
    assert list(result.estimator.named_steps) == ["epo", "mean-scans", "pls"]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_epo_takes_a_matrix_in_the_order_of_the_columns(order):
    spectra = mixtures(10, 40)
    X, axis = spectra.values[:, order], spectra.axis[order]
    for nuisance in (SHAPES[:, order], pd.DataFrame(SHAPES, columns=spectra.axis)):
        step = EPO(5, nuisance=nuisance).fit(X, axis=axis)
        assert step.n_components_ == 2
        moved = X + 3 * SHAPES[0, order] - SHAPES[1, order]
        np.testing.assert_allclose(step.transform(moved), step.transform(X), atol=1e-12)
    with pytest.raises(OvertoneError, match="on the 40 points"):
        EPO(nuisance=SHAPES[:, :9]).fit(X)


def test_a_calibration_with_a_matrix_of_nuisances_saves(tmp_path):
    spectra, method = mixtures(20, 40), make_pipeline(EPO(nuisance=SHAPES), PLS(3))
    overtone.calibrate(spectra, "fat", method=method).save(tmp_path / "m")
    moved = overtone.Spectra(spectra.values + SHAPES[0], spectra.axis)
    np.testing.assert_allclose(
        overtone.load(tmp_path / "m").predict(moved, force=True)["fat"],
        method.fit(spectra.values, spectra.table["fat"]).predict(spectra.values),
    )


def test_epo_by_instrument_makes_a_model_deaf_to_a_larger_difference():
    spectra = mixtures(30, 40, scans=2, noise=0.0005)
    second = np.arange(60) % 2
    table = spectra.table.assign(Instrument=np.array(["A", "B"])[second])
    both = overtone.Spectra(
        spectra.values + 0.05 * np.outer(second, SHAPES[0]), spectra.axis, table
    )
    model = overtone.calibrate(both, "fat", method="epo(1,column=instrument)+pls(3)").estimator
    moved = model.predict(spectra.values + 0.2 * SHAPES[0]) - model.predict(spectra.values)
    plain = PLS(3).fit(spectra.values, spectra.table["fat"])
    assert abs(moved).max() < 0.02 < abs(plain.coef_ @ (0.2 * SHAPES[0]))


def test_epo_by_batch_spares_the_lab_value_in_which_the_batches_differ_too():
    random = np.random.default_rng(0)
    batch, band = np.arange(60) % 2, np.exp(-(((np.arange(40) - 20) / 5) ** 2))
    y = random.normal(size=60) + 3 * batch
    X = np.outer(y, band) + np.outer(batch, SHAPES[1]) + random.normal(0, 1e-4, (60, 40))
    step = EPO(column="batch").fit(X, y, facts={"batch": batch})
    assert step.n_components_ == 1
    assert abs(np.corrcoef(step.loadings_[:, 0], SHAPES[1])[0, 1]) > 0.9999


@pytest.mark.parametrize(
    ("method", "complaint"), [("epo", "needs repeat scans"), ("epo(column=bach)", "batch")]
)
def test_epo_says_what_it_lacks(method, complaint):
    with pytest.raises(OvertoneError, match=complaint):
        overtone.calibrate(mixtures(20, 10), "fat", method=method)
