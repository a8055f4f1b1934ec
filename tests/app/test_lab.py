"""The store, through the app's pages, Python and the command."""

import html
import io
import re
import shutil
import sqlite3
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from support import changed, finished, mixtures

import overtone
from overtone.app.pages import local_app
from overtone.lab import Lab, loop, schema
from overtone.lab.store import Store
from overtone.lab.versions import version_of
from overtone.line.endpoint import line_app
from overtone.web.guard import Access

RELEASED = Path(__file__).parents[1] / "released/work-folder-1"
HERE = "http://127.0.0.1:8350"


def post(client, address, files=None, **form):
    """The next page's text, or the message."""
    answer = client.post(address, data={"who": "Ana"} | form, files=files).json()
    if "number" in answer:
        while (status := client.get(f"/runs/{answer['number']}/status").json())[
            "state"
        ] == "running":
            time.sleep(0.01)
        answer = {"next": f"/runs/{answer['number']}", "error": status["message"]}
    return answer.get("error") or text(client, answer["next"])


def text(client, address):
    page = client.get(address).raise_for_status().text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def sheet(spectra, *columns):
    return {"reference": ("lab.csv", spectra.table[["sample", *columns]].to_csv(index=False))}


def routine(count, seed=1, **facts):
    names = [f"T{seed}x{number:03d}" for number in range(count)]
    return changed(mixtures(samples=count, seed=seed), sample=names, **facts)


@pytest.fixture
def lab(client, file, tmp_path):
    """With version 1 in use for Meat."""
    finished(client, "read", {"data": file(mixtures(), "old.csv")})
    finished(
        client,
        "calibrate",
        spectra=1,
        target="fat",
        method="pls(3)",
        spec="fat<=9",
        target_unit="%",
    )
    assert "Version 1 is in use" in post(client, "/versions/1/use", product="Meat", reason="First")
    return Lab(tmp_path / "work")


def test_a_release_takes_a_name_and_a_reason_is_logged_and_can_be_undone(client, lab, tmp_path):
    finished(client, "calibrate", spectra=1, target="fat", method="pls(4)")
    assert "your name" in post(client, "/versions/2/use", product="meat", reason="x", who=" ")
    assert "a reason" in post(client, "/versions/2/use", product="meat")
    assert "Name the product" in post(client, "/versions/2/use", reason="x")
    assert lab.versions()["state"].tolist() == ["in use", "draft"]
    post(client, "/versions/2/use", product=" MEAT ", reason="<b>Better</b>")
    assert lab.versions()["state"].tolist() == ["retired", "in use"]
    assert "not in use now" in post(client, "/versions/1/retire", reason="x")
    post(client, "/versions/2/retire", undo="true", reason="Worse", who="Bo")
    assert lab.versions()["state"].tolist() == ["in use", "retired"]
    assert set(lab.versions()["product"]) == {"Meat"}
    assert lab.log()["who"].tolist() == ["Ana", "Ana", "Bo"]
    assert "<b>Better" not in client.get("/log").text
    with Store(tmp_path / "work").connected() as db:
        for change in ("DELETE FROM log", "UPDATE log SET who = ''"):
            with pytest.raises(sqlite3.IntegrityError):
                db.execute(change)
    assert "No model in use" in post(client, "/versions/1/retire", reason="Lamp")
    assert "No model is in use" in post(client, "/measure")


def test_a_draft_says_so_wherever_it_marks_a_sample(client, lab, file):
    finished(client, "calibrate", spectra=1, target="fat", method="pls(4)", spec="fat<=99")
    data = {"data": file(routine(3), "a.csv")}
    page = finished(client, "predict", data, model="0003-calibrate/fat.overtone")["page"]
    assert "from a draft model" in page
    post(client, "/versions/2/use", product="Meat", reason="x")
    assert "By a draft model" in text(client, "/results?product=Meat&sample=x001")
    assert "measured by a draft model" in text(client, "/results/1")
    assert set(lab.results(product="meat")["version_state"]) == {"draft"}


