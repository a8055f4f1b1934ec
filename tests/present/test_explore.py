from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from support import changed, mixtures

import overtone
from overtone import OvertoneError, Spectra
from overtone.present.page import as_page


@pytest.mark.parametrize("seed", range(3))
def test_sound_spectra_raise_no_alarm_and_their_noise_is_measured(seed):
    found = overtone.explore(mixtures(60, 200, scans=3, noise=0.002, seed=seed))
    assert found.to_dict()["verdict"] == "The checks found no fault."
    assert np.median(found.noise) == pytest.approx(0.002, rel=0.08)
    assert found.to_dict()["repeats"]["usual"] == pytest.approx(0.002, rel=0.03)
    assert found.to_dict()["next"] == ["Calibrate, as in: overtone calibrate DATA --target fat"]


def test_each_planted_fault_is_found():
    spectra = mixtures(60, 200, scans=2)
    X, axis = spectra.values.copy(), spectra.axis
    X[:, 180:] += np.random.default_rng(5).normal(0, 0.02, (120, 20))
    X[10] = X[30]
    X[40:42] += 0.2 * np.sin(axis / 20)
    clipped = axis[(X > 0.88).any(axis=0)]
    fat = spectra.table["fat"].astype(str).mask(spectra.names == "S050", "n.d. 4")
    found = overtone.explore(changed(replace(spectra, values=np.minimum(X, 0.88)), fat=fat))
    facts = found.to_dict()
    assert np.ravel(facts["noisy"]) == pytest.approx([axis[180], axis[-1]], abs=10)
    assert np.ravel(facts["saturated"]) == pytest.approx(clipped[[0, -1]], abs=4)  # one step
    assert facts["duplicates"] == [["S005", "S015"]]
    assert facts["repeats"]["disagreeing"] == ["S005"]
    assert [one["sample"] for one in facts["outliers"]] == ["S020"]
    assert "S050" in facts["faults"][0]
    assert len(found.to_dict()["next"]) == 7
    assert "S020" in as_page(found.view())


def test_darkness_is_saturation_only_where_it_brings_noise(meat):
    assert overtone.explore(meat).to_dict()["saturated"] == []
    spectra = mixtures(40, 200)
    X = spectra.values + 3 * np.exp(-(((spectra.axis - 1500) / 90) ** 2))
    X += (X > 3) * np.random.default_rng(1).normal(0, 0.1, X.shape)
    ((low, high),) = overtone.explore(replace(spectra, values=X)).to_dict()["saturated"]
    assert 1400 < low < 1500 < high < 1600


def test_the_components_are_those_of_an_svd():
    spectra = mixtures(30)
    energies = np.linalg.svd(spectra.values - spectra.values.mean(axis=0))[1] ** 2
    assert overtone.explore(spectra).to_dict()["explained"] == pytest.approx(
        energies[:3] / energies.sum()
    )


def test_the_choice_spans_the_chemistry_and_passes_over_an_outlier():
    spectra, random = mixtures(200, noise=0.0005), np.random.default_rng(0)
    X = spectra.values * random.uniform(0.7, 1.3, (200, 1))
    X[7] += 0.3 * np.sin(spectra.axis / 15)
    bare = replace(spectra, values=X, table=spectra.table[["sample"]])
    picked = overtone.explore(bare, pick=12).picked["sample"]
    assert picked.nunique() == 12
    assert "S007" not in picked.tolist()
    assert overtone.explore(bare, pick=5).to_dict()["picked"] == picked[:5].tolist()
    # No composition is left far from a chosen one.
    peaks = spectra.values[:, [20, 32, 60]] - 0.3
    shares = peaks / peaks.sum(axis=1, keepdims=True)
    apart = np.delete(np.linalg.norm(shares[:, None] - shares, axis=2), 7, axis=0)
    chance = [apart[:, random.choice(200, 12, replace=False)].min(1).max() for _ in range(100)]
    assert apart[:, np.isin(spectra.names, picked)].min(1).max() < np.quantile(chance, 0.1)


def test_dates_and_scan_numbers_are_no_lab_values_but_can_colour():
    spectra = mixtures(30, scans=2)
    days = pd.date_range("2024-01-01", periods=30).strftime("%d/%m/%Y").repeat(2)
    found = overtone.explore(changed(spectra, day=days, scan=[1, 2] * 30), colour=["day", "scan"])
    assert list(found.to_dict()["lab_values"]) == ["fat", "kind", "batch"]
    assert found.to_dict()["faults"] == []
    assert {"Spectra by day, in order of appearance", "Scores by scan"} < set(found.figures)


@pytest.mark.parametrize("options", [{"pick": 0}, {"pick": 21}, {"pick": 2.5}, {"colour": "fta"}])
def test_a_mistake_is_named(options):
    with pytest.raises(OvertoneError, match=r"from 1 to 20|whole number from 1|Did you mean fat"):
        overtone.explore(mixtures(20), **options)


@settings(max_examples=25)
@given(st.integers(1, 14), st.integers(1, 14), st.integers(1, 3), st.sampled_from([0, 1]))
def test_any_small_set_can_be_explored(rows, points, scans, spread):
    values = 1 + spread * np.random.default_rng(0).normal(size=(rows, points))
    table = pd.DataFrame({"sample": np.arange(rows) // scans, "fat": np.arange(rows) // scans})
    found = overtone.explore(Spectra(values, np.arange(points), table), pick=1)
    assert len(found.picked) == 1
    assert found.to_dict()["verdict"] in as_page(found.view())
