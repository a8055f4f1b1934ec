"""Nothing that the user gave is dropped, and the record says what happened."""

import inspect
import io
import re
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from support import changed, finished, mixtures

import overtone
from overtone.app.pages import local_app
from overtone.errors import OvertoneError
from overtone.options.recipe import Recipe
from overtone.web.guard import Access

SPECTRA = changed(mixtures(40, 20), water=lambda table: 80 - table["fat"], sample=range(40))


@pytest.fixture(scope="module")
def old():
    options = {"method": "pls(3)", "cv": 3, "seed": 4, "exclude": "7", "period": "none"}
    limits = ["fat<=9", "fat>=3", "water<77"]
    return overtone.calibrate(
        SPECTRA, ["fat", "water"], target_unit=["%", "g"], spec=limits, **options
    ).model


def test_like_keeps_each_targets_unit_and_limits_unless_they_are_given_again(old):
    def again(*targets, **given):
        recipe = overtone.calibrate(SPECTRA, targets, like=old, **given).model.recipe
        return recipe.target_unit, recipe.spec

    assert again("FAT") == (("%",), ("fat>=3.0", "fat<=9.0"))
    assert again("water", "batch") == (("g", ""), ("water<=77.0",))
    assert again(spec="fat<5") == (("%", "g"), ("fat<=5.0", "water<=77.0"))


def test_like_records_what_changed(old):
    same, other = (
        overtone.calibrate(SPECTRA, like=old, **given).model
        for given in ({}, {"seed": 0, "exclude": "8"})
    )
    assert same.recipe == old.recipe
    assert same.made.history[0].done == "Calibrated again, with the same settings"
    assert (
        other.made.history[0].done
        == 'Calibrated again, changing `exclude` from "7" to "7, 8"; `seed` from "4" to "0"'
    )


def test_an_exclusion_outlasts_data_that_lack_its_sample(old):
    without = overtone.calibrate(SPECTRA[10:], like=old).model
    assert any("samples 7 are not in these data" in text for text in without.made.notes)
    assert (
        "7" not in overtone.calibrate(SPECTRA, like=without)["fat"].predictions["sample"].tolist()
    )


@pytest.mark.parametrize("name", ["12", 12, ["12"]])
def test_one_name_is_one_sample(name):
    (chain,) = overtone.compare(SPECTRA, "fat", "pls(3)", exclude=name).to_dict()["chains"]
    assert (chain["samples"], chain["settings"]["exclude"]) == (39, ["12"])


def test_limits_that_are_set_later_record_the_parent(old):
    new = old.specified("fat<=8")
    assert [one.parent for one in new.made.history] == [old.fingerprint]
    assert new.recipe.spec == ("fat<=8.0", "water<=77.0")
    assert old.made.history == ()


@pytest.mark.parametrize(
    "call",
    [
        "calibrate a.csv --target fat --method pls --method pcr",
        "calibrate a.csv --target fat --reference a.csv --reference b.csv",
        "validate m.overtone a.csv --target fat --target water",
        "thz a.txt -o b.csv --thickness 1 --thickness 2",
    ],
)
def test_an_option_of_one_value_is_refused_twice(command, call):
    result = command(*call.split())
    assert result.status == 2
    assert f"{call.split()[-2]} takes one value, and was given 2" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spec": "water<60"}, '"water" is not among the model\'s targets'),
        ({"spec": ["fat<3", "fat<4"]}, "two upper limits"),
        ({"period": "seasn"}, 'no column "seasn"'),
        ({"target_unit": ["%", "g"]}, "one for each"),
        ({"method": ["pls", "pcr"]}, "`method` takes one value"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_fitted(options, message, monkeypatch):
    monkeypatch.setattr("overtone.workflows.calibrate.fit_domain", None)
    with pytest.raises(OvertoneError, match=message):
        overtone.calibrate(SPECTRA, "fat", **options)


def test_every_report_has_its_notes_its_date_and_its_files(old, command):
    old.save("m.overtone")
    overtone.write(changed(SPECTRA, fat=SPECTRA.table["fat"][6:]), "week 1.csv")
    Path("lab.csv").write_text("sample,salt\n1,2\n2,3\n")
    for call in ("calibrate", "compare", "validate m.overtone", "monitor m.overtone"):
        method = [] if "overtone" in call else ["--method=pls"]
        command(
            *call.split(),
            "week 1.csv",
            "--target=fat",
            "--reference=lab.csv",
            "--report=r.html",
            *method,
        )
        page = Path("r.html").read_text("utf-8").partition("<script>")[0]
        notes = re.search(r'id="notes".*?</ul>', page, re.S)[0]
        assert "lab.csv: matched 2 spectra" in notes
        assert call.startswith("monitor") or "Left out 6 samples" in notes
        assert re.search(
            r"<th>Made</th><td>20\d\d-.*?\s*<tr><th>Files</th><td>week 1.csv, lab.csv", page
        )
    assert "Left out 6 samples" in command("inspect", "fat.overtone").out


def test_a_prediction_keeps_its_facts_and_names_its_file_and_model(old, command):
    old.save("m.overtone")
    Path("day").mkdir()
    overtone.write(changed(SPECTRA[:2], date="2026-03-01", model="XDS"), "day/a.csv")
    overtone.write(changed(SPECTRA[2:3], operator="Ana"), "day/b.csv")
    table = pd.read_csv(io.StringIO(command("predict", "m.overtone", "day").out), dtype=str).fillna(
        ""
    )
    assert table[["date", "operator", "file", "model (given)"]].to_numpy().tolist() == [
        ["2026-03-01", "", "a.csv", "XDS"],
        ["2026-03-01", "", "a.csv", "XDS"],
        ["", "Ana", "b.csv", ""],
    ]
    assert table["fat (given)"].astype(float).tolist() == SPECTRA.table["fat"][:3].tolist()
    assert set(table["model"]) == {old.fingerprint[:12]}


def test_each_option_shows_in_python_the_command_the_app_and_the_report(command, tmp_path):
    with TestClient(local_app(tmp_path / "work", Access()), "http://127.0.0.1:8350") as client:
        form = finished(client, "read", example="true")["page"]
        form += (
            client.get("/runs/1?like=1").text
            + finished(client, "calibrate", spectra=1, target="fat", method="pls")["page"]
        )
    usage = command("calibrate", "--help").out
    for option in Recipe.options():
        assert option.name in inspect.signature(overtone.calibrate).parameters
        assert option.description in overtone.calibrate.__doc__
        assert option.flag in usage
        assert f'name="{option.field}"' in form
    result = overtone.calibrate(
        SPECTRA, "fat", method="pls", mean_scans=True, group="batch", cv="LOO"
    )
    for option, value in result.model.recipe.given():
        assert re.search(f"{option.label} +{re.escape(option.shown(value))}", str(result))


def test_each_surface_spells_a_setting_in_its_own_way(command, tmp_path):
    overtone.write(changed(SPECTRA, fat=["<0.5", *SPECTRA.table["fat"][1:]]), "a.csv")
    with pytest.raises(OvertoneError, match='with censored="omit"'):
        overtone.calibrate(overtone.read("a.csv"), "fat")
    assert "with --censored omit" in command("calibrate", "a.csv", "--target=fat").err
    with TestClient(local_app(tmp_path / "work", Access()), "http://127.0.0.1:8350") as client:
        page = finished(client, "read", {"data": ("a.csv", Path("a.csv").read_bytes())})["page"]
        assert (
            "with “Lab values such as <0.5: omit”"
            in finished(client, "calibrate", spectra=1, target="fat")["message"]
        )
    assert "Lab values such as &lt;0.5" in page
