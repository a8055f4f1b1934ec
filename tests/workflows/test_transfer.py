from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from support import changed, drawn

import overtone
from overtone import OvertoneError, Spectra

KNOWN, PAIRED, NEW = (
    drawn(80, 0, noise=0.002),
    drawn(15, 1, noise=0.002),
    drawn(300, 2, noise=0.002),
)
PAIRED = changed(PAIRED, sample=[f"T{number}" for number in range(15)])


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(KNOWN, "fat", method="pls").model


def second(spectra, gain=1.0, shift=0.0, axis=KNOWN.axis):
    """Another instrument, which always has an offset and noise of its own."""
    values = gain * CubicSpline(spectra.axis, spectra.values, axis=1)(axis + shift)
    noise = np.random.default_rng(len(spectra)).normal(0, 0.001, values.shape)
    return Spectra(values + noise + 0.1 * np.sin(axis / 150), axis, spectra.table, "nm")


def rmsep(model, spectra):
    return overtone.validate(model, spectra).to_dict()["rmse"]


def test_a_transfer_to_the_same_instrument_changes_nothing(model):
    noise = np.random.default_rng(0).normal(0, 0.002, PAIRED.values.shape)
    again = Spectra(PAIRED.values + noise, PAIRED.axis, PAIRED.table, PAIRED.unit, PAIRED.signal)
    result = overtone.transfer(model, PAIRED, again[::-1], KNOWN)
    assert result.to_dict()["targets"][0]["method"] == "none"
    assert result.model.predict(NEW)["fat"].equals(model.predict(NEW)["fat"])


@pytest.mark.parametrize("axis", [KNOWN.axis, np.arange(1090.0, 1901, 15)])
def test_an_offset_is_found_and_the_intervals_and_flags_fit(model, axis):
    result = overtone.transfer(model, PAIRED, second(PAIRED, axis=axis))
    facts = overtone.validate(result.model, second(NEW, axis=axis)).to_dict()
    assert result.to_dict()["targets"][0]["method"] == "offset"
    assert facts["rmse"] < 1.1 * rmsep(model, NEW)
    assert 0.9 < facts["coverage"] < 0.995
    assert np.mean(result.model.predict(second(NEW, axis=axis))["distance"] > 1) < 0.08
    first = Spectra(CubicSpline(NEW.axis, NEW.values, axis=1)(axis), axis)
    assert result.model.predict(first)["flag"].str.startswith("foreign").all()


@pytest.mark.parametrize("method", [None, "slope-bias", "ds", "pds"])
def test_a_gain_and_a_shift_need_more_than_an_offset(model, method):
    scans, new = second(PAIRED, 1.25, 12), second(NEW, 1.25, 12)
    result = overtone.transfer(model, PAIRED, scans, KNOWN, method=method)
    by_offset = overtone.transfer(model, PAIRED, scans, method="offset")
    assert result.to_dict()["targets"][0]["method"] == (method or "refit")
    assert rmsep(result.model, new) < 0.9 * rmsep(by_offset.model, new)
    assert overtone.validate(result.model, new).to_dict()["coverage"] > 0.88


def test_a_shorter_range_needs_a_refit(model):
    axis = KNOWN.axis[:24]
    with pytest.raises(OvertoneError, match=r"lacks 1753\.79–1890 nm.*`calibration`"):
        overtone.transfer(model, PAIRED, second(PAIRED, axis=axis))
    moved = overtone.transfer(model, PAIRED, second(PAIRED, axis=axis), KNOWN).model
    assert rmsep(moved, second(NEW, axis=axis)) < 1.3 * rmsep(model, NEW)


def test_classes_and_several_targets_move_together(command):
    def graded(spectra):
        return changed(spectra, grade=np.where(spectra.table["fat"] > 10, "high", "low"))

    both = overtone.calibrate(graded(KNOWN), ["fat", "grade"], method="pls").model
    both.save("old.overtone")
    before = Path("old.overtone").read_bytes()
    for name, spectra in (("a", PAIRED), ("b", second(PAIRED)), ("c", graded(KNOWN))):
        overtone.write(spectra, f"{name}.csv")
    call = ["transfer", "old.overtone", "--from=a.csv", "--to=b.csv", "--calibration=c.csv", "-o"]
    assert command(*call, "old.overtone", "--overwrite").status == 2
    assert command(*call, "new.overtone").status == 0
    moved = overtone.load("new.overtone")
    assert np.mean(moved.predict(second(NEW))["grade"] == both.predict(NEW)["grade"]) > 0.95
    assert moved.made["history"][0]["parent"] == both.fingerprint
    assert Path("old.overtone").read_bytes() == before


@pytest.mark.parametrize(
    ("scans", "message"),
    [
        (changed(PAIRED, sample=["x", *PAIRED.names[1:]]), "do not pair by name"),
        (PAIRED[:4], "Too few pairs: 4"),
    ],
)
def test_bad_pairs_are_refused(model, scans, message):
    with pytest.raises(OvertoneError, match=message):
        overtone.transfer(model, PAIRED, scans)


@pytest.mark.parametrize(
    ("first", "other", "cause"),
    [
        (second(PAIRED), PAIRED, "swapped"),
        (PAIRED, PAIRED[::-1], "the same spectra"),
        (PAIRED, changed(second(PAIRED), sample=np.roll(PAIRED.names, 1)), "mixed up"),
    ],
)
def test_a_mistake_in_the_pairs_is_refused_by_its_cause(model, first, other, cause):
    with pytest.raises(OvertoneError, match=cause):
        overtone.transfer(model, first, other)


def test_the_verdict_follows_what_a_transfer_leaves(model):
    sound = overtone.transfer(model, PAIRED, second(PAIRED))
    poor = overtone.transfer(model, PAIRED, second(PAIRED, gain=2.2), method="offset")
    assert str(sound).startswith("What remains is acceptable")
    assert (sound.is_acceptable, poor.is_acceptable) == (True, False)
    assert poor.model.predict(second(NEW, gain=2.2))["flag"].str.contains("unusable").all()


def test_its_standards_cannot_validate_a_transfer(model):
    paired = changed(NEW[:30], sample=range(100, 130))
    moved = overtone.transfer(model, paired, second(paired)).model
    assert overtone.validate(moved, second(paired)).passed is None
    assert overtone.validate(moved, second(changed(NEW[30:60], sample=range(200, 230)))).passed
