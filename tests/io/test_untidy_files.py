"""Files that a lab's own habits make, and which must not be misread or lost."""

import numpy as np
import pytest
from arro3.core import Table
from arro3.io import write_parquet
from support import drawn

import overtone
from overtone import OvertoneError, Spectra
from overtone.io.table import read_sheet


@pytest.mark.parametrize("ending", ["jdx", "csv", "xlsx", "json"])
def test_a_stated_percent_is_written_and_read_back(tmp_path, ending):
    dark = Spectra(
        np.full((2, 12), 0.25), np.arange(900, 912), signal="transmittance", is_percent=True
    )
    overtone.write(dark, path := tmp_path / f"dark.{ending}")
    assert overtone.read(path).as_signal("absorbance").values == pytest.approx(np.log10(400))


@pytest.mark.parametrize(
    "text",
    [
        "Sample,fat,protein\nS1,8,20\n\nSample,protein,fat\nS2,21,9\n",
        "Sample,Minced meat,Operator\nSample,Date,fat\nS1,2024-01-02,8\n",
    ],
)
def test_a_second_header_in_a_lab_sheet_is_refused(tmp_path, text):
    (path := tmp_path / "lab.csv").write_text(text)
    with pytest.raises(OvertoneError, match="is a second header"):
        read_sheet(path)
    path.write_text("Sample,fat\nS1,8\nSAMPLE,Fat\nS2,9\n")
    assert read_sheet(path)["fat"].tolist() == [8, 9]


def test_parquet_with_a_bare_index_or_cut_short(tmp_path, capfd):
    columns = {str(point): np.array([0.1, 0.2]) * point for point in range(900, 912)}
    table = Table.from_pydict(columns | {"__index_level_0__": np.array([4, 7])})
    write_parquet(table, path := tmp_path / "scans.parquet")
    assert overtone.read(path).values.shape == (2, 12)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(OvertoneError, match="cut short"):
        overtone.read(path)
    assert "panic" not in capfd.readouterr().err


@pytest.fixture
def predict(command):
    overtone.calibrate(drawn(30, 0), "fat", method="pls").save("fat.overtone")
    overtone.write(drawn(4, 1), "new.csv")
    return lambda *more: command("predict", "fat.overtone", "new.csv", "-o", "out.csv", *more)


def test_a_remark_in_a_cell_with_no_header_is_not_replaced(predict, tmp_path):
    assert predict().status == predict().status == 0
    text = (tmp_path / "out.csv").read_text().rstrip() + ",lab says 41\n"
    (tmp_path / "out.csv").write_text(text)
    assert predict().status == 2
    assert (tmp_path / "out.csv").read_text() == text


@pytest.mark.parametrize(("above", "encoding"), [("", "utf-16"), ("sep=;\n", "utf-8")])
def test_a_log_that_was_saved_in_another_way_is_never_replaced(predict, tmp_path, above, encoding):
    header = "sample;fat;flag;file;written;row;model;checksum\n"
    (tmp_path / "out.csv").write_text(above + header, encoding)
    assert "is the log of a watch" in predict("--overwrite").err
