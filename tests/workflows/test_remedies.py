"""The remedy that `validate` and `monitor` advise. As a script, it prints the rates."""

import html
import json
import re
import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from support import changed, finished, product

import overtone
from overtone import Spectra
from overtone.app.pages import local_app
from overtone.notes import collected_notes
from overtone.web.guard import Access

WANTED = {"sound": {None}, "offset": {"bias", "slope"}, "interferent": {"update"}}


def season(kind, count, seed):
    """The model's error for fat is about 0.3."""
    spectra = product(count, seed, interferent=0.3 * (kind == "interferent"))
    return changed(spectra, fat=spectra.table["fat"] + 0.6 * (kind == "offset"))


def series(*parts):
    table = pd.concat([part.table for part in parts], ignore_index=True)
    table["date"] = pd.date_range("2026-01-01", periods=len(table)).astype(str)
    return Spectra(np.vstack([part.values for part in parts]), parts[0].axis, table, "nm")


def model_of(seed=0, targets="fat"):
    return overtone.calibrate(product(80, seed), targets, method="pls(3)", cv=5).model


def remedies(models):
    found = {(job, kind): Counter() for job in ("validate", "monitor") for kind in WANTED}
    for seed in range(models):
        model, before = model_of(seed), product(60, 1000 + seed)
        for kind in WANTED:
            new = season(kind, 30, 2000 + seed)
            found["validate", kind][overtone.validate(model, new).remedy] += 1
            found["monitor", kind][overtone.monitor(model, series(before, new)).remedy] += 1
    return found


def test_the_remedy_suits_the_fault():
    for (job, kind), counts in remedies(20).items():
        assert sum(counts[remedy] for remedy in WANTED[kind]) >= 17, (job, kind, counts)


def test_a_typing_error_or_a_fault_that_has_passed_needs_no_remedy():
    model, sound = model_of(), product(60, 1)
    typo = changed(sound, fat=sound.table["fat"].mask(sound.table.index == 58, 99))
    spell = series(product(20, 2), season("offset", 15, 3), product(25, 4))
    for spectra in (series(typo), spell):
        result = overtone.monitor(model, spectra)
        assert (result.in_control, result.remedy, result.to_dict()["advice"]) == (False, None, None)


def test_an_alarm_in_a_numbered_week_is_dated_by_that_week():
    spectra = series(product(20, 2), season("offset", 15, 3), product(25, 4))
    weekly = changed(spectra, week=[1] * 20 + [2] * 15 + [3] * 25)
    text = overtone.monitor(model_of(), weekly, time="week").to_dict()["verdict"]["text"]
    assert "The first was at week 2:" in text
    assert "lasted up to the latest point" in text


def test_foreign_spectra_are_not_corrected_since_they_would_still_get_no_value():
    new = season("offset", 30, 1)
    result = overtone.validate(model_of(), replace(new, values=new.values + 0.1 * np.sin(new.axis)))
    assert result.remedy == "update"
    assert "30 of these measurements are foreign" in result.to_dict()["advice"]["text"]


def advised(command, *words):
    """Runs what is advised, as the terminal shows it, and gives the last file that it writes."""
    lines = [line for line in command(*words).out.splitlines() if line.startswith("overtone ")]
    assert lines == json.loads(command(*words, "--json").out)["advice"]["commands"]
    for line in lines:
        done = command(*shlex.split(line)[1:])
        assert done.status == 0, (line, done.err)
    return shlex.split(lines[-1])[-1]


