import numpy as np
from hypothesis import given, settings, strategies as st

from overtone.engines.gram import factor, sums_of_products


@settings(deadline=None)
@given(st.integers(1, 300), st.integers(1, 90), st.integers(0, 10**6))
def test_the_factor_has_the_rows_own_products_at_any_scale(count, width, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, width)) * 10.0 ** random.integers(-6, 6, width)
    others, rows = random.normal(size=(300, 2)), random.permutation(300)[:count]
    whole = np.hstack([X - X.mean(axis=0), others])[rows]
    sizes = np.linalg.norm(whole, axis=0)
    found = factor(sums_of_products(X, X.mean(axis=0), others, rows))
    assert not found[width + 2 :].any()
    found = found[: width + 2] / sizes[:, None]
    assert np.allclose(found @ found.T, (whole / sizes).T @ (whole / sizes), rtol=0, atol=1e-12)


def test_columns_that_add_nothing_are_left_out():
    X = np.array([[1.0, 0, 2], [0, 0, 0], [1, 0, 2]])
    sums = sums_of_products(X, np.zeros(3), np.array([[0.0], [3], [4]]), np.arange(3))
    assert factor(sums).shape[1] == 2
