import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.pipeline import make_pipeline
from support import mixtures

from overtone import OvertoneError
from overtone.methods import NAMED_CHAINS, build
from overtone.methods.building import expanded
from overtone.models import PLS
from overtone.preprocess import MSC, SavitzkyGolay


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" SNV + savgol( window = 11, deriv=1 ) ", "snv+savgol(window=11,deriv=1)+pls"),
        ("sipls(n_intervals=10..22,combine=(2,3))", "sipls(n_intervals=10..22,combine=[2,3])+pls"),
        ("crop(1000-2300)+pls-da(5)", "crop(keep=1000..2300)+pls(n_components=5)"),
        ("crop(drop=[1..2,3.5..4],unit=cm-1)+pcr", "crop(drop=[1..2,3.5..4],unit=cm-1)+pcr"),
        ("none|snv+savgol(window=7|11)", "(none|snv)+savgol(window=7|11)+pls"),
        ("savgol(7,3,deriv=1)", "savgol(window=7,degree=3,deriv=1)+pls"),
        ("savgol+tuned-pls", "savgol+(msc|(none|snv)|snv)+pls"),
    ],
)
def test_expansion(text, expected):
    assert expanded(text) == expected == expanded(expected)


@pytest.mark.parametrize("name", NAMED_CHAINS)
def test_named_chains_build(name):
    assert expanded(expanded(name)) == expanded(name)
    assert build(name).steps


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("snv+savgl", "Did you mean savgol"),
        ("savgol(windw=3)", "Did you mean window"),
        ("savgol(window=4)", r"Step savgol\(window=4\): window must be an odd"),
        ("savgol(window=11", "at its end"),
        ("snv++pls", "character 5"),
        ("pls+snv", "as its last step"),
        ("pls+pcr", "one model"),
        ("crop(1000,2000)", "keep must be a range such as"),
        ("tuned-pls(cv=3)", "write that out"),
        ("__import__('os').system('x')", "needs"),
        ("(" * 900, "fewer brackets"),
        ("+".join(["(snv|msc)"] * 40), "over 1000 variants"),
        ("sipls(n_intervals=1..999999999999)", "up to 1000"),
        ("", "the name of a step"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(OvertoneError, match=message):
        build(text)


PIECES = (
    "snv pls crop savgol sipls none + + | ( ) [ ] , = window keep cv 7 -1 1..5 1e999 loo ' true"
)


@given(st.lists(st.sampled_from(PIECES.split()), max_size=12))
def test_any_text_builds_or_gets_a_plain_error(pieces):
    for text in ("".join(pieces), f"crop({''.join(pieces)})", f"sipls({''.join(pieces)})"):
        try:
            chain = build(text)
        except OvertoneError:
            continue
        assert hasattr(chain.steps[-1][1], "predict")


def test_a_chain_is_a_pipeline(tecator):
    chain = build("msc+savgol(deriv=1)+pls").fit(tecator.X, tecator.y)
    pipeline = make_pipeline(MSC(), SavitzkyGolay(deriv=1), PLS()).fit(tecator.X, tecator.y)
    np.testing.assert_allclose(chain.predict(tecator.X_test), pipeline.predict(tecator.X_test))


def test_a_search_takes_the_lowest_error_and_passes_over_what_cannot_run(tecator):
    chain = build("savgol(window=5|21|101,deriv=2)+pls").fit(tecator.X, tecator.y)
    errors = {
        window: PLS()
        .fit(SavitzkyGolay(window, deriv=2).fit_transform(tecator.X), tecator.y)
        .rmsecv_
        for window in (5, 21)
    }
    assert chain.steps_[0][1].results_["rmsecv"].tolist() == pytest.approx(list(errors.values()))
    assert chain.stages()[0].step == f"savgol(window={min(errors, key=errors.get)},deriv=2)"


def test_a_search_judges_selectors_on_held_out_rows():
    spectra = mixtures(30, 120, noise=1)
    y = np.random.default_rng(1).normal(size=30)
    search = build("(none|sipls(n_intervals=15,max_components=5))+pls").fit(spectra.values, y)
    assert search.steps_[0][1].results_["rmsecv"].min() > 0.85 * y.std()
