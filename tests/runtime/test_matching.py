import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from support import mixtures

import overtone
from overtone import OvertoneError, Spectra


def model_of(method="snv+savgol(deriv=1)+pls(4)", unit="nm"):
    spectra = mixtures()
    labelled = Spectra(spectra.values, spectra.axis, spectra.table, unit, spectra.signal)
    return overtone.calibrate(labelled, "fat", method=method).model


NEW = mixtures(8, noise=0, seed=5)


def scanned_at(axis):
    return CubicSpline(NEW.axis, NEW.values, axis=1)(axis)


@pytest.mark.parametrize("model_unit", ["nm", None])
@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    ("nanometres", "unit"),
    [
        (NEW.axis[::-1], "nm"),
        (np.arange(1093, 1900, 3.7), "nm"),
        (NEW.axis, "cm-1"),
        (1e7 / np.arange(5280, 9100, 8.0), "cm-1"),
    ],
)
def test_another_axis_gives_the_same_values(model_unit, labelled, nanometres, unit, caplog):
    model = model_of(unit=model_unit)
    axis = nanometres if unit == "nm" else (1e7 / nanometres).round(2)
    found = model.predict(Spectra(scanned_at(nanometres), axis, unit=unit if labelled else None))
    np.testing.assert_allclose(found["fat"], model.predict(NEW)["fat"], atol=2e-3)
    assert ("was read as" in caplog.text) == (unit == "cm-1" and not (labelled and model_unit))


def test_a_labelled_axis_is_never_read_in_another_unit():
    with pytest.raises(OvertoneError, match="lack 1100–1890 nm"):
        model_of().predict(Spectra(NEW.values, NEW.axis, unit="cm-1"))


@pytest.mark.parametrize(
    ("points", "lacking"),
    [(np.r_[1:80], "1100 nm"), (np.r_[0:70], "1800–1890 nm"), (np.r_[0:30, 35:80], "1400–1440 nm")],
)
def test_an_axis_that_stops_short_or_has_a_hole_is_refused(points, lacking):
    with pytest.raises(OvertoneError, match=f"lack {lacking}"):
        model_of().predict(Spectra(NEW.values[:, points], NEW.axis[points], unit="nm"))


def test_only_the_points_that_the_model_uses_are_required():
    model = model_of("savgol(window=5)+crop(1200..1500)+snv+pls(3)")
    assert model.axis[model.intake.needed][[0, -1]].tolist() == [1180, 1520]
    short = Spectra(NEW.values[:, 8:43], NEW.axis[8:43], unit="nm")
    np.testing.assert_allclose(model.predict(short)["fat"], model.predict(NEW)["fat"])


def test_a_grid_too_coarse_to_carry_the_signal_is_refused():
    axis = np.linspace(1100, 1890, 7)
    with pytest.raises(OvertoneError, match="too far apart"):
        model_of().predict(Spectra(scanned_at(axis), axis, unit="nm"))


def test_another_signal_and_a_bare_array_are_refused():
    with pytest.raises(OvertoneError, match="hold reflectance"):
        model_of().predict(Spectra(NEW.values, NEW.axis, signal="Reflectance"))
    with pytest.raises(OvertoneError, match="need their axis"):
        model_of().predict(NEW.values)