def test_searches_agree_with_a_filter_of_all_results(client, lab, file, command, tmp_path):
    random, model = np.random.default_rng(0), lab.model(1)
    for seed, name in enumerate(["Träck 1.csv", "silo.csv"], start=1):
        days = pd.Timestamp("2026-03-01") + pd.to_timedelta(random.integers(0, 240, 40), "h")
        new = routine(40, seed, date=days.astype(str))
        new.table.loc[:2, "sample"] = ["7", '=a"b%', "17"]
        new.values[5] = np.cos(new.axis)
        assert "Out" in post(client, "/measure", {"data": file(new, name)})
    every = lab.results()
    given = every[every["file"] == "silo.csv"].sort_values("result")
    np.testing.assert_allclose(given["fat"], model.predict(new)["fat"])
    assert every["measured"].is_monotonic_increasing
    choices = {
        "sample": ["x01", "T2X", '=A"b%', "7", "none"],
        "file": ["TRÄCK", "silo"],
        "product": ["meat"],
        "mark": ["in", "out", "foreign"],
        "since": ["2026-03-04"],
        "until": ["2026-03-08"],
    }
    meets = {
        "sample": lambda t: (
            every["sample"].str.lower().map(lambda n: n == t or (len(t) > 2 and t.lower() in n))
        ),
        "file": lambda t: every["file"].str.lower().str.contains(t.lower()),
        "product": lambda t: every["product"] == "Meat",
        "mark": lambda t: every["mark"] == t,
        "since": lambda t: every["measured"].str[:10] >= t,
        "until": lambda t: every["measured"].str[:10] <= t,
    }
    for _ in range(60):
        search = {
            name: str(random.choice(own)) for name, own in choices.items() if random.random() < 0.4
        }
        rows = np.logical_and.reduce(
            [every["result"] > 0, *(meets[k](v) for k, v in search.items())]
        )
        assert lab.results(**search)["result"].tolist() == every["result"][rows].tolist(), search

    first = client.get("/results?product=Meat").text
    older = client.get(html.unescape(re.search(r'href="([^"]*before=\d+)"', first)[1])).text
    assert len(set(re.findall(r'href="/results/(\d+)"', first + older))) == 80
    assert "is no day" in text(client, "/results?since=March")
    export = client.get("/results.csv?sample=a%22b")
    assert "Meat_version_1_results-20" in export.headers["content-disposition"]
    row = pd.read_csv(io.StringIO(export.text)).iloc[0]
    assert row[["sample", "fat_unit", "fat_limits", "version"]].tolist() == [
        "'=a\"b%",
        "%",
        "at most 9",
        1,
    ]
    printed = command("lab", "results", "--folder", tmp_path / "work", "--mark", "foreign").out
    assert len(printed.splitlines()) == 3


def test_products_are_told_from_their_spectra(client, lab, file):
    def tilted(spectra):
        return overtone.Spectra(spectra.values[:, ::-1], spectra.axis, spectra.table, "nm")

    finished(client, "read", {"data": file(tilted(mixtures()), "other.csv")})
    finished(client, "calibrate", spectra=3, target=["fat", "kind"], method="pls")
    post(client, "/versions/2/use", product="Cheese", reason="x")
    new = routine(3)
    new.values[1], new.values[2] = new.values[1, ::-1], np.cos(new.axis)
    assert "Foreign 1 of 3" in post(client, "/measure", {"data": file(new, "a.csv")})
    found = lab.results()
    assert found["product"].tolist() == ["Meat", "Cheese", ""]
    assert found["mark"][1] in ("measured", "unusual")
    np.testing.assert_allclose(found["fat"][:2], new.table["fat"][:2], atol=0.3)
    assert all("Certificate" in text(client, f"/results/{number}") for number in (1, 2, 3))


