import json

import numpy as np
import pandas as pd
import pytest
from support import changed, drawn, mixtures

import overtone
from overtone import OvertoneError, Spectra
from overtone.assessment import control

DAYS = pd.date_range("2026-03-01", periods=60)


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(drawn(200, 0), "fat", method="pls(3)").model


def test_the_rules_by_hand():
    def rules(*values):
        return control.error_alarms(np.array(values), np.array(values), 3)

    assert rules(0.5, -3.1, 1) == [(1, "action")]
    assert rules(-1, 2, 2, 2, 2, 2) == [(4, "shift")]  # four times 2 - 0.75 passes 4.5
    assert rules(*[0.7] * 50, 2.5, -2.5, 2.5) == []


def test_a_planted_drift_is_dated_whatever_the_files_order(model, command):
    new = drawn(60, 1)
    fat = new.table["fat"] - 0.04 * (np.arange(60) - 30).clip(0)
    spectra = changed(new, fat=fat, date=DAYS.strftime("%d/%m/%Y"))
    model.save("m.overtone")
    overtone.write(spectra[np.random.default_rng(0).permutation(60)], "log.csv")
    facts = json.loads(command("monitor", "m.overtone", "log.csv", "--json").out)
    assert [point["date"] for point in facts["points"]] == DAYS.strftime("%Y-%m-%d").tolist()
    dates = [alarm["date"] for alarm in facts["alarms"] if alarm["chart"] == "residual"]
    early, later = [d for d in dates if d <= "2026-03-31"], [d for d in dates if d > "2026-03-31"]
    assert len(early) <= 1  # thirty points raise a false alarm one time in five
    assert later[0] < "2026-04-20"
    assert len(later) > 10
    assert facts["limits"]["residual"]["action"] == 3 * model.targets[0].evidence.cv["sep"]


def check_sample(drift):
    one, random = drawn(1, 3), np.random.default_rng(0)
    values = one.values + random.normal(0, 0.002, (120, 30))
    values += drift * (np.arange(120) - 60).clip(0)[:, None] * np.cos(one.axis / 25)
    table = {"sample": "check", "measured": DAYS.repeat(2).astype(str)}
    return Spectra(values, one.axis, table), one.table["fat"][0]


def test_a_steady_check_sample_gives_one_quiet_point_a_day(model):
    spectra, _ = check_sample(drift=0)
    offset = model.predict(spectra)["fat"].mean() - 0.2  # its own, of about one SEP
    facts = overtone.monitor(model, changed(spectra, fat=offset)).to_dict()
    assert (len(facts["points"]), facts["alarms"]) == (60, [])


def test_without_lab_values_the_distances_show_instrument_drift(model):
    alarms = overtone.monitor(model, check_sample(drift=0.002)[0]).to_dict()["alarms"]
    assert {alarm["chart"] for alarm in alarms} == {"distance"}
    assert "2026-03-31" < alarms[0]["date"] < "2026-04-25"


def test_dates_with_two_readings_are_refused(model):
    with pytest.raises(OvertoneError, match="date_order"):
        overtone.monitor(model, changed(drawn(2, 1), date=["01/02/2026", "03/02/2026"]))


def drifting(days=30, scans=1):
    """A check sample whose result climbs by about five SEP after its tenth day."""
    pool = drawn(300, 3, noise=0)
    one, richer = (
        pool.values[0],
        np.linalg.lstsq(pool.table[["fat"]].assign(one=1), pool.values)[0][0],
    )
    values = one + 0.06 * (np.arange(days) - 10).clip(0).repeat(scans)[:, None] * richer
    values += np.random.default_rng(0).normal(0, 0.002, values.shape)
    return Spectra(
        values, pool.axis, {"sample": "check", "fat": [pool.table["fat"][0]] * len(values)}
    )


@pytest.mark.parametrize("dates", [{}, {"date": "2026-03-01"}])
def test_a_series_without_dates_alarms_as_the_dated_one_does(model, dates):
    dated = overtone.monitor(model, changed(drifting(), date=DAYS[:30].astype(str)))
    result = overtone.monitor(model, changed(drifting(), **dates))
    assert len(result.table) == 30
    assert [one.point for one in result.alarms] == [one.point for one in dated.alarms] != []


def test_a_triplicate_stays_one_point(model):
    assert len(overtone.monitor(model, drawn(12, 1, scans=3)).table) == 12
    counted = changed(drifting(scans=3), replicate=[1, 2, 3] * 30)
    assert len(overtone.monitor(model, counted).table) == 30


def test_a_check_sample_without_lab_values_is_set_against_its_first_days(model):
    spectra = drifting()
    table = {"sample": "check", "date": DAYS[:30].astype(str)}
    alarms = overtone.monitor(model, Spectra(spectra.values, spectra.axis, table)).alarms
    assert alarms[0].chart == "drift"
    assert 10 < alarms[0].point < 25


def test_spectra_alone_are_inconclusive(model):
    new = drawn(20, 1)
    assert overtone.monitor(model, Spectra(new.values, new.axis)).in_control is None


def test_labels_that_contradict_the_predictions_alarm():
    model, new = overtone.calibrate(mixtures(), "kind", method="ls-svm").model, mixtures(30, seed=1)
    wrong = new.table["kind"].map({"lean": "rich", "rich": "medium", "medium": "lean"})
    assert "miss" in {one.chart for one in overtone.monitor(model, changed(new, kind=wrong)).alarms}
    assert "miss" not in {one.chart for one in overtone.monitor(model, new).alarms}
