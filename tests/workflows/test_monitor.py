import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import changed, drawn

import overtone
from overtone import OvertoneError, Spectra
from overtone.assessment import control

DAYS = pd.date_range("2026-03-01", periods=60)


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(drawn(200, 0), "fat", method="pls(3)").model


def test_the_rules_by_hand():
    def rules(*values):
        return control.alarms(np.array(values), np.sign(values), warning=2, action=3)

    assert rules(0.5, -3.1, 1) == [(1, "action")]
    assert rules(2.1, -1, 2.2, -2.5, 1, 1, -2.5) == [(2, "warning")]
    assert rules(-1, *[0.1] * 10) == [(9, "run")]


def test_the_rules_have_their_stated_false_alarm_rates():
    values = np.random.default_rng(0).normal(size=200_000)
    counts = Counter(rule for _, rule in control.alarms(values, np.sign(values), 2, 3))
    assert counts["action"] / len(values) == pytest.approx(0.0027, rel=0.15)
    assert counts["run"] / len(values) == pytest.approx(1 / 511, rel=0.15)
    assert counts.total() / len(values) == pytest.approx(1 / 150, rel=0.15)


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