def test_lab_values_join_the_right_result_or_none_does(client, lab, file):
    for day in ("2026-03-01", "2026-03-02"):
        new = changed(routine(2, date=day), sample=["Tank", f"B {day}"])
        post(client, "/measure", {"data": file(new, "a.csv")})

    def upload(content):
        return post(client, "/products/1/lab-values", {"reference": ("lab.csv", content)})

    assert "Tank was measured several times" in upload("sample,fat\nTank,3\n")
    assert '"8o.4" is no value' in upload(
        "sample,date,fat\ntank,2026-03-02,3\nb 2026-03-01,,8o.4\n"
    )
    assert "in g/kg" in upload("sample,fat,unit\nb 2026-03-01,30,g/kg\n")
    assert "several values" in upload("sample,fat\nb 2026-03-01,3\nb 2026-03-01,4\n")
    assert "no column headed fat" in upload("sample,oil\nb 2026-03-01,3\n")
    assert lab.results()["fat_lab"].isna().all()
    done = upload("Sample;Date;FAT\ntank;2026-03-02;3,5\nb 2026-03-01;;4\nZ;;1\n")
    assert "Found no result for Z" in done
    np.testing.assert_equal(lab.results()["fat_lab"].to_numpy(float), [np.nan, 4, 3.5, np.nan])
    post(client, "/results/2/lab-values", **{"value-2-0": "4,25", "was-2-0": "4.0"})
    assert "(no. 2) from 4.0 to 4.25." in lab.log()["what"].iloc[-1]
    assert "no new lab value" in post(client, "/results/3/lab-values")  # from an older page
    np.testing.assert_equal(
        lab.spectra("Meat").table["fat"].to_numpy(), [np.nan, 4.25, 3.5, np.nan]
    )


def test_a_name_that_comes_every_hour_needs_its_time(client, lab, file):
    hours = [f"2026-03-01 {hour:02d}:00" for hour in (8, 9, 10)]
    post(
        client, "/measure", {"data": file(changed(routine(3, date=hours), sample="Line"), "a.csv")}
    )
    for time_given, answer in {
        "": "several times",
        "13:00": "several times",
        "9:05": "Entered 1",
    }.items():
        given = {"reference": ("lab.csv", f"sample,date,fat\nLine,2026-03-01 {time_given},3\n")}
        assert answer in post(client, "/products/1/lab-values", given)
    assert lab.results()["fat_lab"].notna().tolist() == [False, True, False]


def test_scans_that_are_stored_twice_count_once_and_share_lab_values(client, lab, file, tmp_path):
    new = mixtures(samples=12, scans=2, seed=1)
    new = changed(new, sample=[f"New {name}" for name in new.names], date="2026-03-01 08:00")
    data, model = {"data": file(new, "a.csv")}, "0002-calibrate/fat.overtone"
    finished(client, "predict", data, model=model, per_scan="true")
    for _ in range(2):
        post(client, "/measure", data)
    page = post(client, "/products/1/lab-values", sheet(new, "fat"))
    assert "in 12 points, 12 with a lab value" in page
    post(client, "/measure", data)
    post(client, "/results/60/lab-values", **{"value-60-0": "5.123456789"})
    assert lab.results().set_index("result")["fat_lab"][[36, 48, 60]].eq(5.123456789).all()
    for address in ("/results/36", "/results"):
        assert " 5.1235 " in text(client, address)  # beside a prediction with three decimals
    store = Store(tmp_path / "work")
    _, taken = loop.update_data(store, version_of(store, 1))
    np.testing.assert_allclose(taken.values, new.values)
    assert len(lab.spectra("Meat")) == 24
    assert taken.table["fat"].tolist()[-2:] == [5.123456789] * 2


