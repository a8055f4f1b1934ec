import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from support import class_evidence, mixtures, training

from overtone.assessment.figures import class_figures, quantity_figures
from overtone.assessment.folds import make_folds
from overtone.assessment.splits import held_out_rows, kennard_stone
from overtone.assessment.validator import cross_validate
from overtone.data.training import linked
from overtone.methods import build
from overtone.runtime.grades import grade_of


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 30)), min_size=1, max_size=25))
def test_rows_are_linked_exactly_when_a_path_of_labels_joins_them(rows):
    first, second = np.array(rows).T
    touching = (first[:, None] == first) | (second[:, None] == second)
    groups = linked(first, second)
    assert np.array_equal(groups[:, None] == groups, np.linalg.matrix_power(touching, 32))


@given(count=st.integers(3, 60), scans=st.integers(1, 3), classes=st.booleans())
def test_folds_keep_groups_whole_and_are_even(count, scans, classes):
    samples = np.arange(count * scans) % count
    y = np.array(["a", "b"])[samples % 2] if classes else samples * 1.0
    folds = make_folds(training(np.zeros((len(y), 2)), y, samples))
    assert all(len(set(folds[samples == sample])) == 1 for sample in range(count))
    assert folds.max() + 1 == min(count, 10)
    assert np.ptp(np.bincount(folds)) <= scans
    assert not classes or np.ptp(np.bincount(folds[y == "a"], minlength=folds.max() + 1)) <= scans


def test_the_validator_equals_refitting_the_chain_in_scikit_learn():
    spectra = mixtures(40)
    X, y = spectra.values, spectra.table["fat"].to_numpy()
    chain, folds = build("snv+msc+savgol(window=5|9)+ipls(4)"), np.arange(40) % 4
    expected = cross_val_predict(chain, X, y, cv=PredefinedSplit(folds))
    np.testing.assert_allclose(
        cross_validate(chain, training(X, y), folds).out_of_fold[:, 0], expected
    )


def test_a_held_out_lab_value_cannot_reach_its_own_prediction():
    spectra = mixtures(30)
    y, folds = spectra.table["fat"].to_numpy(), np.arange(30) % 3
    chain = build("(none|msc)+sipls(n_intervals=5)")
    plain, spoiled = (
        cross_validate(chain, training(spectra.values, values), folds).out_of_fold
        for values in (y, np.where(folds == 0, -y, y))
    )
    assert np.array_equal(plain[folds == 0], spoiled[folds == 0])
    assert not np.allclose(plain[folds == 1], spoiled[folds == 1])


def test_figures_of_a_quantity():
    random = np.random.default_rng(0)
    reference = random.normal(10, 3, 40)
    predicted = 0.8 * reference + 3 + random.normal(size=40)
    line, sep = stats.linregress(predicted, reference), np.std(predicted - reference, ddof=1)
    assert dict(quantity_figures(reference, predicted)) == pytest.approx(
        {
            "samples": 40,
            "rmse": metrics.root_mean_squared_error(reference, predicted),
            "bias": predicted.mean() - reference.mean(),
            "sep": sep,
            "slope": line.slope,
            "intercept": line.intercept,
            "r2": metrics.r2_score(reference, predicted),
            "r": line.rvalue,
            "rpd": reference.std(ddof=1) / sep,
            "rer": (reference.max() - reference.min()) / sep,
        }
    )


def test_figures_of_classes():
    figures = class_figures("aaabbc", "aabbcc", "abc")
    assert figures["confusion"] == [[2, 1, 0], [0, 1, 1], [0, 0, 1]]
    assert figures["accuracy"] == pytest.approx(4 / 6)
    assert figures["sensitivity"] == pytest.approx({"a": 2 / 3, "b": 1 / 2, "c": 1})
    assert figures["specificity"] == pytest.approx({"a": 1, "b": 3 / 4, "c": 4 / 5})


def test_guessing_is_rarely_called_usable_and_the_majority_class_never():
    def usable(reference, predicted):
        labels = np.array(["a", "b"])
        return grade_of(
            class_evidence(class_figures(labels[reference], labels[predicted], "ab"))
        ).usable

    random, reference = np.random.default_rng(0), np.arange(16) % 2
    assert np.mean([usable(reference, random.integers(2, size=16)) for _ in range(2000)]) < 0.02
    rare = (np.arange(60) < 3).astype(int)
    assert (usable(rare, rare), usable(rare, 0 * rare)) == (True, False)


def test_kennard_stone_matches_r(tecator):
    rows = kennard_stone(tecator.X, 12).tolist()
    assert set(rows[:2]) == {132, 43}  # the farthest pair has no order
    assert rows[2:] == [155, 31, 34, 42, 40, 129, 64, 138, 33, 139]


@pytest.mark.parametrize("rows", [2, 40, 900])
def test_kennard_stone_equals_the_plain_algorithm(rows):
    X = np.random.default_rng(rows).normal(size=(rows, 4))
    distances = cdist(X, X)
    expected = list(np.unravel_index(distances.argmax(), distances.shape))
    nearest = distances[expected].min(axis=0)
    while len(expected) < rows:
        expected.append(nearest.argmax())
        nearest = np.minimum(nearest, distances[expected[-1]])
    ours = kennard_stone(X, rows).tolist()
    assert (set(ours[:2]), ours[2:]) == (set(expected[:2]), expected[2:])


def test_kennard_stone_takes_identical_rows_once_each():
    assert sorted(kennard_stone(np.ones((300, 3)), 300)) == list(range(300))


@pytest.mark.parametrize("kind", ["ks", "random"])
def test_splits_take_their_share_of_each_class_in_whole_samples(kind):
    spectra = mixtures(36, scans=2)
    y = spectra.table["kind"].to_numpy()
    rows = held_out_rows(f"{kind}:0.25", training(spectra.values, y, spectra.samples), seed=0)
    assert np.unique(y[rows], return_counts=True)[1].tolist() == [6, 6, 6]
    assert np.array_equal(rows[::2], rows[1::2])
