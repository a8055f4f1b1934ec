import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import changed, drawn

import overtone
from overtone import OvertoneError, Spectra


def named(spectra, start, **facts):
    return changed(spectra, sample=[f"{start}{n}" for n in range(len(spectra))], **facts)


def joined(*parts):
    table = pd.concat([part.table for part in parts])
    return Spectra(np.vstack([part.values for part in parts]), parts[0].axis, table, "nm")


def errors(model, spectra):
    table = model.predict(spectra)
    truth = spectra.table["fat"]
    return table["fat"] - truth, truth.between(table["lower"], table["upper"])


def new_lab(spectra):
    """A change that no spectrum shows, and so no refit can learn."""
    return changed(spectra, fat=spectra.table["fat"] + 1.5)


def new_lamp(spectra):
    return replace(spectra, values=1.1 * spectra.values + 0.2 * np.sin(spectra.axis / 100))


OLD = named(drawn(100, 0, noise=0.004), "old")
TEN, LATER = named(drawn(10, 1, noise=0.004), "new"), named(drawn(200, 2, noise=0.004), "later")


@pytest.fixture(scope="module")
def old():
    return overtone.calibrate(OLD, "fat", method="pls").model


@pytest.mark.parametrize("change", [new_lab, new_lamp])
def test_ten_samples_mend_a_large_change_and_intervals_hold(old, change):
    covered = []
    for seed in range(10, 18):
        ten = change(named(drawn(10, seed, noise=0.004), "new"))
        result = overtone.calibrate(joined(OLD, ten), like=old)
        misses, inside = errors(result.model, change(LATER))
        assert np.sqrt(np.mean(misses**2)) < 0.35
        assert result.to_dict()["update"]["samples"] == 10
        assert result.to_dict()["verdict"]["usable"]
        assert np.mean(result.model.predict(change(LATER))["distance"] > 1) < 0.1
        covered.append(inside.mean())
    assert np.mean(covered) > 0.93


def test_no_new_sample_levels_its_own_prediction(old):
    def held_out(first):
        ten = changed(TEN, fat=TEN.table["fat"] + np.r_[first, np.full(9, 1.5)])
        result = overtone.calibrate(joined(OLD, ten), like=old, method="pls(3)", cv="loo")
        return result.model.target().evidence.out_of_fold[100, 0]

    assert held_out(1.5) == pytest.approx(held_out(1.8), abs=1e-9)


def test_a_mistyped_new_value_does_not_set_the_level(old):
    ten = changed(TEN, fat=TEN.table["fat"] + np.eye(10)[3] * 8)
    model = overtone.calibrate(joined(OLD, ten), like=old).model
    assert abs(errors(model, LATER)[0].mean()) < 0.15


def test_the_level_stands_when_the_same_data_are_fitted_again(old):
    data = joined(OLD, new_lab(TEN))
    first = overtone.calibrate(data, like=old).model
    again = overtone.calibrate(data, like=first).model
    assert again.predict(LATER)["fat"].equals(first.predict(LATER)["fat"])


def test_old_scans_that_were_saved_again_are_still_old(old):
    data = joined(replace(OLD, values=OLD.values.round(4)), new_lab(TEN))
    assert overtone.calibrate(data, like=old).to_dict()["levelled"]["samples"] == 10


def test_a_new_season_is_not_judged_by_a_model_of_ten_samples():
    before = changed(OLD, year=2025, set=["cal"] * 80 + ["test"] * 20)
    old = overtone.calibrate(before, "fat", method="pls", test="set=test").model
    data = joined(before, changed(new_lab(TEN), year=2026, set="cal"))
    facts = overtone.calibrate(data, like=old).to_dict()
    assert "periods" not in facts
    assert facts["levelled"]["samples"] == facts["update"]["samples"] == 10
    assert facts["test"]["rmse"] < 0.35  # the old test samples are not of the present


def test_a_second_update_is_not_judged_by_a_model_of_the_picks_alone():
    parts = [changed(OLD, year=2024), changed(TEN, year=2025), changed(LATER[:10], year=2026)]
    first = overtone.calibrate(joined(*parts[:2]), "fat", method="pls(3)").model
    periods = overtone.calibrate(joined(*parts), like=first).model.target().evidence.periods
    assert periods.figures.samples == 10  # those of 2025, and none of 2024


def test_from_picks_to_an_update_with_a_lab_sheet_of_the_picks_alone(command):
    pool = changed(new_lamp(LATER), sample=range(200))
    overtone.write(changed(OLD, sample=range(100)), "old.csv")
    overtone.write(replace(pool, table=pool.table[["sample"]]), "pool.csv")
    assert command("calibrate", "old.csv", "--target=fat", "--method=pls").status == 0
    assert not command(
        "explore", "pool.csv", "--pick=10", "--model=fat.overtone", "-o", "p.csv"
    ).status
    sheet = pd.read_csv("p.csv")
    sheet.assign(fat=pool.table["fat"][sheet["sample"]].to_numpy()).to_csv("lab.csv", index=False)
    call = ["old.csv", "pool.csv", "--reference=lab.csv", "--like=fat.overtone", "-o", "2.overtone"]
    assert command("calibrate", *call).status == 0
    model = overtone.load("2.overtone")
    assert len(model.target().evidence.reference) == 110
    assert np.sqrt(np.mean(errors(model, pool)[0] ** 2)) < 0.3


