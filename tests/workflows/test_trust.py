"""Intervals, probabilities, flags, periods and suspects."""

import numpy as np
import pytest
from support import changed, drawn, mixtures, shared

import overtone
from overtone import OvertoneError, Spectra


def covered(model, new):
    table, truth = model.predict(new), new.table.groupby(new.samples)["fat"].first()
    return np.mean((table["lower"] <= truth) & (truth <= table["upper"]))


@pytest.mark.parametrize(("count", "scans", "new_scans"), [(60, 1, 1), (15, 1, 1), (60, 4, 1)])
def test_intervals_and_flags_hold_their_rates(count, scans, new_scans):
    coverage, alarms = [], []
    for seed in range(40):
        model = overtone.calibrate(drawn(count, seed, scans), "fat", method="pls(3)").model
        new = drawn(400, 1000 + seed, new_scans)
        coverage.append(covered(model, new))
        alarms.append(np.mean(model.predict(new)["distance"] > 1))
    assert 0.93 <= np.mean(coverage) <= (0.97 if count > 19 else 0.985)
    assert 0.01 < np.mean(alarms) < (0.05 if count > 32 else 0.08)


def test_more_scans_raise_no_more_false_alarms():
    model = overtone.calibrate(drawn(200, 0), "fat", method="pls(3)").model
    one, ten = (np.mean(model.predict(drawn(500, 1, n))["distance"] > 1) for n in (1, 10))
    assert ten <= one + 0.01 < 0.08


@pytest.mark.parametrize("method", ["pls", "ls-svm"])
def test_class_probabilities_are_calibrated(method):
    def graded(count, seed):
        spectra = drawn(count, seed, lab_error=1.2)
        return changed(spectra, grade=np.where(spectra.table["fat"] > 10, "high", "low"))

    new = graded(4000, 1)
    table = overtone.calibrate(graded(400, 0), "grade", method=method).predict(new)
    right = table["grade"] == new.table["grade"]
    for rows in (table["probability"] < 0.75, table["probability"] > 0.9):
        assert right[rows].mean() == pytest.approx(table["probability"][rows].mean(), abs=0.05)


@pytest.fixture(scope="module")
def narrow():
    """It uses two wavelengths."""
    return overtone.calibrate(drawn(100, 0), "fat", method="crop(1250..1450)+smlr(2)").model


def test_foreign_spectra_get_no_value_unless_forced(narrow):
    good, random = drawn(1, 1).values[0], np.random.default_rng(0)
    other = good + np.exp(-(((narrow.axis - 1850) / 30) ** 2))
    values = [other, 10**-good, np.full(30, 0.5), np.zeros(30), random.random(30), good * 1e200]
    spectra = Spectra(np.array(values), narrow.axis)
    table = narrow.predict(spectra)
    assert table["flag"].str.startswith("foreign").all()
    assert table[["fat", "lower", "upper"]].isna().all(axis=None)
    assert narrow.predict(spectra, force=True)["fat"].notna().all()


def test_unusual_samples_get_a_wider_interval(narrow):
    band = np.exp(-(((narrow.axis - 1850) / 30) ** 2))
    rich = np.exp(-(((narrow.axis - 1300) / 90) ** 2))
    mean = narrow.probe
    table = narrow.predict(
        Spectra(np.array([mean, mean + 0.25 * band, mean + 0.3 * rich]), narrow.axis)
    )
    assert table["flag"][0] == ""
    assert table["flag"][1].startswith("unusual: the spectrum")
    assert table["flag"][2].startswith("unusual")
    assert "beyond the calibrated range" in table["flag"][2]
    widths = table["upper"] - table["lower"]
    assert (widths[1:] > 1.1 * widths[0]).all()


def test_a_foreign_scan_is_named_and_left_out(narrow, caplog):
    spectra = drawn(2, 1, scans=3)
    spoiled = Spectra(spectra.values * (np.arange(6) != 4)[:, None], spectra.axis, spectra.table)
    table = narrow.predict(spoiled)
    assert table["scans"].tolist() == [3, 2]
    assert table["fat"][1] == pytest.approx(narrow.predict(spectra[[3, 5]])["fat"][0])
    assert "scan 2 is foreign" in table["flag"][1]
    assert "Row 5" in caplog.text


