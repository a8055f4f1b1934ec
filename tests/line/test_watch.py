import multiprocessing
import os
import random
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import mixtures

import overtone
from overtone import OvertoneError, progress
from overtone.line import watch as watching
from overtone.options.jobs import PredictOptions

SPECTRA = mixtures(seed=1)


@pytest.fixture(scope="module")
def model():
    return overtone.calibrate(mixtures(), "fat", method="pls", spec="fat<=9").model


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, seconds in {"POLL": 0.01, "SETTLE": 0.03, "PATIENCE": 0.2}.items():
        monkeypatch.setattr(watching, name, seconds)
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans"


@contextmanager
def running(model, folder, output, read=overtone.read):
    stop = threading.Event()

    def run():
        with suppress(progress.Stopped), progress.stopped_by(stop):
            watching.watch_folder(model, folder, output, read, PredictOptions())

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def lines(output):
    return output.read_bytes().count(b"\n") if output.exists() else 0


def rows(output, count):
    until(lambda: lines(output) > count)
    return pd.read_csv(output)


def scan_text(row):
    return "".join(f"{x},{y}\n" for x, y in zip(SPECTRA.axis, SPECTRA.values[row], strict=True))


def test_rows_are_those_of_predict_and_a_bad_file_stops_nothing(model, folder):
    output = folder / "out.csv"  # among the scans, where it must not be taken for one
    (folder / "bad.spc").write_bytes(b"not a spectrum")
    with running(model, folder, output):
        assert rows(output, 1)["flag"][0].startswith(f"unreadable: {folder / 'bad.spc'}")
        overtone.write(SPECTRA[:20], folder / "=Müller.csv")
        rows(output, 21)
    with running(model, folder, output):
        os.utime(folder / "=Müller.csv")
        (folder / "last.csv").write_text(scan_text(20))
        table = rows(output, 22)
    expected = model.predict(SPECTRA[:20])
    assert list(table["file"]) == ["bad.spc", *["'=Müller.csv"] * 20, "last.csv"]
    assert np.allclose(table[["fat", "upper"]][1:21], expected[["fat", "upper"]])
    assert list(table["specification"][1:21]) == list(expected["specification"])
    assert output.read_bytes().startswith(b"\xef\xbb\xbfsample,")


