"""Predicting on more spectra than fit in memory."""

import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Values
from overtone.data.samples import day_keys
from overtone.data.spectra import Spectra
from overtone.notes import collected_notes, note
from overtone.options.docstrings import describing
from overtone.options.jobs import PredictOptions
from overtone.options.reading import BY_NAME
from overtone.runtime.folder import load_products
from overtone.runtime.loading import ModelSource, opened
from overtone.runtime.model import Scans
from overtone.runtime.products import Products


@describing(PredictOptions)
def predict_pieces(
    model: ModelSource | Products,
    pieces: Iterable[Spectra],
    *,
    per_scan: bool = False,
    force: bool = False,
    probabilities: bool = False,
) -> Iterator[pd.DataFrame]:
    """`Model.predict` in pieces, from those of `overtone.read_chunks`.

    All are read before the first result comes, so a fault in the input leaves no partial output.
    What is kept of a spectrum meanwhile is eight bytes, to find the other scans of its sample.

    Parameters
    ----------
    model : Model, Calibration, Products or path
        A model, a result that has one, its file, or a folder of models.
    pieces : iterable of Spectra
        Such as those of `read_chunks`.

    Returns
    -------
    iterator of DataFrame
        The rows of `Model.predict`, in order.
    """
    if isinstance(model, str | os.PathLike) and Path(model).is_dir():
        model = load_products(model)
    model = model if isinstance(model, Products) else opened(model)
    options = PredictOptions(per_scan=per_scan, force=force, probabilities=probabilities)
    keys, headers, rule = [], dict[str, None](), None
    with TemporaryFile() as waiting:  # nameless, and written by this function alone
        for spectra in pieces:
            facts, measured, rule, _, written = model.scans_of(spectra)
            headers |= dict.fromkeys(facts)
            texts = facts["sample"] if rule == BY_NAME else day_keys(facts)
            keys.append(np.fromiter(map(hash, () if per_scan else texts), np.int64))
            pickle.dump((facts, measured, written), waiting)
        waiting.seek(0)
        told: set[str] = set()
        for block in _blocks(keys):
            parts, measures, cells = zip(*(pickle.load(waiting) for _ in block), strict=True)
            measured = [np.vstack(own) for own in zip(*measures, strict=True)]
            scans = Scans(_stacked(parts, headers), measured, rule, None, _stacked(cells, headers))
            with collected_notes(quiet=True) as notes:
                columns = model.tabulate(scans, options)
            for text in (text for text in notes if text not in told):
                note(text)
            told.update(notes)
            yield pd.DataFrame(columns)


def _stacked(parts: Sequence[Columns], headers: Iterable[str]) -> Columns:
    """Every result has all the headers, though a file may lack some."""
    return {
        header: _joined([part.get(header, np.full(len(part["sample"]), np.nan)) for part in parts])
        for header in sorted(headers, key=lambda header: header == "file")
    }


def _joined(pieces: list[Values]) -> Values:
    """Whole numbers stay whole beside fractions and blanks."""
    is_mixed = len({piece.dtype for piece in pieces}) > 1
    return np.concatenate(pieces, dtype=object if is_mixed else None)


def _blocks(keys: list[np.ndarray]) -> Iterator[range]:
    """Runs of pieces, such that no sample has scans in two runs."""
    pieces = np.repeat(np.arange(len(keys), dtype=np.int32), [len(own) for own in keys])
    joined = np.concatenate(keys) if keys else np.zeros(0)
    order = np.argsort(joined)
    same = np.flatnonzero(joined[order[1:]] == joined[order[:-1]])
    reach = np.arange(len(keys))
    np.maximum.at(reach, *np.sort(pieces[order[np.stack([same, same + 1])]], axis=0))
    start = 0
    for last in np.flatnonzero(np.maximum.accumulate(reach) == np.arange(len(keys))).tolist():
        yield range(start, last + 1)
        start = last + 1