def test_absent_points_that_are_not_needed_raise_no_alarm(narrow):
    new = drawn(300, 1)
    table = narrow.predict(Spectra(new.values[:, :16], new.axis[:16], unit="nm"))
    assert np.mean(table["distance"] > 1) < 0.06


def test_corn_and_soil_tell_each_other_and_reflectance_apart():
    corn, soil = (overtone.read(shared(f"data/{name}.csv")) for name in ("corn", "soil"))
    for known, target, other in ((corn, "oil", soil), (soil, "CEC", corn)):
        model = overtone.calibrate(known, target, method="pls(5)").model
        assert model.predict(other)[target].isna().all()
        assert model.predict(Spectra(10**-known.values, known.axis))[target].isna().all()


def seasons(column, labels):
    """Each season has an offset in its lab values, and a mark in its spectra that betrays it."""
    spectra, season = drawn(120, 0), np.arange(120) // 30
    random = np.random.default_rng(1)
    values = spectra.values + random.normal(0, 0.03, (4, 30))[season]
    fat = spectra.table["fat"] + np.array([1, -1, 0.5, -0.5])[season]
    return Spectra(values, spectra.axis, {"fat": fat, column: np.array(labels)[season]})


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ("Harvest year", [2021.0, 2022, 2023, 2024]),
        ("batch_no", list("abcd")),
        ("Date", ["01/02/2024", "02/02/2024", "03/02/2024", "04/02/2024"]),
        ("measured", [f"2024-0{month}-05 10:00" for month in range(1, 5)]),
    ],
)
def test_a_worse_error_across_periods_sets_the_verdict_and_the_intervals(column, labels):
    spectra = seasons(column, labels)
    found = overtone.calibrate(spectra, "fat", method="pls").to_dict()
    blind = overtone.calibrate(spectra, "fat", method="pls", period="none").to_dict()
    by_group = overtone.calibrate(spectra, "fat", method="pls", group=column, period="none").cv
    assert found["periods"]["rmse"] == pytest.approx(by_group["rmse"], rel=0.3)
    assert found["periods"]["rmse"] > 2 * found["cv"]["rmse"]
    assert found["interval"] > 2 * blind["interval"]
    assert f"each {column} held out" in found["verdict"]["text"]
    assert "similar batches only" in blind["verdict"]["text"]


@pytest.mark.parametrize("method", ["pls", "auto"])
def test_gross_mistakes_are_listed_and_kept(method):
    spectra = drawn(100, 0)
    fat = spectra.table["fat"].to_numpy().copy()
    low, high = np.argsort(fat)[[10, 90]]
    fat[[low, high]] = fat[[high, low]]
    fat[[1, 2, 3]] *= [10, 0.1, 10]
    values = spectra.values.copy()
    values[7, 25:] += 0.5
    result = overtone.calibrate(
        Spectra(values, spectra.axis, spectra.table.assign(fat=fat)), "fat", method=method, cv=5
    )
    reasons = result.suspects.query("by == 'lab value'").set_index("sample")["reason"]
    assert set(reasons.index) - {"7"} == {"1", "2", "3", str(low), str(high)}
    assert "decimal point" in reasons["2"]
    assert f"swapped with {high}" in reasons[str(low)]
    assert result.suspects.query("by == 'spectrum'")["sample"].tolist() == ["7"]
    assert result.cv["samples"] == 100


def test_clean_data_have_hardly_any_suspects_and_a_wrong_label_is_one():
    assert (
        sum(len(overtone.calibrate(drawn(80, s), "fat", method="pls").suspects) for s in range(8))
        <= 2
    )
    spectra = mixtures(60)
    lean = spectra.table["fat"].idxmin()
    kinds = spectra.table["kind"].mask(spectra.table.index == lean, "rich")
    suspects = overtone.calibrate(changed(spectra, kind=kinds), "kind", method="ls-svm").suspects
    assert suspects["sample"].tolist() == [spectra.names[lean]]


