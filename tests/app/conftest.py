import socket
from threading import Thread

import httpx
import pytest
import uvicorn
from fastapi.testclient import TestClient

import overtone
from overtone.app.pages import local_app
from overtone.web.guard import Access


@pytest.fixture
def client(tmp_path):
    with TestClient(local_app(tmp_path / "work", Access()), "http://127.0.0.1:8350") as client:
        yield client


@pytest.fixture
def served(tmp_path):
    """A client of the app, which also listens at its `base_url` for browsers."""
    app = local_app(tmp_path / "work", Access())
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def file(tmp_path):
    def write(spectra, name):
        overtone.write(spectra, tmp_path / name)
        return name, (tmp_path / name).read_bytes()

    return write
