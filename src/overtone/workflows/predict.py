"""Predicting on more spectra than fit in memory."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile

import numpy as np
import pandas as pd

from overtone.data.spectra import Spectra, numbered
from overtone.files import PathLike
from overtone.runtime.model import Model
from overtone.workflows.scoring import opened


def predict_pieces(
    model: Model | PathLike,
    pieces: Iterable[Spectra],
    *,
    per_scan: bool = False,
    force: bool = False,
) -> Iterator[pd.DataFrame]:
    """`Model.predict` in pieces, from those of `overtone.read_chunks`.

    All are read before the first result comes, so a fault in the input leaves no partial output.
    What is kept of a spectrum meanwhile is eight bytes, to find the other scans of its sample.
    """
    model, keys = opened(model), []
    with TemporaryFile() as waiting:  # nameless, and written by this function alone
        for spectra in pieces:
            keys.append(
                np.zeros(0, np.uint64)
                if per_scan
                else pd.util.hash_array(spectra.day_keys(), categorize=False)
            )
            pickle.dump((spectra.names, model.measure(*model.aligned(spectra))), waiting)
        waiting.seek(0)
        for block in _blocks(keys):
            names, measures = zip(*(pickle.load(waiting) for _ in block), strict=True)
            all_names = np.concatenate(names)
            samples = (
                np.arange(len(all_names))
                if per_scan
                else numbered(np.concatenate([keys[i] for i in block]))
            )
            measured = [np.vstack(parts) for parts in zip(*measures, strict=True)]
            yield model.tabulate(all_names, measured, samples, force)


def _blocks(keys: list[np.ndarray]) -> Iterator[range]:
    """Runs of pieces, such that no sample has scans in two runs."""
    pieces = np.repeat(np.arange(len(keys), dtype=np.int32), [len(own) for own in keys])
    joined = np.concatenate(keys) if keys else np.zeros(0)
    order = np.argsort(joined, kind="stable")
    same = np.flatnonzero(joined[order[1:]] == joined[order[:-1]])
    reach = np.arange(len(keys))
    np.maximum.at(reach, pieces[order[same]], pieces[order[same + 1]])
    start = 0
    for last in np.flatnonzero(np.maximum.accumulate(reach) == np.arange(len(keys))).tolist():
        yield range(start, last + 1)
        start = last + 1
