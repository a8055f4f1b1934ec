import numpy as np
import pytest
from sklearn.decomposition import PCA

from overtone.engines.pca import principal


@pytest.mark.parametrize(("rows", "count"), [(172, 3), (172, 25), (30, 3), (30, 25)])
def test_matches_a_full_svd(tecator, rows, count):
    X = tecator.X[:rows]
    ours, theirs = principal(X, count), PCA(count, svd_solver="full").fit(X)
    kept = len(ours.axes)
    assert kept >= min(count, len(np.unique(X, axis=0)) - 1)
    np.testing.assert_allclose(ours.variances, theirs.explained_variance_[:kept], rtol=1e-7)
    np.testing.assert_allclose(ours.axes, theirs.components_[:kept], atol=1e-7)


def test_t2_and_q_match_r(tecator):
    pca = principal(tecator.X, 5)
    centred = tecator.X[:5] - pca.mean
    scores = centred @ pca.axes.T
    t2, q = (scores**2 / pca.variances).sum(axis=1), ((centred - scores @ pca.axes) ** 2).sum(1)
    expected_t2 = [3.3188707, 5.576419, 4.3066527, 7.0387627, 4.2361901]
    expected_q = [0.0013950117, 0.00029738653, 0.00050739646, 0.0033089109, 0.003763941]
    np.testing.assert_allclose(t2, expected_t2, rtol=1e-6)
    np.testing.assert_allclose(q, expected_q, rtol=1e-6)
