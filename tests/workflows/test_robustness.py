"""What drift and noise do to predictions, and how intervals allow for them."""

import numpy as np
import pytest
from support import changed, mixtures, training

import overtone
from overtone import Spectra
from overtone.assessment.intervals import fit_interval
from overtone.assessment.robustness import robustness_of
from overtone.methods import Auto, auto_views
from overtone.options.recipe import Design
from overtone.runtime.operations import Affine
from overtone.workflows.study import plan

AXIS = np.linspace(1100, 1890, 80)


def covered(table, spectra):
    return spectra.table["fat"].between(table["lower"], table["upper"]).mean()


@pytest.fixture(scope="module")
def auto():
    spectra = mixtures(60, 40, noise=0.001)
    fat = spectra.table["fat"] + np.random.default_rng(0).normal(0, 0.02, 60)
    return overtone.calibrate(changed(spectra, fat=fat), "fat", cv=4, period="none")


def test_a_linear_models_moves_are_those_of_its_coefficients():
    X, weights = np.tile(2 + np.sin(AXIS / 100), (60, 1)), np.cos(AXIS / 90)
    data = training(X, np.arange(60.0)).with_columns(X, AXIS)
    found = robustness_of(Affine(weights[:, None], np.zeros(1)), data)
    assert found.shift == pytest.approx(
        abs((2 + np.sin((AXIS + 0.2) / 100) - X[0]) @ weights), 0.03
    )
    assert found.gain == pytest.approx(0.01 * abs(X[0] @ weights))
    assert found.offset == pytest.approx(found.offset_size * abs(weights.sum()))
    assert found.noise == pytest.approx(found.noise_size * np.linalg.norm(weights), 0.25)
    assert robustness_of(Affine(weights[:, None], np.zeros(1)), training(X, data.y)).shift is None


def test_the_verdict_names_only_what_exceeds_the_error(tmp_path):
    result = overtone.calibrate(mixtures(noise=0.001), "fat", method="pls(3)")
    facts = result.to_dict()
    assert facts["robustness"]["gain"] > facts["cv"]["rmse"] > facts["robustness"]["noise"]
    assert "for a gain of 1%" in facts["verdict"]["text"]
    assert "noise" not in facts["verdict"]["text"]
    result.save_report(tmp_path / "report.html")
    assert "A wavelength shift of 0.2 nm" in (tmp_path / "report.html").read_text("utf-8")


def test_auto_passes_over_a_band_that_a_shift_would_spoil(monkeypatch):
    """Two bands tell the value. The cleaner one lies on a steep flank."""
    random, axis = np.random.default_rng(0), np.arange(1100.0, 1292, 2)
    y, bands = random.normal(size=60), np.exp(-(((axis - np.array([[1140], [1250]])) / 8) ** 2))
    told = y[:, None] + random.normal(0, [0.01, 0.03], (60, 2))
    X = 1 + np.tanh((axis - 1140) / 8) + 0.01 * told @ bands + random.normal(0, 1e-5, (60, 96))
    data = training(X, y).with_columns(X, axis)
    steady = robustness_of(Auto().fit_to(data).operation_, data)
    monkeypatch.setattr(auto_views, "_USUAL_DRIFT", 0)
    free = robustness_of(Auto().fit_to(data).operation_, data)
    assert steady.shift < 0.1 < free.shift


def test_noisier_spectra_get_intervals_that_still_cover():
    model = overtone.calibrate(mixtures(100, noise=1e-4), "fat", method="pls(3)").model
    usual, noisy = (mixtures(400, noise=noise, seed=1) for noise in (1e-4, 1e-3))
    tables = [model.predict(one, force=True) for one in (usual, noisy)]
    assert 0.9 < covered(tables[0], usual) < 0.995
    assert covered(tables[1], noisy) > 0.9
    added = model.target().interval.roughness.excess(noisy.values).mean()
    assert added == pytest.approx(np.var(tables[1]["fat"] - noisy.table["fat"]), 0.2)


def test_intervals_follow_the_doubt():
    random = np.random.default_rng(0)
    doubts = np.exp(random.normal(0, 1.2, (2, 4000)))
    errors, far, ones = random.normal(size=doubts.shape) * doubts**0.375, np.full(4000, 0.1), 1
    interval = fit_interval(errors[0], far, np.arange(4000), doubts[0])
    inside = abs(errors[1]) < interval.half_widths(
        interval.strains(doubts[1], far, None), far, ones
    )
    assert 0.93 < inside[doubts[1] < 1].mean() < 0.97
    assert 0.93 < inside[doubts[1] > 3].mean() < 0.97


def test_autos_doubt_is_kept_in_its_file_and_through_a_correction(auto, tmp_path):
    auto.model.save(tmp_path / "fat.overtone")
    model, new = overtone.load(tmp_path / "fat.overtone"), mixtures(40, 40, noise=0.001, seed=1)
    beyond = model.probe + np.outer([1, 4], new.values[0] - model.probe)
    near, far = model.target().measure(beyond, None)[:, 1]
    assert far > 1.2 * near
    biased = changed(new, fat=new.table["fat"] + 1, sample=[f"N{row}" for row in range(40)])
    corrected = overtone.validate(model, biased, "fat", correct="bias").corrected
    later = mixtures(300, 40, noise=0.001, seed=2)
    assert corrected.target().interval.doubt_power
    assert covered(corrected.predict(later), changed(later, fat=later.table["fat"] + 1)) > 0.87


def test_a_few_bad_scans_do_not_widen_one_scans_interval():
    random, samples = np.random.default_rng(0), np.arange(100).repeat(4)
    errors, far = random.normal(size=100)[samples] + random.normal(size=400), np.full(400, 0.4)
    spoiled = errors + np.isin(np.arange(400), [3, 90]) * 100
    clean, bad = (
        fit_interval(own, far, samples).half_widths(1, far[:1], 1) for own in (errors, spoiled)
    )
    assert bad < 1.15 * clean


def test_days_get_offsets_and_instruments_do_not():
    """An offset is left out in predicting, which would bias the very instruments that gave it."""
    spectra = mixtures(12, 20)
    table = spectra.table[["sample", "fat"]].assign(
        date=[f"2026-03-0{1 + row // 4} 10:{row:02d}" for row in range(12)],
        Instrument=["A", "B"] * 6,
    )
    design = Design()
    batches = plan(Spectra(spectra.values, spectra.axis, table), "fat", design).data.batches
    assert [own.tolist() for own in batches] == [[0] * 4 + [1] * 4 + [2] * 4]
