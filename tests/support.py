"""Data and independent computations that several test files use."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from overtone import Spectra
from overtone.data.training import Training

SHARED = Path(__file__).parents[2] / "shared"


def shared(name):
    """A file of other people's data. The test is skipped where it is absent."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


def mixtures(samples=60, points=80, scans=1, noise=0.002, seed=0):
    """Three overlapping bands. `fat` is ten times the first, and `kind` is its third."""
    random = np.random.default_rng(seed)
    axis = np.linspace(1100, 1890, points)
    bands = np.exp(-(((axis - np.array([[1300], [1420], [1700]])) / 70) ** 2))
    amounts = random.uniform(0.2, 1, (samples, 3))
    thirds = amounts[:, 0].argsort().argsort() * 3 // samples
    amounts[:, 0] += 0.3 * thirds
    values = np.repeat(0.3 + 0.4 * amounts @ bands, scans, axis=0)
    values += random.normal(0, noise, values.shape)
    table = pd.DataFrame(
        {
            "sample": [f"S{number:03d}" for number in range(samples)],
            "fat": (10 * amounts[:, 0]).round(3),
            "kind": np.array(["lean", "medium", "rich"])[thirds],
            "batch": [f"B{number % 6}" for number in range(samples)],
        }
    )
    return Spectra(values, axis, table.loc[table.index.repeat(scans)], "nm", "absorbance")


def changed(spectra, **columns):
    """The same spectra, with other lab values."""
    table = spectra.table.assign(**columns)
    return Spectra(spectra.values, spectra.axis, table, spectra.unit, spectra.signal)


def training(X, y, samples=None, groups=None):
    samples = np.arange(len(X)) if samples is None else samples
    classes = np.empty(0)
    if y.dtype.kind in "OU":
        classes, y = np.unique(y, return_inverse=True)
    axis = np.arange(float(X.shape[1]))
    return Training(X, y, axis, samples, samples if groups is None else groups, classes)


def nipals(X, Y, new, ranks):
    """Textbook PLS, deflating X: predictions of shape (ranks, new rows, responses)."""
    Y = Y.reshape(len(X), -1)
    total, new = np.tile(Y.mean(axis=0), (len(new), 1)), new - X.mean(axis=0)
    X, Y, by_rank = X - X.mean(axis=0), Y - Y.mean(axis=0), []
    for _ in range(ranks):
        weight = np.linalg.svd(X.T @ Y, full_matrices=False)[0][:, 0]
        score, new_score = X @ weight, new @ weight
        loading, y_loading = X.T @ score / (score @ score), Y.T @ score / (score @ score)
        X, new = X - np.outer(score, loading), new - np.outer(new_score, loading)
        Y, total = Y - np.outer(score, y_loading), total + np.outer(new_score, y_loading)
        by_rank.append(total)
    return np.array(by_rank)


def refitted_rmsecv(X, Y, folds, ranks, samples=None):
    """One fit for each fold, with a sample's residuals averaged."""
    Y = Y.reshape(len(X), -1)
    errors = np.empty((ranks, *Y.shape))
    for fold in np.unique(folds):
        out = folds == fold
        errors[:, out] = nipals(X[~out], Y[~out], X[out], ranks) - Y[out]
    samples = np.arange(len(X)) if samples is None else samples
    means = np.array([errors[:, samples == sample].mean(axis=1) for sample in np.unique(samples)])
    return np.sqrt((means**2).sum(axis=2).mean(axis=0))


def drawn(count, seed, scans=1, noise=0.01, lab_error=0.15):
    """Independent samples of one normal population."""
    random, axis = np.random.default_rng(seed), np.linspace(1100, 1890, 30)
    amounts = random.normal(1, 0.2, (count, 3)).repeat(scans, axis=0)
    bands = np.exp(-(((axis - np.array([[1300], [1420], [1700]])) / 90) ** 2))
    values = 0.3 + 0.4 * amounts @ bands + random.normal(0, noise, (count * scans, 30))
    fat = 10 * amounts[:, 0] + random.normal(0, lab_error, count).repeat(scans)
    return Spectra(values, axis, {"sample": np.arange(count).repeat(scans), "fat": fat}, "nm")
