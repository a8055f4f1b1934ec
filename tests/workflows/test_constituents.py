"""A product's constituents, each with its own method, exclusions and verdict."""

import json
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, strategies as st
from scipy import stats
from support import changed, finished, mixtures, product

import overtone
from overtone import OvertoneError
from overtone.app.pages import local_app
from overtone.models import PCR
from overtone.web.guard import Access
from overtone.workflows.exclusions import Exclusion, Roster

TARGETS, SPECTRA = ["fat", "water", "protein"], product(40, 0)
A, B, C = SPECTRA.names[:3]


def calibrated(spectra=SPECTRA, targets=TARGETS, **options):
    return overtone.calibrate(spectra, targets, **{"method": "pls", "cv": 4} | options)


def methods(result):
    return [one["method"] for one in result.to_dict()["targets"]]


def excluded(result):
    return [target.evidence.excluded for target in result.model.targets]


@pytest.mark.parametrize(
    "method",
    [
        "pls; FAT: pcr",
        ["fat:pcr", "pls"],
        {"fat": "pcr", "water": "pls", "protein": "pls"},
        ["pls", {"fat": PCR()}],
    ],
)
def test_a_target_has_its_own_method(method):
    result, alone = calibrated(method=method), calibrated(targets="fat", method="pcr")
    assert methods(result) == ["pcr", "pls", "pls"]
    assert result["fat"].cv.rmse == alone.cv.rmse
    assert result["water"].cv.rmse == calibrated(targets="water").cv.rmse


def test_colons_in_a_target_and_in_a_chain():
    spectra = SPECTRA.with_facts(**{"C18": SPECTRA.table["fat"], "C18:1": SPECTRA.table["water"]})
    result = calibrated(spectra, ["C18", "C18:1"], method=["crop(1200:1800)+pls", "c18:1:pcr"])
    assert [method[:3] for method in methods(result)] == ["cro", "pcr"]


@pytest.mark.parametrize(
    "exclude",
    [
        [f"fat:{A}: typing error, see 3: a", f"{B}", f"Water: {C.lower()}"],
        {"fat": {A: "typing error, see 3: a"}, B: "", "water": [C]},
    ],
)
def test_a_target_has_its_own_exclusions_with_their_reasons(exclude):
    result = calibrated(exclude=exclude)
    assert excluded(result) == [(A, B), (B, C), (B,)]
    assert result["fat"].cv.rmse == calibrated(SPECTRA[2:], "fat").cv.rmse
    assert result.to_dict()["targets"][0]["exclusion_reasons"] == {A: "typing error, see 3: a"}
    assert f"{A} (typing error, see 3: a)" in repr(result)


@given(
    st.sampled_from(["10:30", "10", "fat:1", "a: b", "x,y", "2026-01-02 10:30:05", "fat"]),
    st.sampled_from([None, "fat", "C18:1"]),
    st.sampled_from(["", "spilled", "10:30", "see: page 2, top"]),
)
def test_any_name_is_read_back(name, target, reason):
    names = [name, *SPECTRA.names[1:]]
    one = Exclusion(target, name, reason)
    assert Roster(changed(SPECTRA, sample=names), ["fat", "C18:1"]).exclusions([one.text]) == [one]


