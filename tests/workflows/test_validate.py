import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import changed, drawn, mixtures

import overtone
from overtone import OvertoneError, Spectra
from overtone.assessment import acceptance
from overtone.runtime.figures import ErrorLevel
from overtone.runtime.limits import Specification


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(drawn(150, 0), "fat", method="pls(3)").model


def failure_rates(bias=0.0, slope=1.0, noise=1.0, trials=1500):
    random, failures = np.random.default_rng(0), Counter()
    for _ in range(trials):
        predicted = random.normal(0, 4, 25)
        reference = slope * predicted - bias + random.normal(0, noise, 25)
        expected = ErrorLevel(60, 1, random.normal(size=60).std(ddof=1))
        covered = random.random(25) < 0.95
        tests = acceptance.quantity_tests(reference, predicted, covered, np.arange(25), expected)
        failures.update(tests.failed)
    return {name: failures[name] / trials for name in ("bias", "slope", "sep", "coverage")}


def test_each_test_has_its_stated_false_alarm_rate_and_finds_its_fault():
    assert all(0.003 < rate < 0.018 for rate in failure_rates().values())
    assert failure_rates(bias=1.2, trials=100)["bias"] > 0.95
    assert failure_rates(slope=1.3, trials=100)["slope"] > 0.95
    assert failure_rates(noise=2.2, trials=100)["sep"] > 0.95


def test_the_limits_agree_with_scipy(model):
    result = overtone.validate(model, drawn(30, 1))
    facts, predicted, reference = (
        result.to_dict(),
        result.table["predicted"],
        result.table["reference"],
    )
    paired, line = stats.ttest_rel(predicted, reference), stats.linregress(predicted, reference)
    assert (facts["paired_t"], facts["paired_p"]) == pytest.approx(paired)
    assert facts["bias"] + facts["bias_limit"] == pytest.approx(
        paired.confidence_interval(0.99).high
    )
    assert facts["slope_limit"] == pytest.approx(line.stderr * stats.t.ppf(0.995, 28))


def test_the_verdict_names_the_fault_and_a_tolerance_overrules_it(model):
    new = drawn(40, 1)
    biased = changed(new, fat=new.table["fat"] - 0.5)
    verdict = overtone.validate(model, biased).to_dict()["verdict"]
    assert not verdict["passed"]
    assert 'correct="bias"' in verdict["text"]
    judged = overtone.validate(model, biased, max_error=1, lab_error=0.15).to_dict()["verdict"]
    assert judged["passed"]
    assert "reference method's own error of 0.15" in judged["text"]
    assert not overtone.validate(model, new, max_error=0.01).to_dict()["verdict"]["passed"]


def test_few_samples_and_those_of_the_calibration_cannot_pass(model):
    assert (
        "too few samples: 10" in overtone.validate(model, drawn(10, 1)).to_dict()["verdict"]["text"]
    )
    used = drawn(150, 0)[:30]
    rescanned = Spectra(used.values + 1e-4, used.axis, used.table)
    for spectra in (changed(used, sample=range(500, 530)), rescanned):
        facts = overtone.validate(model, spectra).to_dict()
        assert (len(facts["in_calibration"]), facts["verdict"]["passed"]) == (30, None)


def test_flagged_samples_are_scored_with_and_without(model):
    new = drawn(30, 1)
    spoiled = Spectra(new.values * (np.arange(30) > 0)[:, None], new.axis, new.table)
    facts = overtone.validate(model, spoiled).to_dict()
    assert facts["samples"] == 30 == facts["without_flagged"]["samples"] + len(facts["flagged"])
    assert facts["rmse"] > 3 * facts["without_flagged"]["rmse"]


def test_classes_are_tested_against_the_calibrations_accuracy():
    model, new = overtone.calibrate(mixtures(), "kind", method="ls-svm").model, mixtures(30, seed=1)
    assert overtone.validate(model, new).to_dict()["verdict"]["passed"]
    shuffled = changed(new, kind=np.roll(new.table["kind"], 1))
    assert overtone.validate(model, shuffled).to_dict()["failed"] == ["accuracy", "classes"]
    with pytest.raises(OvertoneError, match="holds classes"):
        overtone.validate(model, new, correct="bias")


def test_a_correction_is_a_new_model_that_knows_its_parent(model, command):
    def shifted(seed):
        spectra = drawn(60, seed)
        return changed(spectra, fat=1.2 * spectra.table["fat"] + 1)

    model.save("old.overtone")
    before = Path("old.overtone").read_bytes()
    overtone.write(shifted(1), "new.csv")
    call = ["validate", "old.overtone", "new.csv", "--correct=slope", "--overwrite", "--json", "-o"]
    assert command(*call, "old.overtone").status == 2
    correction = json.loads(command(*call, "new.overtone").out)["correction"]
    assert Path("old.overtone").read_bytes() == before
    assert correction["slope"] == pytest.approx(1.2, abs=0.04)
    again = overtone.validate("new.overtone", shifted(2)).to_dict()
    assert again["rmse"] == pytest.approx(correction["cv"]["rmse"], rel=0.3)
    assert again["coverage"] > 0.85
    assert model.fingerprint in command("inspect", "new.overtone").out