def test_a_lab_value_does_not_join_another_sample_of_its_name(client, lab, file):
    new = routine(12)
    low, high = (new[[row]] for row in np.argsort(new.table["fat"].to_numpy())[[3, -3]])

    def upload(content):
        return post(client, "/products/1/lab-values", {"reference": ("lab.csv", content)})

    for one, lot in ((low, 7), (high, 8)):
        assert "It names Silo" in upload("sample,lot,fat\nSilo,8,3\n")
        post(client, "/measure", {"data": file(changed(one, sample="Tank"), "a.csv")})
        post(client, "/measure", {"data": file(changed(one, sample="Silo", lot=lot), "a.csv")})

    assert "different samples" in upload("sample,fat\nTank,3\n")
    assert "lot 8" in upload("sample,fat\nSilo,3\n")
    assert "no result for Silo 9" in upload("sample,Lot,fat\nSilo,8,4\nSilo,7,3\nSilo,9,5\n")
    np.testing.assert_equal(lab.results()["fat_lab"].to_numpy(float), [np.nan, 3, np.nan, 4])


def test_slips_in_a_sheet_are_named_and_measuring_tells_of_the_alarm(client, lab, file):
    finished(client, "calibrate", spectra=1, target=["fat", "kind"], method="pls", target_unit="%")
    post(client, "/versions/2/use", product="Meat", reason="x")
    new = routine(3)
    assert "has an alarm" not in post(client, "/measure", {"data": file(new, "a.csv")})
    fat = new.table["fat"]
    rows = f"knid\nT1x000,{fat[0]},a\nT1x001,352,a\n"
    for header, answer in {
        "Fat (g/kg)": "has no column headed fat (%)",
        "Fat [%]": "predicted: 352 for fat of T1x001 (no. 2). Found no column headed kind.",
    }.items():
        given = {"reference": ("lab.csv", f"sample,{header},{rows}")}
        assert answer in post(client, "/products/1/lab-values", given)
    assert "Meat has an alarm" in post(client, "/measure", {"data": file(routine(1, 2), "b.csv")})
    assert '"type": "date"' not in client.get("/products/1").text  # all are of one day


def test_a_model_with_other_limits_can_be_another_product(client, lab, file):
    finished(client, "specify", model="0002-calibrate/fat.overtone", spec="fat<=3")
    finished(
        client,
        "predict",
        {"data": file(routine(2), "a.csv")},
        model="0003-specify/fat-limits.overtone",
    )
    assert len(lab.results(product="Meat", sample="T1x")) == 2
    post(client, "/versions/2/use", product="Lean meat", reason="x")
    assert lab.versions()["state"].tolist() == ["in use"] * 2
    assert [len(lab.results(product=name, sample="T1x")) for name in ("Meat", "Lean meat")] == [
        0,
        2,
    ]


def test_health_needs_evidence_and_updates_build_on_each_other(
    client, lab, file, command, tmp_path, monkeypatch
):
    def analysed(seed, bias):
        new = routine(24, seed)
        post(client, "/measure", {"data": file(new, "today.csv")})
        return post(
            client,
            "/products/1/lab-values",
            sheet(changed(new, fat=new.table["fat"] + bias), "fat"),
        )

    post(client, "/measure", {"data": file(routine(24, 9), "today.csv")})  # with its own fat column
    assert "In control" not in text(client, "/")
    assert "needs lab values" in post(client, "/products/1/update")
    assert "✓ In control" in analysed(1, 0)
    assert "✕ Alarm" in analysed(2, 1)
    assert client.get("/products/1/reports/validation").status_code == 200
    assert "T9x" in client.get("/products/1/suggested.csv").text
    assert "On 48 new samples" in post(client, "/products/1/update")
    assert "Not shown yet" in post(client, "/versions/2/use", reason="Shift")
    assert "no lab value since" in post(client, "/products/1/update")
    analysed(3, 1)
    assert "On 24 new samples" in post(client, "/products/1/update")
    assert lab.model(3).target().evidence.samples == 60 + 72
    assert lab.model(3).target().specification.most == 9
    monkeypatch.chdir(tmp_path / "work")
    line = re.search(r'id="command">(.*?)<', client.get("/runs/6?report=true").text)[1]
    assert command(*line.split()[1:]).status == 0
    pd.testing.assert_frame_equal(
        *(m.predict(routine(3)) for m in (overtone.load("fat.overtone"), lab.model(3)))
    )


