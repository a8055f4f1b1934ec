"""A class that the model never saw, each class's probability, and classes as pass limits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import overtone
from overtone import OvertoneError, Spectra
from overtone.line.endpoint import line_app
from overtone.web.guard import Access

UNSEEN = "never saw"
BLENDS = {"olive": (1, 0, 0), "rape": (0, 1, 0), "Corn oil": (0, 0, 1), "blend": (0.6, 0.4, 0)}


def oils(count, seed, kinds=("olive", "rape", "Corn oil")):
    """The classes differ in faint bands, under far more variation that they share."""
    random, axis = np.random.default_rng(seed), np.linspace(1100, 1890, 40)
    bands = np.exp(-(((axis - np.linspace(1200, 1800, 6)[:, None]) / 50) ** 2))
    labels = np.resize(kinds, count)
    own = np.array([BLENDS[label] for label in labels]) + random.normal(0, 0.03, (count, 3))
    values = random.normal(1, 0.1, (count, 3)) @ bands[::2] + 0.05 * own @ bands[1::2]
    table = {"sample": [f"{seed}x{row}" for row in range(count)], "oil": labels}
    return Spectra(values + random.normal(0, 5e-4, values.shape), axis, table, "nm")


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(oils(90, 0), "oil", method="pls", spec="OIL = Olive").model


def test_a_class_between_two_others_is_flagged_and_never_passes(model):
    table = model.predict(oils(200, 1, ["blend"]))
    assert (table["distance"] < 1).mean() > 0.95  # the domain check cannot see it
    assert (table["oil"] == "olive").mean() > 0.9
    assert table["flag"].str.contains(UNSEEN).all()
    assert table["probability"].max() <= 0.4
    assert "in" not in set(table["specification"])


def test_a_spectrum_beyond_the_calibration_is_never_sure_of_its_class(model):
    target, scores = model.target(), np.equal(model.target().classes, "olive")
    measured = np.array([[*scores, 0.5, distance] for distance in (0.9, 1.1)])
    found = target.assess(measured, np.arange(2), force=False)
    assert found["specification"].tolist() == ["in", "borderline"]
    assert found["probability"] == pytest.approx([1, 0.4], abs=0.01)


def test_few_members_are_flagged():
    fits = (overtone.calibrate(oils(60, seed), "oil", method="pls") for seed in range(8))
    shares = [fit.predict(oils(300, 99))["flag"].str.contains(UNSEEN).mean() for fit in fits]
    assert 0.005 < np.mean(shares) < 0.06


def test_the_distance_is_mahalanobis_from_the_named_class(model):
    spectra, new, spread = oils(90, 0), oils(5, 2).values, model.target().check.spreads[0]
    means = pd.DataFrame(spectra.values).groupby(spectra.table["oil"].to_numpy()).transform("mean")
    covariance = np.cov((spectra.values - means).T) + spread.noise * np.eye(40)
    apart = new - means.to_numpy()[0]
    expected = np.vecdot(apart, np.linalg.solve(covariance, apart.T).T)
    assert spread.squares(new, np.full(5, model.target().classes.index("olive"))) == pytest.approx(
        expected
    )


def test_each_class_has_a_probability_on_every_surface(model, command, tmp_path):
    new = oils(8, 3, list(BLENDS))
    table = model.predict(new, probabilities=True)
    shares = table.filter(like="probability_")
    assert shares.sum(axis=1).to_numpy() == pytest.approx(1)
    assert shares.idxmax(axis=1).tolist() == ("probability_" + table["oil"]).tolist()
    assert shares.max(axis=1).tolist() == table["probability"].tolist()
    assert model.predict(new).equals(table.drop(columns=list(shares)))
    model.save("oil.overtone")
    overtone.write(new, "new.csv")
    for more in ([], ["--probabilities"], [], ["--probabilities"]):  # each replaces the last
        assert command("predict", "oil.overtone", "new.csv", "-o", "out.csv", *more).status == 0
    assert np.allclose(pd.read_csv("out.csv")[list(shares)], shares, atol=1e-4)
    client = TestClient(line_app([tmp_path / "oil.overtone"], Access("127.0.0.1", None)))
    body = {"axis": new.axis.tolist(), "spectra": new.values.tolist()}
    answer = client.post("http://127.0.0.1/predict?probabilities=true", json=body).json()
    assert np.allclose(pd.DataFrame(answer["predictions"])[list(shares)], shares)


@pytest.mark.parametrize("limit", ["oil=olive|corn OIL", "oil==olive; oil=Corn oil"])
def test_the_named_classes_pass_and_the_others_are_out(model, limit):
    new = oils(90, 4)
    table = model.specified(limit).predict(new)
    is_rape = new.table["oil"] == "rape"
    assert set(table["specification"][is_rape]) == {"out"}
    assert (table["specification"][~is_rape] == "in").mean() > 0.85
    assert "out" not in set(table["specification"][~is_rape])


def test_other_is_out_of_a_one_class_limit():
    fit = overtone.calibrate(oils(120, 5), "oil", authentic="olive", spec="oil=olive")
    new = oils(60, 6)
    new = Spectra(np.vstack([new.values, -new.values[:1]]), new.axis, unit="nm")
    table = fit.predict(new)
    assert table["specification"].tolist() == [{"olive": "in"}.get(x, "out") for x in table["oil"]]
    assert {"in", "out"} == set(table["specification"])


@pytest.mark.parametrize(
    ("limit", "message"),
    [("oil=olivee", "Did you mean olive"), ("oil>=1", "holds classes"), ("oil!=rape", "no")],
)
def test_a_bad_class_limit_is_refused(limit, message):
    with pytest.raises(OvertoneError, match=message):
        overtone.calibrate(oils(30, 0), "oil", spec=limit)


def test_a_model_without_the_check_passes_no_class(model):
    old = replace(model.specified("none").target(), check=None)
    with pytest.raises(OvertoneError, match="Calibrate it again"):
        replace(model, targets=(old,)).specified("oil=olive")


def test_an_update_keeps_the_classes_that_it_still_has(model):
    again = overtone.calibrate(oils(45, 7), like=model).model
    assert again.target().specification.classes == ("olive",)
    other = overtone.calibrate(oils(30, 7, ["rape", "Corn oil"]), like=model).model
    assert not other.target().specification
    assert any("can keep none" in text for text in other.made.notes)


def test_the_check_follows_a_transfer(model):
    def on_second(spectra):
        noise = np.random.default_rng(0).normal(0, 5e-4, spectra.values.shape)
        values = spectra.values + 0.02 * np.sin(spectra.axis / 30) + noise
        return Spectra(values, spectra.axis, spectra.table, "nm")

    moved = overtone.transfer(model, oils(15, 8), on_second(oils(15, 8)), method="offset").model
    for kinds, least, most in ((["olive", "rape"], 0, 0.1), (["blend"], 0.9, 1)):
        flags = moved.predict(on_second(oils(200, 9, kinds)))["flag"]
        assert least <= flags.str.contains(UNSEEN).mean() <= most
