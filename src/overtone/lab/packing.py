"""Models and spectra as the bytes that the store keeps. Opening them runs no code."""

import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from overtone.data.spectra import Spectra
from overtone.lab.store import Connection, Store
from overtone.options.reading import Reading
from overtone.runtime.loading import load
from overtone.runtime.model import Model
from overtone.runtime.record import plain


def keep_file(db: Connection, content: bytes) -> str:
    """Its digest. Versions of one calibration share their data."""
    digest = hashlib.sha256(content).hexdigest()
    db.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (digest, content))
    return digest


def kept_file(store: Store, digest: str) -> bytes:
    return store.rows("SELECT content FROM files WHERE digest = ?", digest)[0][0]


def packed_model(model: Model) -> bytes:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        model.save(path := Path(folder, "model.overtone"))
        return path.read_bytes()


def unpacked_model(content: bytes) -> Model:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "model.overtone")).write_bytes(content)
        return load(path)


def packed_spectra(spectra: Spectra) -> bytes:
    about = {
        "table": {str(name): cells.tolist() for name, cells in spectra.table.items()},
        "unit": spectra.unit,
        "signal": spectra.signal,
        "is_percent": spectra.is_percent,
        "lab_errors": spectra.lab_errors,
        "rule": spectra.sample_rule,
        "files": spectra.files,
    }
    text = np.frombuffer(json.dumps(plain(about), default=str).encode(), np.uint8)
    np.savez(file := io.BytesIO(), values=spectra.values, axis=spectra.axis, about=text)
    return file.getvalue()


def unpacked_spectra(content: bytes) -> Spectra:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        about = json.loads(arrays["about"].tobytes())
        table, rule, files = (about.pop(name) for name in ("table", "rule", "files"))
        about |= {"reading": Reading(samples=rule), "files": files and np.array(files, object)}
        return Spectra(arrays["values"], arrays["axis"], pd.DataFrame(table), **about)


def on_one_axis(parts: Sequence[Spectra], model: Model) -> Spectra:
    """Their own axis if they share one, and otherwise the model's."""
    first, values = parts[0], [one.values for one in parts]
    axis, unit, signal = first.axis, first.unit, first.signal
    if len({(one.axis.tobytes(), one.unit, one.signal) for one in parts}) > 1:
        values = [model.intake.aligned(one)[0] for one in parts]
        axis, unit, signal = model.axis, model.unit, model.signal
    table = pd.concat([one.table for one in parts], ignore_index=True)
    files = np.concatenate(
        [np.full(len(one), "", object) if one.files is None else one.files for one in parts]
    )
    return Spectra(
        np.vstack(values),
        axis,
        table,
        unit,
        signal,
        files=files,
        lab_errors=first.lab_errors,
        reading=first.reading,
        is_percent=first.is_percent,
    )
