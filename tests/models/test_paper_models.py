from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from support import changed, mixtures, shared

import overtone
from overtone.methods import NAMED_CHAINS, STEPS, build
from overtone.models import BPANN, BPNN, ELM, PLS, PLSANN, SMLR, GradedPLSDA, Peak, SMLRClassifier


def test_stepwise_order_matches_r(tecator):
    expected = [40, 14, 47, 21, 0, 56, 73, 99]  # entering at p < 0.05, leaving at p > 0.10
    assert list(SMLR().fit(tecator.X, tecator.y).path_[7]) == expected


def test_stepwise_follows_the_partial_f_tests_of_refitting(tecator):
    X, y = tecator.X[60:120, ::4], tecator.y[60:120]

    def p_value(columns, tested):
        def error(used):
            design = np.column_stack([np.ones(60), X[:, used]])
            return np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)

        full, freedom = error(columns), 60 - len(columns) - 1
        return stats.f.sf(
            (error([c for c in columns if c != tested]) / full - 1) * freedom, 1, freedom
        )

    columns, path = [], []
    while True:
        leaving = {column: p_value(columns, column) for column in columns}
        entering = {c: p_value([*columns, c], c) for c in range(25) if c not in columns}
        if leaving and max(leaving.values()) > 0.10:
            columns.remove(max(leaving, key=leaving.get))
        elif min(entering.values()) < 0.05:
            columns.append(min(entering, key=entering.get))
        else:
            break
        path.append(tuple(columns))
    assert any(len(after) < len(before) for before, after in pairwise(path))
    assert SMLR(max_variables=25).fit(X, y).path_ == path


@pytest.mark.parametrize("classes", [False, True])
def test_a_lone_irrelevant_point_enters_at_the_stated_rate_even_with_repeat_scans(classes):
    random, samples = np.random.default_rng(0), np.arange(60) // 3
    entered = []
    for _ in range(500):
        y = np.arange(20) % 3 if classes else random.normal(size=20)
        X = random.normal(size=(20, 1))[samples] + random.normal(0, 0.1, (60, 1))
        fit = (SMLRClassifier if classes else SMLR)().fit(X, y[samples], samples=samples)
        entered.append(not fit.caveat_)
    assert 0.025 < np.mean(entered) < 0.08


def test_the_equation_names_the_raw_wavelengths_that_it_needs():
    spectra = mixtures()
    facts = overtone.calibrate(spectra, "fat", method="savgol(5,deriv=1)+smlr(1)").to_dict()
    at = float(facts["tables"]["The equation, in order of entry"][1]["Term"].split()[0])
    assert facts["needs"] == f"{at - 20:g}–{at + 20:g} nm"
    assert (
        overtone.calibrate(spectra, "fat", method="snv+smlr").to_dict()["needs"] == "1100–1890 nm"
    )


def test_peak_reads_a_line_or_its_derivatives_lobes_and_has_a_detection_limit():
    random, axis = np.random.default_rng(0), np.linspace(1.6, 2.8, 121)
    y = random.uniform(0, 2, 80)
    X = np.outer(y, np.exp(-(((axis - 1.94) / 0.06) ** 2) / 2)) + random.normal(0, 0.01, (80, 121))
    line = stats.linregress(X[:, 34], y)
    fit = Peak(at=1.94).fit(X, y, axis=axis)
    assert (fit.slope_, fit.intercept_) == pytest.approx((line.slope, line.intercept))
    assert Peak().fit(X, y, axis=axis).axis_[0] == pytest.approx(1.94, abs=0.021)

    spectra = overtone.Spectra(X, axis, {"acid": y})
    method = "savgol(9,deriv=1)+peak(at=1.94,lobes=0.15)"
    result = overtone.calibrate(spectra, "acid", method=method, test="last:0.25")
    assert result.model.targets[0].stages[-1].axis == pytest.approx([1.88, 2.0], abs=0.011)
    rows = result.predictions.query("set == 'test'")
    slope = stats.linregress(rows["reference"], rows["predicted"]).slope
    assert result.to_dict()["detection_limit"] == pytest.approx(3 * result.test["rmse"] / slope)


