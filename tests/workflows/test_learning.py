import numpy as np
import pytest
from support import drawn, mixtures

import overtone
from overtone import OvertoneError, Spectra


def hard(count, seed):
    """Forty independent directions, which take many samples to learn."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 40)) * 0.93 ** np.arange(40)
    return Spectra(X, np.arange(40), {"y": X.sum(axis=1) + random.normal(0, 0.5, count)})


def test_the_forecast_follows_what_twice_the_samples_give():
    ratios, gains = [], []
    for seed in range(8):
        data = hard(160, seed)
        half, whole = (
            overtone.calibrate(own, "y", method="ridge").to_dict() for own in (data[:80], data)
        )
        curve = half["learning_curve"]
        assert curve["errors"][-1] == pytest.approx(half["cv"]["rmse"])
        ratios.append(curve["forecast"] / whole["cv"]["rmse"])
        gains.append(curve["forecast"] / half["cv"]["rmse"])
    assert np.median(ratios) == pytest.approx(1, abs=0.12)
    assert max(gains) < 0.92


def test_at_the_labs_own_error_more_samples_buy_nothing():
    spectra = drawn(200, 0, noise=0.001, lab_error=0.5)
    result = overtone.calibrate(spectra, "fat", method="pls", lab_error=0.5)
    assert "Hardly" in str(result)
    assert result.figures["Learning curve"].limits == {"The lab's own error": 0.5}
    assert overtone.calibrate(spectra, like=result).to_dict()["lab_error"] == 0.5


def test_each_target_has_its_own_floor_and_classes_have_a_curve():
    result = overtone.calibrate(mixtures(), ["fat", "kind"], method="pls", lab_error={"FAT": 0.1})
    fat, kind = result.to_dict()["targets"]
    assert (fat["lab_error"], kind["lab_error"]) == (0.1, None)
    assert kind["learning_curve"]["errors"][-1] == pytest.approx(1 - kind["cv"]["accuracy"])
    with pytest.raises(OvertoneError, match="oil"):
        overtone.calibrate(mixtures(), "fat", lab_error="oil:0.1")


def test_too_few_samples_give_no_curve():
    assert overtone.calibrate(drawn(12, 0), "fat", method="pls").to_dict()["learning_curve"] is None
