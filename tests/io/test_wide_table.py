import numpy as np
import pandas as pd
import pytest
from support import mixtures

import overtone
from overtone import OvertoneError
from overtone.io.writing import csv_text

CLEAN = "sample,fat,1100 nm,1102.5 nm,1105 nm\n007,1.5,0.1,0.2,0.3\nCafé,,0.4,0.5,0.6\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return overtone.read(tmp_path / "a.csv")


def test_a_round_trip_keeps_everything(tmp_path):
    spectra = mixtures(6, scans=2)
    overtone.write(spectra, tmp_path / "a.csv")
    back = overtone.read(tmp_path / "a.csv")
    np.testing.assert_allclose(back.values, spectra.values, rtol=1e-14)
    assert np.array_equal(back.axis, spectra.axis)
    assert (back.unit, back.signal) == ("nm", "absorbance")
    assert back.table.to_dict() == spectra.table.to_dict()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        ("Meat, May\n\n" + CLEAN.replace("sample", "Sample") + ",,,,\n\n", "utf-8"),
    ],
)
def test_ordinary_ways_of_saving_give_the_same(tmp_path, text, encoding):
    spectra = read(tmp_path, text, encoding)
    assert spectra.names.tolist() == ["007", "Café"]
    assert (spectra.axis.tolist(), spectra.unit) == ([1100, 1102.5, 1105], "nm")
    assert spectra.values.tolist() == [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]
    np.testing.assert_array_equal(spectra.table["fat"], [1.5, np.nan])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", ""), r"row 3.*1102\.5.*missing"),
        (CLEAN.replace("0.5", "inf"), r"row 3.*1102\.5.*infinite"),
        (CLEAN.replace("0.5", "oops"), 'row 3.*"oops"'),
        (CLEAN.replace("1105 nm", "1105 THz"), "mixes"),
        ("name,fat\na,1\n", "no spectra"),
    ],
)
def test_faults_are_placed(tmp_path, text, message):
    with pytest.raises(OvertoneError, match=message):
        read(tmp_path, text)


def test_text_that_starts_like_a_formula_stays_text():
    table = pd.DataFrame({"sample": ["=1+1", "-3"], "@x": [-1.5, 2]})
    assert csv_text(table) == "sample,'@x\n'=1+1,-1.5\n-3,2.0\n"
