"""Two browsers and two watches write at once, and the app is killed while it stores."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import numpy as np
from browser import chromium
from playwright.sync_api import expect
from served import press, running_app
from support import changed, mixtures

import overtone
from overtone.lab import Lab
from overtone.lab.releases import put_in_use
from overtone.lab.store import Store
from overtone.lab.versions import add_version

expect.set_options(timeout=120_000)


def released(folder):
    model, store = (
        overtone.calibrate(mixtures(), "fat", method="pls(3)", spec="fat<=99").model,
        Store(folder / "overtone-work"),
    )
    put_in_use(store, add_version(store, model).id, "Ana", "First", "Meat")
    model.save(folder / "fat.overtone")
    (folder / "scans").mkdir()
    return store


def written(path, count):
    names = [f"{path.stem}/{number}" for number in range(count)]
    overtone.write(changed(mixtures(samples=count, seed=1), sample=names), path)
    return names


def wait_for(store, count):
    deadline = time.monotonic() + 100
    while store.rows("SELECT count(*) FROM results")[0][0] < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_two_browsers_and_two_watches_lose_nothing(tmp_path):
    store, names = released(tmp_path), []
    (tmp_path / "line").mkdir()
    watch = [sys.executable, "-m", "overtone", "predict", "fat.overtone", "line", "--watch"]
    watch += ["--lab", "overtone-work", "-o", "log.csv"]
    with (
        chromium() as visit,
        running_app(tmp_path, options=["--watch", "scans"]) as address,
        subprocess.Popen(watch, cwd=tmp_path, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            screen, *operators = (visit(f"{address}/measure") for _ in range(3))
            for turn in range(4):
                for folder in ("scans", "line"):
                    names += written(tmp_path / folder / f"{folder}{turn}.csv", 30)
                for at, seen in enumerate(operators):
                    names += written(path := tmp_path / f"drop{at}{turn}.csv", 40 + 2 * turn + at)
                    seen.page.set_input_files("[name=data]", path)
                for seen in operators:
                    press(seen.page, "Measure")
                for at, seen in enumerate(operators):  # each sees its own
                    expect(seen.page.locator(".samples").first).to_contain_text(f"drop{at}{turn}/")
                    seen.page.wait_for_load_state()
            wait_for(store, len(names))
            names += written(tmp_path / "scans/last.csv", 1)
            expect(screen.page.locator(".overall")).to_contain_text("last/0")
        finally:
            process.kill()
    assert sorted(Lab(store.folder).results()["sample"]) == sorted(names)
    assert len(Lab(store.folder).spectra("Meat")) == len(names)


def test_a_kill_leaves_each_file_whole_or_absent_and_the_watch_goes_on(tmp_path):
    store, answered, random = released(tmp_path), [], np.random.default_rng(0)
    names = [name for at in range(12) for name in written(tmp_path / f"scans/w{at}.csv", 150)]
    written(tmp_path / "drop.csv", 150)

    def drop(address):
        files = {"data": ("drop.csv", (tmp_path / "drop.csv").read_bytes())}
        with suppress(httpx.TransportError):
            while True:
                httpx.post(
                    f"{address}/measure", files=files, trust_env=False, timeout=99
                ).raise_for_status()
                answered.append(True)

    for _ in range(2):
        with (
            ThreadPoolExecutor(1) as pool,
            running_app(tmp_path, options=["--watch", "scans"]) as address,
        ):
            dropping, before = (
                pool.submit(drop, address),
                len(store.rows("SELECT * FROM watched_files")),
            )
            while len(store.rows("SELECT * FROM watched_files")) == before < 12:
                time.sleep(0.005)
            time.sleep(random.uniform(0, 0.1))
        dropping.result()
        assert store.rows("PRAGMA integrity_check")[0][0] == "ok"
        sizes = store.rows(
            "SELECT count(result) FROM results LEFT JOIN scans ON result = id GROUP BY batch"
        )
        assert {row[0] for row in sizes} == {150}
    dropped = len(Lab(store.folder).results(file="drop"))
    assert dropped >= 150 * len(answered)
    with running_app(tmp_path, options=["--watch", "scans"]):
        wait_for(store, dropped + len(names))
    watched = Lab(store.folder).results().query("source == 'watch'")
    assert sorted(watched["sample"]) == sorted(names)
