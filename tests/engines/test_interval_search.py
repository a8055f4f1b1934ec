from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import refitted_rmsecv

from overtone import parallel
from overtone.engines import interval_search
from overtone.engines.interval_search import combination_count, interval_columns, score, search
from overtone.engines.loo_kernel import screen_rows
from overtone.engines.pls import AllFolds


@given(
    rows=st.integers(14, 40),
    columns=st.sampled_from([13, 30, 120]),  # both the form on X and that on XXᵀ
    responses=st.integers(1, 3),
    fold_count=st.sampled_from([3, 10, 40]),
    scans=st.integers(1, 2),
    seed=st.integers(0, 999),
)
def test_the_winner_is_that_of_refitting_everything(
    rows, columns, responses, fold_count, scans, seed
):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)).cumsum(axis=1)
    Y = X[:, random.integers(columns, size=responses)] + random.normal(size=(rows, responses))
    samples = np.arange(rows) // scans
    folds = samples % fold_count
    (winner,) = search(AllFolds(X, Y, folds, samples), [4], [2, 3], 3)
    errors = {
        chosen: refitted_rmsecv(X[:, interval_columns(columns, 4, chosen)], Y, folds, 3, samples)
        for size in (2, 3)
        for chosen in combinations(range(4), size)
    }
    best = min(errors, key=lambda chosen: errors[chosen].min())
    assert (winner.intervals, winner.n_components) == (best, errors[best].argmin() + 1)
    assert winner.rmsecv == pytest.approx(errors[best].min(), rel=1e-8)


@settings(max_examples=10)
@given(rows=st.integers(9, 40), copies=st.integers(0, 2), seed=st.integers(0, 999))
def test_on_three_diagonals_each_set_gets_the_error_of_refitting(rows, copies, seed, monkeypatch):
    random, screened = np.random.default_rng(seed), {}
    X = random.normal(size=(rows, 150)).cumsum(axis=1)
    X[:copies] = X[-1]
    y = X[:, 40] + random.normal(size=rows)

    def unpruned(y, split, sets, *rest):
        screen_rows(y, split._replace(best=np.full(1, np.nan)), sets, *rest)  # NaN bounds nothing
        split.best[0] = rest[-1].min()
        screened.update(zip(map(tuple, sets), rest[-1], strict=True))

    monkeypatch.setattr(interval_search, "screen_rows", unpruned)
    search(AllFolds(X, y, np.arange(rows)), [5], [2], 4)
    assert len(screened) == 10
    for chosen, press in screened.items():
        errors = refitted_rmsecv(X[:, interval_columns(150, 5, chosen)], y, np.arange(rows), 4)
        assert press == pytest.approx(rows * errors.min() ** 2, rel=1e-7)


@pytest.mark.parametrize("cores", [1, 3])
@pytest.mark.parametrize("classes", [False, True])
def test_the_winner_is_exact_where_a_gram_matrix_is_too_coarse(tecator, cores, classes):
    X = tecator.X[:45] + 30 * np.random.default_rng(0).normal(size=(45, 1))
    Y = np.eye(3)[np.digitize(tecator.y[:45], [9, 25])] if classes else tecator.y[:45]
    engine = AllFolds(X, Y, np.arange(45))
    with parallel.limited(cores):
        winners = search(engine, [7, 8], [3, 4], 20)
    for winner, count in zip(winners, [7, 8], strict=True):
        sets = [chosen for size in (3, 4) for chosen in combinations(range(count), size)]
        assert winner == min((score(engine, count, s, 20) for s in sets), key=lambda w: w.rmsecv)


@pytest.mark.parametrize(
    ("count", "intervals", "spans", "points"),
    [
        (21, [5, 12, 15, 17], [(5153, 5434), (7151, 7432), (8007, 8289), (8578, 8859)], 296),
        (20, [2, 4, 7, 9], [(4300, 4597), (4902, 5199), (5805, 6102), (6406, 6703)], 312),
    ],
)
def test_the_cocoa_papers_intervals(count, intervals, spans, points):
    axis = np.linspace(3999.64, 10001.03, 1557)
    ends = [axis[interval_columns(1557, count, [number - 1])][[0, -1]] for number in intervals]
    assert np.round(ends).tolist() == np.array(spans).tolist()
    assert len(interval_columns(1557, count, np.array(intervals) - 1)) == points
    assert combination_count(range(10, 23), [2, 3, 4]) == 43_693
