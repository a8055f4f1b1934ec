from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from support import changed, mixtures

import overtone
from overtone import OvertoneError
from overtone.engines.design import most_informative

KNOWN = mixtures(80)
POOL = changed(mixtures(100, seed=1), sample=[f"N{number:02d}" for number in range(100)])
INTERFERENT = np.exp(-(((KNOWN.axis - 1560) / 60) ** 2))


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(KNOWN, "fat", method="pls").model


def picks(spectra, count=10, **options):
    return overtone.explore(spectra, pick=count, **options).picked["sample"].tolist()


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 12), st.sampled_from([0.3, 30.0]))
def test_each_choice_is_the_one_that_leaves_least_variance(seed, columns, size):
    features = size * np.random.default_rng(seed).normal(size=(25, columns))

    def left(rows):
        precision = np.eye(columns) + features[rows].T @ features[rows]
        return np.trace(features @ np.linalg.solve(precision, features.T))

    chosen = []
    for row, _ in most_informative(features, 20):
        best = min(left([*chosen, other]) for other in set(range(25)) - set(chosen))
        assert left([*chosen, row]) == pytest.approx(best, rel=1e-6)
        chosen.append(row)


def test_a_model_is_shown_what_it_has_not_seen(model):
    values = POOL.values.copy()
    values[:15] += np.random.default_rng(0).uniform(0.01, 0.04, (15, 1)) * INTERFERENT
    pool = replace(POOL, values=values)
    found = overtone.explore(pool, pick=3, model=model).picked
    first = found["sample"][:2].idxmin()  # one pick may go to the level of the whole pool
    assert found["sample"][first] < "N15"
    assert "beyond the model's limit" in found["reason"][first]
    assert picks(pool, 3, model=model) != picks(pool, 3)


@pytest.mark.parametrize("has_model", [False, True])
def test_lab_values_play_no_part(model, has_model):
    options = {"model": model} if has_model else {}
    bare = replace(POOL, table=POOL.table[["sample"]])
    assert picks(POOL, **options) == picks(bare, **options) == picks(POOL, 20, **options)[:10]


@pytest.mark.parametrize("is_foreign", [False, True])
@pytest.mark.parametrize("has_model", [False, True])
def test_bad_scans_are_passed_over_even_in_a_foreign_pool(model, has_model, is_foreign):
    values, random = POOL.values + is_foreign * 0.5 * INTERFERENT, np.random.default_rng(0)
    values[0:3] = 0.01
    values[3:6] += random.normal(0, 0.03, (3, 80))
    values[6:9, 40] += 0.5
    values[9:12] *= 6
    pool = replace(POOL, values=values)
    found = overtone.explore(pool, pick=30, model=model if has_model else None)
    assert found.to_dict()["passed_over"] == POOL.names[:12].tolist()
    assert min(found.chosen) >= "N12"
    assert ("a change to learn from" in " ".join(str(found).split())) == (has_model and is_foreign)


def test_learned_samples_are_not_picked_unless_they_are_all_there_is(model):
    table = pd.concat([KNOWN.table, POOL.table[:12]])
    both = overtone.Spectra(np.vstack([KNOWN.values, POOL.values[:12]]), KNOWN.axis, table)
    assert sorted(picks(both, 12, model=model)) == POOL.names[:12].tolist()
    with pytest.raises(OvertoneError, match="from 1 to 12"):
        picks(both, 13, model=model)
    assert picks(KNOWN, model=model) == picks(KNOWN)


def test_a_model_without_a_count_is_refused(model):
    with pytest.raises(OvertoneError, match="how many"):
        overtone.explore(POOL, model=model)
