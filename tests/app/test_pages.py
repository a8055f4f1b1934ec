import re

import pandas as pd
import pytest
from support import changed, finished, mixtures

import overtone

MODEL = "0002-calibrate/fat.overtone"


def test_each_command_repeats_its_result(client, file, command, tmp_path, monkeypatch):
    work, new = tmp_path / "work", mixtures(samples=30, seed=1)
    new = changed(new, date=pd.date_range("2025-01-01", periods=30).astype(str))
    new = changed(new, fat=new.table["fat"] + 3)  # a bias that is worth correcting
    other = overtone.Spectra(new.values + 0.02, new.axis, new.table, new.unit, new.signal)
    today, old = file(new, "it's new.csv"), file(mixtures(), "old.csv")
    study = {"spectra": 1, "target": "fat", "test": "batch=B0", "exclude": ["S001", "S002"]}
    results = [
        finished(client, "read", {"data": old}),
        finished(client, "calibrate", method=["auto", "snv+pls"], spec="fat>=3; fat<=9", **study),
        finished(client, "compare", method=["pls", "ridge"], **study),
        finished(client, "predict", {"data": today}, model=MODEL, where="batch=B1", force="on"),
        finished(client, "validate", {"data": today}, model=MODEL, max_error=1, correct="bias"),
        finished(client, "monitor", {"data": today}, model=MODEL, time="date"),
        finished(
            client,
            "transfer",
            {"from": today, "to": file(other, "other.csv"), "calibration": old},
            model=MODEL,
        ),
    ]
    monkeypatch.chdir(work)
    for result in results:
        assert (result["state"], result["message"]) == ("done", "")
        assert command(*result["words"]).status == 0
    models = list(work.glob("*/*.overtone"))
    assert len(models) == 3
    for path in models:
        ours, repeated = (overtone.load(p).predict(new) for p in (path, path.name))
        pd.testing.assert_frame_equal(ours, repeated)
        assert f'value="{path.relative_to(work).as_posix()}"' in client.get("/predict").text
    sheets = (
        pd.read_excel(path, engine="calamine")
        for path in ("predictions.xlsx", "0004-predict/predictions.xlsx")
    )
    pd.testing.assert_frame_equal(*sheets)


def test_a_lab_sheet_and_options_can_follow_the_spectra(client, file):
    spectra = mixtures(samples=20)
    bare = overtone.Spectra(spectra.values, spectra.axis, spectra.table[["sample"]])
    sheet = spectra.table.assign(fat=["<0.5", *spectra.table["fat"][1:]]).to_csv(index=False)
    assert "no lab values" in finished(client, "read", {"data": file(bare, "a.csv")})["page"]
    finished(client, "read", {"reference": ("lab.csv", sheet)}, again=1)
    message = finished(client, "calibrate", spectra=2, target="fat", method="pls")["message"]
    assert message.startswith('lab.csv, row 2 (sample S000): fat is "<0.5"')
    assert 'value="omit" selected' in finished(client, "read", again=2, censored="omit")["page"]
    assert finished(client, "calibrate", spectra=4, target="fat", method="pls")["state"] == "done"


def test_a_model_from_elsewhere_is_kept_and_stays_chosen(client, file, tmp_path):
    overtone.calibrate(mixtures(), ["kind", "fat"], method="pls").save(tmp_path / "m.overtone")
    files = {"model_file": ("m.overtone", (tmp_path / "m.overtone").read_bytes())}
    page = finished(client, "predict", files | {"data": file(mixtures()[:3], "a.csv")})["page"]
    assert page.count('class="value"') == 6
    finished(client, "read", example="true")
    assert finished(client, "calibrate", spectra=2, target="fat", method="pls")["state"] == "done"
    assert 'value="0001-predict/model_file/m.overtone" selected' in client.get("/predict").text
    outside = finished(client, "predict", {"data": ("a.csv", "")}, model="../m.overtone")
    assert outside["message"].startswith("Choose a model")


def test_screening_for_one_class_needs_no_choice_of_method(client, file):
    data = {"data": file(mixtures(samples=120), "a.csv")}
    finished(client, "read", data)
    made = finished(client, "calibrate", spectra=1, target="kind", authentic="lean", method="auto")
    assert "snv+dd-simca" in made["words"]
    page = finished(client, "predict", data, model="0002-calibrate/kind.overtone")["page"]
    assert set(re.findall(r'class="value">(\w+)', page)) == {"lean", "other"}
    assert "% of authentic samples" in page


def test_a_bad_file_gets_the_message_of_the_command(client, command, tmp_path):
    for name, text in {"bad.csv": "sample,1100,1110,1120\nA,1,x,3\nB,1,2,3\n", "a.spc": ""}.items():
        (tmp_path / name).write_text(text)
        message = finished(client, "read", {"data": (name, text)})["message"]
        assert command("convert", name, "-o", "out.csv").err == f"Error: {message}\n"


@pytest.mark.parametrize(
    "names", [["../a.csv"], ["b/../../../a.csv"], ["..\\a.csv"], ["/"], ["a.csv"] * 2, ["a" * 300]]
)
def test_an_upload_stays_in_its_folder_and_replaces_nothing(client, tmp_path, names):
    answer = client.post("/runs/read", files=[("data", (name, "1,2")) for name in names])
    assert answer.status_code == 422
    assert [one for one in tmp_path.rglob("*") if "lab.sqlite" not in one.name] == [
        tmp_path / "work"
    ]


def test_more_files_than_the_framework_takes_by_default(client, tmp_path):
    files = [("data", (f"lot/{number}.bak", "x")) for number in range(1001)]
    assert "Skipped 1,001 files" in finished(client, "read", files)["message"]


def test_the_app_is_guarded_and_described(client):
    assert client.get("/", headers={"host": "other.test"}).status_code == 403
    assert client.post("/runs/read", headers={"origin": "http://other.test"}).status_code == 403
    assert "/runs/calibrate" in client.get("/openapi.json").json()["paths"]
    for missing in ("/runs/7", "/nothing"):
        assert client.get(missing).status_code == 404
