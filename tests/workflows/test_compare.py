import json

import numpy as np
import pytest
from scipy import stats
from support import changed, mixtures

import overtone
from overtone import OvertoneError, Spectra
from overtone.assessment.paired import sign_flip_p


def test_each_row_is_what_calibrate_gives_and_a_failure_costs_nothing(command):
    spectra = mixtures(40)
    overtone.write(spectra, "data.csv")
    chains = ["pls(3)", "anova+vip+pcr(1)", "noise-filter", "ridge"]
    call = [
        "compare",
        "data.csv",
        "--target=fat",
        "--test=ks:0.25",
        *(f"--method={c}" for c in chains),
    ]
    good, poor, failed, tied = json.loads(command(*call, "--json").out)["chains"]
    alone = overtone.calibrate(spectra, "fat", method="pls(3)", test="ks:0.25")
    assert (good["cv"], good["test"]) == (alone.cv, alone.test)
    assert "repeat scans" in failed["error"]
    assert [row["as_good_as_best"] for row in (good, poor, tied)] == [True, False, True]
    assert 80 > poor["steps"][0]["variables"] > poor["steps"][1]["variables"]
    assert good["cv_range"][0] < good["cv"]["rmse"] < good["cv_range"][1]
    assert "cannot be told from it" in " ".join(command(*call).out.split())


def test_it_is_an_error_if_no_chain_can_run():
    with pytest.raises(OvertoneError, match="No chain could run"):
        overtone.compare(mixtures(), "fat", ["nothing", "sipls(200)"])


def test_the_paired_test_has_its_stated_size_and_equals_mcnemars():
    random = np.random.default_rng(0)
    for count, trials in ((15, 300), (600, 2000)):
        losses = random.normal(size=(trials, 2, count)) ** 2
        assert 0.025 < np.mean([sign_flip_p(a - b) < 0.05 for a, b in losses]) < 0.08
    disagreements = np.array([1.0] * 12 + [-1] * 4 + [0] * 30)
    assert sign_flip_p(disagreements) == pytest.approx(stats.binomtest(4, 16).pvalue, abs=0.01)


def test_the_acquisition_study_finds_planted_noise():
    spectra = mixtures(40, 20, scans=8, noise=0)
    lamp = np.tile([200.0] * 4 + [400] * 4, 40)
    noise = (
        np.random.default_rng(0).normal(size=spectra.values.shape) * (4 / lamp[:, None]) ** 2 * 100
    )
    spectra = changed(Spectra(spectra.values + noise, spectra.axis, spectra.table), lamp=lamp)
    table = overtone.compare(spectra, "fat", "pls(3)", by="lamp", by_scans=True).table
    errors = table.set_index(["conditions.lamp", "conditions.scans"])["cv.rmse"]
    assert len(errors) == 8
    assert errors["200", 1] / errors["200", 4] == pytest.approx(2, rel=0.3)
    assert errors["200", 4] / errors["400", 4] == pytest.approx(4, rel=0.3)


@pytest.mark.parametrize(
    ("paper", "target", "rows", "noted"),
    [
        ("cocoa", "fat", 5, "test set"),
        ("cocoa", "kind", 6, "test set"),
        ("bayberry", "fat", 5, "crop to 400–1000 nm"),
        ("olive-oil", "fat", 8, "test set"),
        ("wheat-flour", "fat", 2, "line at 1.94 THz"),
        ("grape-seed-oil", "kind", 9, "test set"),
    ],
)
def test_each_paper_runs_on_a_dozen_samples(paper, target, rows, noted, caplog):
    comparison = overtone.compare(
        mixtures(12, 30 if paper == "olive-oil" else 12, scans=2),
        target,
        paper=paper,
        group="batch",
    )
    assert len(comparison.ranked) == len(comparison.table) == rows
    assert noted in caplog.text
    assert "did best" in " ".join(str(comparison).split())


def test_a_papers_bands_follow_the_datas_unit_and_its_derivative_can_be_left_out():
    spectra = mixtures(15)
    spectra = Spectra(spectra.values, np.linspace(40, 100, 80), spectra.table, "cm-1")
    peak = overtone.compare(spectra, "fat", paper="wheat-flour", differentiated=True, cv=2).ranked[
        0
    ]
    assert peak.method == "crop(keep=53.37025523..93.39794666)+peak(at=64.7114,lobes=5.00346)"
