"""From traces to a model, and from new traces to its predictions."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from support import changed, shared

import overtone
from overtone import OvertoneError
from overtone.line import watch
from overtone.line.endpoint import line_app
from overtone.terahertz import Measurement, Trace
from overtone.terahertz.simulation import write_pellets
from overtone.web.guard import Access

TARGET = "benzoic_acid"
PELLET = {"blank_thickness": 0.2, "blank_index": 1.1}


@pytest.fixture(scope="module")
def flour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flour")
    write_pellets(folder / "old", 30)
    write_pellets(folder / "new", 12, seed=1)
    return folder


def given(folder, **more):
    return {"blank": folder / "blank.csv", "thickness": folder / "thickness.csv", **more}


def words(folder):
    return [str(folder / "traces"), *(f"--{key}={path}" for key, path in given(folder).items())]


def model_of(folder, **more):
    spectra = overtone.read_traces(
        folder / "traces", reference=folder / "lab.csv", **given(folder, **more)
    )
    return overtone.calibrate(spectra, TARGET, method="pls", cv=3).model


def predicted(command, *arguments):
    result = command("predict", *arguments)
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out))


def test_two_commands_go_from_traces_to_predictions_on_new_traces(flour, command):
    lab = [f"--reference={flour / 'old/lab.csv'}", f"--target={TARGET}", "--method=pls"]
    assert command("calibrate", *words(flour / "old"), *lab, "-o", "m.overtone").status == 0
    table = predicted(command, "m.overtone", *words(flour / "new"))
    truth = pd.read_csv(flour / "new/lab.csv")
    assert table["sample"].tolist() == truth["sample"].tolist()
    assert table[TARGET].to_numpy() == pytest.approx(truth[TARGET], abs=0.6)
    assert table["file"][0] == "P001.csv"
    assert "absorption, against the empty beam" in command("inspect", "m.overtone").out


@pytest.mark.parametrize("settings", [{"quantity": "index"}, PELLET])
def test_a_folder_of_models_with_other_bands_takes_traces(flour, command, settings):
    old = flour / "old"
    whole = overtone.read_traces(
        old / "traces", reference=old / "lab.csv", **given(old, **settings)
    )
    Path("models").mkdir()
    for name, kept, factor in (("a", whole.axis > 0.4, -3), ("flour", whole.axis < 2.3, 1)):
        own = replace(whole, values=factor * whole.values[:, kept], axis=whole.axis[kept])
        overtone.calibrate(own, TARGET, method="pls", cv=3).save(f"models/{name}.overtone")
    table = predicted(command, "models", *words(flour / "new"))
    alone = predicted(command, "models/flour.overtone", *words(flour / "new"))
    assert set(table["product"]) == {"flour"}
    assert table[TARGET].to_numpy() == pytest.approx(alone[TARGET], abs=1e-3)
    model_of(old).save("models/plain.overtone")
    assert "differ in their quantity" in command("predict", "models", *words(flour / "new")).err


def test_a_model_is_updated_and_validated_on_traces(flour, command):
    model_of(flour / "old", quantity="index").save("m.overtone")
    assert overtone.load("m.overtone").made.reading.blank == str(flour / "old/blank.csv")
    new = [*words(flour / "new"), f"--reference={flour / 'new/lab.csv'}"]
    assert command("validate", "m.overtone", *new).status == 0
    assert command("calibrate", *new, "--like=m.overtone", "-o", "new.overtone").status == 0
    made = overtone.load("new.overtone").made
    assert made.extraction.quantity == "index"
    assert "quantity" not in made.history[-1].done


@pytest.mark.parametrize("settings", [{"quantity": "index"}, PELLET])
def test_a_model_of_a_converted_table_knows_the_settings(flour, command, settings):
    old, new = flour / "old", flour / "new"
    overtone.write(overtone.thz(old / "traces", **given(old, **settings)).spectra, "old.csv")
    spectra = overtone.read("old.csv", reference=old / "lab.csv")
    model = overtone.calibrate(spectra, TARGET, method="crop(keep=1-2.5)+pls", cv=3).model
    model.save("m.overtone")
    by_hand = model.predict(overtone.thz(new / "traces", **given(new, **settings)).spectra)
    table = predicted(command, "m.overtone", *words(new))
    assert table[TARGET].to_numpy() == pytest.approx(by_hand[TARGET], abs=1e-3)


def test_another_kind_of_blank_is_refused(flour):
    new = overtone.read_traces(flour / "new/traces", **given(flour / "new", **PELLET))
    with pytest.raises(OvertoneError, match=r"against a reference pellet of 0\.2 mm .* empty beam"):
        model_of(flour / "old").predict(new)


def test_a_faint_trace_is_flagged_and_leaves_the_others_as_they_were(flour, tmp_path):
    model, new = model_of(flour / "old"), shutil.copytree(flour / "new", tmp_path / "new")
    before = model.predict(overtone.read_traces(new / "traces", model=model, **given(new)))
    trace = pd.read_csv(new / "traces/P001.csv")
    trace.iloc[:, 1] += np.random.default_rng(0).normal(0, 0.01, len(trace))
    trace.to_csv(new / "traces/P001.csv", index=False)
    assert overtone.thz(new / "traces", **given(new)).spectra.axis[-1] < model.axis[-1] - 0.5
    after = model.predict(overtone.read_traces(new / "traces", model=model, **given(new)))
    assert after["flag"][0].startswith("foreign")
    assert after[TARGET][1:].to_numpy() == pytest.approx(before[TARGET][1:], abs=1e-3)


@pytest.mark.parametrize("header", ["Time (ps),Signal", "Time_abs/ps,E", "time,field", ""])
def test_traces_are_never_read_as_spectra(flour, command, header):
    model_of(flour / "old").save("m.overtone")
    lines = (flour / "new/traces/P001.csv").read_text().splitlines()[1:]
    Path("a.csv").write_text("\n".join([header, *lines]).strip())
    result = command("predict", "m.overtone", "a.csv")
    assert result.status != 0
    assert "--blank" in result.err


def test_a_dotthz_file_needs_no_option(command):
    result = command("explore", str(shared("data/thz/PLA_DR.thz")), "--report=none")
    assert result.status == 0, result.err
    assert "0.1–0.16 THz, the absorption of PLA_0.91mm" in result.err


def test_a_band_that_seems_to_amplify_is_left_out(simulated):
    blank, sample = simulated.record(), simulated.record(simulated.Slab(1.0))
    frequency = np.fft.rfftfreq(len(blank.time), 0.05)
    weakened = np.fft.rfft(blank.field) * (1 - 0.6 / (1 + (frequency / 0.3) ** 8))
    sound = Measurement("A", sample, blank, 1.0)
    result = overtone.thz([replace(sound, blank=Trace(blank.time, np.fft.irfft(weakened)))])
    assert 0.3 < result.spectra.axis[0] < 0.4
    assert result.spectra.values.min() > -6
    assert overtone.thz([sound]).spectra.axis[0] < 0.11


def test_traces_that_seem_to_amplify_throughout_are_not_usable(flour):
    new, settings = flour / "new/traces", given(flour / "new", thickness=0.1)
    assert "Not usable" in str(overtone.thz(new, **settings))
    with pytest.raises(OvertoneError, match="No band of P001"):
        overtone.read_traces(new, **settings)


def test_the_endpoint_takes_traces_as_predict_does(flour, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, new = model_of(flour / "old", **PELLET), flour / "new"
    model.save("m.overtone")
    client = TestClient(line_app([tmp_path], Access("127.0.0.1", None)), "http://127.0.0.1")
    traces = sorted((new / "traces").iterdir())[:3]

    def post(sent=traces, data=None, query="?model=m", **files):
        parts = [*(("files", path) for path in sent), *files.items()]
        parts = [(field, (path.name, path.read_bytes())) for field, path in parts]
        return client.post(f"/predict/files{query}", files=parts, data=data).json()

    def check(answer, sent=traces, **settings):
        wanted = model.predict(overtone.read_traces(sent, model=model, **settings))
        found = pd.DataFrame(answer["predictions"])
        for column in ("sample", "flag", "thickness_mm", "file"):
            assert found[column].tolist() == wanted[column].tolist()
        assert found["distance"].to_numpy() == pytest.approx(wanted["distance"])

    blank, table = given(new).values()
    for query in ("?model=m", ""):
        check(post(query=query, **given(new)), **given(new))
    texts = {"thickness": "1010 um", "blank-index": "1,15"}
    check(
        post(traces[:1], texts, blank=blank),
        traces[:1],
        blank=blank,
        thickness=1.01,
        blank_index=1.15,
    )
    assert "no blank for P001" in post(thickness=table)["error"]
    assert "as a file" in post(data={"blank": str(blank)}, thickness=table)["error"]
    assert "not a number" in post(data={"thickness": str(table)}, blank=blank)["error"]
    real = [shared("data/thz/Lactose.thz")]
    check(post(real), real)


@pytest.mark.parametrize("names", [["A", "B", "C"], [1, 2, 3]])
def test_spectra_are_never_read_as_traces(flour, command, names):
    new = flour / "new"
    spectra = overtone.read_traces(new / "traces", **given(new))[:3]
    overtone.write(changed(spectra, sample=names), "table.csv")
    result = command("explore", "table.csv", *words(new)[1:])
    assert "table.csv holds spectra, and no trace" in result.err


def test_a_folder_of_traces_is_counted_and_its_blank_named(flour, command):
    model_of(flour / "old").save("m.overtone")
    text = " ".join(command("inspect", "m.overtone").out.split())
    assert "P003.csv and 27 more" in text
    assert all(name in text for name in ("blank.csv", "thickness.csv", "lab.csv"))


def test_a_dotthz_file_must_hold_its_own_data(flour, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trace = np.loadtxt(flour / "new/blank.csv", delimiter=",", skiprows=1)
    with h5py.File("other.h5", "w") as other, h5py.File("a.thz", "w") as file:
        other["trace"] = trace
        file["A/Sample"] = h5py.ExternalLink("other.h5", "trace")
    with pytest.raises(OvertoneError, match="only points to data"):
        overtone.thz("a.thz")


def test_a_watch_passes_over_the_blank_in_its_folder(flour, command, monkeypatch):
    model_of(flour / "old").save("m.overtone")
    Path("in").mkdir()
    for name in ("blank.csv", "thickness.csv", "traces/P001.csv"):
        shutil.copy(flour / "new" / name, "in")
    files = [watch._File(path, watch._stamp(path), -np.inf, 0) for path in Path("in").iterdir()]
    monkeypatch.setattr(watch, "_settled", lambda *_: files)
    command("predict", "m.overtone", "--watch", "in", *words(Path("in"))[1:], "-o", "log.csv")
    assert pd.read_csv("log.csv")["sample"].tolist() == ["P001"]