def test_a_model_from_elsewhere_is_one_version_and_can_be_given_its_data(client, file, tmp_path):
    overtone.calibrate(mixtures(), "fat", method="pls(3)").save(tmp_path / "m.overtone")
    model = {"model_file": ("m.overtone", (tmp_path / "m.overtone").read_bytes())}
    assert "is damaged" in post(client, "/versions", {"model_file": ("m.overtone", "x")})
    assert all("Version 1" in post(client, "/versions", model) for _ in range(2))
    assert client.get("/predict").text.count('.overtone"') == 1
    post(client, "/versions/1/use", product="Meat", reason="x")
    post(client, "/measure", {"data": file(routine(12), "a.csv")})
    post(client, "/products/1/lab-values", sheet(routine(12), "fat"))
    assert "without its calibration data" in post(client, "/products/1/update")
    post(client, "/versions/1/data", {"data": file(mixtures(), "old.csv")})
    assert "On 12 new samples" in post(client, "/products/1/update")


def test_only_what_nothing_needs_is_deleted(client, lab, file, tmp_path, monkeypatch):
    finished(client, "calibrate", spectra=1, target="fat", method="pls(4)")
    finished(
        client, "predict", {"data": file(routine(6), "a.csv")}, model="0002-calibrate/fat.overtone"
    )
    assert "used by no. 3 and 2" in post(client, "/runs/1/delete").replace("3, 2", "3 and 2")
    assert "Predictions" in text(client, "/history?words=A.CSV+meat")
    assert "Calibration of" not in text(client, "/history?words=a.csv")
    assert all("Deleted no." in post(client, f"/runs/{number}/delete") for number in (4, 3))
    assert "record of Meat, version 1" in post(client, "/runs/2/delete")
    assert sorted(path.name for path in (tmp_path / "work").glob("*-*/")) == [
        "0001-read",
        "0002-calibrate",
    ]
    assert (len(lab.results()), len(lab.versions())) == (6, 1)
    assert (
        'value="">Choose a model' in client.get("/predict?model=0003-calibrate/fat.overtone").text
    )
    assert (
        "No. 5" in finished(client, "calibrate", spectra=1, target="fat", method="pls(5)")["page"]
    )
    assert lab.versions()["version"].tolist() == [1, 3]

    post(client, "/products/1/lab-values", sheet(routine(6)[:1], "fat"))
    monkeypatch.setattr(loop, "LATEST", 2)
    assert "spectra of 3 results" in post(client, "/storage/spectra", day="2999-01-01")
    assert lab.spectra("Meat").names.tolist() == ["T1x000", "T1x004", "T1x005"]
    assert len(lab.results()) == 6


def test_a_backup_restores(client, lab, file, command, tmp_path):
    post(client, "/measure", {"data": file(routine(6), "a.csv")})
    post(client, "/products/1/lab-values", sheet(routine(6), "fat"))
    assert "Wrote the backup" in post(client, "/storage/backup")
    (backup,) = (tmp_path / "work/backups").iterdir()
    assert "is not empty" in command("lab", "restore", backup, "--folder", tmp_path / "work").err
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    assert (
        "no whole backup"
        in command("lab", "restore", tmp_path / "cut.zip", "--folder", tmp_path / "new").err
    )
    assert command("lab", "restore", backup, "--folder", tmp_path / "new").status == 0
    pd.testing.assert_frame_equal(Lab(tmp_path / "new").results(), lab.results())
    with TestClient(local_app(tmp_path / "new", Access()), HERE) as restored:
        assert "Calibration of fat" in text(restored, "/runs/2")
        assert "On 6 new samples" in post(restored, "/products/1/update")


