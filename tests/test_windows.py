"""What differs on Windows, each with a stand-in for it."""

import errno
import io
import mimetypes
import os
import shutil
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from starlette.datastructures import UploadFile
from support import changed, mixtures

import overtone
from overtone import OvertoneError, files, parallel, windows
from overtone.cli import main
from overtone.io.writing import write_table, write_tables
from overtone.line import watch
from overtone.web import uploads
from overtone.web.guard import Access
from overtone.web.server import guarded_app

TABLE = pd.DataFrame({"sample": ["Öl\n2"]})


@pytest.fixture(autouse=True)
def _on_windows(monkeypatch):
    monkeypatch.setattr(windows, "ACTIVE", True)
    monkeypatch.setattr(files, "_PAUSES", (0, 0))


@pytest.mark.parametrize("name", ["CON", "aux.csv", "Nul .tar.gz", "com1.csv", "a:b.csv", "a.csv."])
def test_a_reserved_name_is_refused(tmp_path, name):
    with pytest.raises(OvertoneError, match="Windows allows no"):
        files.check_output(tmp_path / name)
    for sent in (name, f"{name}/a.csv"):
        with pytest.raises(OvertoneError, match="Rename"):
            uploads.keep([UploadFile(io.BytesIO(), filename=sent)], tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_target_and_a_sample_may_be_named_as_a_device(command):
    spectra = mixtures(12, 20)
    names = ["CON", "aux", *spectra.names[2:]]
    overtone.write(changed(spectra, aux=spectra.table["fat"], sample=names), "console.csv")
    assert command("calibrate", "console.csv", "--target=aux", "--method=pls").status == 0
    assert Path("aux_.html").exists()
    assert "\nCON," in command("predict", "aux_.overtone", "console.csv").out


@pytest.mark.parametrize("tries", [2, 99])
def test_an_open_file_is_waited_for_and_then_named(tmp_path, monkeypatch, tries):
    path, replace, left = tmp_path / "a.csv", Path.replace, list(range(tries))

    def while_open(draft, final):
        if left:
            left.pop()
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, final)

    monkeypatch.setattr(Path, "replace", while_open)
    path.write_text("earlier")
    if tries > 2:
        with pytest.raises(OvertoneError, match=r"a\.csv could not .* close it there"):
            write_table(TABLE, path)
    else:
        write_table(TABLE, path)
    assert (path.read_bytes() == b"earlier") == (tries > 2)
    assert list(tmp_path.iterdir()) == [path]


def test_a_draft_that_cannot_be_removed_hides_no_message(tmp_path, monkeypatch):
    def held(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, held)
    with pytest.raises(OvertoneError, match="could not be written"):
        write_table(TABLE, tmp_path / "a.csv")


def test_a_path_that_is_too_long_is_called_so():
    def message(length):
        return files.unwritten("a", FileNotFoundError(errno.ENOENT, "No such file", "x" * length))

    assert "too long" in message(260)
    assert "too long" not in message(9)


def test_line_ends_are_the_same_everywhere(tmp_path, monkeypatch):
    plain = io.open

    def translating(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None):
        newline = "\r\n" if mode == "w" and newline is None else newline
        return plain(file, mode, buffering, encoding, errors, newline)

    monkeypatch.setattr(io, "open", translating)
    write_table(TABLE, tmp_path / "a.csv")
    write_table(TABLE, tmp_path / "a.json")
    write_tables([TABLE, TABLE], tmp_path / "b.csv")
    assert not any(b"\r" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_console_with_a_code_page_takes_any_name(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp437", write_through=True)
    monkeypatch.setattr(sys, "stderr", console)
    with pytest.raises(SystemExit):
        main(["inspect", "油\udc80"])
    assert "油\\udc80" in console.buffer.getvalue().decode()


def test_a_command_is_quoted_as_the_prompt_needs():
    words = ["overtone", r"C:\lab\a.csv", "fat<=30", "my scans\\", 'a"b', ""]
    assert windows.as_typed(words) == r'overtone C:\lab\a.csv "fat<=30" "my scans\\" "a""b" ""'


def test_work_on_threads_is_awaited_so_that_ctrl_c_gets_through(monkeypatch):
    waits, wait = [], threading.Event.wait

    def noted(event, timeout=None):
        if "concurrent" in sys._getframe(1).f_code.co_filename:
            waits.append(timeout)
        return wait(event, timeout)

    monkeypatch.setattr(threading.Event, "wait", noted)
    with parallel.limited(2):
        parallel.spread(time.sleep, [0.05, 0.05])
    assert None not in waits


def test_the_registry_cannot_spoil_the_app_s_styles():
    mimetypes.add_type("text/plain", ".css")
    guarded_app("App", Access(), 1)
    assert mimetypes.guess_type("app.css")[0] == "text/css"


def test_a_watch_knows_its_output_under_another_spelling(tmp_path):
    (output := tmp_path / "log.csv").touch()
    shutil.copy(output, tmp_path / "copy.csv")
    if not (tmp_path / "LOG.CSV").exists():
        os.link(output, tmp_path / "LOG.CSV")
    assert watch._is_same(tmp_path / "LOG.CSV", output)
    assert not watch._is_same(tmp_path / "copy.csv", output)


def test_a_file_time_that_the_system_rejects_stops_no_watch():
    assert watch._time((-(10**21), 0)).startswith("1970")