def test_it_waits_for_a_file_that_is_half_written(model, folder, monkeypatch):
    monkeypatch.setattr(watching, "PATIENCE", 600)
    output, text, tried = folder.parent / "out.csv", scan_text(0), []
    (folder / "A.csv").write_text(text[: len(text) // 2])
    with running(model, folder, output, lambda paths: (overtone.read(paths), tried.append(1))[0]):
        until(lambda: tried)
        (folder / "A.csv").write_text(text)
        table = rows(output, 1)
    assert np.allclose(table["fat"], model.predict(SPECTRA[0])["fat"])


def test_a_table_that_grows_or_is_written_over_gives_only_its_new_rows(model, folder):
    output = folder.parent / "out.csv"
    with running(model, folder, output):
        for count, part in ((2, SPECTRA[:2]), (5, SPECTRA[:5]), (7, SPECTRA[5:7])):
            overtone.write(part, folder / "today.csv")
            table = rows(output, count)
    assert list(table["sample"]) == list(SPECTRA.names[:7])


def test_an_output_cut_anywhere_is_completed(model, folder):
    output = folder.parent / "out.csv"
    for number in range(2):
        overtone.write(SPECTRA[3 * number : 3 * number + 3], folder / f"{number}.csv")
    with running(model, folder, output):
        rows(output, 6)
    whole = output.read_bytes()
    first = whole.index(b"\n")
    anywhere = random.Random(0).sample(range(first, len(whole)), 8)
    for cut in [0, first, len(whole) - 2, len(whole) - 1, *anywhere]:
        output.write_bytes(whole[:cut])
        with running(model, folder, output):
            rows(output, 6)
        assert output.read_bytes() == whole


@pytest.mark.skipif(not hasattr(os, "fork"), reason="a fork starts quickly enough to kill often")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kills_at_random_moments_lose_and_repeat_no_row(model, folder):
    output, chance = folder.parent / "out.csv", random.Random(0)
    arguments = (model, folder, output, overtone.read, PredictOptions())
    for turn in range(20):
        for row in range(3 * turn, 3 * turn + 3):
            (folder / f"{SPECTRA.names[row]}.csv").write_text(scan_text(row))
        before = lines(output)
        process = multiprocessing.get_context("fork").Process(
            target=watching.watch_folder, args=arguments
        )
        process.start()
        try:
            until(lambda before=before: lines(output) > before)
            time.sleep(chance.uniform(0, 0.03))
        finally:
            process.kill()
            process.join()
    with running(model, folder, output):
        table = rows(output, 60).sort_values("sample")
    assert list(table["sample"]) == list(SPECTRA.names)
    assert np.allclose(table["fat"], model.predict(SPECTRA)["fat"])


def test_it_spoils_no_other_file_and_no_other_watch(model, folder):
    other, output = folder.parent / "lab.csv", folder.parent / "out.csv"
    other.write_text("sample,fat\nA,1")
    with pytest.raises(OvertoneError, match="other columns"):
        watching.watch_folder(model, folder, other, overtone.read, PredictOptions())
    assert other.read_text() == "sample,fat\nA,1"
    other.write_text("sample\tfat\nA\t1", "utf-16")
    with pytest.raises(OvertoneError, match="UTF-16"):
        watching.watch_folder(model, folder, other, overtone.read, PredictOptions())
    assert other.read_text("utf-16") == "sample\tfat\nA\t1"
    with running(model, folder, output):
        until(output.exists)
        with pytest.raises(OvertoneError, match="Another watch"):
            watching.watch_folder(model, folder, output, overtone.read, PredictOptions())


def saved_by_excel(output, sep=";", decimal=",", encoding="cp1252", edit=lambda table: table):
    table = edit(pd.read_csv(output).assign(written="38:36.1"))
    text = table.to_csv(index=False, sep=sep, decimal=decimal, lineterminator="\r\n")
    output.with_name("saving").write_bytes(text.encode(encoding, "replace"))
    output.with_name("saving").replace(output)


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    "form",
    [
        {"sep": ";", "decimal": ",", "encoding": "cp1252"},
        {"sep": ";", "decimal": ".", "encoding": "utf-8-sig"},
        {"sep": "\t", "decimal": ",", "encoding": "cp1252"},
        {"sep": ",", "decimal": ".", "encoding": "cp1252"},
    ],
)
def test_rows_follow_a_log_that_a_spreadsheet_saved(model, folder, form, restarts):
    def sorted_with_remarks(table):
        table.insert(2, "remark", "seen; fine, thanks")
        return table[::-1].assign(by="me")

    output = folder.parent / "out.csv"
    overtone.write(SPECTRA[:3], folder / "Müller 油.csv")
    with ExitStack() as watch:
        watch.enter_context(running(model, folder, output))
        rows(output, 3)
        if restarts:
            watch.close()
        saved_by_excel(output, **form, edit=sorted_with_remarks)
        saved = output.read_bytes()
        if restarts:
            watch.enter_context(running(model, folder, output))
        overtone.write(SPECTRA[3:5], folder / "Öl.csv")
        until(lambda: lines(output) > 5)
    table = pd.read_csv(output, **form).sort_values("sample")
    assert np.allclose(table["fat"], model.predict(SPECTRA[:5])["fat"])
    assert list(table["file"][3:]) == ["Öl.csv"] * 2
    assert output.read_bytes().startswith(saved)
    assert output.read_bytes().count(b"\r\n") == 6


def test_rows_come_back_when_an_older_copy_is_saved_over_the_log(model, folder):
    output = folder.parent / "out.csv"
    overtone.write(SPECTRA[:4], folder / "a.csv")
    with running(model, folder, output):
        rows(output, 4)
        saved_by_excel(output, ",", ".", edit=lambda table: table[:1])
        assert list(rows(output, 4)["sample"]) == list(SPECTRA.names[:4])


def test_a_log_that_is_moved_away_is_begun_again_with_only_new_rows(model, folder):
    output = folder.parent / "out.csv"
    with running(model, folder, output):
        for count in (2, 4):
            overtone.write(SPECTRA[:count], folder / "a.csv")
            assert list(rows(output, 2)["sample"]) == list(SPECTRA.names[count - 2 : count])
            output.rename(output.with_name(f"{count}.csv"))


@pytest.mark.parametrize("hindrance", ["lock", "lost column"])
def test_rows_wait_until_the_log_can_take_them(model, folder, monkeypatch, caplog, hindrance):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    output, plain = folder.parent / "out.csv", Path.open
    overtone.write(SPECTRA[:1], folder / "a.csv")
    with running(model, folder, output):
        rows(output, 1)
        whole = output.read_bytes()
        with monkeypatch.context() as patch:
            overtone.write(SPECTRA[1:2], folder.parent / "b.csv")
            if hindrance == "lock":
                patch.setattr(Path, "replace", locked)
                patch.setattr(
                    Path, "open", lambda *a, **k: (locked if "ab" in a else plain)(*a, **k)
                )
            else:
                saved_by_excel(output, edit=lambda table: table.drop(columns="checksum"))
            (folder.parent / "b.csv").rename(folder / "Öl.csv")
            until(lambda: "Trying again soon" in caplog.text)
        if hindrance != "lock":
            assert lines(output) == 2
            output.write_bytes(whole)
        assert list(rows(output, 2)["file"]) == ["a.csv", "Öl.csv"]