@pytest.mark.parametrize("deleted", [None, "0001-read", "0002-calibrate"])
def test_a_released_work_folder_opens_whole_and_unaltered(tmp_path, deleted):
    work = shutil.copytree(RELEASED, tmp_path / "work")
    if deleted:  # as its manual advised
        shutil.rmtree(work / deleted)
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in work.rglob("*.*")}
    for _ in range(2):
        with TestClient(local_app(work, Access()), HERE) as client:
            assert "fat (adjusted), by mean-scans+pls" in text(client, "/")
            assert "11.44" in text(client, "/results?sample=f&mark=out&file=new&until=2027-01-02")
            assert "at least 3 and at most 11" in text(client, "/results/6")
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in before} == before
    lab, then = Lab(work), pd.read_csv(work / "0004-predict/predictions.csv")
    assert lab.results()["mark"].tolist() == then["specification"].tolist()
    if not deleted:
        np.testing.assert_allclose(lab.results()["fat"], then["fat"], rtol=1e-15)
        with TestClient(local_app(work, Access()), HERE) as client:
            post(client, "/versions/1/use", product="Meat", reason="As before")
            new = overtone.read(work / "0004-predict/data/new.csv")
            post(client, "/products/1/lab-values", sheet(new, "fat"))
            assert "On 8 new samples" in post(client, "/products/1/update")


def test_a_migration_is_whole_or_not_begun_and_a_later_format_is_refused(tmp_path, monkeypatch):
    Store(tmp_path)
    schema.MIGRATIONS.append("CREATE TABLE later (x); nonsense")
    try:
        with pytest.raises(overtone.OvertoneError, match="cannot be used"):
            Store(tmp_path)
        schema.MIGRATIONS[-1] = "CREATE TABLE later (x)"
        assert Store(tmp_path).rows("SELECT * FROM later") == []
    finally:
        schema.MIGRATIONS.pop()
    with pytest.raises(overtone.OvertoneError, match="too new"):
        Lab(tmp_path)


def test_the_endpoint_stores_what_it_answers(lab, tmp_path):
    new, work = mixtures(samples=3, scans=2), tmp_path / "work"
    body = {"axis": new.axis.tolist(), "spectra": new.values.tolist(), "samples": list(new.names)}
    line = TestClient(line_app([work / "0002-calibrate/fat.overtone"], Access(), work), HERE)
    answer = pd.DataFrame(line.post("/predict", json=body).json()["predictions"])
    assert lab.results()["fat"].tolist() == answer["fat"].tolist()
    assert set(lab.results()["version_state"]) == {"in use"}
    np.testing.assert_array_equal(lab.spectra("Meat").values, new.values)


def test_the_lab_s_pages_keep_the_rules_of_access(tmp_path):
    token = "a-token-of-some-length"
    app = local_app(tmp_path, Access(token=token))
    client, known = TestClient(app, HERE), {"authorization": f"Bearer {token}"}
    for route in (route for route in app.routes if getattr(route, "methods", None)):
        address, method = re.sub(r"{\w+}", "1", route.path), min(route.methods)
        assert client.request(method, address).status_code == 401
        for header in ({"origin": "http://other.test"}, {"host": "other.test"}):
            assert client.request(method, address, headers=known | header).status_code == 403
        assert client.request(method, address, headers=known).status_code < 500
    for address in ("/lab.sqlite", "/backups", "/results/" + "9" * 30):
        assert client.get(address, headers=known).status_code in (404, 422)


def test_what_needs_a_look_is_on_the_page_with_the_digits_that_show_why(client, lab, file):
    new = routine(320)
    new.values[-1] = np.cos(new.axis)
    lower = lab.model(1).predict(new[:1])["lower"][0]
    page = finished(
        client, "predict", {"data": file(new, "a.csv")}, model="0002-calibrate/fat.overtone"
    )
    assert "T1x319" in page["page"]
    limit = round(lower + 0.001, 3)
    finished(client, "specify", model="0002-calibrate/fat.overtone", spec=f"fat>={limit}")
    made = "0004-specify/fat-limits.overtone"
    page = finished(client, "predict", {"data": file(new[:1], "a.csv")}, model=made)["page"]
    assert "Borderline" in page
    assert float(re.search(r">([\d.]+) to ", page)[1]) < limit
