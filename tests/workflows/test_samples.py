"""Which rows are averaged, and which only share a fold."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from support import changed, drawn, shared

import overtone
from overtone import Spectra
from overtone.options.recipe import Design
from overtone.runtime.grades import Grade
from overtone.workflows.study import plan

WITH_SCANS = [
    ("sugarcane", "TS"),
    ("sugarcane", "CP"),
    ("wine_mir", "variety"),
    ("meat_mir", "species"),
    ("olive_oil_origin", "country"),
    ("mayonnaise", "oil_type"),
    ("olive_adulteration", "adulterant_pct"),
]
SUFFIXED = st.builds(
    "{}{}{}".format,
    st.sampled_from(["{name}", "S{number}", "lot {number:03d}", "2024-{number}"]),
    st.sampled_from(["_", "-", " ", ".", " rep", "_scan_", " #", "_R"]),
    st.sampled_from(["{scan}", "{scan:02d}", "{row:04d}", "{scan}.csv"]),
) | st.sampled_from(["S{number}{letter}", "{name}_{letter}", "{name} ({scan})"])
RUNNING = st.sampled_from(["{row}", "scan_{row:04d}", "{number:03d}{scan}"])


def renamed(spectra, target, pattern):
    names = spectra.table["sample"]
    scans = names.groupby(names).cumcount()
    names = [
        pattern.format(name=name, number=number + 1, scan=scan + 1, row=row, letter=chr(97 + scan))
        for row, (name, number, scan) in enumerate(zip(names, spectra.samples, scans, strict=True))
    ]
    return Spectra(spectra.values, spectra.axis, {"sample": names, target: spectra.table[target]})


def fitted(spectra, target, **options):
    return overtone.calibrate(spectra, target, method="pls", **options).model.targets[0]


@cache
def public(name, target):
    spectra = renamed(overtone.read(shared(f"data/{name}.csv")), target, "{name}")
    return spectra, fitted(spectra, target).evidence.cv


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(drawn(80, 0), "fat", method="pls", spec="fat<=11.5").model


def scans_at(fats, seed=0, **facts):
    """A scan of each of the samples whose fat is nearest to these."""
    pool = drawn(400, 9)
    rows = [(pool.table["fat"] - fat).abs().argmin() for fat in fats]
    noise = np.random.default_rng(seed).normal(0, 0.001, (len(rows), len(pool.axis)))
    return Spectra(pool.values[rows] + noise, pool.axis, facts, "nm")


def saved(folder, **tables):
    for name, spectra in tables.items():
        overtone.write(spectra, folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]


@pytest.mark.parametrize(("name", "target"), WITH_SCANS)
@settings(max_examples=10)
@given(pattern=SUFFIXED | RUNNING)
def test_no_naming_of_scans_flatters_the_error(name, target, pattern):
    spectra, clean = public(name, target)
    found = fitted(renamed(spectra, target, pattern), target)
    if found.classes:
        assert found.evidence.cv.accuracy <= clean.accuracy + 0.05
    else:
        assert found.evidence.cv.rmse >= 0.9 * clean.rmse


@settings(max_examples=15)
@given(pattern=SUFFIXED | RUNNING, scans=st.integers(2, 5))
def test_random_numbers_are_unusable_however_their_scans_are_named(pattern, scans):
    random = np.random.default_rng(scans)
    values = random.normal(size=(30, 60)).repeat(scans, axis=0)
    values += random.normal(0, 0.05, values.shape)
    table = {"sample": np.arange(30).repeat(scans), "y": random.normal(size=30).repeat(scans)}
    found = fitted(renamed(Spectra(values, np.arange(60), table), "y", pattern), "y")
    assert (found.grade, found.evidence.independent) == (Grade.UNUSABLE, 30)


def test_the_suffixed_wines_are_unusable():
    assert (
        fitted(overtone.read(shared("faults/wine_suffixed.csv")), "noise").grade is Grade.UNUSABLE
    )


def test_classes_whose_scans_have_no_names_are_inconclusive_until_the_user_says():
    spectra = renamed(public("mayonnaise", "oil_type")[0], "oil_type", "{row}")
    verdict = overtone.calibrate(spectra, "oil_type", method="pls").to_dict()["verdict"]
    assert verdict["text"].startswith("Inconclusive")
    assert "Give the scans of each sample one name" in verdict["text"]
    assert not verdict["usable"]


def test_the_numbered_samples_of_a_class_are_not_its_scans():
    names = [f"{kind}_{number}" for kind in ("Arabica", "Robusta") for number in range(1, 30)]
    spectra = changed(drawn(58, 0), sample=names, kind=[name[:7] for name in names])
    assert len(set(plan(spectra, "kind", Design()).folds[:29])) == 10


@pytest.mark.parametrize(
    ("name", "target", "released"),
    [
        ("tecator", "fat", 2.5676),
        ("tecator", "water", 2.5612),
        ("beer", "extract", 0.5038),
        ("corn_mp5", "protein", 0.1398),
        ("soil", "Nt", 0.6746),
        ("manure", "DM", 10.4939),
        ("milk_robot", "lactose", 0.0577),
        ("oregano", "class", 0.9578),
    ],
)
def test_sets_without_repeat_scans_keep_their_errors(name, target, released):
    found = fitted(overtone.read(shared(f"data/{name}.csv")), target)
    score = found.evidence.cv.accuracy if found.classes else found.evidence.cv.rmse
    assert score == pytest.approx(released, abs=1e-4)
    assert found.grade.usable


def test_files_whose_scans_disagree_are_kept_apart(model, tmp_path):
    names = ["1", "2", "3"]
    monday, tuesday = scans_at([13, 10, 7], sample=names), scans_at([8, 10, 12], 1, sample=names)
    table = model.predict(overtone.read(saved(tmp_path, monday=monday, tuesday=tuesday)))
    assert table["file"].tolist() == ["monday.csv"] * 3 + ["tuesday.csv"] * 3
    assert table["fat"].tolist() == pytest.approx([13, 10, 7, 8, 10, 12], abs=0.7)
    assert set(table["model"]) == {model.fingerprint[:12]}


def test_files_whose_scans_agree_are_averaged(model, tmp_path):
    first, second = (scans_at([13, 10, 7], seed, sample=["1", "2", "3"]) for seed in (0, 1))
    table = model.predict(overtone.read(saved(tmp_path, first=first, second=second)))
    assert table["scans"].tolist() == [2, 2, 2]
    assert set(table["file"]) == {"first.csv; second.csv"}


@pytest.mark.parametrize(
    ("facts", "scans"),
    [
        ({"date": ["2024-03-14 06:00", "2024-03-14 14:00"]}, [1, 1]),
        ({"date": ["2024-03-14 06:00", "2024-03-14 06:11"]}, [1, 1]),
        ({"date": ["2024-03-14 06:00", "2024-03-14 06:09"]}, [2]),
        ({"Time": ["6:00 AM", "6:00 PM"]}, [1, 1]),
        ({"Lot": ["A", "B"]}, [1, 1]),
        ({"replicate": [1, 2]}, [2]),
        ({"temperature": [20.1, 20.4]}, [2]),
    ],
)
def test_times_and_facts_part_a_name_and_counters_do_not(model, facts, scans):
    table = model.predict(scans_at([10, 10], sample=["Silo 1"] * 2, **facts))
    assert table["scans"].tolist() == scans
    assert facts.keys() <= set(table)


def test_scans_that_disagree_are_flagged_and_never_in(model):
    row = model.predict(scans_at([13, 7], sample=["Silo 1"] * 2)).iloc[0]
    assert (row["flag"], row["specification"]) == ("unusual: its scans disagree", "borderline")
    assert row["upper"] < 11.5


@pytest.mark.parametrize("known_scans", [1, 3])
def test_true_repeat_scans_are_averaged_and_seldom_flagged(known_scans):
    known = drawn(80, 0, known_scans)
    table = overtone.calibrate(known, "fat", method="pls").predict(drawn(500, 1, scans=3))
    assert (table["scans"] == 3).all()
    assert table["flag"].str.contains("disagree").mean() < 0.02


@pytest.mark.parametrize("header", ["Barcode", "No", "Code", "Lot"])
@pytest.mark.parametrize("before", [{}, {"Operator": "Ann"}])
def test_the_column_that_tells_rows_apart_names_them(tmp_path, header, before):
    spectra, codes = drawn(12, 1), list(range(5001, 5013))
    facts = pd.DataFrame({**before, header: codes, "Product": ["beef", "pork"] * 6})
    table = facts.join(pd.DataFrame(spectra.values, columns=spectra.axis))
    table.to_csv(path := tmp_path / "scans.csv", index=False)
    assert overtone.read(path).names.tolist() == list(map(str, codes))
    assert set(overtone.read(path, name_column="product").names) == {"beef", "pork"}


def test_the_user_can_overrule_the_decision(model, tmp_path):
    paths = saved(tmp_path, silo=scans_at([10] * 3, sample=["A"] * 3, lot=["x", "x", "y"]))
    for rule, scans in ((None, [2, 1]), ("by-name", [3]), ("by-row", [1, 1, 1])):
        assert model.predict(overtone.read(paths, samples=rule))["scans"].tolist() == scans


def test_no_two_picks_are_scans_of_one_sample():
    spectra = renamed(drawn(20, 0, scans=3, noise=0.05), "fat", "{number}_{scan}")
    unknown = Spectra(spectra.values, spectra.axis, spectra.table[["sample"]])
    picks = overtone.explore(unknown, pick=18).picked["sample"]
    assert picks.str.split("_").str[0].nunique() == 18


@pytest.mark.parametrize("header", ["Water (measured)", "Protein at harvest"])
def test_a_column_of_lab_values_is_no_period(meat, header):
    spectra = Spectra(meat.values, meat.axis, meat.table.rename(columns={"water": header}))
    assert fitted(spectra, "fat").evidence.periods is None


@pytest.mark.parametrize("pattern", ["S{number}-{scan}", "Q{number}_rep{scan}", "{row}"])
def test_scans_with_repeat_analyses_of_their_own_share_a_fold(pattern):
    random = np.random.default_rng(0)
    values = random.normal(size=(12, 60)).repeat(5, axis=0) + random.normal(0, 0.05, (60, 60))
    y = random.normal(size=12).repeat(5) + random.normal(0, 0.05, 60)
    spectra = Spectra(values, np.arange(60), {"sample": np.arange(12).repeat(5), "y": y})
    for rows in (np.arange(60), random.permutation(60)):
        found = fitted(renamed(spectra[rows], "y", pattern), "y")
        assert (found.grade, found.evidence.independent) == (Grade.UNUSABLE, 12)


def test_a_few_samples_under_many_names_prove_nothing(model):
    few = renamed(drawn(7, 1, scans=3), "fat", "Q{number}_rep{scan}")
    analysed = changed(few, fat=few.table["fat"] + np.random.default_rng(0).normal(0, 0.1, 21))
    result = overtone.validate(model, analysed, max_error=3)
    assert (result.samples, result.passed) == (7, None)
    assert not overtone.monitor(model, few).in_control
    other = Spectra(few.values + 0.1, few.axis, few.table)
    assert overtone.transfer(model, few, other).is_acceptable is None


def test_one_spectrum_that_is_pasted_is_not_in_control(model):
    pasted = changed(drawn(1, 1)[np.zeros(12, dtype=int)], sample=list("ABCDEFGHIJKL"))
    assert not overtone.monitor(model, pasted).in_control


def test_old_samples_under_new_names_are_known_by_their_lab_values():
    old, new = (changed(s, fat=s.table["fat"].round(2)) for s in (drawn(80, 0), drawn(30, 1)))
    model = overtone.calibrate(old, "fat", method="pls").model
    table = old[:30].table.assign(sample=range(500, 530))
    again = overtone.validate(model, Spectra(old.values[:30].round(3), old.axis, table))
    assert (len(again.in_calibration), again.passed) == (30, None)
    assert not overtone.validate(model, new).in_calibration


def test_rows_that_have_a_blank_for_a_name_are_not_averaged(model):
    assert model.predict(scans_at([10, 10], sample=["n/a"] * 2))["scans"].tolist() == [1, 1]
