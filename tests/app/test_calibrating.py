"""The forms that stand for the command, without a browser."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from bs4 import BeautifulSoup
from support import changed, finished, mixtures

import overtone
from overtone import progress
from overtone.app.runs import WorkFolder
from overtone.app.tasks import TASKS
from overtone.cli import program
from overtone.terahertz.simulation import write_pellets

MODEL = "0002-calibrate/fat.overtone"
# What the app does in another way than by a field of that name.
OTHERWISE = {
    "output": "each result has its downloads",
    "overwrite": "each run has a new folder",
    "report": "each result shows its report",
    "json": "numbers.json",
    "cluster": "a scheduler's answers are run as code, so no page may choose one",
    "predict --watch": "a product watches its folder",
    "predict --lab": "the app stores every result",
    "predict --product": "chosen when measuring",
    "predict --product-column": "chosen when measuring",
}
NO_FORM = {"app", "serve", "demo", "methods", "lab"}  # the last has pages of its own


def parsed(page):
    return BeautifulSoup(page, "html.parser")


def filled(form):
    """What a browser would send for a form as it stands."""
    sent = {}
    for field in form.select("input[name]:not([type=file]), select[name]"):
        chosen = field.select_one("[selected]") or field.option or field
        if field.get("type") != "checkbox" or field.has_attr("checked"):
            sent.setdefault(field["name"], []).append(chosen.get("value", "on"))
    return sent


def saved(client, number, name="fat.overtone"):
    return io.BytesIO(client.get(f"/runs/{number}/files/{name}").raise_for_status().content)


def done(client, kind, files=None, **form):
    result = finished(client, kind, files, **form)
    assert (result["state"], result["message"]) == ("done", "")
    return result


@pytest.fixture
def calibrated(client, file):
    spectra = mixtures(samples=40)
    done(client, "read", {"data": file(changed(spectra, water=9 - spectra.table["fat"]), "a.csv")})
    done(client, "calibrate", spectra=1, target="fat", method="pls", target_unit="%")
    return client


def test_every_command_and_option_has_a_place(calibrated):
    check_page, lacking = parsed(calibrated.get("/runs/1").text), []
    for name, command in typer.main.get_command(program).commands.items():
        if name in NO_FORM:
            continue
        action = f"/runs/{name}"
        if own := check_page.select_one(f"[action='{action}'], form:has([formaction='{action}'])"):
            forms = [own, check_page.select_one("[action='/runs/read']")]
        else:
            forms = parsed(calibrated.get(f"/{name}").text).select(f"[action='{action}']")
        assert forms, f"{name} has no form"
        fields = set()
        for form in forms:  # a field counts if it is shown and its task takes it
            kinds = [form["action"].rpartition("/")[2], name]
            paths = calibrated.get("/openapi.json").json()["paths"]
            bodies = [paths[f"/runs/{kind}"]["post"]["requestBody"]["content"] for kind in kinds]
            taken = {
                key for one in bodies for key in one["multipart/form-data"]["schema"]["properties"]
            }
            fields |= {one["name"] for one in form.select("[name]:not([type=hidden])")} & taken
        for option in (one.opts[0] for one in command.params if one.opts[0].startswith("--")):
            field = option[2:].replace("-", "_")
            if not {field, f"{name} {option}"} & {*fields, *OTHERWISE}:
                lacking.append(f"{name} {option}")
    assert lacking == []
    assert all(step in check_page.text for step in overtone.methods.STEPS if step != "dd-simca")


def test_messages_name_fields_and_say_where_they_are():
    source = "".join(p.read_text("utf-8") for p in Path(overtone.__file__).parent.rglob("*.py"))
    names = set(re.findall(r"`--([a-z-]+)", source))
    unplaced = {name for name in names if "--" in TASKS["validate"].label(name, "")}
    unplaced -= {"folder", "lab", "watch"}  # in messages that only a command gives
    assert unplaced <= {"cluster", "json", "overwrite", "product", "product-column"}
    assert TASKS["validate"].label("reference", "FILE") == "“Lab sheet”"
    assert (
        TASKS["calibrate"]
        .label("censored", "omit")
        .endswith(": omit” (see the options for reading the files)")
    )


def test_the_other_commands_repeat_their_results(calibrated, file, command, tmp_path, monkeypatch):
    client, work = calibrated, tmp_path / "work"
    test = {"test": file(mixtures(samples=15, seed=2), "test.csv")}
    results = [
        done(client, "explore", spectra=1, pick=5, colour="fat; kind"),
        done(client, "convert", spectra=1, format="jdx", to="reflectance"),
        done(client, "specify", model=MODEL, spec="fat>=3; fat<=9"),
        done(client, "inspect", model=MODEL, format="csv"),
        done(client, "inspect", model=MODEL, format="onnx"),
        done(client, "calibrate", test, spectra=1, like=MODEL, keep="1200-1500"),
    ]
    monkeypatch.chdir(work)
    for result in results:
        assert command(*result["words"]).status == 0
    for name in ("picks.csv", "spectra.jdx", "fat-coefficients.csv", "fat.onnx"):
        assert next(work.glob(f"*/{name}")).read_bytes() == Path(name).read_bytes()
    assert overtone.load(next(work.glob("*/fat-limits.*"))).recipe.spec == ("fat>=3.0", "fat<=9.0")
    for path in ("0008-calibrate/fat.overtone", "fat.overtone"):
        model = overtone.load(path)
        assert (model.recipe.method, model.target().unit) == ("crop(keep=1200..1500)+pls", "%")
        assert model.target().evidence.test.samples == 15
    done(client, "compare", spectra=1, target="fat", method="ridge", figures="pdf")
    with zipfile.ZipFile(saved(client, 9, "figures.zip")) as figures:
        assert figures.read(figures.namelist()[0]).startswith(b"%PDF")


def test_a_crop_comes_before_every_method(calibrated, tmp_path):
    ranges = {"keep": "1100..1300; 1400 to 1800", "drop": "1500..1550"}
    done(calibrated, "calibrate", spectra=1, target=["fat", "water"], method="fat:pls", **ranges)
    crop = "crop(keep=[1100..1300,1400..1800],drop=1500..1550)"
    model, new = overtone.load(tmp_path / "work/0003-calibrate/fat-water.overtone"), mixtures(5)
    assert set(model.recipe.method) == {f"fat:{crop}+pls", f"{crop}+auto"}
    before = model.predict(new)[["fat", "water"]]
    new.values[:, (new.axis > 1500) & (new.axis < 1550)] += 1
    pd.testing.assert_frame_equal(model.predict(new, force=True)[["fat", "water"]], before)
    refused = finished(calibrated, "calibrate", spectra=1, target="fat", keep="high")
    assert refused["message"].startswith("“Keep only these ranges” takes")


def test_a_winner_is_kept_with_every_setting(calibrated, tmp_path):
    settings = {"target": ["fat", "water"], "target_unit": "%", "spec": "fat<=9", "cv": 4}
    methods = ["pls(n_components=1); pls(n_components=3)", "water:ridge"]
    page = done(calibrated, "compare", spectra=1, method=methods, keep="1150..1800", **settings)
    [form] = parsed(page["page"]).select("form.winner")
    done(calibrated, "calibrate", **filled(form))
    recipe = overtone.load(tmp_path / "work/0004-calibrate/fat-water.overtone").recipe
    crop = "crop(keep=1150..1800)"
    assert {f"fat:{crop}+pls(n_components=3)", f"water:{crop}+ridge"} <= set(recipe.method)
    assert (recipe.target_unit, recipe.spec, recipe.cv) == (("%", "%"), ("fat<=9.0",), 4)
    again = parsed(calibrated.get("/runs/1?like=3").text)
    assert again.select_one("[data-instead][name=method]")["value"] == "pls(n_components=3)"
    assert filled(again)["target_unit"] == ["%"]
    assert filled(again)["spec"] == ["fat<=9"]


def test_files_are_kept_added_and_taken_off(calibrated, file, tmp_path):
    client, spectra = calibrated, mixtures(samples=30, seed=1)
    parts = [("data", file(spectra[at : at + 10], f"{at}.csv")) for at in (0, 10, 20)]
    done(client, "validate", parts[:2], model=MODEL)
    form = parsed(client.get("/validate?like=3").text)
    assert [one.text for one in form.select("[data-kept]")] == ["0.csv", "10.csv"]
    done(client, "validate", **filled(form))
    done(client, "validate", parts[2:], **filled(form), without="data/0.csv")
    work = tmp_path / "work"
    assert WorkFolder(work).run(4).inputs == {"data": "0003-validate/data"}
    assert sorted(path.name for path in work.glob("0005*/data/*")) == ["10.csv", "20.csv"]
    assert sorted(path.name for path in work.glob("0003*/data/*")) == ["0.csv", "10.csv"]

    wrong = {"reference": ("lab.csv", "sample,ph\nX,1\n")}
    assert finished(client, "read", wrong, again=1)["state"] == "failed"
    assert "40 samples" in done(client, "read", again=6, without="reference/lab.csv")["page"]


def test_the_check_page_shows_what_would_go_wrong(client, file):
    spectra = mixtures(samples=40)
    dates = pd.date_range("2025-01-01", periods=40)
    table = spectra.table[["sample"]].assign(scanned=dates.astype(str), date=range(45000, 45040))
    lab = spectra.table[["sample", "fat"]].astype(str).assign(**{"storage day": range(40)})
    lab.loc[3, "fat"], lab.loc[28:, "sample"] = "8o.4", [f"X{n}" for n in range(12)]
    files = {"data": file(overtone.Spectra(spectra.values, spectra.axis, table), "a.csv")}
    page = parsed(
        done(client, "read", files | {"reference": ("lab.csv", lab.to_csv(index=False))})["page"]
    )
    assert [one["value"] for one in page.select("[name=target]")] == ["fat", "storage day"]
    assert [one.text for one in page.select(".faults li")] == [
        'lab.csv, row 5 (sample S003): fat is "8o.4"'
    ]
    assert "S038, S039" in page.text
    assert "X10, X11" in page.text


def test_from_traces_to_predictions(client, command, tmp_path, monkeypatch):
    write_pellets(folder := tmp_path / "flour", 20)
    traces = [("data", (path.name, path.read_bytes())) for path in (folder / "traces").iterdir()]
    for field in ("blank", "thickness"):
        traces.append((field, (f"{field}.csv", (folder / f"{field}.csv").read_bytes())))
    lab = {"reference": ("lab.csv", (folder / "lab.csv").read_bytes())}
    results = [
        done(client, "thz", traces, quantity="index"),
        done(client, "read", lab, again=1, quantity="index"),
        done(client, "calibrate", spectra=2, target="benzoic_acid", method="pls", cv=3),
        done(client, "predict", traces, model="0003-calibrate/benzoic_acid.overtone"),
    ]
    monkeypatch.chdir(tmp_path / "work")
    for result in results:
        assert command(*result["words"]).status == 0
    assert saved(client, 1, "spectra.csv").read() == Path("spectra.csv").read_bytes()
    repeated = pd.read_excel("predictions.xlsx", engine="calamine")["benzoic_acid"]
    assert np.allclose(pd.read_csv(saved(client, 4, "predictions.csv"))["benzoic_acid"], repeated)


def test_no_field_names_a_file_on_this_computer(calibrated, tmp_path):
    outside = str(tmp_path / "a.csv")
    for kind, field in (("read", "thickness"), ("calibrate", "test"), ("compare", "test")):
        assert calibrated.post(f"/runs/{kind}", data={field: outside}).status_code == 422
    for kind, field in (("calibrate", "like"), ("explore", "model")):
        message = finished(calibrated, kind, spectra=1, **{field: outside})["message"]
        assert message.startswith("Choose a model")


def test_a_cube_is_mapped(calibrated, tmp_path):
    spectra = mixtures(samples=12)
    header = "ENVI\nsamples = 4\nlines = 3\nbands = 80\ndata type = 5\ninterleave = bip\n"
    header += f"byte order = 0\nwavelength = {{{','.join(map(str, spectra.axis))}}}\n"
    cube = [("data", ("c.hdr", header)), ("data", ("c.img", spectra.values.tobytes()))]
    assert "map.png" in done(calibrated, "map", cube, model=MODEL)["page"]
    expected = overtone.load(tmp_path / "work" / MODEL).predict(spectra)["fat"]
    first_band = np.frombuffer(saved(calibrated, 3, "map.img").read(), "<f4")[:12]
    assert np.allclose(first_band, expected, equal_nan=True)


def test_closing_the_app_is_no_cancel(tmp_path):
    def endless():
        while True:
            progress.checkpoint()

    work = WorkFolder(tmp_path)
    with work.new("calibrate", "") as run:
        work.start(run, endless, True)
    work.close()
    assert WorkFolder(tmp_path).run(run.number).state == "interrupted"


@pytest.mark.parametrize(
    "address",
    ["/runs/x", "/a/b/c", "/runs/9/files/a", "/calibrate?like=9", "/predict?like=x", "/static/a"],
)
def test_a_bad_address_gets_a_page(client, address):
    answer = client.get(address, headers={"accept": "text/html"})
    assert answer.status_code == 404
    assert parsed(answer.text).h1.text == "Not found"
