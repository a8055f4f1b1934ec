import json

import numpy as np
import pytest
from support import changed, drawn, shared

import overtone
from overtone import OvertoneError, Spectra
from overtone.models import DDSIMCA
from overtone.present.verdicts import target_verdict


@pytest.mark.parametrize(("count", "scans"), [(40, 1), (120, 1), (60, 3)])
def test_it_accepts_95_percent_of_authentic_samples(count, scans):
    new, accepted = drawn(1000, 99, scans), []
    for seed in range(40):
        known = drawn(count, seed, scans)
        margins = DDSIMCA().fit(known.values, samples=known.samples).decision_function(new.values)
        accepted.append(np.mean(margins.reshape(-1, scans).mean(axis=1) >= 0))
    assert 0.93 <= np.mean(accepted) <= 0.97


def test_it_rejects_an_adulterant_that_it_was_never_shown():
    model = overtone.calibrate(changed(drawn(80, 0), oil="Pure"), authentic="pure").model
    new = drawn(100, 1)
    band = np.exp(-(((new.axis - 1550) / 40) ** 2))
    assert np.mean(model.predict(new)["oil"] == "Pure") > 0.85
    for values in (new.values + 0.1 * band, np.zeros((1, 30))):
        table = model.predict(Spectra(values, new.axis))
        assert set(table["oil"]) == {"other"}
        assert (table["probability"] <= 0.05).all()
    assert "what it rejects is unknown" in target_verdict(model.target()).text


def test_other_classes_are_scored_and_never_learned_from():
    known = drawn(90, 0)
    labels = np.array(["pure", "pure", "cut"])[np.arange(90) % 3]
    values = known.values + 0.1 * np.outer(labels == "cut", np.cos(known.axis / 30))
    spectra = Spectra(values, known.axis, {"oil": labels})
    result = overtone.calibrate(spectra, "oil", authentic="pure")
    alone = overtone.calibrate(spectra.where("oil=pure"), "oil", authentic="pure")
    assert result.cv["specificity"]["pure"] == 1
    assert result.predict(spectra)["oil"].equals(alone.predict(spectra)["oil"])
    for options in ({"method": "dd-simca"}, {"method": "pls", "authentic": "pure"}):
        with pytest.raises(OvertoneError, match="go together"):
            overtone.calibrate(spectra, "oil", **options)


def test_oregano_reports_sensitivity_and_specificity(command):
    call = ["calibrate", shared("data/oregano.csv"), "--target=class", "--authentic=target"]
    test = json.loads(command(*call, "--test=set=test", "--json").out)["test"]
    assert test["sensitivity"]["target"] > 0.8
    assert test["specificity"]["target"] > 0.5


@pytest.mark.parametrize(("alpha", "least", "most"), [(0.01, 0.004, 0.02), (0.001, 0.0003, 0.005)])
def test_a_share_that_is_rarer_than_its_samples_can_show(alpha, least, most):
    new = drawn(3000, 99).values
    models = (DDSIMCA(alpha=alpha).fit(drawn(40, seed).values) for seed in range(60))
    assert least < np.mean([model.predict(new) < 0 for model in models]) < most
