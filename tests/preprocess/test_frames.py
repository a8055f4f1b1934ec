"""A DataFrame's headers are its axis."""

import numpy as np
import pandas as pd
import pytest

from overtone import OvertoneError
from overtone.notes import collected_notes
from overtone.preprocess import Crop

AXIS = np.arange(350, 1150)
VALUES = np.tile(AXIS / 1000, (3, 1))


@pytest.mark.parametrize("header", [int, float, str, "{} nm".format, "X{}".format])
@pytest.mark.parametrize("way", [1, -1])
def test_a_crop_goes_by_wavelength(header, way):
    frame = pd.DataFrame(VALUES, columns=list(map(header, AXIS))).iloc[:, ::way]
    kept = Crop(keep=(400, 700)).fit(frame).transform(frame)
    assert sorted(kept[0]) == list(np.arange(400, 701) / 1000)


def test_a_given_axis_comes_first_and_other_headers_are_counted():
    frame = pd.DataFrame(VALUES, columns=AXIS.astype(str))
    assert Crop(keep=(400, 700)).fit_transform(frame, axis=AXIS + 50)[0, 0] == 0.35
    with collected_notes(quiet=True) as notes:
        assert Crop(keep=(400, 700)).fit_transform(frame.assign(fat=1.0))[0, 0] == 0.75
    assert "fat" in notes[0]


def test_other_wavelengths_are_refused_later():
    crop = Crop(keep=(400, 700)).fit(pd.DataFrame(VALUES, columns=AXIS))
    with pytest.raises(OvertoneError, match="not those that the step was fitted to"):
        crop.transform(pd.DataFrame(VALUES, columns=AXIS + 2))
