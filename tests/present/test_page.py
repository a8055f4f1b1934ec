import csv
import io
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from overtone.api.result import Result
from overtone.cli.reporting import write_report
from overtone.present.blocks import Section, Table, Verdict, View
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.plotting import plot

NAMES = [
    "</script><img src=x onerror=alert(1)>",
    '<a href="x">b</a> &amp; <br>',
    "=1+1",
    "%{x} $a$ {{ 1 }} Ω",
]


class Awkward(Result):
    to_dict = dict

    def view(self):
        days = pd.date_range("2024-05-01", periods=4)
        points = Series(NAMES[0], [1, 2, 3, 4], [1.5, 2, np.nan, 1 / 3], labels=NAMES)
        chart = Series("Check", days, [0, 1, 3, 1], "path")
        bars = Series("Error", NAMES, [1, 2, 3, 4], "bars", ranges=[[0.5, 5]] * 4)
        cells = Series("Error", [1, 1, 2, 2], [3, 4, 3, 4], "surface", shade=[5, 6, 7, 8])
        blocks = [
            NAMES[0],
            Table([NAMES, NAMES], NAMES[1]),
            Figure(NAMES[0], NAMES[1], NAMES[3], [points, Series(NAMES[1], [0], [0])]),
            Figure("Chart", Axis("Day", "date"), "Value", [chart], limits={NAMES[1]: 2}),
            Figure("Chart", Axis("Name", "text"), "Error", [bars], sideways=True),
            Figure("Surface", Axis("a", "text"), Axis("b", "text"), [cells], shade_title="Error"),
        ]
        return View(
            NAMES[0], [Verdict(NAMES[1])], [Section(NAMES[0], blocks)], NAMES, command=NAMES[0]
        )


@pytest.fixture(scope="module")
def opened(visit, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    Awkward().save_report(path)
    return visit(path)


def saved(opened, figure, kind):
    with opened.page.expect_download() as download:
        opened.page.locator("figure").nth(figure).get_by_role("button", name=kind).click()
    return Path(download.value.path()).read_text("utf-8-sig")


def test_names_stay_text_on_the_page_and_in_tooltips(opened):
    page = opened.page
    assert page.title() == page.inner_text("h1") == page.inner_text("#command") == NAMES[0]
    assert page.locator("td, th").all_text_contents() == NAMES * 2
    assert page.locator(".legendtext").all_text_contents() == NAMES[:2]
    for point, name in enumerate([NAMES[0], NAMES[1], NAMES[3]]):
        page.locator(".point").nth(point).hover(force=True)
        page.locator(".hovertext", has_text=name).wait_for()
    assert page.locator("img, section a").count() == 0
    assert opened.errors == opened.requests == []


def test_a_figure_saves_as_svg_and_its_numbers_as_csv(opened):
    assert NAMES[1] in "".join(ElementTree.fromstring(saved(opened, 0, "SVG")).itertext())
    rows = list(csv.reader(io.StringIO(saved(opened, 0, "CSV"))))
    assert rows[0] == ["series", "label", NAMES[1], NAMES[3]]
    assert [row[1] for row in rows[1:5]] == [NAMES[0], NAMES[1], "'=1+1", NAMES[3]]
    assert [row[3] for row in rows[1:5]] == ["1.5", "2", "", "0.3333333"]
    ranges = pd.read_csv(io.StringIO(saved(opened, 2, "CSV")))
    assert ranges[["lower", "upper"]].to_numpy().tolist() == [[0.5, 5]] * 4
    assert pd.read_csv(io.StringIO(saved(opened, 3, "CSV")))["Error"].tolist() == [5, 6, 7, 8]
    assert opened.errors == opened.requests == []


def test_a_notebook_shows_the_report(visit):
    seen = visit("about:blank")
    seen.page.set_content(Awkward()._repr_html_())
    seen.page.frame_locator("iframe").locator("body[data-drawn]").wait_for()
    assert seen.errors == seen.requests == []


def test_each_figure_is_a_plotly_object():
    figures = Awkward().figures
    assert list(figures) == [NAMES[0], "Chart", "Chart (2)", "Surface"]
    kinds = [figure.to_plotly().data[0].type for figure in figures.values()]
    assert kinds == ["scatter", "scatter", "bar", "heatmap"]


def test_thinning_keeps_outliers_spikes_and_gaps():
    x, y = np.random.default_rng(0).normal(size=(2, 50_000))
    y[12_345], y[777] = 30, np.nan
    series = [
        Series("a", x, y, labels=np.arange(len(x))),
        Series("b", np.arange(len(y)), y, "line"),
    ]
    points, line = plot(Figure("", "", "", series))["data"]
    assert max(len(points["y"]), len(line["y"])) < 4000
    assert points["hovertext"][points["y"].index(30)] == "12345"
    assert [line["x"][line["y"].index(value)] for value in (30, None)] == [12_345, 777]


def test_wavenumbers_run_downward():
    for unit, way in (("cm-1", "reversed"), ("nm", True), (None, True)):
        assert plot(Figure("", Axis.spectral(unit), "", []))["layout"]["xaxis"]["autorange"] == way


def test_a_report_replaces_only_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["/bin/overtone", "explore", "my scans"])
    own, report = Path("own.html"), Path("report.html")
    own.write_text("my notes")
    Awkward().save_report(report)
    cases = (own, []), (report, [report]), ("None", []), (report, [])
    refused, an_input, written = (note for case in cases for note in write_report(Awkward(), *case))
    assert "is no report" in refused
    assert "one of the inputs" in an_input
    assert written == "Saved the report as report.html."
    assert own.read_text() == "my notes"
    assert sorted(Path().iterdir()) == [own, report]
    assert "overtone explore &#39;my scans&#39;" in report.read_text("utf-8")


def test_a_failure_to_draw_is_a_note(tmp_path):
    class Undrawable(Result):
        to_dict = dict

        def view(self):
            raise ValueError("no axis")

    (note,) = write_report(Undrawable(), tmp_path / "report.html", [])
    assert "The report was not written" in note
    assert "no axis" in note
    assert not list(tmp_path.iterdir())


def test_the_labels_of_limits_face_the_middle_and_never_meet():
    limits = {"Action": 3, "Warning": 2, "Warning (low)": -2, "Action (low)": -3}
    figure = Figure("Chart", Axis("x"), Axis("y"), [Series("a", [1, 2], [0, 1])], limits=limits)
    labels = figure.to_plotly().layout.annotations
    assert [label.yanchor for label in labels] == ["top", "top", "bottom", "bottom"]
    assert [label.x for label in labels] == [1, 0.75, 0.5, 0.25]
