import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import changed, mixtures

import overtone
from overtone.present.page import as_page
from overtone.runtime.limits import Specification
from overtone.runtime.operations import Affine
from overtone.terahertz.simulation import pellets, write_pellets
from overtone.workflows.bands import band_effects

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def shown(visit, tmp_path):
    """Opens a result's report, or a saved one, and gives its tables and what each figure draws."""

    def show(result):
        path = result
        if not isinstance(result, Path):
            result.save_report(path := tmp_path / "report.html")
        seen = visit(path)
        seen.tables = seen.page.eval_on_selector_all(
            "table", "all => all.map(t => [...t.rows].map(r => [...r.cells].map(c => c.innerText)))"
        )
        seen.plots = dict(
            seen.page.eval_on_selector_all(
                "figure",
                "all => all.map(f => [f.children[0].innerText, f.querySelector('.plot').data])",
            )
        )
        assert seen.errors == seen.requests == []
        assert seen.page.locator("img").count() == 0
        return seen

    return show


def named(traces, name):
    return next(trace for trace in traces if trace.get("name") == name)


def printed(result):
    return json.loads(json.dumps(result.to_dict()))


def test_a_quantitys_report_holds_the_numbers_of_its_json(shown):
    spectra = mixtures(noise=0.02)
    fat, names = spectra.table["fat"].to_numpy().copy(), [HOSTILE, *spectra.names[1:]]
    fat[0], fat[1] = 3 * fat[0], np.nan
    spectra = changed(spectra, fat=fat, sample=names)
    result = overtone.calibrate(
        spectra, "fat", method="savgol+ipls(n_intervals=4)", test="last:0.2"
    )
    facts, seen = printed(result), shown(result)

    assert seen.page.inner_text("#verdict") == facts["verdict"]["text"]
    keys = ["samples", "rmse", "sep", "bias", "slope", "r2", "r", "rpd", "rer"]
    for row, key in zip(seen.tables[0][1:], keys, strict=True):
        wanted = [facts[part][key] for part in ("calibration", "cv", "periods", "test")]
        assert list(map(float, row[1:])) == pytest.approx(wanted, rel=6e-4, abs=1e-9)
    for name, part in (("Cross-validation", "cv"), ("Test", "test")):
        points = named(seen.plots["Predicted against measured"], name)
        errors = np.subtract(points["y"], points["x"])
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(facts[part]["rmse"], rel=1e-4)
        assert named(seen.plots["Residuals"], name)["y"] == pytest.approx(errors, abs=1e-4)
    rows = [row for table in seen.tables for row in table]
    assert [HOSTILE, "lab value", facts["suspects"][0]["reason"]] in rows
    assert ["Left out", "1 with no lab value: S001"] in rows
    assert ["Model fingerprint", result.model.fingerprint] in rows
    assert {"Error of each interval", "Error against rank", "Outlier map"} < set(seen.plots)


def test_a_class_report_holds_the_confusion_table(shown):
    spectra = mixtures(noise=0.3)
    spectra = changed(spectra, kind=spectra.table["kind"].replace("lean", HOSTILE))
    result = overtone.calibrate(spectra, ["kind", "fat"], method="pls")
    cv, seen = printed(result)["targets"][0]["cv"], shown(result)
    assert [row[0] for row in seen.tables[0]] == ["Constituent", "kind", "fat"]
    assert [row[0] for row in seen.tables[2][1:]] == cv["classes"]
    assert [list(map(int, row[1:4])) for row in seen.tables[2][1:]] == cv["confusion"]
    leads = np.hstack([one["y"] for one in seen.plots["How clearly each sample is placed"]])
    assert (leads > 0).mean() == pytest.approx(cv["accuracy"])
    assert len(seen.tables[4]) - 1 == (leads < 0).sum() > 0
    assert "Predicted against measured" in seen.plots


