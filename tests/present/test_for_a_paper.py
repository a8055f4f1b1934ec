"""Figures as vector files, and tables as DataFrames."""

import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support import changed, mixtures

import overtone
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.terahertz.simulation import pellets

ODD = r"_$\frac{a$ <b>&"


@pytest.fixture(scope="module")
def calibration():
    spectra = mixtures(30, 20)
    fat = spectra.table["fat"].to_numpy().copy()
    fat[7] *= 3
    spectra = changed(spectra, fat=fat, sample=[str(row) for row in range(30)])
    return overtone.calibrate(spectra, "fat", method="pls", target_unit=ODD, cv=3)


def texts(path):
    return [one.text for one in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_a_figure_is_a_vector_file_of_the_reports_numbers(calibration, tmp_path):
    figure = calibration.figures["Predicted against measured"]
    held_out = calibration.predictions.query("set == 'cv'")[["reference", "predicted"]]
    drawn = figure.to_matplotlib().axes[0].collections[0].get_offsets()
    assert np.array_equal(drawn, held_out.to_numpy())
    for name in ("a.svg", "b.svg", "a.PDF"):
        figure.save(tmp_path / name)
    assert f"Predicted fat ({ODD})" in texts(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    pdf = (tmp_path / "a.PDF").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Subtype /Image" not in pdf
    with pytest.raises(overtone.OvertoneError, match="saved as"):
        figure.save(tmp_path / "a.docx")


def test_the_scores_have_a_key_to_the_symbol_of_test_samples():
    result = overtone.calibrate(mixtures(30, 20), "fat", method="pls(2)", test="last:0.3", cv=2)
    (legend,) = result.figures["Scores"].to_matplotlib().legends
    keys = zip(legend.texts, legend.legend_handles, strict=True)
    symbols = {text.get_text(): key.get_marker() for text, key in keys}
    assert symbols == {"Calibration": "o", "Test": "D"}
    assert result.figures["Scores"].to_plotly().layout.showlegend
    assert not result.figures["Spectra as measured"].to_matplotlib().legends


def test_names_stay_text_and_wavenumbers_run_down(tmp_path):
    lines = [Series(name, [1, 2], [3, 4], "line") for name in (ODD, "a\x07b")]
    figure = Figure("", Axis.spectral("cm-1"), "", lines, limits={"Limit": 9})
    figure.save(tmp_path / "a.svg")
    assert {ODD, "a b", "Limit"} <= set(texts(tmp_path / "a.svg"))
    assert figure.to_matplotlib().axes[0].xaxis_inverted()


def test_every_kind_of_result_has_its_figures_and_tables(calibration, tmp_path):
    new = changed(
        mixtures(20, 20, seed=1), date=pd.date_range("2026-03-01", periods=20).astype(str)
    )
    results = [
        overtone.compare(new, "fat", ["ls-svm", "ipls(3)"], cv=2),
        overtone.explore(new),
        overtone.monitor(calibration, new),
        overtone.thz(pellets(2)[0]),
    ]
    for number, result in enumerate(results):
        files = result.save_figures(tmp_path / str(number))
        assert len(files) == len(result.figures) > 0
        assert all(map(texts, files))
        assert all(len(table.columns) > 1 for table in result.tables.values())
    with pytest.raises(overtone.OvertoneError, match="exists"):
        result.save_figures(tmp_path / str(number))


def test_tables_hold_unrounded_numbers_and_names_as_text(calibration):
    tables = calibration.tables
    merit = next(iter(tables.values())).set_index("")["Cross-validation"]
    assert (merit["Samples"], merit["R²"]) == (30, calibration.cv.r2)
    assert "7" in tables["Outliers and suspect samples"]["Sample"].tolist()
    assert tables["Settings"].set_index("fact")["value"]["Method"] == "pls"


def test_without_its_extra_a_figure_says_how_to_get_it(tmp_path, monkeypatch):
    figure = overtone.explore(mixtures(12)).figures["Loadings"]
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(overtone.OvertoneError, match=r'install "\.\[figures\]"'):
        figure.save(tmp_path / "loadings.svg")
    assert list(tmp_path.iterdir()) == []
