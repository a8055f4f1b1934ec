import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import psutil
import pytest
from fastapi.testclient import TestClient
from support import mixtures

import overtone
from overtone.line import endpoint as line, reader
from overtone.web.guard import Access

NEW = mixtures(samples=12, scans=2, seed=1)
BODY = {"axis": NEW.axis.tolist(), "spectra": NEW.values.tolist()}
TOKEN = "a-long-enough-secret"


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for target, spec in (("fat", "fat<=9"), ("kind", ())):
        calibration = overtone.calibrate(mixtures(), target, method="pls", spec=spec)
        calibration.save(folder / f"{target}.overtone")
    return sorted(folder.glob("*.overtone"))


def client_of(paths, token=None, host="127.0.0.1"):
    return TestClient(line.line_app(paths, Access(host, token)), "http://127.0.0.1:8351")


@pytest.fixture(scope="module")
def client(paths):
    return client_of(paths[:1])


def test_json_and_files_give_what_predict_gives(client, paths, tmp_path):
    model = overtone.load(paths[0])
    overtone.write(NEW, tmp_path / "new.csv")
    named = BODY | {"samples": list(NEW.names)}
    backwards = named | {"axis": BODY["axis"][::-1], "spectra": NEW.values[:, ::-1].tolist()}
    bare = overtone.Spectra(NEW.values, NEW.axis, {"sample": NEW.names})
    upload = {"files": ("new.csv", (tmp_path / "new.csv").read_bytes())}
    for answer, spectra in (
        (client.post("/predict", json=BODY), overtone.Spectra(NEW.values, NEW.axis)),
        (client.post("/predict", json=named), bare),
        (client.post("/predict", json=backwards), bare),
        (client.post("/predict/files", files=upload), overtone.read(tmp_path / "new.csv")),
    ):
        table = pd.DataFrame(answer.json()["predictions"])
        pd.testing.assert_frame_equal(table, model.predict(spectra), check_dtype=False)
        assert {"in", "out"} <= set(table["specification"])
        assert answer.json()["fingerprint"] == model.fingerprint


def test_a_foreign_spectrum_gets_no_value_unless_forced(paths):
    client, body = client_of(paths), BODY | {"spectra": [np.cos(NEW.axis).tolist()]}
    for name in ("fat", "kind"):
        (row,) = client.post(f"/predict?model={name}", json=body).json()["predictions"]
        assert row[name] is None
        assert row["flag"].startswith("foreign")
        (row,) = client.post(f"/predict?model={name}&force=true", json=body).json()["predictions"]
        assert row[name] is not None
    assert "fat, kind" in client.post("/predict", json=body).json()["error"]
    assert client.get("/models").json()[0]["targets"][0]["specification"] == [None, 9]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spectra": [[1, 2]]}, "Spectrum 1 has 2 values"),
        ({"spectra": [[None] * 80]}, "spectra.0.0"),
        ({"spectra": [["NaN"] * 80]}, "finite"),
        ({"samples": ["A"]}, "one name for each"),
        ({"signal": "reflectance"}, "hold reflectance"),
        ({"axis": list(range(80)), "unit": "nm"}, "which the model uses"),
        ({"units": "nm"}, "units"),
    ],
)
def test_a_bad_request_gets_one_message(client, change, message):
    answer = client.post("/predict", json=BODY | change)
    assert answer.status_code == 422
    assert message in answer.json()["error"]


def test_a_bad_file_gets_the_message_of_the_command(client, paths, command, tmp_path):
    (tmp_path / "bad.csv").write_text("sample,1100,1110,1120\nA,0.1,oops,0.3\nB,0.1,0.2,0.3\n")
    upload = {"files": ("bad.csv", (tmp_path / "bad.csv").read_bytes())}
    message = client.post("/predict/files", files=upload).json()["error"]
    assert command("predict", paths[0], "bad.csv").err == f"Error: {message}\n"


def test_foreign_hosts_and_origins_are_refused(client):
    for headers, status in (
        ({"host": "localhost:8351", "origin": "http://localhost:8351"}, 200),
        ({"host": "[::1]:8351"}, 200),
        ({"host": "localhost.other.test"}, 403),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:9"}, 403),
        ({"origin": "null"}, 403),
    ):
        assert client.get("/openapi.json", headers=headers).status_code == status


