"""`overtone serve` against a plain FastAPI wrapper around a scikit-learn pipeline, on loopback.

python -m benchmarks.serve [--requests N] [--rounds N] [--points N]

Each server has one worker and the same uvicorn settings. One client sends single spectra, one
after another, on one connection. The servers take turns, so that other load falls on all alike.
"""

import argparse
import json
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

import overtone
from overtone.line.endpoint import line_app
from overtone.web.guard import LOOPBACK, Access
from overtone.web.server import listen

SERVERS = ("overtone serve", "FastAPI, def", "FastAPI, async def")


class Spectrum(BaseModel):
    values: list[float]


def meat(points: int) -> overtone.Spectra:
    """Tecator, interpolated to this many points."""
    given = overtone.example()
    axis = np.linspace(given.axis[0], given.axis[-1], points).round(3)
    values = np.array([np.interp(axis, given.axis, row) for row in given.values]).round(6)
    return overtone.Spectra(values, axis, given.table, given.unit, given.signal)


def wrapper(points: int, is_async: bool) -> FastAPI:
    """Gives only the value, with no interval, flag or check of the axis."""
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.pipeline import make_pipeline

    app, spectra = FastAPI(), meat(points)
    pipeline = make_pipeline(PLSRegression(13, scale=False))
    pipeline.fit(spectra.values, spectra.table["fat"])

    def predict(spectrum: Spectrum) -> dict[str, float]:
        return {"fat": float(pipeline.predict(np.array([spectrum.values]))[0])}

    async def predict_in_the_loop(spectrum: Spectrum) -> dict[str, float]:
        return predict(spectrum)

    app.post("/predict")(predict_in_the_loop if is_async else predict)
    return app


def serve(name: str, model: Path, points: int, addresses: Any) -> None:
    app = line_app([model], Access()) if name == SERVERS[0] else wrapper(points, "async" in name)
    listen(app, LOOPBACK, 0, addresses.put)


def load(port: int, bodies: list[bytes], requests: int) -> tuple[float, int]:
    """Requests a second, and how many were not answered with a value."""
    connection, errors, start = HTTPConnection(LOOPBACK, port, timeout=30), 0, time.perf_counter()
    for number in range(requests):
        body = bodies[number % len(bodies)]
        connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        text = response.read()
        errors += response.status != 200 or b'"fat":' not in text or b"null" in text
    connection.close()
    return requests / (time.perf_counter() - start), errors


def megabytes(process: Any) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("requests", 4000), ("rounds", 5), ("points", 100)):
        parser.add_argument(f"--{option}", type=int, default=default)
    size = parser.parse_args()
    spectra, context, running = meat(size.points), get_context("spawn"), {}
    axis, rows, addresses = spectra.axis.tolist(), spectra.values.tolist(), context.Queue()
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "fat.overtone")
        overtone.calibrate(spectra, "fat", method="pls").save(model)
        for name in SERVERS:
            arguments = (name, model, size.points, addresses)
            process = context.Process(target=serve, args=arguments, daemon=True)  # ends with this
            process.start()
            port = int(addresses.get(timeout=120).rpartition(":")[2])
            ours = name == SERVERS[0]
            bodies = [{"axis": axis, "spectra": [row]} if ours else {"values": row} for row in rows]
            running[name] = process, port, [json.dumps(body).encode() for body in bodies]
    rounds: dict[str, list[tuple[float, int, float]]] = {name: [] for name in SERVERS}
    for _ in range(size.rounds + 1):  # the first warms up
        for name, (process, port, bodies) in running.items():
            rounds[name].append((*load(port, bodies, size.requests), megabytes(process)))
    for name, measured in rounds.items():
        rates, errors, memory = zip(*measured, strict=True)
        print(
            f"{name}: {median(rates[1:]):,.0f} requests a second, {sum(errors)} errors, "
            f"{memory[0]:.1f} MB after warming up and {memory[-1]:.1f} MB at the end"
        )


if __name__ == "__main__":
    main()
