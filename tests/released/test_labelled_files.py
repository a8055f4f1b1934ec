"""A released model takes the file that it was made from, though its header now says more."""

from pathlib import Path

import numpy as np
import pytest

import overtone

FOLDER = Path(__file__).parent / "labelled-files-1"


def errors(name, **options):
    spectra = overtone.read(FOLDER / f"{name}.csv", **options)
    predictions = overtone.load(FOLDER / f"{name}.overtone").predict(spectra)
    return np.abs(predictions["fat"] - spectra.table["fat"])


def test_values_in_percent_stay_as_they_are_stored():
    assert errors("percent").max() < 0.6


def test_a_logarithm_that_passed_for_reflectance_needs_that_label():
    with pytest.raises(overtone.OvertoneError, match=r"calibration holds reflectance.*signal"):
        errors("logarithm")
    assert errors("logarithm", signal="reflectance").max() < 0.2
