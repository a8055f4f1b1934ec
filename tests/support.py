"""Data and independent computations that several test files use."""

import html
import re
import shlex
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import overtone
from overtone import Spectra, progress
from overtone.data.training import Training
from overtone.line import watch
from overtone.options.jobs import PredictOptions
from overtone.runtime.evidence import ClassEvidence
from overtone.runtime.memory import Memory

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


def assert_exported_alike(model, values, path):
    """ONNX Runtime gives every column of `predict` to 1e-6, for all rows at once and for one."""
    import onnxruntime

    overtone.export(model, path, overwrite=True)
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    expected = model.predict(Spectra(values, model.axis), per_scan=True, probabilities=True)
    assert names == list(expected.loc[:, :"scans"])[1:-1]
    for rows in (slice(None), slice(1)):
        for name, found in zip(names, session.run(None, {"spectra": values[rows]}), strict=True):
            if found.dtype == object:
                assert found.tolist() == expected[name][rows].fillna("").tolist(), name
            else:
                np.testing.assert_allclose(found, expected[name][rows], 1e-9, 1e-6, err_msg=name)
    return expected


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


def product(count, seed, noise=0.01, lab_error=0.05, interferent=0.0):
    """Like `drawn`, with three constituents. Two bands overlap, so their errors go together."""
    random, axis = np.random.default_rng(seed), np.linspace(1100, 1890, 30)
    amounts = random.normal(1, 0.2, (count, 3))
    bands = np.exp(-(((axis - np.array([[1300], [1340], [1700], [1270]])) / 90) ** 2))
    others = interferent * random.uniform(0, 1, (count, 1))
    values = 0.3 + 0.4 * np.hstack([amounts, others]) @ bands + random.normal(0, noise, (count, 30))
    lab = (10 * amounts + random.normal(0, lab_error, (count, 3))).round(4)
    table = pd.DataFrame(lab, columns=["fat", "water", "protein"])
    table.insert(0, "sample", [f"P{seed}x{row:04d}" for row in range(count)])
    return Spectra(values, axis, table, "nm")


def finished(client, kind, files=None, **form):
    """The status, with the result's page and its command."""
    number = client.post(f"/runs/{kind}", data=form, files=files).json()["number"]
    while (status := client.get(f"/runs/{number}/status").json())["state"] == "running":
        time.sleep(0.01)
    page = client.get(f"/runs/{number}").raise_for_status().text
    line = re.search(r'id="command">(.*?)</pre>', page)
    return status | {"page": page, "words": line and shlex.split(html.unescape(line[1]))[1:]}


def edited(path, change):
    """Changes the members of a model file."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(name, content))


def watching_until(count, model, folder, output, monkeypatch):
    """The log, once a watch has brought it to `count` rows."""
    for name in ("POLL", "SETTLE"):
        monkeypatch.setattr(watch, name, 0.02)
    deadline = time.monotonic() + 60

    def stop_when_done():
        assert time.monotonic() < deadline
        if output.exists() and output.read_bytes().count(b"\n") > count:
            raise progress.Stopped

    with monkeypatch.context() as patch, suppress(progress.Stopped):
        patch.setattr(progress, "checkpoint", stop_when_done)
        watch.watch_folder(model, folder, output, overtone.read, PredictOptions())
    return pd.read_csv(output)


def class_evidence(cv, kind=ClassEvidence, **more):
    """Evidence that holds figures and nothing else."""
    nothing = dict.fromkeys(["reference", "out_of_fold"], np.zeros(0))
    counts = {"memory": Memory(), "samples": cv.samples, "independent": cv.samples, "folds": 10}
    return kind(
        without_value=(), excluded=(), group=None, calibration=cv, cv=cv, **nothing | counts | more
    )