def test_like_repeats_the_settings_and_compares_on_new_samples(command):
    old, later = drawn(60, 0), drawn(60, 1)
    values = np.vstack([old.values, later.values + 0.05 * np.sin(later.axis / 70)])
    both = Spectra(values, old.axis, {"fat": [*old.table["fat"], *later.table["fat"]]}, "nm")
    options = {"method": "savgol+pls", "exclude": "3", "cv": 4, "seed": 5, "spec": "fat<12"}
    first = overtone.calibrate(both[:60], "fat", target_unit="%", **options)
    first.save("old.overtone")
    overtone.write(both, "all.csv")
    facts = json.loads(
        command("calibrate", "all.csv", "--like=old.overtone", "-o", "new.overtone", "--json").out
    )
    again = overtone.calibrate(both, "fat", target_unit="%", **options)
    assert facts["settings"] == again.to_dict()["settings"]
    errors = first.predict(both[60:], force=True)["fat"] - later.table["fat"]
    assert facts["update"]["old"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert "The new one is better" in facts["update"]["text"]
    new = overtone.load("new.overtone")
    # The folds and fits are the same, and only the new samples' predictions are levelled.
    ours, plain = (model.target().evidence.out_of_fold[:59] for model in (new, again.model))
    assert np.array_equal(ours, plain)
    assert (new.targets[0].unit, new.targets[0].specification) == ("%", Specification(None, 12))
    assert new.made["history"][0]["parent"] == first.model.fingerprint


def test_five_samples_scanned_on_four_days_are_five(model):
    days = ["2026-01-05", "2026-01-06", "2026-01-07", "2026-01-08"] * 5
    result = overtone.validate(model, changed(drawn(5, 1, scans=4), date=days))
    assert (result.samples, len(result.table), result.passed) == (5, 20, None)


@pytest.mark.parametrize("max_error", [None, 100])
def test_a_model_with_no_skill_fails_whatever_the_tolerance(max_error):
    spectra = changed(drawn(100, 0), fat=np.random.default_rng(1).normal(10, 1, 100))
    model = overtone.calibrate(spectra[:60], "fat", method="pls").model
    assert overtone.validate(model, spectra[60:], max_error=max_error).passed is False


def test_a_screen_that_accepts_the_few_others_fails():
    model = overtone.calibrate(changed(drawn(80, 0), oil="pure"), authentic="pure").model
    result = overtone.validate(model, changed(drawn(47, 1), oil=["pure"] * 43 + ["cut"] * 4))
    assert result.passed is False
    assert "(0% of 4 found)" in result.to_dict()["verdict"]["text"]


def test_a_correction_moves_the_range_and_its_samples_cannot_validate_it(model):
    def shifted(seed):
        spectra = changed(drawn(40, seed), sample=range(1000 * seed, 1000 * seed + 40))
        return changed(spectra, fat=spectra.table["fat"] + 8)

    corrected = overtone.validate(model, shifted(1), correct="bias").corrected
    assert overtone.validate(corrected, shifted(1)).passed is None
    assert overtone.validate(corrected, shifted(2)).passed
    assert corrected.predict(shifted(2))["flag"].str.contains("range").mean() < 0.1


def test_a_mistyped_value_is_a_suspect_and_shifts_no_model(model):
    new = drawn(30, 1)
    typo = changed(new, fat=new.table["fat"] - 10 * (np.arange(30) == 7))
    result = overtone.validate(model, typo, correct="bias")
    facts = result.to_dict()
    assert [one["sample"] for one in facts["suspects"]] == ["7"]
    assert facts["without_suspects"]["rmse"] < 0.3 < 1 < facts["rmse"]
    assert (result.corrected, facts["correction"]["saved"]) == (None, False)


def test_a_slope_gets_one_advice_and_the_line_that_was_applied(model):
    new = drawn(30, 1)
    steep = changed(new, fat=1.4 * new.table["fat"] - 4)
    advice = overtone.validate(model, steep).to_dict()["verdict"]["text"]
    mended = overtone.validate(model, steep, correct="slope")
    assert 'correct="slope" would mend it' in advice
    assert "No correction" not in advice + mended.to_dict()["verdict"]["text"]
    assert mended.correction.line_text in mended.to_dict()["verdict"]["text"]


@pytest.mark.parametrize("job", [overtone.validate, overtone.monitor])
def test_a_similar_header_is_asked_about_and_can_be_mapped(model, job):
    new = drawn(30, 1)
    headed = Spectra(new.values, new.axis, new.table.rename(columns={"fat": "Fat %"}))
    with pytest.raises(OvertoneError, match='Does "Fat %" hold its lab values'):
        job(model, headed)
    assert job(model, headed, lab_column="Fat %").table["reference"].count() == 30


@pytest.mark.parametrize("job", [overtone.validate, overtone.monitor])
def test_lab_values_in_another_unit_are_refused(job):
    model = overtone.calibrate(drawn(60, 0), "fat", method="pls", target_unit="%").model
    with pytest.raises(OvertoneError, match="are in g/kg, but the model gives %"):
        job(model, changed(drawn(30, 1), **{"fat unit": "g/kg"}))


@pytest.mark.parametrize("method", ["pls", "auto"])
def test_a_correction_for_the_instrument_keeps_the_range_and_states_its_interval(method):
    def drifted(spectra):
        band = np.exp(-(((spectra.axis - 1300) / 90) ** 2))
        return Spectra(spectra.values + 0.2 * band, spectra.axis, spectra.table, "nm")

    old = overtone.calibrate(drawn(60, 0), "fat", method=method).model
    new = overtone.validate(old, drifted(drawn(30, 1)), correct="bias").corrected
    assert new.target().evidence.span == old.target().evidence.span
    table = new.predict(drifted(drawn(100, 2)))
    assert table["flag"].str.contains("beyond").mean() < 0.1
    half_widths = (table["upper"] - table["lower"]) / 2
    assert new.target().typical_interval == pytest.approx(half_widths.median(), rel=0.2)
