from pathlib import Path

import numpy as np
import pandas as pd
from support import changed, drawn, mixtures

import overtone
from overtone.present.numbers import number


def test_validate_monitor_and_transfer_write_reports_that_open(command, visit):
    new = drawn(30, 1)
    days = pd.date_range("2026-03-01", periods=30).astype(str)
    names = [f"<b>{row}</b>" for row in range(30)]
    new = changed(new, sample=names, date=days, fat=new.table["fat"] - np.arange(30) / 20)
    overtone.calibrate(drawn(60, 0), "fat", method="pls").save("m.overtone")
    overtone.write(new, "a.csv")
    overtone.write(overtone.Spectra(1.05 * new.values, new.axis, new.table), "b.csv")
    command("validate", "m.overtone", "a.csv")
    command("monitor", "m.overtone", "a.csv")
    command("transfer", "m.overtone", "--from=a.csv", "--to=b.csv", "-o", "moved.overtone")
    expected = {
        "m-validation.html": number(overtone.validate("m.overtone", new).to_dict()["bias"]),
        "m-monitoring.html": "<b>29</b>",
        "moved.html": overtone.load("m.overtone").fingerprint,
    }
    for file, text in expected.items():
        seen = visit(Path(file).absolute())
        assert text in seen.page.inner_text("body")
        assert seen.page.locator(".js-plotly-plot").count() >= 2
        assert (seen.errors, seen.requests) == ([], [])


def test_each_check_sample_has_its_own_line_and_every_kind_of_alarm_is_named():
    model, checks = overtone.calibrate(mixtures(), "fat", method="pls"), mixtures(3, seed=1)
    series = checks[np.tile([0, 1, 2], 15)]
    series = changed(series, date=pd.date_range("2025-01-01", periods=15).astype(str).repeat(3))
    series.values[:] += np.random.default_rng(0).normal(0, 0.001, series.values.shape)
    series.values[30:] *= 1.5
    found = overtone.monitor(model, series, lab_column="none")
    lines = [one for one in found.figures["Spectral distance"].series if one.kind == "path"]
    assert {one.name: len(one.y) for one in lines} == {"S000": 15, "S001": 15, "S002": 15}
    told = found.to_dict()
    rules = {alarm["rule"] for alarm in told["alarms"]}
    assert len(rules) > 1
    assert all(rule in told["verdict"]["text"] for rule in rules)
    assert f"on {told['alarms'][-1]['date']}" in told["verdict"]["text"]


def test_a_report_fits_a_phone(visit, tmp_path):
    model = overtone.calibrate(mixtures(), "fat", method="ridge", cv=3)
    overtone.validate(model, mixtures(20, seed=1)).save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html").page
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 380")
    assert page.locator(".plot svg").first.bounding_box()["width"] > 300