def test_the_advised_correction_uses_only_the_points_since_the_change(command):
    model_of(targets=["fat", "water"]).save("my model.overtone")
    spectra = series(product(60, 1), season("offset", 30, 2))[::-1]
    spectra.table.rename(columns={"fat": "Fat %"})[["sample", "Fat %"]].to_csv("lab's.csv")
    overtone.write(replace(spectra, table=spectra.table.drop(columns="fat")), "new data.csv")
    reading = ["--reference", "lab's.csv", "--lab-column", "fat:Fat %"]
    file = advised(command, "monitor", "my model.overtone", "new data.csv", *reading)
    fat, water = (target.evidence.changes for target in overtone.load(file).targets)
    assert (fat[0].intercept, water) == (pytest.approx(0.6, abs=0.15), ())
    assert advised(command, "monitor", "my model.overtone", "new data.csv", *reading) != file


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("old.csv --test last:0.2", "new.csv"),
        ("all.csv --where set=old", "all.csv --where set=new"),
        ("all.csv --where set=old --group lot", "scans.csv --reference lab.csv"),
        ("all.csv --test set=new", "all.csv --where set=new"),
    ],
)
def test_the_advised_update_learns_from_old_and_new(command, old, new):
    before, after = product(80, 0), season("interferent", 30, 1)
    if "--test set" in old:  # a model that fails its own test set would be unusable
        after = changed(product(30, 1), fat=product(30, 1, lab_error=0.6).table["fat"])
    both = changed(series(before, after), set=["old"] * 80 + ["new"] * 30, lot=np.arange(110) // 5)
    scans = replace(after, table=after.table[["sample"]])
    for name, spectra in {"old": before, "new": after, "all": both, "scans": scans}.items():
        overtone.write(spectra, f"{name}.csv")
    after.table.to_csv("lab.csv", index=False)
    command("calibrate", *old.split(), "--target", "fat", "--method", "pls", "--report", "none")
    file = advised(command, "validate", "fat.overtone", *new.split(), "--report", "none")
    assert overtone.load(file).target().evidence.samples == 110


@pytest.mark.parametrize(("job", "known"), [("monitor", 0), ("monitor", 4), ("validate", 4)])
def test_with_too_few_lab_values_samples_are_picked_first(command, job, known):
    model_of().save("m.overtone")
    new = product(40, 1, interferent=1.5)
    overtone.write(changed(new, fat=new.table["fat"][:known]), "new.csv")
    assert len(pd.read_csv(advised(command, job, "m.overtone", "new.csv"))) == 10


@pytest.mark.parametrize("kind", ["offset", "interferent"])
@pytest.mark.parametrize("is_on_file", [True, False])
def test_python_is_advised_in_python(kind, is_on_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old, spectra = product(80, 0), season(kind, 30, 1)
    if is_on_file:
        overtone.write(old, "old.csv")
        overtone.write(spectra, "new.csv")
        old, spectra = overtone.read("old.csv"), overtone.read("new.csv", unit="nm")
    model = overtone.calibrate(old, "fat", method="pls").model
    lines = overtone.validate(model, spectra).to_dict()["advice"]["commands"]
    names = {} if is_on_file else {"spectra": spectra, "old_data": old}
    exec("\n".join(lines), {"overtone": overtone, "model": model, **names})
    (file,) = tmp_path.glob("*.overtone")
    after, before = (overtone.validate(one, season(kind, 60, 2)).tests for one in (file, model))
    assert after.rmse < 0.7 * before.rmse


def test_the_command_that_the_app_advises_runs(command, tmp_path):
    for name, spectra in (("old", product(80, 0)), ("new", season("interferent", 30, 1))):
        overtone.write(replace(spectra, table=spectra.table[["sample"]]), f"{name}.csv")
        spectra.table.to_csv(f"{name} lab.csv", index=False)

    def files(name):
        own = {"data": Path(f"{name}.csv"), "reference": Path(f"{name} lab.csv")}
        return {field: (path.name, path.read_bytes()) for field, path in own.items()}

    with TestClient(local_app(tmp_path / "work", Access()), "http://127.0.0.1:8350") as client:
        finished(client, "read", files("old"))
        finished(client, "calibrate", spectra=1, target=["fat", "water"], method="pls")
        (model,) = (path.relative_to("work") for path in Path("work").glob("*/*.overtone"))
        finished(client, "validate", files("new"), model=model.as_posix())
        page = client.get("/runs/3/files/report.html").text
    lines = html.unescape(re.search(r"<pre>(overtone .*?)</pre>", page, re.S)[1]).splitlines()
    assert [command(*shlex.split(line)[1:]).status for line in lines] == [0, 0, 0]


if __name__ == "__main__":
    with collected_notes(quiet=True):
        for case, counts in remedies(300).items():
            print(*case, {remedy: f"{count / 300:.1%}" for remedy, count in counts.most_common()})
