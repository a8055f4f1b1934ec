import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from support import nipals

from overtone import OvertoneError
from overtone.models import PCR, PLS, PLSDA


@pytest.mark.parametrize(("model", "name"), [(PLS, "pls"), (PCR, "pcr")])
def test_leave_one_out_errors_match_r(tecator, r_values, model, name):
    fitted = model(max_components=20, cv="loo").fit(tecator.X, tecator.y)
    expected = r_values[f"{name}_loo_rmsecv_rank_1_to_20"]
    np.testing.assert_allclose(fitted.rmsecv_by_rank_, expected, rtol=0, atol=1e-6)
    assert fitted.n_components_ == np.argmin(expected) + 1


def test_pls_coefficients_and_predictions_match_r(tecator, r_values):
    pls = PLS(10).fit(tecator.X, tecator.y)
    assert pls.coef_[0, :5] == pytest.approx(r_values["pls_rank_10_first_5_coefficients"], abs=1e-6)
    expected = r_values["pls_rank_10_first_5_test_predictions"]
    assert pls.predict(tecator.X_test[:5]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("rows", [40, 172])
def test_pcr_is_regression_on_scores(tecator, rows):
    X, y = tecator.X[:rows], tecator.y[:rows]
    theirs = make_pipeline(PCA(8, svd_solver="full"), LinearRegression(tol=1e-12)).fit(X, y)
    ours = PCR(8).fit(X, y)
    np.testing.assert_allclose(ours.predict(tecator.X_test), theirs.predict(tecator.X_test), 1e-6)


def test_pls_da_is_pls_on_one_hot_codes(tecator):
    codes = np.digitize(tecator.y, [10, 25])
    ours = PLSDA(6).fit(tecator.X, np.array(["a", "b", "c"])[codes])
    expected = nipals(tecator.X, np.eye(3)[codes], tecator.X_test, 6)[-1]
    np.testing.assert_allclose(ours.decision_function(tecator.X_test), expected, atol=1e-8)


def test_inner_folds_keep_scans_together():
    random = np.random.default_rng(0)
    samples = np.arange(90) // 3
    X, y = random.normal(size=(30, 200))[samples], random.normal(size=30)[samples]
    assert PLS().fit(X, y).rmsecv_ < 0.5 * y.std()
    assert PLS().fit(X, y, samples=samples).rmsecv_ > 0.85 * y.std()
    assert PLS().fit(X, y, groups=samples).rmsecv_ > 0.85 * y.std()


def test_an_impossible_rank_is_refused(tecator):
    with pytest.raises(OvertoneError, match="n_components is 12"):
        PLS(12).fit(tecator.X[:10], tecator.y[:10])
