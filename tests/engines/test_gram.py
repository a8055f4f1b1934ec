import numpy as np
from hypothesis import given, strategies as st

from overtone.engines.gram import add_outer_products, factor


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 10**6))
def test_the_factor_has_the_rows_own_products_at_any_scale(rows, width, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, width)) * 10.0 ** random.integers(-6, 6, width)
    sums, sizes = np.zeros((width, width)), np.linalg.norm(X, axis=0)
    for part in np.array_split(X, min(rows, 3)):
        add_outer_products(part, sums)
    found = factor(sums) / sizes[:, None]
    assert np.allclose(found @ found.T, (X / sizes).T @ (X / sizes), rtol=0, atol=1e-12)


def test_columns_that_add_nothing_are_left_out():
    X, sums = np.array([[1.0, 0, 2, 0], [0, 0, 0, 3], [1, 0, 2, 4]]), np.zeros((4, 4))
    add_outer_products(X, sums)
    assert factor(sums).shape == (4, 2)
