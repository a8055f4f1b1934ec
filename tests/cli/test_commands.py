import io
import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import changed, mixtures

import overtone


@pytest.fixture
def data(command):
    overtone.write(mixtures(30, scans=2), "data.csv")
    return "data.csv"


def test_demo(command):
    result = command("demo")
    assert result.status == 0
    assert "Good for" in result.out
    assert Path("overtone-demo/tecator.NOTICE.txt").exists()
    assert overtone.load("overtone-demo/fat.overtone").targets[0].evidence.test["rmse"] < 1
    assert command("demo").status == 0


def test_calibrate_predict_and_inspect(command, data):
    run = command("calibrate", data, "--target=fat", "--method=pls", "--test=ks:0.2", "--json")
    expected = overtone.calibrate(overtone.read(data), "fat", method="pls", test="ks:0.2")
    assert json.loads(run.out) == expected.to_dict()

    table = pd.read_csv(io.StringIO(command("predict", "fat.overtone", data).out))
    assert table["sample"].tolist() == [f"S{number:03d}" for number in range(30)]
    assert set(table["scans"]) == {2}
    assert command("predict", "fat.overtone", data, "--per-scan", "-o", "out.csv").status == 0
    np.testing.assert_allclose(
        pd.read_csv("out.csv")["fat"].to_numpy().reshape(-1, 2).mean(1), table["fat"]
    )

    described = command("inspect", "fat.overtone", "-o", "coefficients.csv").out
    assert all(word in described for word in ("RMSECV", "data.csv", "1100–1890 nm", "numpy"))
    assert (pd.read_csv("coefficients.csv")["term"] == "coefficient").sum() == 80


def test_a_calibration_with_no_skill_is_saved_and_called_unusable(command):
    spectra = mixtures(40)
    overtone.write(changed(spectra, fat=np.random.default_rng(0).normal(size=40)), "data.csv")
    result = command("calibrate", "data.csv", "--target", "fat", "--method", "pls")
    assert (result.status, result.out[:8]) == (0, "Unusable")
    assert "not usable" in command("predict", "fat.overtone", "data.csv").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("calibrate data.csv --target fta -o old.overtone --overwrite", "Did you mean fat"),
        ("calibrate data.csv --target fat -o old.overtone", "--overwrite"),
        ("calibrate data.csv --target fat -o data.csv --overwrite", "one of the inputs"),
        ("calibrate data.csv --target fat -o no/where.overtone", "does not exist"),
        ("calibrate absent.csv --target fat", "absent.csv"),
        ("calibrate data.csv --target fat --unit furlongs", "not an axis unit"),
        ("predict old.overtone data.csv -o old.csv", "damaged"),
        ("predict old.overtone data.csv -o data.csv", "one of the inputs"),
        ("inspect data.csv", "not an Overtone model"),
    ],
)
def test_a_mistake_is_one_message_and_changes_no_file(command, data, arguments, message):
    Path("old.overtone").write_text("earlier")
    Path("old.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = command(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_help_and_the_list_of_methods_import_no_numerics():
    for arguments in (["--help"], ["calibrate", "--help"], ["methods"]):
        call = [sys.executable, "-X", "importtime", "-m", "overtone", *arguments]
        result = subprocess.run(call, capture_output=True, text=True, check=True)
        assert not any(name in result.stderr for name in ("pandas", "numpy", "sklearn"))


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_long_work_shows_a_bar_and_stops_cleanly_on_ctrl_c(tmp_path):
    overtone.write(mixtures(80, 600), tmp_path / "data.csv")
    screen, terminal = os.openpty()
    call = ["calibrate", "data.csv", "--target=fat", "--method=sipls(40..50)", "--cv=loo"]
    process = subprocess.Popen(
        [sys.executable, "-m", "overtone", *call],
        cwd=tmp_path,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )

    def read_until(text):
        shown = b""
        while text not in shown:
            assert select.select([screen], [], [], 120)[0], shown
            shown += os.read(screen, 4096)
        return shown

    try:
        read_until(b"Searching intervals")
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in read_until(b"Stopped")
        assert process.wait(60) == 130
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]