def test_a_comparisons_report_holds_the_numbers_of_its_json(shown):
    chains = ["pls", "grnn", "ridge", "smlr", "crop(keep=1:2)+pls"]
    result = overtone.compare(mixtures(40), "fat", chains, cv=3, test="last:0.2")
    facts, seen = printed(result)["chains"][:4], shown(result)
    for table, (column, part) in enumerate([("RMSECV", "cv"), ("RMSEP", "test")]):
        cells = pd.DataFrame(seen.tables[table][1:5], columns=seen.tables[table][0])
        wanted = [chain[part]["rmse"] for chain in facts]
        assert cells[column].astype(float).tolist() == pytest.approx(wanted, rel=6e-4)
    limits = {
        name: [x - below, x + above]
        for t in seen.plots["Each chain's error"]
        for name, x, below, above in zip(
            t["y"], t["x"], t["error_x"]["arrayminus"], t["error_x"]["array"], strict=True
        )
    }
    assert limits == {chain["name"]: pytest.approx(chain["cv_range"], rel=1e-5) for chain in facts}
    assert seen.tables[0][5][-1] == "failed"
    assert seen.plots["grnn: Error against sigma and n_components"][0]["type"] == "heatmap"


def test_the_acquisition_study_is_drawn_against_the_scans():
    result = overtone.compare(mixtures(20, scans=3, noise=0.05), "fat", "pls", by_scans=True, cv=3)
    (curve,) = result.figures["Error against scans"].series
    assert curve.x == [1, 2, 3]
    assert curve.y == [chain["cv"]["rmse"] for chain in result.to_dict()["chains"]]


def test_thz_writes_its_report_beside_its_table(command, shown, tmp_path):
    write_pellets(tmp_path / "set", 3)
    options = ["--blank", "set/blank.csv", "--thickness", "set/thickness.csv"]
    assert command("thz", "set/traces", *options, "-o", "alpha.csv").status == 0
    table, seen = overtone.read("alpha.csv"), shown(tmp_path / "alpha.html")
    line = named(seen.plots["Absorption coefficient"], "P002")
    drawn = np.interp(table.axis, line["x"], np.array(line["y"], dtype=float))
    assert drawn[1:-1] == pytest.approx(table.values[1, 1:-1], abs=2e-3)
    assert {"Time traces", "Spectra and their noise floor", "Refractive index"} < set(seen.plots)
    command("thz", "set/traces", *options, "-o", "bare.csv", "--report", "none")
    assert [path.name for path in tmp_path.glob("*.html")] == ["alpha.html"]


def test_a_terahertz_report_has_its_settings():
    result = overtone.thz(pellets(2)[0], quantity="index")
    assert result.tables["Settings"]["value"].tolist() == ["index"]


def test_a_terahertz_report_repeats_the_notes(caplog):
    found = [replace(one, blank_thickness=0.2, blank_index=1.5) for one in pellets(2)[0]]
    result = overtone.thz(found)
    assert caplog.messages
    assert list(result.view().notes) == result.to_dict()["notes"] == caplog.messages


def test_explore_writes_a_report_and_its_choice(command, shown, tmp_path):
    spectra = mixtures(30, scans=2)
    overtone.write(changed(spectra, kind=HOSTILE + spectra.table["kind"]), "scans.csv")
    options = ["--colour", "KIND", "--colour", "fat", "--pick", 5, "-o", "send.csv"]
    facts = json.loads(command("explore", "scans.csv", *options, "--json").out)
    seen = shown(tmp_path / "explore.html")
    assert pd.read_csv("send.csv")["sample"].tolist() == facts["picked"]
    assert set(named(seen.plots["Scores by choice"], "Chosen")["hovertext"]) == set(facts["picked"])
    assert len(seen.plots["Scores by kind"]) == 3
    assert sum(seen.plots["Spread of fat"][0]["y"]) == facts["lab_values"]["fat"]["samples"] == 30
    scatter = seen.plots["Agreement of repeat scans"][0]["y"]
    assert np.median(scatter) == pytest.approx(facts["repeats"]["usual"])
    assert seen.page.locator("section").last.inner_text().endswith(facts["next"][-1])
    assert "--overwrite" in command("explore", "scans.csv", *options).err