def test_one_model_serves_the_instruments_that_a_column_names(old):
    second = named(new_lamp(drawn(20, 3, noise=0.004)), "b", Device="lab 2")
    third = named(drawn(20, 4, noise=0.05), "c", Device="Line")
    result = overtone.calibrate(joined(changed(OLD, Device="lab 1"), second, third), like=old)
    facts = result.to_dict()
    assert "levelled" not in facts
    assert [one["samples"] for one in facts["instruments"].values()] == [100, 20, 20]
    assert "on Line, its weakest Device" in facts["verdict"]["text"]
    for later in (LATER, new_lamp(LATER)):
        assert abs(errors(result.model, later)[0].mean()) < 0.15
    assert errors(result.model, drawn(200, 5, noise=0.05))[1].mean() > 0.9


def test_a_transfer_learns_from_its_standards_lab_values(old):
    scans = new_lamp(TEN)
    bare = [replace(one, table=one.table[["sample"]]) for one in (TEN, scans)]
    moves = [overtone.transfer(old, *own, OLD, method="refit") for own in (bare, (TEN, bare[1]))]
    assert [move.to_dict()["targets"][0]["lab_values"] for move in moves] == [0, 10]
    without, with_values = (errors(move.model, new_lamp(LATER))[0] for move in moves)
    assert not np.allclose(without, with_values)
    assert np.sqrt(np.mean(with_values**2)) < 0.3
    namesakes = [changed(one, sample=OLD.names[:10]) for one in bare]
    assert overtone.transfer(old, *namesakes, OLD).to_dict()["targets"][0]["lab_values"] == 0


def test_a_transfer_to_two_instruments_at_once_is_refused(old):
    scans = joined(changed(new_lamp(TEN), instrument="B"), changed(TEN, instrument="C"))
    with pytest.raises(OvertoneError, match=r"from B, C.*calibrate"):
        overtone.transfer(old, TEN, scans)


def unanalysed(spectra):
    return replace(spectra, table=spectra.table[["sample"]])


def sheet_of(spectra, file, rows=slice(None)):
    spectra.table[["sample", "fat"]][rows].to_csv(file, index=False)


@pytest.mark.parametrize("how", ["", "--reference old-lab.csv", "--test last:0.2"])
def test_the_commands_after_each_pick_keep_every_earlier_lab_value(command, how):
    overtone.write(unanalysed(OLD) if "reference" in how else OLD, "old.csv")
    sheet_of(OLD, "old-lab.csv")
    later = new_lamp(LATER)
    overtone.write(unanalysed(later[:40]), "a.csv")
    overtone.write(unanalysed(later[40:80]), "b.csv")
    command("calibrate", "old.csv", "--target=fat", "--method=pls(4)", "--cv=3", *how.split())
    model = "fat.overtone"
    for turn, pool in enumerate(["a.csv", "b.csv", "b.csv"], 1):
        said = command("explore", pool, "--pick=10", "--model", model, "-o", f"p{turn}.csv").out
        picked = later.table["sample"].isin(pd.read_csv(f"p{turn}.csv")["sample"])
        sheet_of(later, f"lab{turn}.csv", picked)
        for line in re.findall("^overtone (.*)", said, re.MULTILINE):
            words = shlex.split(line.replace("LAB_SHEET", f"lab{turn}.csv"))
            assert command(*words).status == 0, line
        model = words[-1]
        evidence = overtone.load(model).target().evidence
        assert (len(evidence.reference), evidence.recent.samples) == (100 + 10 * turn, 10)


def test_rounded_old_scans_keep_their_values_and_the_target_its_spelling(command, old):
    overtone.write(replace(OLD, values=OLD.values.round(4)), "old.csv")
    overtone.write(unanalysed(TEN), "new.csv")
    TEN.table[["sample", "fat"]].rename(columns={"fat": "FAT"}).to_csv("lab.csv", index=False)
    data = overtone.read(["old.csv", "new.csv"], reference="lab.csv")
    target = overtone.calibrate(data, like=old).model.target()
    assert (target.name, target.evidence.samples, target.evidence.recent.samples) == (
        "fat",
        110,
        10,
    )


def test_an_instruments_own_results_do_not_stand_in_for_an_old_lab_sheet(command):
    overtone.write(changed(OLD, fat=OLD.table["fat"].round(1) + 1), "old.csv")
    overtone.write(unanalysed(TEN), "new.csv")
    sheet_of(OLD, "old-lab.csv")
    sheet_of(TEN, "lab.csv")
    old = overtone.calibrate(overtone.read("old.csv", reference="old-lab.csv"), "fat", method="pls")
    data = overtone.read(["old.csv", "new.csv"], reference="lab.csv")
    model = overtone.calibrate(data, like=old.model).model
    assert model.target().evidence.reference == pytest.approx(TEN.table["fat"].to_numpy())
    assert "100 samples of the old model's 100" in " ".join(model.made.notes)


def test_a_test_set_that_takes_the_new_samples_is_pointed_out(old):
    model = overtone.calibrate(joined(OLD, TEN), like=old, test="last:0.2").model
    assert "holds out 10 new samples" in " ".join(model.made.notes)


def test_a_sheet_of_the_standards_alone_leaves_a_refit_the_whole_calibration(command, old):
    overtone.write(OLD, "old.csv")
    sheet_of(OLD, "lab.csv", slice(15))
    scans = unanalysed(OLD[:15]), new_lamp(unanalysed(OLD[:15]))
    with_sheet, whole, part = (
        overtone.transfer(old, *scans, data, method="refit")
        for data in (overtone.read("old.csv", reference="lab.csv"), OLD, OLD[:15])
    )
    assert np.allclose(*(errors(one.model, new_lamp(LATER))[0] for one in (with_sheet, whole)))
    assert "has 15 samples with fat, where the model had 100" in " ".join(part.made.notes)


def test_a_lab_error_above_the_models_is_queried():
    result = overtone.calibrate(OLD, "fat", method="pls(3)", lab_error=2)
    assert "is more than the RMSECV" in " ".join(str(result).split())
