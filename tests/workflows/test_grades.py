"""A calibration is called good only on evidence."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import changed, class_evidence, drawn, mixtures, shared

import overtone
from overtone import Spectra
from overtone.runtime.figures import ClassFigures
from overtone.runtime.grades import Grade, grade_of


def verdict(result):
    return result.to_dict()["verdict"]


@pytest.fixture(scope="module")
def evidence():
    return overtone.calibrate(drawn(60, 0), "fat", method="pls").model.targets[0].evidence


@pytest.mark.parametrize(
    ("ratio", "above", "below"),
    [
        (5, Grade.PROCESS_CONTROL, Grade.QUALITY_CONTROL),
        (3, Grade.QUALITY_CONTROL, Grade.SCREENING),
        (2, Grade.SCREENING, Grade.HIGH_OR_LOW),
        (1.4, Grade.HIGH_OR_LOW, Grade.UNUSABLE),
    ],
)
def test_the_boundaries_of_a_quantity(evidence, ratio, above, below):
    for factor, grade in ((0.999, above), (1.001, below)):
        cv = replace(evidence.cv, rmse=factor * evidence.spread / ratio)
        assert grade_of(replace(evidence, cv=cv)) is grade


@pytest.mark.parametrize(
    ("found", "members", "grade"),
    [
        (90, 100, Grade.IDENTIFICATION),
        (89, 100, Grade.SCREENING),
        (50, 100, Grade.SCREENING),
        (49, 100, Grade.UNUSABLE),
        (5, 5, Grade.IDENTIFICATION),
        (4, 4, Grade.SCREENING),
        (3, 3, Grade.SCREENING),
        (2, 2, Grade.INCONCLUSIVE),
    ],
)
def test_the_boundaries_of_classes(found, members, grade):
    cv = ClassFigures(("a", "b"), np.array([[100, 0], [members - found, found]]))
    assert grade_of(class_evidence(cv)) is grade


@pytest.mark.parametrize(("right", "grade"), [(71, Grade.SCREENING), (69, Grade.UNUSABLE)])
def test_classes_must_be_well_beyond_chance(right, grade):
    cv = ClassFigures(("a", "b"), np.array([[right, 100 - right], [100 - right, right]]))
    assert grade_of(class_evidence(cv)) is grade


def test_a_class_that_is_never_found_is_named():
    spectra = mixtures(90)
    kinds = spectra.table["kind"].where(np.arange(90) % 18 > 0, "spoilt")
    found = verdict(overtone.calibrate(changed(spectra, kind=kinds), "kind", method="pls"))
    assert not found["usable"]
    assert "The weakest class is spoilt, at 0%" in found["text"]


@pytest.mark.parametrize("header", ["batch", "Lot"])
def test_a_class_that_is_one_batch_is_not_usable(header):
    spectra = mixtures()
    is_rich = spectra.table.pop("kind") == "rich"
    batches, status = spectra.table.pop("batch"), np.where(is_rich, "bad", "good")
    for lots, is_usable in ((batches.where(~is_rich, "B9"), False), (batches, True)):
        labelled = changed(spectra, status=status, **{header: lots})
        found = verdict(overtone.calibrate(labelled, "status", method="pls"))
        assert found["usable"] is is_usable
        assert (f"cannot be told from its {header}" in found["text"]) is not is_usable


def test_a_mistyped_test_value_is_a_suspect_with_the_error_without_it():
    spectra = changed(drawn(60, 0), set=["cal"] * 40 + ["test"] * 20)
    clean = overtone.calibrate(spectra, "fat", method="pls", test="set=test")
    mistyped = changed(spectra, fat=spectra.table["fat"] + 10 * (np.arange(60) == 50))
    result = overtone.calibrate(mistyped, "fat", method="pls", test="set=test")
    assert result.suspects["sample"].tolist() == ["50"]
    assert result.to_dict()["test"]["without_suspects"]["rmse"] == pytest.approx(
        clean.test["rmse"], rel=0.1
    )
    assert "Without 1 suspect sample (50)" in verdict(result)["text"]


def test_excluding_a_mistyped_sample_leaves_no_sound_one_suspect():
    spectra = overtone.read(shared("data/gasoline.csv"))
    spectra = changed(spectra, octane=spectra.table["octane"] - 10 * (spectra.names == "23"))
    assert overtone.calibrate(spectra, "octane").suspects["sample"].tolist() == ["23"]
    assert overtone.calibrate(spectra, "octane", exclude=["23"]).suspects.empty


def test_an_error_that_two_samples_swell_is_explained():
    spectra = overtone.read(shared("data/sugarcane.csv"))
    text = verdict(overtone.calibrate(spectra, "IVOMD", method="tuned-pls", test="set=test"))[
        "text"
    ]
    assert "Without 2 suspect samples (108, 109)" in text
    assert "but not the 95% interval" in text


def test_an_update_without_the_old_samples_claims_nothing(caplog):
    old = overtone.calibrate(drawn(60, 0), "fat", method="pls").model
    new = changed(drawn(30, 1), sample=range(100, 130))
    text = " ".join(
        str(overtone.calibrate(changed(new, fat=new.table["fat"] + 2), like=old)).split()
    )
    assert "60 samples of the old model are absent" in text
    assert "The new one is better" not in text
    assert "had no part in the new one" in caplog.text


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json"])
def test_every_output_of_an_unusable_model_says_so_and_nothing_is_in(command, tmp_path, ending):
    spectra = changed(drawn(40, 0), fat=np.random.default_rng(1).normal(10, 1, 40))
    overtone.calibrate(spectra, "fat", method="pls", spec="fat<=50").model.save("fat.model")
    overtone.write(Spectra(spectra.values, spectra.axis), "new.csv")
    assert command("predict", "fat.model", "new.csv", "-o", f"out.{ending}").status == 0
    path = tmp_path / f"out.{ending}"
    readers = {"csv": pd.read_csv, "xlsx": pd.read_excel}
    table = (
        readers[ending](path) if ending in readers else pd.DataFrame(json.loads(path.read_text()))
    )
    assert table["flag"].str.startswith("unusable").all()
    assert set(table["specification"]) == {"borderline"}


@pytest.mark.parametrize("header", ["batch", "Batchnr", "lotno"])
def test_empty_batch_cells_do_not_give_a_batch_away(header, caplog):
    random, batches = np.random.default_rng(0), np.arange(60) // 10
    values = random.normal(size=(6, 40))[batches] + random.normal(0, 0.3, (60, 40))
    fat = random.normal(10, 2, 6)[batches] + random.normal(0, 0.1, 60)
    cells = np.where(np.arange(60) % 7 == 3, "", np.char.add("B", batches.astype(str)))
    spectra = Spectra(values, np.arange(40), {"fat": fat, header: cells})
    assert not verdict(overtone.calibrate(spectra, "fat", method="pls"))["usable"]
    assert f"These have no {header}" in caplog.text


def test_one_sample_of_another_batch_does_not_speak_for_other_batches():
    result = overtone.calibrate(
        changed(drawn(40, 0), batch=["A"] * 39 + ["B"]), "fat", method="pls"
    )
    assert "similar batches only" in verdict(result)["text"]


def test_one_bad_scan_is_named_and_leaves_the_robustness_alone():
    spectra = drawn(40, 0)
    spoilt = (
        spectra.values * np.where(np.arange(40) == spectra.table["fat"].argmin(), 100, 1)[:, None]
    )
    clean, result = (
        overtone.calibrate(Spectra(values, spectra.axis, spectra.table), "fat", method="pls")
        for values in (spectra.values, spoilt)
    )
    sizes = [one.to_dict()["robustness"]["noise_size"] for one in (clean, result)]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.1)
    assert str(spectra.table["fat"].argmin()) in result.suspects["sample"].tolist()
