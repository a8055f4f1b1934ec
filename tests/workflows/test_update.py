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