def test_excluded_samples_are_recorded():
    spectra = mixtures()
    facts = overtone.calibrate(
        spectra, "fat", method="pls", exclude=["s001", "S002,S003"]
    ).to_dict()
    assert (facts["samples"], facts["settings"]["exclude"]) == (57, ["S001", "S002", "S003"])
    with pytest.raises(OvertoneError, match="Did you mean"):
        overtone.calibrate(spectra, "fat", exclude="S01")


def test_several_targets_each_use_all_their_samples(tmp_path):
    spectra = mixtures()
    spectra = changed(spectra, fat=spectra.table["fat"][5:])
    both = overtone.calibrate(spectra, ["fat", "kind"], method="pls")
    both.save(tmp_path / "both.overtone")
    table = overtone.load(tmp_path / "both.overtone").predict(spectra)
    assert [facts["samples"] for facts in both.to_dict()["targets"]] == [55, 60]
    alone = overtone.calibrate(spectra, "fat", method="pls")
    assert both["fat"].cv == alone.cv
    assert table["fat_lower"].equals(alone.predict(spectra)["lower"])
    assert {"fat", "fat_upper", "fat_flag", "kind", "kind_probability", "flag", "scans"} <= set(
        table
    )


def test_specification_limits(narrow):
    new = drawn(300, 1)
    new = Spectra(np.vstack([new.values, np.zeros(30)]), new.axis)
    table = narrow.specified(["fat>=9", "FAT <= 12"]).predict(new)
    crossing = ((table["lower"] < 9) & (table["upper"] >= 9)) | (
        (table["lower"] <= 12) & (table["upper"] > 12)
    )
    expected = np.where(crossing, "borderline", np.where(table["fat"].between(9, 12), "in", "out"))
    assert table["specification"].tolist() == [*expected[:-1], ""]
    assert len(set(expected)) == 3
    for limits in (["fat>3", "fat<2"], "fat=3", "ph>3"):
        with pytest.raises(OvertoneError):
            narrow.specified(limits)


def test_scans_from_different_days_are_never_merged(narrow):
    spectra = changed(
        drawn(1, 1, scans=3), measured=["2026-05-01 09:00", "2026-05-01 09:05", "2026-05-02 09:00"]
    )
    assert narrow.predict(spectra)["scans"].tolist() == [2, 1]


def test_a_gross_outlier_in_a_small_set_is_listed_and_does_not_widen_the_domain():
    spectra, new = drawn(20, 0), drawn(50, 1)
    spike = 3 * (np.arange(30) == 12)
    values = spectra.values + np.outer(np.arange(20) == 4, spike)
    result = overtone.calibrate(Spectra(values, spectra.axis, spectra.table), "fat", method="pls")
    assert "4" in result.suspects.query("by == 'spectrum'")["sample"].tolist()
    assert result.predict(Spectra(new.values + spike, new.axis))["fat"].isna().all()


def test_a_file_sorted_by_value_is_no_drift_between_unordered_lots():
    spectra = drawn(100, 0)
    spectra = spectra[spectra.table["fat"].argsort().to_numpy()]
    named, numbered = (
        overtone.calibrate(changed(spectra, lot=lots), "fat", method="grnn").to_dict()["periods"]
        for lots in ([f"L-{row // 2}" for row in range(100)], np.arange(100) // 2)
    )
    assert named["rmse"] < 0.7 * numbered["rmse"]


def test_a_dead_scan_in_a_small_varied_set_is_listed_and_stays_foreign():
    spectra = mixtures(14, 30)
    dead = Spectra(spectra.values * (np.arange(14) != 3)[:, None], spectra.axis, spectra.table)
    result = overtone.calibrate(dead, "fat", method="pls")
    assert "S003" in result.suspects.query("by == 'spectrum'")["sample"].tolist()
    assert result.predict(dead)["flag"][3].startswith("foreign")
