import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from support import mixtures, nipals

from overtone import OvertoneError
from overtone.models import PCR, PLS, PLSDA

# R's leave-one-out RMSECV at ranks 1 to 20.
PLS_ERRORS = [
    11.2040417, 7.3705408, 5.5710567, 4.1278919, 3.2518773, 3.1115766, 3.0928048, 3.0655707,
    2.9644854, 2.8987609, 2.8640401, 2.6699503, 2.4921644, 2.4972437, 2.7650864, 2.8315861,
    2.7921029, 2.893755, 2.9535995, 3.1403484,
]  # fmt: skip
PCR_ERRORS = [
    11.2273081, 11.1830172, 8.1157769, 4.2398136, 3.552699, 3.1494055, 3.1293713, 3.1431548,
    3.0510588, 3.0961381, 2.8604596, 2.9062329, 2.930539, 2.9642903, 2.8284711, 2.6575075,
    2.6336676, 2.6866392, 2.5705107, 2.5627857,
]  # fmt: skip


@pytest.mark.parametrize(("model", "expected"), [(PLS, PLS_ERRORS), (PCR, PCR_ERRORS)])
def test_leave_one_out_errors_match_r(tecator, model, expected):
    fitted = model(max_components=20, cv="loo").fit(tecator.X, tecator.y)
    np.testing.assert_allclose(fitted.rmsecv_by_rank_, expected, rtol=0, atol=1e-6)
    assert fitted.n_components_ == np.argmin(expected) + 1


def test_pls_coefficients_and_predictions_match_r(tecator):
    pls = PLS(10).fit(tecator.X, tecator.y)
    coefficients = [-149.9869734, -117.7387616, -82.1199549, -50.8402314, -23.4981224]
    assert pls.coef_[0, :5] == pytest.approx(coefficients, abs=1e-6)
    expected = [44.6121769, 19.1208477, 7.2807832, 3.6650285, 10.0721506]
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


def test_spectra_in_place_of_an_array_are_told_the_way():
    spectra = mixtures()
    with pytest.raises(OvertoneError, match="to_frame"):
        PLS().fit(spectra, spectra.table["fat"])
