"""Chains as pipelines, DataFrames in and out, splitters, and weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as selection
from sklearn.base import clone, is_classifier
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import mixtures

import overtone
from overtone.errors import OvertoneError
from overtone.methods import Chain, build
from overtone.models import PLS, PLSDA, Ridge
from overtone.preprocess import MSC, SNV, Crop, SavitzkyGolay

SPECTRA = mixtures(36, 40, noise=0.01)
X, Y, KINDS = SPECTRA.values, SPECTRA.table["fat"].to_numpy(), SPECTRA.table["kind"]
FRAME = SPECTRA.to_frame(facts=False)


def test_a_grid_search_over_a_chain_equals_one_over_a_pipeline():
    grid = {"snv": [SNV(), MSC(), "passthrough", StandardScaler()], "pls__n_components": [1, 3]}
    ours = selection.GridSearchCV(build("snv+pls"), grid, cv=3, error_score="raise").fit(FRAME, Y)
    plain = make_pipeline(SNV(), PLS()).set_params(pls=PLSRegression(scale=False))
    theirs = selection.GridSearchCV(plain, grid, cv=3).fit(X, Y)
    np.testing.assert_allclose(*(own.cv_results_["mean_test_score"] for own in (ours, theirs)))
    assert ours.best_estimator_["pls"].n_components_ == ours.best_params_["pls__n_components"]


def test_steps_have_names_and_nested_settings():
    chain = build("savgol(window=5)+savgol(window=7)+local-pls(20,2)")
    assert list(chain.named_steps) == ["savgol-1", "savgol-2", "local-pls"]
    assert chain.get_params()["savgol-2__window"] == 7
    assert chain.fit(X, Y)["local-pls"] is chain[-1] is chain.steps_[-1][1]
    chain.set_params(savgol_2__window=9, local_pls__n_components=3)
    assert (chain[1].window, clone(chain)[2].n_components) == (9, 3)
    assert not hasattr(chain, "operation_")
    with pytest.raises(ValueError, match='no step "pls"'):
        chain.set_params(pls__n_components=2)


def test_a_setting_reaches_every_alternative_and_a_name_the_winner():
    chain = build("(snv|msc)+pls").set_params(pls__n_components=2).fit(X, Y)
    assert chain["pls"].x_scores_.shape == (36, 2)


def test_parts_of_a_fitted_chain_are_fitted_and_compose_to_it():
    backwards = FRAME.iloc[:, ::-1]
    chain = build("crop(1200..1800)+msc+pls(3)").fit(backwards, Y)
    prepared = chain[:-1].transform(backwards)
    np.testing.assert_allclose(prepared, chain[1:2].transform(chain[:1].transform(backwards)))
    np.testing.assert_allclose(chain[-1:].predict(prepared), chain.predict(backwards))
    np.testing.assert_allclose(chain.transform(backwards), chain["pls"].x_scores_, atol=1e-12)
    table = clone(chain[:-1]).set_output(transform="pandas").fit_transform(backwards)
    np.testing.assert_allclose(table, prepared)
    np.testing.assert_allclose(table.columns.astype(float), chain["crop"].axis_)
    assert not hasattr(chain[:-1], "predict")
    assert not hasattr(build("snv+ridge"), "transform")


@pytest.mark.parametrize("text", ["snv+pls(3)", "(snv|msc)+pcr", "svm(width=1,cv=2)"])
def test_text_labels_are_classes(text):
    chain, expected = build(text).fit(X, KINDS), build(text, classes=True).fit(X, KINDS)
    assert is_classifier(chain)
    np.testing.assert_array_equal(chain.decision_function(X), expected.decision_function(X))
    assert chain.score(X, KINDS) == np.mean(expected.predict(X) == KINDS)
    assert chain.fit(X, Y).predict(X).dtype == float


def test_a_chain_takes_other_estimators():
    chain = Chain([("scale", StandardScaler()), ("line", LinearRegression())]).fit(X[:, ::9], Y)
    np.testing.assert_allclose(chain["scale"].mean_, X[:, ::9].mean(axis=0))


@pytest.mark.parametrize("headed", [float, str, "{:.15g} nm".format])
def test_the_axis_goes_through_a_pipeline(headed):
    frame = FRAME.rename(columns=headed)
    steps = (Crop((1200, 1800)), StandardScaler(with_std=False), SavitzkyGolay(5, deriv=1))
    table = (
        make_pipeline(*steps, Crop((1300, 1500)))
        .set_output(transform="pandas")
        .fit_transform(frame)
    )
    expected = build("crop(1200..1800)+savgol(5,deriv=1)+crop(1300..1500)")[:-1]
    np.testing.assert_allclose(table, expected.fit_transform(X - X.mean(axis=0), axis=SPECTRA.axis))
    np.testing.assert_allclose(table.columns.str.removesuffix(" nm").astype(float), expected.axis_)
    assert table.index.equals(frame.index)
    assert headed is float or set(table.columns) <= set(frame.columns)


@pytest.mark.parametrize(
    "splitter",
    [
        selection.KFold(4, shuffle=True, random_state=1),
        selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=1),
        selection.ShuffleSplit(4, random_state=1),
        selection.TimeSeriesSplit(3),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_pls_tunes_on_any_splitter(splitter):
    splits, peer = list(splitter.split(X)), PLSRegression(3, scale=False)
    errors = np.concatenate([peer.fit(X[a], Y[a]).predict(X[b]) - Y[b] for a, b in splits])
    for cv in (splitter, splits):
        found = PLS(max_components=4, cv=cv).fit(X, Y).rmsecv_by_rank_[2]
        assert found == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_a_calibration_on_a_splitter_equals_cross_val_predict_and_saves(tmp_path):
    splitter, batches = selection.LeaveOneGroupOut(), SPECTRA.table["batch"]
    expected = selection.cross_val_predict(PLS(3), X, Y, cv=splitter, groups=batches)
    result = overtone.calibrate(SPECTRA, "fat", method="pls(3)", cv=splitter, group="batch")
    np.testing.assert_allclose(result.predictions.query("set == 'cv'")["predicted"], expected)
    result.save(tmp_path / "m")
    result.save_report(tmp_path / "m.html")
    assert overtone.load(tmp_path / "m").recipe.cv == 6
    compared = overtone.compare(SPECTRA, "fat", ["pls(3)"], cv=splitter, group="batch")
    assert compared.table["cv.rmse"][0] == result.cv.rmse


@pytest.mark.parametrize(
    "splitter",
    [
        selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=1),
        selection.ShuffleSplit(4, test_size=0.2, random_state=1),
        selection.TimeSeriesSplit(3),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_a_calibration_pools_the_tests_of_any_splitter(splitter, tmp_path):
    splits, peer = list(splitter.split(X)), PLSRegression(3, scale=False)
    errors = np.concatenate([peer.fit(X[a], Y[a]).predict(X[b]) - Y[b] for a, b in splits])
    result = overtone.calibrate(SPECTRA, "fat", method="pls(3)", cv=splitter, permutations=19)
    rows = result.predictions.query("set == 'cv'")
    np.testing.assert_allclose(sorted(rows["predicted"] - rows["reference"]), sorted(errors))
    assert result.cv.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert result.permutation.observed == pytest.approx(result.cv.rmse)
    assert result.to_dict()["independent_samples"] == len({row for _, b in splits for row in b})
    result.save(tmp_path / "m")
    assert overtone.load(tmp_path / "m").targets[0].evidence.cv.rmse == result.cv.rmse
    compared = overtone.compare(SPECTRA, "fat", ["pls(3)", "pls(1)"], cv=splitter.split(X))
    assert compared.table["cv.rmse"][0] == result.cv.rmse


def test_only_tested_samples_are_evidence_and_each_counts_once():
    few = overtone.calibrate(SPECTRA, "fat", method="pls(3)", cv=[(range(30), range(30, 36))] * 4)
    assert few.cv.samples == 24
    assert few.to_dict()["verdict"]["outcome"] == "inconclusive"
    lean = np.flatnonzero(KINDS == "lean")
    with pytest.raises(OvertoneError, match="test no sample of"):
        overtone.calibrate(SPECTRA, "kind", cv=[(np.setdiff1d(range(36), lean[:3]), lean[:3])])
    screened = SPECTRA.with_facts(kind=["odd"] * 3 + ["good"] * 33)
    repeated = selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2)
    first, again = (
        overtone.calibrate(screened, "kind", authentic="good", cv=repeated) for _ in range(2)
    )
    assert first.model.targets[0].evidence.others_tried == 3
    assert len(first.class_scores) == 72
    assert first.class_scores.equals(again.class_scores)
    assert repeated.random_state is None


def test_a_stack_is_the_model_and_gets_no_pls_after_it():
    stack, folds = StackingRegressor([("pls", PLS(3))]), selection.KFold(3)
    result = overtone.calibrate(SPECTRA, "fat", method=stack, cv=folds)
    expected = stack.fit(X, Y).predict(X)
    np.testing.assert_allclose(result.predict(SPECTRA)["fat"], expected)


def test_a_splitter_never_parts_a_samples_scans():
    scans, splitter = mixtures(20, 10, scans=3), selection.KFold(4, shuffle=True, random_state=0)
    result = overtone.calibrate(scans, "fat", method="pls(2)", cv=splitter)
    assert (np.ptp(result.fits[0].study.folds.reshape(20, 3), axis=1) == 0).all()
    assert any("would part the scans" in text for text in result.model.made.notes)
    for fixed in (list(splitter.split(scans.values)), selection.PredefinedSplit(np.arange(60) % 2)):
        with pytest.raises(OvertoneError, match="parts the scans"):
            overtone.calibrate(scans, "fat", method="pls(2)", cv=fixed)


def test_splits_that_are_no_folds_are_refused_where_folds_are_needed():
    with pytest.raises(OvertoneError, match="TimeSeriesSplit does not test each row once"):
        Ridge(cv=selection.TimeSeriesSplit()).fit(X, Y)
    with pytest.raises(OvertoneError, match="tests rows that it also fits"):
        PLSDA(cv=[(range(30), range(20, 36))]).fit(X, KINDS)


@pytest.mark.parametrize(
    "text", ["msc+pls", "autoscale+pcr", "snv+ridge", "pca(3,whiten=true)+lda", "(snv|emsc)+pls"]
)
def test_a_weight_is_the_same_as_repeating_the_row(text):
    weights, groups = np.random.default_rng(0).integers(0, 4, 36), np.arange(36) % 3
    y, rows = KINDS.to_numpy() if "lda" in text else Y, np.arange(36).repeat(weights)
    weighted = build(text).fit(X, y, groups=groups, sample_weight=weights)
    repeated = build(text).fit(X[rows], y[rows], groups=groups[rows])
    np.testing.assert_allclose(weighted.operation_(X), repeated.operation_(X), atol=1e-6)
    ours, theirs = (chain.fitted_steps()[-1][1] for chain in (weighted, repeated))
    for name in ("rmsecv_", "explained_variance_ratio_", "vip_", "selectivity_ratio_"):
        np.testing.assert_allclose(getattr(ours, name, 0), getattr(theirs, name, 0), rtol=1e-6)


def test_a_step_that_cannot_weigh_says_so():
    with pytest.raises(OvertoneError, match="Step vip: It takes no sample_weight"):
        build("vip+pls").fit(X, Y, sample_weight=np.arange(36))


def test_a_dataframe_serves_wherever_spectra_do(tmp_path):
    frame = SPECTRA.to_frame()
    ours = overtone.calibrate(frame[:30], "fat", method="pls(3)", test=frame[30:])
    theirs = overtone.calibrate(SPECTRA[:30], "fat", method="pls(3)", test=SPECTRA[30:])
    assert ours.model.fingerprint == theirs.model.fingerprint
    assert ours.predict(frame).equals(theirs.predict(SPECTRA))
    by_index = ours.predict(FRAME.iloc[:, ::-1])
    assert by_index[["sample", "fat"]].equals(theirs.predict(SPECTRA)[["sample", "fat"]])
    overtone.write(SPECTRA, tmp_path / "a.csv")
    read = pd.read_csv(tmp_path / "a.csv").rename(columns={"sample": "Sample ID", "batch": "A1"})
    again = overtone.calibrate(read, "fat", method="pls(3)")
    assert (again.model.unit, again.model.signal) == ("nm", "absorbance")
    assert list(again.predictions["sample"][:36]) == list(SPECTRA.names)
    assert overtone.compare(read, "fat", ["pls(3)"]).table["cv.rmse"][0] == again.cv.rmse


def test_a_dataframe_with_no_axis_or_with_text_is_refused():
    with pytest.raises(OvertoneError, match="headed by a position"):
        overtone.calibrate(SPECTRA.table, "fat")
    frame = SPECTRA.to_frame().astype(object)
    frame.iloc[2, 4] = "lost"
    with pytest.raises(OvertoneError, match='Row 3 of the DataFrame has "lost" at 1100'):
        overtone.calibrate(frame, "fat")