def test_like_carries_them():
    old = calibrated(method=["pls", "fat:pcr"], exclude=[f"fat:{A}: typo", f"water:{B}", C])
    again = overtone.calibrate(SPECTRA, like=old, method="water:ridge", exclude=f"protein:{A}")
    assert methods(again) == ["pcr", "ridge", "pls"]
    assert excluded(again) == [(A, C), (B, C), (C, A)]
    assert methods(overtone.calibrate(SPECTRA, like=old, method="pls")) == ["pls"] * 3
    assert excluded(overtone.calibrate(SPECTRA, like=old, exclude="fat:none"))[:2] == [(C,), (B, C)]
    water = overtone.calibrate(SPECTRA, "water", like=old).model.recipe
    assert (water.method, water.exclude) == ("pls", (f"water:{B}", C))
    later = overtone.calibrate(SPECTRA, like=overtone.calibrate(SPECTRA[1:], like=old))
    assert later.model.targets[0].evidence.reasons == {A: "typo"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fatt:pls"}, "not among the model's targets. Did you mean fat"),
        ({"method": {"ash (g/100g)": "pls"}}, "not among the model's targets"),
        ({"method": ["fat:pls", "Fat:pcr"]}, "one value for fat"),
        ({"method": "protein:nonsense"}, "nonsense"),
        ({"method": "fat:"}, "no value after"),
        ({"exclude": f"ash:{A}: typo"}, '"ash" is not among'),
        ({"exclude": "fat:Q9: typo"}, 'no sample "Q9"'),
        ({"derive": "x = ash / fat"}, "a number or a target"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_fitted(options, message, monkeypatch):
    monkeypatch.setattr("overtone.workflows.calibrate.fit_domain", None)
    with pytest.raises(OvertoneError, match=message):
        calibrated(**options)


@pytest.mark.parametrize("water", [5.0, np.nan, [1, 2, 3] + [np.nan] * 37])
def test_a_target_that_cannot_be_calibrated_does_not_stop_the_rest(water, command):
    overtone.write(changed(SPECTRA, water=water), "a.csv")
    call = (
        "calibrate a.csv --target fat --target water --method pls --method water:pcr -o m.overtone"
    )
    more = f"--derive x=fat/water --spec x<1 --spec fat>0 --exclude water:{A} --report none"
    done = command(*call.split(), *more.split())
    assert done.status == 0
    table = done.out.split("\n\n")[0].splitlines()
    assert [row.split()[0] for row in table] == ["Summary", "Constituent", "fat", "water", "x"]
    assert ["Not calibrated" in row for row in table[2:]] == [False, True, True]
    found = json.loads(command(*call.split(), "--json", "--overwrite", *more.split()).out)
    assert (found["verdict"]["usable"], found["targets"][0]["verdict"]["usable"]) == (False, True)
    assert set(overtone.load("m.overtone").predict(SPECTRA)["specification"]) == {"in"}


def test_the_app_takes_them_and_its_command_repeats_them(tmp_path, command):
    overtone.write(SPECTRA, "a.csv")
    with TestClient(local_app(tmp_path, Access()), "http://127.0.0.1:8350") as client:
        finished(client, "read", files={"data": ("a.csv", (tmp_path / "a.csv").read_bytes())})
        form = {"method": ["auto", "pls", "fat:pcr; water:ridge"], "exclude": f"fat:{A}: typo"}
        run = finished(client, "calibrate", spectra=1, target=TARGETS, derive="x=2*fat", **form)
        assert 'value="fat:pcr; water:ridge"' in client.get("/runs/1?like=2").text
    assert command(*run["words"]).status == 0
    (theirs,) = (tmp_path / "0002-calibrate").glob("*.overtone")
    model = overtone.load(theirs)
    assert list(map(model.method, model.targets)) == ["pcr", "ridge", "pls"]
    assert overtone.load(theirs.name).fingerprint == model.fingerprint


@pytest.fixture(scope="module")
def model():
    return calibrated(product(80, 0), method="pls(3)", derive="x = fat + protein").model


def test_one_validation_is_that_of_each_target(model):
    new = product(40, 1)
    result = overtone.validate(model, new, exclude=f"fat:{new.names[0]}: typo", max_error="water:1")
    alone = overtone.validate(model, new[1:], "fat")
    together = result["fat"].tests
    assert [together[key] for key in ("rmse", "bias", "slope", "paired_p")] == [
        alone.tests[key] for key in ("rmse", "bias", "slope", "paired_p")
    ]
    assert together.paired_t_limit == pytest.approx(stats.t.isf(0.005 / 3, 38))
    only = overtone.validate(model, changed(new[1:], water=np.nan, protein=np.nan))
    assert dict(only["fat"].tests) == dict(alone.tests)
    assert [result[name].samples for name in TARGETS] == [39, 40, 40]
    assert [result[name].tolerance for name in TARGETS] == [None, 1, None]
    assert (result.passed, len(result.table), repr(result)[:7]) == (True, 119, "Summary")
    assert f"Excluded: {new.names[0]} (typo)." in result["fat"].to_dict()["verdict"]["text"]
    assert set(result.to_dict()["targets"][0]) == set(alone.to_dict())
    errors = model.predict(new)["x"] - new.table.eval("fat + protein")
    assert np.allclose(result.differences(model.derived[0]), errors[1:])


def test_one_corrected_model_changes_only_what_gains(model):
    new = product(40, 1)
    few = new.table["protein"][:4]
    new = changed(new, fat=new.table["fat"] + 1, protein=few + 1)
    result = overtone.validate(model, new, correct="bias")
    moves = result.corrected.predict(new)[TARGETS] - model.predict(new)[TARGETS]
    assert moves.mean().tolist() == [pytest.approx(1, abs=0.15), 0, 0]
    assert (result.to_dict()["corrected"], len(result.corrected.made.history)) == (["fat"], 1)
    assert result["protein"].samples == 4


@pytest.mark.parametrize(("job", "key"), [("validate", "passed"), ("monitor", "in_control")])
def test_a_part_neither_condemns_the_rest_nor_is_passed_with_them(model, command, job, key):
    def verdicts(spectra, *more):
        overtone.write(spectra, "new.csv")
        done = command(job, "m.overtone", "new.csv", "--json", "--report", "none", *more)
        assert done.status == 0, done.err
        found = json.loads(done.out)
        passed = [one["target"] for one in found["targets"] if one["verdict"][key]]
        return found["verdict"][key], passed, list(found["untested"]), found["derived"][0][key]

    model.save("m.overtone")
    new, rest = product(30, 3), ["water", "protein"]
    assert verdicts(new) == (True, TARGETS, [], True)
    assert verdicts(changed(new, fat=new.table["fat"] + 2)) == (False, rest, [], False)
    assert verdicts(changed(new, fat=np.nan)) == (None, rest, ["fat"], None)
    renamed = replace(new, table=new.table.rename(columns={"fat": "Fat %"}))
    assert verdicts(renamed) == (None, rest, ["fat"], None)
    assert verdicts(renamed, "--lab-column", "fat:Fat %")[0] is True
    assert "whose lab values" in command(job, "m.overtone", "new.csv", "--lab-column", "Fat %").err


def test_options_for_all_pass_over_a_target_of_classes():
    model = overtone.calibrate(mixtures(), ["kind", "fat"], method="pls").model
    new = mixtures(30, seed=1)
    result = overtone.validate(model, new, max_error=1, correct="bias")
    assert [part.tolerance for part in result.parts.values()] == [None, 1]
    assert "accuracy" in repr(result).splitlines()[2]
    for options, message in [
        ({"max_error": "kind:1"}, "classes"),
        ({"last": "ash:1"}, "not among"),
    ]:
        with pytest.raises(OvertoneError, match=message):
            overtone.validate(model, new, **options)


def test_a_transfer_judges_each_target_and_refits_those_that_have_lab_values():
    old, new = product(60, 0), product(15, 1)
    old = changed(old, water=old.table["water"].to_numpy()[::-1])
    model = calibrated(old, method=["pls(3)", "fat:pcr(3)"]).model
    known = replace(old, table=old.table.drop(columns="protein"))
    result = overtone.transfer(model, new, replace(new, values=new.values + 0.05), known)
    found = result.to_dict()
    assert [one["acceptable"] for one in found["targets"]] == [True, False, True]
    assert ["refit" in one["errors"] for one in found["targets"]] == [True, True, False]
    assert found["verdict"]["acceptable"] is False
    assert "Acceptable: fat, protein. Not acceptable: water." in found["verdict"]["text"]
    assert repr(result).startswith("Summary")


def test_a_refit_learns_nothing_from_an_excluded_lab_value():
    model = calibrated(targets=TARGETS[:2], method="pls(3)", exclude=f"fat:{A}: spilled").model

    def refitted(error):
        known = changed(SPECTRA, fat=SPECTRA.table["fat"] + error * (SPECTRA.names == A))
        second = replace(known[:12], values=known.values[:12] + 0.05)
        return overtone.transfer(model, known[:12], second, known, method="refit")

    right, wrong = refitted(0), refitted(0.1)
    assert [move.lab_values for move in wrong.moves] == [11, 12]
    assert wrong.model.predict(SPECTRA, force=True)["fat"].equals(
        right.model.predict(SPECTRA, force=True)["fat"]
    )