def test_another_address_needs_a_token(paths):
    for token in (None, "short"):
        with pytest.raises(overtone.OvertoneError, match="token"):
            Access("0.0.0.0", token)
    client = client_of(paths, TOKEN, "0.0.0.0")  # in process: nothing listens
    assert client.get("/models").status_code == 401
    assert client.get("/models", headers={"authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert client.get("/models", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert client.get("/models", auth=("anyone", TOKEN)).status_code == 200


def test_the_size_limit_holds_with_or_without_a_stated_length(paths, monkeypatch):
    monkeypatch.setattr(line, "MOST_BYTES", 1000)
    client = client_of(paths[:1])
    for content in (b" " * 1001, iter([b" " * 600] * 2)):
        assert client.post("/predict", content=content).status_code == 413


def test_a_large_body_gives_what_a_small_one_does(client):
    body = {"samples": [f'"spectra": [[{n}]]' for n in range(len(NEW))]} | BODY | {"unit": "nm"}
    small = client.post("/predict", json=body).json()
    for indent in (40, 200):
        assert client.post("/predict", content=json.dumps(body, indent=indent)).json() == small


START = json.dumps({"axis": BODY["axis"]})[:-1] + ', "spectra": ['
ROW = json.dumps(BODY["spectra"][0])
BAD_BODIES = {
    "has 500,001 values": START + "[" + "null," * 500_000 + "1]]}",
    "spectra.0.0": START + ",".join([json.dumps([None] * 80)] * 5000) + "]}",
    "spectra.999.79": START + (ROW + ",") * 999 + "[" + "1," * 79 + "1e999]]}",
    "spectra.999: This is cut short": START + (ROW + ",") * 999 + ROW[:50],
    "spectra.0: This is cut short": START + "[" * 10**6,
    "100,000 spectra": START + "[]," * 10**6 + "[]]}",
    "not for its spectra": START + "0," * 10**6 + "0]}",
    "samples.0": START + ROW + '], "samples": [' + "null," * 50_000 + "1]}",
    "k0": START + ROW + "]" + "".join(f',"k{n}":0' for n in range(30_000)) + "}",
    "unit": START + ROW + '], "unit": "' + "n" * 10**6 + '"}',
    "Invalid JSON": "x" * 10**6,
}


@pytest.mark.parametrize("message", BAD_BODIES)
def test_a_large_bad_body_is_refused_in_little_memory(client, message):
    body = BAD_BODIES[message].encode()
    tracemalloc.start()
    try:
        answer = client.post("/predict", content=body)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert answer.status_code in (413, 422)
    assert message in answer.json()["error"]
    assert len(answer.content) < 300
    assert peak < 30e6


def part(name, content):
    disposition = f'Content-Disposition: form-data; name="files"; filename="{name}"'
    return f"--B\r\n{disposition}\r\n\r\n{content}\r\n"


BAD_UPLOADS = [
    (part("a.csv", "1,2"), 400, "cut short"),
    ("\r\n" * 10**6, 400, "cut short"),
    (part("a" * 5000, "") + "--B--", 400, "malformed"),
    (part("a.csv", "") * 20_001 + "--B--", 400, "20,000 files"),
    (part("", "") + "--B--", 422, "No files came"),
    (part("../a.csv", "") + "--B--", 422, "Rename"),
    (part("a.csv", "\n" * 10**6) + "--B--", 422, "1,000,001 lines"),
    (part("a.csv", "null," * 2 * 10**6) + "--B--", 422, "1 line in"),
]


@pytest.mark.parametrize("case", range(len(BAD_UPLOADS)))
def test_a_bad_upload_is_refused(client, case):
    body, status, message = BAD_UPLOADS[case]
    kind = {"content-type": 'multipart/form-data; boundary="B"'}
    answer = client.post("/predict/files", content=body, headers=kind)
    assert answer.status_code == status
    assert message in answer.json()["error"]


def test_it_outlives_an_upload_that_takes_too_much_memory(client, tmp_path, monkeypatch):
    overtone.write(NEW, tmp_path / "new.csv")
    upload = [
        ("files", (name, (tmp_path / "new.csv").read_bytes())) for name in ("Öl;.csv", "b.csv")
    ]
    with monkeypatch.context() as patch:
        patch.setattr(reader, "MOST_MEMORY", 10**6)
        line._reader.stop()
        assert "1 MB of memory" in client.post("/predict/files", files=upload).json()["error"]
    assert "Öl;.csv" in client.post("/predict/files", files=upload).json()["predictions"][0]["file"]


def test_a_short_lived_child_of_the_reader_is_no_failure(client, tmp_path, monkeypatch):
    """A library may run a program as it is imported: h5py runs `uname`."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        ended = psutil.Process(child.pid)
        child.communicate(b"\n")
    family = reader._family
    monkeypatch.setattr(reader, "_family", lambda pid: [*family(pid), ended])
    line._reader.stop()  # so that it is still importing when it is first looked at
    overtone.write(NEW, tmp_path / "new.csv")
    upload = {"files": ("new.csv", (tmp_path / "new.csv").read_bytes())}
    assert len(client.post("/predict/files", files=upload).json()["predictions"]) == 12
