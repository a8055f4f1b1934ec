"""Components, ROC curves, the acceptance plot and the permutation test."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold
from support import changed, mixtures, training

import overtone
from overtone.assessment.permutation import Shuffler
from overtone.preprocess import SNV
from overtone.workflows.permuting import permutation_test
from overtone.workflows.study import plan


def test_components_are_scikit_learns_on_the_axis_that_reaches_the_step():
    spectra = mixtures(40, 40, scans=2)
    method = "crop(keep=1200..1600)+snv+pls(3)"
    result = overtone.calibrate(spectra, "fat", method=method, test="last:0.25", cv=2)
    kept = (spectra.axis >= 1200) & (spectra.axis <= 1600)
    X, y = SNV().fit_transform(spectra.values[:, kept]), spectra.table["fat"]
    peer, found = PLSRegression(3, scale=False).fit(X[:60], y[:60]), result.diagnostics
    assert found.loadings.index.tolist() == spectra.axis[kept].tolist()
    assert found.loadings.to_numpy() == pytest.approx(peer.x_loadings_)
    assert found.weights.to_numpy() == pytest.approx(peer.x_weights_)
    assert found.variables["coefficient"].to_numpy() == pytest.approx(peer.coef_[0])
    scores = peer.transform(X).reshape(40, 2, 3).mean(axis=1)
    assert found.scores[[1, 2, 3]].to_numpy() == pytest.approx(scores)
    assert found.scores["set"].tolist() == ["calibration"] * 30 + ["test"] * 10
    assert found.by_rank["rmsec"][3] == pytest.approx(
        result.model.target().evidence.calibration.rmse
    )
    figures = result.figures
    assert figures["Scores"].series[1].y.to_numpy() == pytest.approx(scores[30:, 1])
    assert figures["VIP"].series[0].y == pytest.approx(result.estimator.steps_[-1][1].vip_)
    assert {"Weights", "Selectivity ratio", "Explained variance"} <= set(figures)


@pytest.mark.parametrize(
    ("method", "figures"),
    [
        ("pca(2)+ridge", {"Scores", "Loadings"}),
        ("pca(3)+pls", {"VIP"}),
        ("pls", {"VIP"}),
        ("ridge", set()),
    ],
)
def test_each_chain_shows_the_components_that_it_has(method, figures):
    result = overtone.calibrate(mixtures(30, 20), "kind", method=method, cv=2)
    assert (result.diagnostics is None) == (not figures)
    assert figures <= set(result.figures)
    assert "Error against rank (2)" not in result.figures


def test_the_area_under_an_roc_curve_is_mann_and_whitneys_u():
    result = overtone.calibrate(mixtures(60, 20, noise=0.2), "kind", method="pls", test="last:0.3")
    scores = result.class_scores
    said = scores[["lean", "medium", "rich"]].idxmax(axis=1)
    assert said.tolist() == result.predictions.query("set != 'calibration'")["predicted"].tolist()
    for part, rows in scores.groupby("set"):
        leads = rows["lean"] - rows[["medium", "rich"]].max(axis=1)
        lean, rest = leads[rows["reference"] == "lean"], leads[rows["reference"] != "lean"]
        area = result.roc.set_index(["set", "class"])["auc"].sort_index()[part, "lean"].iloc[0]
        assert 0.5 < area == pytest.approx(mannwhitneyu(lean, rest)[0] / len(lean) / len(rest))


def test_the_acceptance_plot_parts_the_samples_as_the_model_does():
    spectra = mixtures(90, 20, scans=2, noise=0.1)
    result = overtone.calibrate(
        spectra, "kind", authentic="lean", method="dd-simca", test="last:0.3"
    )
    said = result.predictions.query("set != 'cv'")["predicted"] == "lean"
    assert result.acceptance["accepted"].tolist() == said.tolist()
    limit, *points = result.figures["Acceptance plot"].series
    inside = sum((one.y <= np.interp(one.x, limit.x, limit.y, right=0)).sum() for one in points)
    assert 0 < inside == said.sum() < len(said)


def test_shuffles_move_whole_samples_and_respect_batches():
    random, samples = np.random.default_rng(0), np.arange(12).repeat([1, 2, 3] * 4)
    data, batches = training(np.zeros((24, 2)), samples * 1.0, samples), samples // 4
    for y in (Shuffler(data, samples, given)(random).y for given in (None, batches)):
        assert sorted(set(y)) == list(range(12))
        assert len(set(zip(samples, y, strict=True))) == 12
        assert (y != data.y).any()
    assert (y // 4 == batches).all()
    lots = training(data.X, batches * 1.0, samples)
    orders = {tuple(Shuffler(lots, samples, batches)(random).y) for _ in range(60)}
    assert len(orders) == 6


@pytest.mark.parametrize("case", ["scans", "classes", "batches"])
def test_p_values_are_uniform_where_there_is_nothing_to_learn(case):
    random, found = np.random.default_rng(1), []
    for _ in range(40):
        spectra = mixtures(18, 4, scans=2, seed=random.integers(10**6))
        lots = spectra.samples % 6
        values = random.normal(size=18).repeat(2)
        if case == "batches":  # which differ in their spectra and their lab values, by chance
            values += 3 * random.normal(size=6)[lots]
            spectra.values[:] += random.normal(size=(6, 4))[lots]
        elif case == "classes":
            values = np.where(values > np.median(values), "high", "low")
        design = overtone.Recipe(cv=2, group="batch" if case == "batches" else None)
        study = plan(changed(spectra, fat=values), "fat", design)
        chain = overtone.methods.build("pls(2)", classes=case == "classes")
        found.append(permutation_test(study, chain, 9).p_value)
    assert 0.42 < np.mean(found) < 0.72  # 0.55, or more with ties; its standard error is 0.045
    assert np.mean(np.array(found) <= 0.1) <= 0.2


def test_the_permutation_test_keeps_to_a_splitter_and_pls2_to_its_target():
    spectra = mixtures(24, 20)
    spectra = changed(spectra, water=spectra.values[:, 15])
    targets = ["fat", "water"]
    result = overtone.calibrate(spectra, targets, method="pls2(3)", cv=KFold(2), permutations=19)
    water = result["water"]
    assert water.permutation.observed == pytest.approx(water.cv.rmse)
    offsets = (
        water.predict(spectra)["water"]
        - spectra.values @ water.diagnostics.variables["coefficient"]
    )
    assert np.ptp(offsets) < 1e-9


def test_the_permutation_test_counts_none_of_these_as_a_miss():
    spectra = mixtures(40, 30)
    result = overtone.calibrate(spectra, "kind", method="simca(alpha=0.3)", cv=2, permutations=19)
    held_out, scores = result.predictions.query("set == 'cv'"), result.class_scores
    accuracy = (held_out["predicted"] == held_out["reference"]).mean()
    by_nearest = (scores[list(result.cv.classes)].idxmax(axis=1) == scores["reference"]).mean()
    assert result.permutation.observed == pytest.approx(accuracy)
    assert accuracy < by_nearest


def test_real_skill_beats_every_shuffle(command):
    overtone.write(mixtures(24, 20), "lab.csv")
    words = ["calibrate", "lab.csv", "--target=fat", "--target=kind", "--method=vip+pls", "--cv=2"]
    targets = json.loads(command(*words, "--permutations=19", "--json").out)["targets"]
    tests = [one["permutation"] for one in targets]
    assert [one["p_value"] for one in tests] == [0.05, 0.05]
    scores = [targets[0]["cv"]["rmse"], targets[1]["cv"]["accuracy"]]
    assert [one["observed"] for one in tests] == pytest.approx(scores)
    assert "That is beyond chance (p = 0.05)" in Path("fat-kind.html").read_text("utf-8")