def test_the_rebuilt_command_repeats_a_calibration(command):
    spectra = mixtures(40)
    overtone.write(replace(spectra, table=spectra.table[["sample"]]), "my scans.csv")
    spectra.table.to_csv("lab.csv", index=False)
    options = {"test": "random:0.2", "group": "batch", "cv": 3, "seed": 4, "exclude": "S003"}
    read = overtone.read("my scans.csv", reference="lab.csv")
    result = overtone.calibrate(read, "fat", method="snv+pls", spec="fat>=4", **options)
    assert command(*shlex.split(result.view().command, comments=True)[1:]).status == 0
    again = overtone.load("fat.overtone")
    assert again.made["data_fingerprint"] == result.model.made["data_fingerprint"]
    assert again.targets[0].evidence.cv == result.cv
    assert again.targets[0].specification == Specification(4, None)
    assert overtone.calibrate(spectra, "fat", method="pls").view().command is None


@pytest.mark.parametrize("method", ["auto", "savgol(deriv=1)+ls-svm", "spa", "pca+pls", "peak"])
def test_the_bands_that_matter_include_the_analytes(method):
    spectra = mixtures(30, noise=0.001)
    bands = np.exp(-(((spectra.axis - np.array([[1250], [1700]])) / 25) ** 2))
    amounts = np.column_stack([spectra.table["fat"], np.random.default_rng(1).uniform(0, 9, 30)])
    noise = np.random.default_rng(2).normal(0, 1e-3, spectra.values.shape)
    spectra = replace(spectra, values=spectra.axis / 1e3 + 0.02 * amounts @ bands + noise)
    result = overtone.calibrate(spectra, "fat", method=method, cv=3)
    bars = result.figures["The bands that matter"].series[0]
    assert abs(bars.x[bars.y.argmax()] - 1250) <= 40


def test_a_band_that_a_model_ignores_has_no_effect():
    X, weights = np.random.default_rng(0).normal(size=(200, 96)), np.zeros((96, 1))
    weights[40] = 3
    centres, effects = band_effects(Affine(weights, np.zeros(1)), X, X.mean(axis=0))
    assert effects[centres == 40] == pytest.approx(3 * X[:, 40].std(), rel=0.05)
    assert effects[centres != 40] == pytest.approx(0, abs=1e-12)


def test_the_preprocessed_spectra_are_those_that_the_model_sees():
    spectra = mixtures(20)
    figures = overtone.calibrate(spectra, "fat", method="snv+vip+pls").figures
    for line in figures["Spectra after preprocessing"].series:
        (raw,) = spectra.values[spectra.names == line.labels]
        assert line.y == pytest.approx((raw - raw.mean()) / raw.std(ddof=1))


def test_test_spectra_that_are_copies_are_owned_up_to(meat):
    result = overtone.calibrate(meat, "fat", method="pls", test="set=test")
    rest = result.to_dict()["test"]["without_copies"]
    assert result.view().notes[-1].endswith(f"RMSE is {rest['rmse']:.4g}.")


def test_the_report_of_ten_thousand_spectra_is_small():
    result = overtone.calibrate(mixtures(10_000, 60), "fat", method="snv+pls", cv=2)
    assert len(as_page(result.view()).encode()) < 6e6


def test_a_one_class_model_with_no_other_samples_has_a_report(command):
    overtone.write(changed(mixtures(30), kind="lean"), "lean.csv")
    result = overtone.calibrate(overtone.read("lean.csv"), "kind", authentic="lean")
    assert "--authentic lean" in result.view().command
    assert [one.name for one in result.figures["How clearly each sample is placed"].series] == [
        "lean"
    ]


def test_a_report_that_fails_to_draw_never_costs_the_model(command, monkeypatch):
    overtone.write(mixtures(20), "scans.csv")
    monkeypatch.setattr("overtone.present.page.plot", lambda figure: 1 / 0)
    run = command("calibrate", "scans.csv", "--target", "fat", "--method", "pls", "--json")
    assert run.status == 0
    assert "The report was not written" in run.err
    assert overtone.load("fat.overtone").targets[0].evidence.cv == json.loads(run.out)["cv"]
    assert not Path("fat.html").exists()
