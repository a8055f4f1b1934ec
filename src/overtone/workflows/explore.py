"""A look at spectra before any model, and the choice of samples for wet chemistry."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.assessment.domain import fit_domain
from overtone.assessment.splits import kennard_stone
from overtone.assessment.suspects import SUSPECT_DISTANCE
from overtone.data.axis import ranges
from overtone.data.lab_values import lab_values
from overtone.data.spectra import Spectra, as_text, first_rows, numbered, sample_means
from overtone.data.training import Training, fingerprints, linked
from overtone.engines.pca import principal
from overtone.errors import OvertoneError, counted
from overtone.options.rules import whole
from overtone.runtime.operations import Normalise
from overtone.runtime.record import plain
from overtone.workflows import quality
from overtone.workflows.exploration import Exploration
from overtone.workflows.provenance import stamp
from overtone.workflows.study import FEWEST_SAMPLES

_MOST_CLASSES = 20  # a column with more holds names or notes
_DATE = r"\d+[-/.]\d+[-/.]\d+"
_MOST_ROWS = 2000  # more would not change the leading components
_DISAGREEING = 4  # times the usual difference between scans
_PICKING_COMPONENTS, _PICKING_VARIANCE = 10, 0.999


def explore(
    spectra: Spectra, *, colour: str | Iterable[str] = (), pick: int | None = None
) -> Exploration:
    """Checks spectra and lab values, and says what to do next.

    Parameters
    ----------
    colour : str or list of str
        Columns by which to colour the spectra and their scores. The default is the first that
        holds numbers, or else classes.
    pick : int or None
        How many samples to choose for wet chemistry, from their spectra alone.
    """
    if not isinstance(spectra, Spectra):
        raise OvertoneError("Pass overtone.read(path), or overtone.Spectra(values, axis, table).")
    X, axis, names, samples = spectra.values, spectra.axis, spectra.names, spectra.samples
    first = first_rows(samples)
    if pick is not None and not whole(1, len(first)).allows(pick):
        raise OvertoneError(f"--pick must be from 1 to {len(first):,}, the number of samples.")
    columns, faults = _lab_columns(spectra)
    colours = _colours(spectra, [colour] if isinstance(colour, str) else list(colour), columns)

    copies, means = numbered(fingerprints(X)), sample_means(X, samples)
    groups, domain, far = linked(samples, copies), None, np.zeros(len(first))
    if groups.max() + 1 >= FEWEST_SAMPLES:
        domain = fit_domain(Training(X, np.zeros(len(X)), axis, samples, groups), 0)
        np.maximum.at(far, samples, domain.distances)
    noise, noisy = quality.noise(_some(X), axis)
    saturated = quality.saturated(X, spectra.signal, noisy)
    scatter = quality.scan_differences(X, samples)
    pca = principal(_some(means), 3, precise=False)
    twins = pd.Series(names)[np.bincount(copies)[copies] > 1]
    facts: dict[str, Any] = {
        "spectra": len(X),
        "samples": len(first),
        "points": len(axis),
        "unit": spectra.unit,
        "signal": spectra.signal,
        "explained": (pca.variances / (pca.total_variance or 1)).tolist(),
        "repeats": _repeats(scatter, means, names[first]),
        "noisy": ranges(axis, noisy & ~saturated),
        "saturated": ranges(axis, saturated),
        "duplicates": twins.groupby(copies[twins.index]).agg(list).tolist(),
        "outliers": [
            {"sample": names[first[i]], "distance": float(far[i])}
            for i in np.argsort(-far, kind="stable")[: (far > SUSPECT_DISTANCE).sum()]
        ],
        "lab_values": {name: _summary(values) for name, values in columns.items()},
        "faults": faults,
    }
    if pick is not None:
        facts["picked"] = names[first[_informative(means, far <= SUSPECT_DISTANCE, pick)]].tolist()
    made = stamp() | {"files": spectra.sources}
    return Exploration(spectra, plain(facts), made, columns, colours, pca, noise, scatter, domain)


def _some(X: Floats) -> Floats:
    return X[:: -(-len(X) // _MOST_ROWS)]


def _lab_columns(spectra: Spectra) -> tuple[dict[str, Values], list[str]]:
    """Each column that a model could aim at, with one value a sample; and what is amiss in any."""
    columns, faults, samples = {}, [], spectra.samples
    repeated = (np.bincount(samples) > 1).sum()
    for name in map(str, spectra.table.columns[1:]):
        texts = as_text(spectra.column(name))
        varying = (texts.where(texts != "").groupby(samples).nunique() > 1).sum()
        # Such a column tells of the scans, as their number or date does.
        if 2 * varying > repeated or texts.str.match(_DATE).mean() > 0.5:
            continue
        try:
            lab = lab_values(spectra, name)
        except OvertoneError as fault:
            faults.append(str(fault))
            continue
        kinds = len(set(lab.values[lab.known]))
        if kinds > 1 and not (lab.is_classes and kinds > _MOST_CLASSES):
            columns[name] = lab.values[first_rows(samples)]
    return columns, faults


def _colours(spectra: Spectra, asked: list[str], columns: dict[str, Values]) -> dict[str, Values]:
    """One number or label a spectrum, for each column."""
    colours = {}
    for name in asked or sorted(columns, key=lambda name: columns[name].dtype == object)[:1]:
        column = spectra.column(name)
        if column.name in columns:
            values = columns[str(column.name)][spectra.samples]
        elif pd.api.types.is_numeric_dtype(column) and column.notna().any():
            values = column.to_numpy(float)
        else:
            values = as_text(column).to_numpy(object)
        if values.dtype == object and len(set(values)) > _MOST_CLASSES + 1:
            # Too many for a legend, as dates are: the shade shows their order in the data.
            name = f"{column.name}, in order of appearance"
            colours[name] = np.where(values == "", np.nan, numbered(values) + 1.0)
        else:
            colours[str(column.name)] = values
    return colours


def _summary(values: Values) -> dict[str, Any]:
    if values.dtype == object:
        counts = pd.Series(values[values != ""]).value_counts()
        return {"samples": int(counts.sum()), "classes": counts.to_dict()}
    known = values[~np.isnan(values)]
    figures = {"least": known.min(), "median": np.median(known), "most": known.max()}
    return {"samples": len(known), **figures, "sd": known.std(ddof=1)}


def _repeats(scatter: Floats, means: Floats, names: Values) -> dict[str, Any] | None:
    if np.isnan(scatter).all():
        return None
    usual = float(np.nanmedian(scatter))
    limit = _DISAGREEING * usual or np.inf
    return {
        "samples": int(np.isfinite(scatter).sum()),
        "usual": usual,
        "limit": limit,
        "between_samples": np.sqrt(means.var(axis=0, ddof=1).mean()) if len(means) > 1 else None,
        "disagreeing": names[scatter > limit].tolist(),
    }


def _informative(means: Floats, sound: Mask, count: int) -> Indices:
    """Kennard and Stone's choice. Scatter is taken out, so that composition decides."""
    rows = np.flatnonzero(sound)
    if count > len(rows):
        raise OvertoneError(
            f"--pick {count} is too many: without the outliers there are only "
            f"{counted(len(rows), 'sample')}."
        )
    shapes = Normalise("snv")(means[rows]) if means.shape[1] >= 10 else means[rows]
    pca = principal(_some(shapes), _PICKING_COMPONENTS, precise=False)
    kept = int((pca.variances.cumsum() < _PICKING_VARIANCE * pca.total_variance).sum()) + 1
    return rows[kennard_stone(pca.scores(whiten=True, count=kept)(shapes), count)]
