"""Values that a model derives from its targets."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, strategies as st
from support import changed, product, watching_until

import overtone
from overtone import OvertoneError
from overtone.line.endpoint import line_app
from overtone.web.guard import Access
from overtone.workflows.deriving import derived_values

TARGETS, DRY = ["fat", "water", "protein"], "dry [%] = 100 * protein / (100 - water)"
NAMES = ["Fat %", "Moisture (g/100g)", "fat", "fat-free", "C18:1", "2"]


def calibrated(spectra=None, **options):
    options = {"method": "pls(3)", "cv": 5, "derive": DRY} | options
    return overtone.calibrate(spectra or product(60, 0), TARGETS, **options)


def parsed(formula):
    return derived_values([f"x = {formula}"], dict.fromkeys(NAMES, False) | {"kind": True}, None)[0]


def answers(formula, values, halves=0.0):
    one = parsed(formula)
    inputs = np.array([[values[name] for name in one.inputs]], dtype=float)
    found = one.answers(inputs, np.full_like(inputs, halves), np.ones(len(one.inputs)))
    return [found[key][0] for key in ("", "lower", "upper")]


@pytest.fixture(scope="module")
def model():
    return calibrated(spec="dry>=11").model


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("100*fat%/(100-moisture  (G/100g))", 100 * 3 / 95),
        ("fat-free - fat", 4),
        ("fat - fat-free", -4),
        ("'2' × 2 − -\"C18:1\" ÷ 1e1", 35.3),
        ("fat - 2 - 1 + 8 / 4 / 2", 5),
    ],
)
def test_untidy_names_and_precedence(formula, value):
    values = dict(zip(NAMES, [3, 5, 7, 11, 13, 17], strict=True))
    assert answers(formula, values)[0] == pytest.approx(value)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("fatt / 2", "Did you mean fat"),
        ("abs(fat)", "a number or a target"),
        ("fat ** 2", "a number or a target"),
        ("fat * 6,25", 'at ",25"'),
        ("(fat", "at its end"),
        ("fat / (3 - 3)", "divide by zero"),
        ("3 + 4", "uses no target"),
        ("kind * 2", "holds classes"),
        ("fat * 1e999", "smaller number"),
        ("(" * 200 + "fat" + ")" * 200, "nest"),
        ("-" * 400 + "fat", "nest"),
        ("fat+" * 10**5 + "1", "500 characters"),
        ("", "takes a name"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_formula_is_refused(formula, message):
    with pytest.raises(OvertoneError, match=message):
        parsed(formula)


@given(st.lists(st.sampled_from([*"+-*/() '", "fat", "0", "1e308", "2.5"]), max_size=9))
def test_any_text_is_refused_or_gives_an_ordered_interval(words):
    try:
        value, lower, upper = answers("fat" + "".join(words), dict.fromkeys(NAMES, 3), 1)
    except OvertoneError:
        return
    assert np.isnan([value, lower, upper]).all() or -np.inf < lower <= value <= upper < np.inf


def test_a_ratio_keeps_its_skew_and_has_no_value_where_its_divisor_may_be_zero():
    assert answers("1 / fat", {"fat": 2}, 1) == pytest.approx([1 / 2, 1 / 3, 1])
    assert np.isnan(answers("1 / (fat - 1.5)", {"fat": 2}, 1)).all()
    table = calibrated(derive="x = fat / (water - 10)", spec="x<1e9").predict(product(200, 1))
    near = (table["water_lower"] < 10) & (table["water_upper"] > 10)
    assert near.sum() > 10
    assert table["x"].isna().equals(near)
    assert table["x_flag"][near].str.contains("divisor").all()
    assert set(table["x_specification"][near]) == {""}


def test_intervals_cover_whether_errors_cancel_or_add_up():
    formulas = {"sum": "fat + water", "gap": "fat - water", "ratio": "fat / (water - 4)"}
    covered, widths = [], []
    for seed in range(20):
        new = product(200, 100 + seed)
        table = calibrated(product(60, seed), derive=formulas).predict(new)
        truths = {name: new.table.eval(formula) for name, formula in formulas.items()}
        ends = {name: (table[f"{name}_lower"], table[f"{name}_upper"]) for name in formulas}
        covered.append([truths[name].between(*ends[name]).mean() for name in formulas])
        widths.append([(upper - lower).median() for lower, upper in ends.values()])
    assert np.mean(covered, axis=0) == pytest.approx([0.955] * 3, abs=0.025)
    assert np.mean(widths, axis=0)[0] < 0.5 * np.mean(widths, axis=0)[1]


def test_inputs_with_no_samples_in_common_are_taken_at_their_worst():
    spectra = product(80, 0)
    fat, water = (spectra.table[name] for name in ("fat", "water"))
    apart = changed(spectra, fat=fat[:40], water=water[40:])
    table = calibrated(apart, derive="x = fat + water").predict(product(5, 1))
    assert np.allclose(table["x_upper"], table["fat_upper"] + table["water_upper"])


def test_it_is_no_more_trusted_than_its_worst_input():
    spectra, new = product(60, 0), product(20, 1)
    bad = changed(spectra, water=spectra.table["water"].to_numpy()[::-1])
    table = calibrated(bad, spec="dry>0; fat>0").predict(new)
    assert table["dry_flag"].str.startswith("unusable").all()
    assert set(table["dry_specification"]) == {"borderline"}
    assert set(table["fat_specification"]) == {"in"}
    assert not table["flag"].str.contains("unusable").any()
    foreign = calibrated().predict(replace(new, values=new.values + np.sin(new.axis)))
    assert foreign["dry"].isna().all()
    assert foreign["dry_flag"].str.startswith("foreign").all()


def test_it_follows_corrections_transfers_and_updates(model):
    new = product(40, 1)
    high = changed(new, protein=new.table["protein"] + 1)
    corrected = overtone.validate(model, high, "protein", correct="bias").corrected
    moved = overtone.transfer(model, new, replace(new, values=new.values + 0.1)).model
    updated = overtone.calibrate(product(60, 2), like=model).model
    for later in (corrected, moved, updated):
        table = later.predict(new, force=True)
        assert np.allclose(table["dry"], 100 * table["protein"] / (100 - table["water"]))
        assert (later.recipe.derive, later.recipe.spec) == ((DRY,), ("dry>=11.0",))
    assert not overtone.calibrate(new, like=model, derive="none").model.derived
    assert not overtone.calibrate(new, "fat", like=model).model.derived
    in_percent = calibrated(target_unit="%").model
    with pytest.raises(OvertoneError, match="written for protein in %"):
        overtone.calibrate(new, like=in_percent, target_unit="g/kg")


def test_a_transfer_adds_error_that_need_not_cancel():
    covered = []
    for seed in range(8):
        model = calibrated(product(60, seed), derive="x = fat + water").model
        new = product(200, 100 + seed)
        gains = np.random.default_rng(seed).normal(1, 0.015, (200, 1))
        second = replace(new, values=new.values * gains)
        table = overtone.transfer(model, new[:30], second[:30]).model.predict(second, force=True)
        covered.append(new.table.eval("fat + water").between(table["x_lower"], table["x_upper"]))
    assert np.mean(covered) > 0.93


@pytest.mark.parametrize("name", ["Fat", "flag", "fat_lower", "a = fat; A"])
def test_a_name_that_is_taken_is_refused(name):
    with pytest.raises(OvertoneError, match="is taken"):
        calibrated(derive=f"{name} = water")


def test_every_surface_shows_it(model, command, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    overtone.write(product(3, 1), "in/new.csv")
    model.specified("dry<=20").save("m.overtone")
    assert "100 * protein / (100 - water)" in command("inspect", "m.overtone").out
    (about,) = json.loads(command("inspect", "m.overtone", "--json").out)["derived"]
    assert (about["unit"], about["specification"]) == ("%", [None, 20])
    command("predict", "m.overtone", "in", "-o", "out.csv")
    assert command("predict", "m.overtone", "in", "-o", "out.csv").status == 0
    log = watching_until(3, model, tmp_path / "in", tmp_path / "log.csv", monkeypatch)
    assert np.allclose(log["dry_upper"], pd.read_csv("out.csv")["dry_upper"])
    client = TestClient(line_app([tmp_path / "m.overtone"], Access()), "http://localhost")
    assert client.get("/models").json()[0]["derived"] == [about]
    sent = {"axis": model.axis.tolist(), "spectra": product(3, 1).values.tolist()}
    rows = client.post("/predict", json=sent).json()["predictions"]
    assert [row["dry_specification"] for row in rows] == ["in"] * 3
