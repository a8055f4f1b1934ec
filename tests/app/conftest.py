import pytest
from fastapi.testclient import TestClient

import overtone
from overtone.app.pages import local_app
from overtone.web.guard import Access


@pytest.fixture
def client(tmp_path):
    with TestClient(local_app(tmp_path / "work", Access()), "http://127.0.0.1:8350") as client:
        yield client


@pytest.fixture
def file(tmp_path):
    def write(spectra, name):
        overtone.write(spectra, tmp_path / name)
        return name, (tmp_path / name).read_bytes()

    return write