def test_graded_pls_da_cuts_pls_halfway_between_the_codes(tecator):
    codes = np.digitize(tecator.y, [10, 25])
    grades = PLS(5).fit(tecator.X, codes + 1).predict(tecator.X_test)
    expected = np.digitize(grades, [1.5, 2.5])
    for labels, order in (
        (["low", "mid", "high"], ["low", "mid", "high"]),
        (["2", "10", "30"], None),
    ):
        fit = GradedPLSDA(5, order=order).fit(tecator.X, np.array(labels)[codes])
        assert fit.predict(tecator.X_test).tolist() == np.array(labels)[expected].tolist()


def test_pls_ann_takes_the_largest_coefficients_and_learns_what_pls_misses():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 12))
    y = 2 * X[:, 3] + X[:, 7] + X[:, 3] ** 2
    fit = PLSANN(bands=2, rate=5, momentum=0.9, epochs=3000, goal=1e-6).fit(X[:300], y[:300])
    assert fit.sensitive_bands_.tolist() == [3, 7]
    assert (
        PLS().fit(X[:300], y[:300]).score(X[300:], y[300:])
        < 0.8
        < 0.95
        < fit.score(X[300:], y[300:])
    )


@pytest.mark.parametrize("model", [BPANN(3, 8), BPNN(3, 8), ELM()])
def test_networks_learn_a_planted_curve(model):
    random = np.random.default_rng(0)
    hidden = random.uniform(-1, 1, (300, 3))
    X, y = hidden @ random.normal(size=(3, 30)), hidden[:, 0] ** 2 + hidden[:, 1] * hidden[:, 2]
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.9


def test_bpnn_on_tecator_fat(tecator):
    errors = BPNN().fit(tecator.X, tecator.y).predict(tecator.X_test) - tecator.y_test
    assert np.sqrt(np.mean(errors**2)) <= 0.7


def test_fa_spa_elm_on_the_mayonnaise_oils():
    oils = overtone.read(shared("data/mayonnaise.csv"))
    known, new = oils.where("set=cal"), oils.where("set=test")
    right = []
    for seed in range(3):
        chain = build("fa-spa-elm", classes=True, seed=seed)
        chain.fit(known.values, known.table["oil_type"], axis=known.axis, samples=known.samples)
        right.append((chain.predict(new.values) == new.table["oil_type"]).sum())
    assert np.median(right) >= 37


LEARNERS = [
    name for name, row in STEPS.items() if row.package != "preprocess" and name != "dd-simca"
]
QUICKER = {
    "firefly": "(fireflies=10,iterations=20)",
    "sipls": "(n_intervals=8)",
    "bpann": "(n_components=[2,6],hidden=3,epochs=200)",
    "bpnn": "(n_components=[2,6],hidden=3,n_networks=3)",
    "elm": "(hidden=[10,50])",
    "svm": "(width=1,cost=[1,100])",
    "pls-ann": "(epochs=200)",
    "cars": "(runs=15)",
}


@pytest.mark.parametrize("name", LEARNERS)
def test_shuffled_lab_values_show_no_skill(name):
    row, method = STEPS[name], name + QUICKER.get(name, "")
    targets = ["fat"] * row.takes_quantities + ["kind"] * bool(row.classifier or not row.predicts)
    for target in targets:
        scores = []
        for seed in range(4):
            spectra = mixtures(30, 40, scans=2, noise=0.03, seed=seed)
            shuffled = np.random.default_rng(seed).permutation(spectra.table[target][::2]).repeat(2)
            comparison = overtone.compare(
                changed(spectra, **{target: shuffled}), target, method, cv=3
            )
            scores.append(
                comparison.to_dict()["chains"][0]["cv"]["r2" if target == "fat" else "accuracy"]
            )
        # Chance is a third, with a standard error of 0.043 over 120 samples.
        assert np.mean(scores) <= (0.05 if target == "fat" else 0.46)


@pytest.mark.parametrize("target", ["fat", "kind"])
@pytest.mark.parametrize("name", [*NAMED_CHAINS, *LEARNERS])
def test_a_dozen_samples_are_enough(name, target):
    meaningless = {"kind": ("peak", "local-pls"), "fat": ("graded-pls-da", "lda", "simca")}
    if name in meaningless[target]:
        with pytest.raises(overtone.OvertoneError, match="has no meaning"):
            build(name, classes=target == "kind")
        return
    result = overtone.calibrate(mixtures(12, 12), target, method=name + QUICKER.get(name, ""), cv=2)
    assert result.predict(mixtures(3, 12, seed=1), force=True)[target].notna().all()
