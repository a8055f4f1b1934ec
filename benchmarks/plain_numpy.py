"""Searches that no library does well, as a competent user of NumPy would write them.

Each gives its sums of squared errors, and shares what it can among its settings and folds.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist


def held_out(folds: np.ndarray) -> list[np.ndarray]:
    return [folds == fold for fold in range(folds.max() + 1)]


def nested_errors(F: np.ndarray, y: np.ndarray, folds: np.ndarray, alphas: list) -> np.ndarray:
    """Of ridge on each number of F's first columns, from one Cholesky factor a fold and penalty."""
    table = np.c_[np.ones(len(y)), F, y]
    total, errors = table.T @ table, np.zeros((len(alphas), F.shape[1]))
    for out in held_out(folds):
        new = table[out]
        sums = total - new.T @ new
        for own, alpha in zip(errors, alphas, strict=True):
            factor = np.linalg.cholesky(sums[:-1, :-1] + np.diag([0] + [alpha] * F.shape[1]))
            both = np.c_[new[:, :-1].T, sums[:-1, -1]]
            solved = solve_triangular(factor, both, lower=True, check_finite=False)
            predicted = np.cumsum(solved[:, :-1] * solved[:, -1:], axis=0)[1:]
            own += np.square(predicted - y[out]).sum(axis=1)
    return errors


def spa(X: np.ndarray, y: np.ndarray, folds: np.ndarray, most: int = 30) -> np.ndarray:
    """Every start's chain, by projections on XᵀX."""
    X = X - X.mean(axis=0)
    products, errors = X.T @ X, []
    for start in range(X.shape[1]):
        chain, left, basis = [start], products.diagonal().copy(), np.empty((most, X.shape[1]))
        for size in range(most - 1):
            last = chain[-1]
            basis[size] = (products[last] - basis[:size, last] @ basis[:size]) / left[last] ** 0.5
            left -= basis[size] ** 2
            chain.append(int(left.argmax()))
        errors.append(nested_errors(X[:, chain], y, folds, [0])[0])
    return np.array(errors)


def elm(scores: np.ndarray, y: np.ndarray, folds: np.ndarray) -> list[np.ndarray]:
    drawn, errors = np.random.default_rng(0).normal(size=(31, 150)), []
    for count in (5, 10, 20, 30):
        hidden = 1 / (1 + np.exp(-scores[:, :count] @ drawn[:count] / count**0.5 - drawn[-1]))
        errors.append(nested_errors(hidden, y, folds, [1e-4, 1e-2, 0.1, 1]))
    return errors


def grnn(scores: np.ndarray, y: np.ndarray, folds: np.ndarray) -> list[float]:
    errors = []
    for count in range(1, 11):
        squares = cdist(scores[:, :count], scores[:, :count], "sqeuclidean")
        squares[folds[:, None] == folds] = np.inf
        squares -= squares.min(axis=1, keepdims=True)
        for sigma in np.geomspace(0.02, 3, 24):
            weights = np.exp(np.maximum(squares * (-0.5 / sigma**2), -60))
            errors.append(np.square(weights @ y / weights.sum(axis=1) - y).sum())
    return errors


def kernel_ridge(K: np.ndarray, y: np.ndarray, folds: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Every penalty from one eigendecomposition a fold."""
    errors = np.zeros(len(alphas))
    for out in held_out(folds):
        values, vectors = np.linalg.eigh(K[~out][:, ~out])
        duals = vectors @ ((y[~out] @ vectors)[:, None] / (values[:, None] + alphas))
        errors += np.square(K[out][:, ~out] @ duals - y[out, None]).sum(axis=0)
    return errors


def ridge(X: np.ndarray, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
    X = X - X.mean(axis=0)
    return kernel_ridge(X @ X.T, y, folds, np.geomspace(1e-9, 1e3, 25))


def ls_svm(X: np.ndarray, y: np.ndarray, folds: np.ndarray, gammas: list) -> list[np.ndarray]:
    X = X - X.mean(axis=0)
    products = X @ X.T
    squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
    return [kernel_ridge(np.exp(-g * squares), y, folds, 10.0 ** np.arange(-9, 2)) for g in gammas]


def pcr(X: np.ndarray, y: np.ndarray, folds: np.ndarray, most: int = 30) -> np.ndarray:
    """Through XXᵀ, since the spectra are wide."""
    errors = np.zeros(most)
    for out in held_out(folds):
        mean, level = X[~out].mean(axis=0), y[~out].mean()
        known = X[~out] - mean
        values, vectors = (part[..., : -most - 1 : -1] for part in np.linalg.eigh(known @ known.T))
        terms = (X[out] - mean) @ known.T @ vectors * ((y[~out] - level) @ vectors / values)
        errors += np.square(level + terms.cumsum(axis=1) - y[out, None]).sum(axis=0)
    return errors


def stepwise(X: np.ndarray, y: np.ndarray, most: int = 8) -> float:
    """Forward selection, which tries all columns at once on what the chosen ones leave of them."""
    X, y = X - X.mean(axis=0), y - y.mean()
    for _ in range(most):
        best = X[:, np.argmax((y @ X) ** 2 / (np.einsum("ij,ij->j", X, X) + 1e-20))]
        unit = best / np.linalg.norm(best)
        X, y = X - np.outer(unit, unit @ X), y - unit * (unit @ y)
    return y @ y
