"""LDA against scikit-learn's, and SIMCA against its definition and by simulation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from support import assert_exported_alike

import overtone
from overtone.models import DDSIMCA, LDA, SIMCA


def clouds(count, seed=0, kinds="abc", apart=1.0):
    """Each class varies along two directions of its own."""
    random, shapes = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(4, 3, 20))
    parts = [
        5 + apart * centre + random.normal(0, 0.3, (count, 2)) @ own
        for centre, *own in (shapes["abcd".index(kind)] for kind in kinds)
    ]
    return np.vstack(parts) + random.normal(0, 0.05, (len(kinds) * count, 20)), np.repeat(
        list(kinds), count
    )


def peer(rank):
    return make_pipeline(PCA(rank), LinearDiscriminantAnalysis(solver="lsqr"))


@pytest.mark.parametrize(("rank", "used"), [(4, 4), (None, 20)])
def test_lda_matches_scikit_learn(rank, used):
    (X, y), (new, _) = clouds(30, apart=0.03), clouds(5, 1, apart=0.03)
    expected = peer(used).fit(X[9:], y[9:]).predict_proba(new)
    np.testing.assert_allclose(LDA(rank).fit(X[9:], y[9:]).predict_proba(new), expected, atol=1e-7)


def test_lda_chooses_its_rank_on_held_out_probabilities():
    (X, y), folds = clouds(12, apart=0.1), KFold(4, shuffle=True, random_state=0)
    errors = LDA(max_components=5, cv=folds).fit(X, y).rmsecv_by_rank_
    for rank in (1, 5):
        shares = cross_val_predict(peer(rank), X, y, cv=folds, method="predict_proba")
        squares = np.square(shares - pd.get_dummies(y)).sum(axis=1)
        assert errors[rank - 1] == pytest.approx(np.sqrt(squares.mean()))


def test_simca_is_the_nearest_of_the_one_class_models_that_accept():
    (X, y), (new, _) = clouds(30, apart=0.05), clouds(40, 1, "abcd", apart=0.05)
    model = SIMCA(2, alpha=0.1).fit(X, y)
    distances = pd.DataFrame({k: -DDSIMCA(2, 0.1).fit(X[y == k]).score_samples(new) for k in "abc"})
    np.testing.assert_allclose(model.distances(new), distances)
    fits = {k: PCA(2).fit(X[y == k]) for k in "abc"}
    left = {k: new - pca.inverse_transform(pca.transform(new)) for k, pca in fits.items()}
    residuals = pd.DataFrame({k: (own**2).sum(axis=1) for k, own in left.items()})
    nearest = residuals.where(distances <= 1, np.inf).idxmin(axis=1)
    assert list(model.predict(new)) == list(
        nearest.where(distances.min(axis=1) <= 1, "none of these")
    )
    always = SIMCA(2, alpha=0.1, reject=False).fit(X, y)
    assert list(always.predict(new)) == list(residuals.idxmin(axis=1))


def test_simca_finds_the_rank_at_which_faint_differences_show():
    random, kinds = np.random.default_rng(0), np.tile(np.arange(3), 60)
    shapes = random.normal(size=(8, 40))
    X = random.normal(size=(180, 5)) * [100, 3, 3, 3, 3] @ shapes[:5] + 0.3 * shapes[5 + kinds]
    X += random.normal(0, 0.05, X.shape)
    model = SIMCA().fit(X[:45], kinds[:45])
    assert model.n_components_ >= 5
    assert model.score(X[45:], kinds[45:]) > 0.9


def test_simca_of_one_column_takes_the_nearest_mean_and_saves(tmp_path):
    X, y = clouds(20)
    spectra = overtone.Spectra(X, np.arange(20) + 1000, pd.DataFrame({"kind": y}))
    result = overtone.calibrate(spectra, "kind", method="pca(1)+simca(reject=false)", cv=3)
    scores = pd.Series(PCA(1).fit_transform(X)[:, 0])
    means = scores.groupby(y).mean()
    nearest = means.index[abs(scores.to_numpy()[:, None] - means.to_numpy()).argmin(axis=1)]
    result.save(tmp_path / "m")
    model = overtone.load(tmp_path / "m")
    assert list(model.predict(spectra, force=True)["kind"]) == list(nearest)
    assert_exported_alike(model, X, tmp_path / "m.onnx")


def test_simca_rejects_its_share_of_members_and_nearly_all_strangers():
    rejected = []
    for seed in range(8):
        X, y = clouds(60, seed)
        model = SIMCA(alpha=0.05).fit(X, np.unique(y, return_inverse=True)[1])
        rejected.append(np.mean(model.predict(clouds(200, 99)[0]) == -1))
        assert (model.predict(clouds(20, 99, "d")[0]) == -1).all()
    assert 0.025 < np.mean(rejected) < 0.075


def test_none_of_these_is_flagged_and_counts_as_a_miss(tmp_path):
    def spectra(*given, **more):
        X, y = clouds(*given, **more)
        return overtone.Spectra(X, np.arange(20) + 1000, pd.DataFrame({"kind": y}))

    result = overtone.calibrate(spectra(30), "kind", method="simca(alpha=0.1)", cv=5)
    held_out = result.predictions.query("set == 'cv'")
    assert sum(result.cv.unplaced) == (held_out["predicted"] == "none of these").sum() > 0
    assert result.cv.accuracy == (held_out["predicted"] == held_out["reference"]).mean()
    assert "none of these" in str(result)
    result.save_report(tmp_path / "report.html")
    result.save(tmp_path / "m")
    model, new = overtone.load(tmp_path / "m"), spectra(30, 1, "abcd")
    table = model.specified("kind=a").predict(new, force=True)
    rejected = table[table["kind"] == "none of these"]
    assert set(range(90, 120)) < set(rejected.index)
    assert (rejected["flag"] != "").all()
    assert "in" not in set(rejected["specification"])
    assert_exported_alike(model, new.values, tmp_path / "m.onnx")
    assert "none of these" in str(overtone.validate(model, new[:90], "kind"))
