"""Streaming, cubes and memory."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from PIL import Image
from spectral.io import envi
from support import changed, drawn

import overtone
from overtone import OvertoneError, resources
from overtone.io.writing import write_tables


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(drawn(80, 0), "fat", method="pls(3)", spec="fat<11").model


@given(
    names=st.lists(st.integers(0, 25), min_size=1, max_size=30),
    size=st.integers(1, 9),
    per_scan=st.booleans(),
)
def test_pieces_give_what_the_whole_does_wherever_a_samples_scans_lie(model, names, size, per_scan):
    spectra = changed(drawn(len(names), 1), sample=names)
    pieces = (spectra[at : at + size] for at in range(0, len(names), size))
    streamed = pd.concat(
        overtone.predict_pieces(model, pieces, per_scan=per_scan), ignore_index=True
    )
    pd.testing.assert_frame_equal(streamed, model.predict(spectra, per_scan=per_scan))


def test_a_large_file_is_written_in_pieces(model, tmp_path):
    spectra = drawn(90, 1, scans=2)
    overtone.write(spectra, tmp_path / "in.csv")
    tables = list(
        overtone.predict_pieces(model, overtone.read_chunks(tmp_path / "in.csv", rows=25))
    )
    assert len(tables) > 2
    write_tables(tables, tmp_path / "out.csv")
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "out.csv")["fat"], model.predict(spectra)["fat"]
    )


def test_a_cube_becomes_a_map_and_a_picture(model, command):
    spectra = drawn(6 * 8, 1)
    cube = spectra.values.reshape(6, 8, 30).copy()
    cube[0, 1], cube[5, 7] = 0.9, np.nan
    envi.save_image("cube.hdr", cube, metadata={"wavelength": spectra.axis.tolist()})
    model.save("fat.overtone")
    assert command("predict", "fat.overtone", "cube.hdr").status == 0
    image = envi.open("cube-fat.hdr")
    bands = dict(
        zip(image.metadata["band names"], np.moveaxis(image.open_memmap(), 2, 0), strict=True)
    )
    expected = model.predict(spectra)["fat"].to_numpy().reshape(6, 8).copy()
    expected[0, 1] = expected[5, 7] = np.nan
    np.testing.assert_allclose(bands["fat"], expected, rtol=1e-6)
    assert (bands["flag"][0, 1], np.isnan(bands["flag"][5, 7])) == (2, True)
    assert Image.open("cube-fat.png").getpixel((100, 10)) == (190, 190, 190)
    assert command("predict", "fat.overtone", "cube.hdr", "-o", "pixels.csv").status == 0
    assert pd.read_csv("pixels.csv").loc[1, ["line", "column", "flag"]].tolist() == [
        0,
        1,
        "foreign",
    ]
    assert command("predict", "fat.overtone", "cube.img", "-o", "cube.hdr").status == 2


def test_work_that_cannot_fit_in_memory_is_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(resources, "free_memory", lambda: 10**9)
    with pytest.raises(OvertoneError, match=r"about 2\.1 GB of memory, and 1\.0 GB are free"):
        overtone.calibrate(drawn(8000, 0), "fat", method="svm")
    assert resources.fits_at_once(4 * 10**8) == 2
