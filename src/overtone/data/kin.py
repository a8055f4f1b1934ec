"""Which rows may be scans of one sample though their names differ. They share a fold.

That costs little, so a hint is enough. No hint ever makes rows be averaged.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.columns import counts_scans
from overtone.data.spectra import Spectra, first_rows, numbered, sample_means
from overtone.data.training import linked, spectrum_prints
from overtone.errors import counted
from overtone.notes import note

FEWEST_SAMPLES = 10
_MOST_SCANS = 12  # more rows with one stem are a series of samples, unless lab values say not
_SCAN_WORD = re.compile(
    r"(?<![a-z])(?:scan|rep(?:licate|eat)?|run|dup)[\W_]*(?:\d+|[a-z](?![a-z]))"
)
_EXTENSION = re.compile(r"\.[a-z]{2,4}$")
_ENDING = re.compile(r"(?P<stem>.*[^\W_])[\W_]+[^\W_]+[\W_]*|(?P<numbered>.*\d)[a-z]+\d*")
_COMPONENTS, _MOST_FITTED, _MOST_ASKED = 10, 300, 200
# Spectra hint at scans from the first z, and show them from the second.
_HINTING_Z, _TELLING_Z = 2.3, 3.2
_COMMON = 0.3  # if this share of rows were unseen repeats, an RMSE would fall by about a tenth
_CLOSE = 0.1  # of the lab values' variance, within the rows of one sample
_TWIN_RATIO = 0.35  # of the distance to the nearest spectrum over that to the sixth


@dataclass(frozen=True)
class Kinship:
    families: Indices  # each row's likely sample, numbered from 0
    hints: tuple[str, ...] = ()  # what tied rows of different names
    is_unsettled: bool = False  # there are repeat scans, and no telling which

    @property
    def count(self) -> int:
        return int(self.families.max()) + 1


def kinship(spectra: Spectra, samples: Indices, values: Values | None) -> Kinship:
    """From each row's sample by name, and its lab value or label if there are any."""
    if spectra.sample_rule:
        return Kinship(samples)
    first = first_rows(samples)
    codes = np.zeros(len(first), dtype=np.intp) if values is None else numbered(values[first])
    is_quantity = values is not None and values.dtype != object
    are_telling = is_quantity and codes.max() + 1 >= FEWEST_SAMPLES
    # Where names repeat, they are how scans are marked, and their endings count samples.
    has_names = 2 * len(first) <= len(samples)
    stems = _by_stem(spectra.names[first], codes, are_telling, has_names)
    prints = cache(lambda: spectrum_prints(spectra.values)[first])  # slow, and seldom needed
    ties = {"their names": stems if are_telling else _if_common(stems, prints)}
    if is_quantity:
        ties["their names"] = linked(
            ties["their names"], _by_close_values(spectra.names[first], cast(Floats, values)[first])
        )
    counters = [name for name in spectra.table if counts_scans(name)]
    places = (
        pd.to_numeric(spectra.table[counters[0]], errors="coerce").to_numpy()[first]
        if counters
        else None
    )
    if places is not None:
        ties[f"their {counters[0]}"] = _runs(
            (np.diff(places) == 1) & (np.diff(codes) == 0) & _restarts(places)
        )
    is_settled = 2 * len(first) <= len(samples) or _most_are_tied(linked(*ties.values()))
    is_unsettled = False
    if is_quantity:
        ties["their order and lab values"] = _if_common(_by_neighbours(codes), prints)
        is_unsettled = not are_telling and _most_are_tied(ties["their order and lab values"])
    if not is_settled and values is not None and len(first) >= FEWEST_SAMPLES:
        scores = _shapes(sample_means(spectra.values, samples))
        if are_telling:
            ties["their spectra and lab values"] = _if_common(
                _by_equal_values(values[first], scores), prints
            )
            # Each scan may have a repeat analysis of its own.
            runs, are_shown = _by_rhythm(np.zeros_like(codes), scores)
            if are_shown and _are_close(values[first], runs):
                ties["their order and spectra"] = runs
            elif reach := _twin_distance(scores):
                ties["their spectra"] = _if_common(_by_twins(values[first], scores, reach), prints)
        else:
            ties["their order and spectra"], are_shown = _by_rhythm(codes, scores)
            is_unsettled |= (
                are_shown
                or bool(_twin_distance(scores))
                or (places is not None and _restarts(places))
            )
    hints = tuple(hint for hint, labels in ties.items() if labels.max() + 1 < len(first))
    return Kinship(linked(*ties.values())[samples], hints, is_unsettled and not is_settled)


def are_in_runs(values: Floats) -> bool:
    """Whether most lab values, of many distinct ones, are the same as a neighbour's."""
    codes = numbered(values)
    return codes.max() + 1 >= FEWEST_SAMPLES and _most_are_tied(_by_neighbours(codes))


def note_kinship(kin: Kinship, samples: Indices) -> None:
    if kin.hints:
        note(
            f"By {' and by '.join(kin.hints)}, {samples.max() + 1:,} names look like scans of "
            f"{counted(kin.count, 'sample')}. Each counts once and is held out whole, but is not "
            "averaged. To average, give `--scan-pattern`; if every name is a sample of its own, "
            "give `--samples by-name`."
        )


def stem(name: str, loosely: bool = False) -> str:
    """A name less what may count its scans. `loosely`, that may be the number in S12."""
    name = _EXTENSION.sub("", name.casefold().rpartition(" / ")[2].strip())
    if (bare := _SCAN_WORD.sub("", name)) != name:
        return bare.strip(" -_.()#/") or name
    if found := _ENDING.fullmatch(name):
        return found["stem"] or found["numbered"]
    return (name.rstrip("0123456789") or name) if loosely else name


def _by_stem(names: Values, codes: Indices, are_telling: bool, has_names: bool) -> Indices:
    """Rows that have a stem and a lab value in common."""
    alone = numbered([f"{name.casefold()}={code}" for name, code in zip(names, codes, strict=True)])
    if has_names and not are_telling:
        return alone
    stems = [stem(name, loosely=are_telling) for name in names]
    if len(set(stems)) == len(stems):  # B12_1.0 has two endings
        stems = [stem(name) for name in stems]
    table = pd.DataFrame({"stem": numbered(stems), "code": codes})
    by_stem = table.groupby("stem")["code"]
    is_few, is_uniform = by_stem.transform("size") <= _MOST_SCANS, by_stem.transform("nunique") == 1
    if are_telling:
        is_tied = is_few | is_uniform
    else:  # Arabica_1 to Arabica_8 are a class, and no one sample of it
        is_tied = is_few & is_uniform & (table.groupby("code")["stem"].transform("nunique") > 1)
    return numbered(np.where(is_tied, table.groupby(["stem", "code"]).ngroup(), -1 - alone))


def _by_close_values(names: Values, values: Floats) -> Indices:
    """Rows of one stem, if their lab values differ no more than repeat analyses would."""
    stems = numbered([stem(name) for name in names])
    is_few = np.median(np.bincount(stems)) <= _MOST_SCANS
    return stems if is_few and _are_close(values, stems) else np.arange(len(names))


def _are_close(values: Floats, labels: Indices) -> bool:
    count = labels.max() + 1
    if count < 2 or (np.bincount(labels)[labels] > 1).mean() <= _COMMON:
        return False
    within = np.square(values - sample_means(values, labels)[labels]).sum() / (len(values) - count)
    return bool(within < _CLOSE * values.var())


def _runs(joins: Mask) -> Indices:
    """Runs of rows, given for each row but the first whether it joins the one before."""
    return np.append(0, np.cumsum(~joins))


def _restarts(places: Floats) -> bool:
    """Whether a counter of scans starts again for each sample, and is no running number."""
    return 1 < np.nan_to_num(places).max() <= len(places) / 3


def _most_are_tied(labels: Indices) -> bool:
    return (np.bincount(labels)[labels] > 1).mean() > 0.5


def _if_common(labels: Indices, prints: Callable[[], Indices]) -> Indices:
    """Ties of a few rows are taken for chance. Copies share a fold as it is, and do not count."""
    if labels.max() + 1 == len(labels):
        return np.arange(len(labels))
    distinct = labels[first_rows(numbered(prints()))]
    is_common = (np.bincount(distinct)[distinct] > 1).mean() > _COMMON
    return labels if is_common else np.arange(len(labels))


def _by_neighbours(codes: Indices) -> Indices:
    """Runs of equal lab values, if there are far more than chance gives."""
    equal, counts = np.diff(codes) == 0, np.bincount(codes)
    by_chance = (counts * (counts - 1)).sum() / len(codes)
    return _runs(equal & (equal.sum() > 2 * by_chance + 3 * np.sqrt(by_chance)))


def _by_equal_values(values: Floats, scores: Floats) -> Indices:
    """Rows of one lab value, if their spectra are more alike than those of the next value."""
    order = np.lexsort((np.random.default_rng(0).random(len(values)), values))
    steps = np.linalg.norm(np.diff(scores[order], axis=0), axis=1)
    equal, steps = (np.diff(values[order]) == 0)[steps > 1e-9], steps[steps > 1e-9]
    are_scans = _rank_z(steps, ~equal) > _TELLING_Z and np.median(steps[equal]) < 0.8 * np.median(
        steps[~equal]
    )
    return numbered(values) if are_scans else np.arange(len(values))


def _by_rhythm(codes: Indices, scores: Floats) -> tuple[Indices, bool]:
    """Runs of two, three or more rows, if labels or spectra have that rhythm; and if surely."""
    rows, same = np.arange(len(codes)), np.diff(codes) == 0
    steps = np.linalg.norm(np.diff(scores, axis=0), axis=1)[same]
    lengths = np.bincount(_runs(same))
    size = int(np.gcd.reduce(lengths))
    if len(lengths) >= FEWEST_SAMPLES and 1 < size <= _MOST_SCANS:
        return rows // size, True
    places = rows - (lengths.cumsum() - lengths).repeat(lengths)
    z, best = max(
        (_rank_z(steps, places[1:][same] % count == 0), count)
        for count in range(2, _MOST_SCANS + 1)
    )
    if z > _TELLING_Z or (z > _HINTING_Z and size % best == 0):
        return _runs(places[1:] % best != 0), z > _TELLING_Z
    return rows, False


def _rank_z(steps: Floats, between: Mask) -> float:
    """How much longer the steps between samples are than those within: Mann and Whitney's z."""
    if min(between.sum(), (~between).sum()) < 4:
        return 0.0
    ranks = pd.Series(steps).rank(pct=True).to_numpy()
    spread = np.sqrt((1 / between.sum() + 1 / (~between).sum()) / 12)
    return float((ranks[between].mean() - ranks[~between].mean()) / spread)


def _by_twins(values: Floats, scores: Floats, reach: float) -> Indices:
    """Rows whose spectra are within reach, among those that are nearest in lab value."""
    order = np.argsort(values, kind="stable")
    labels: Indices = np.arange(len(order))
    ranked = scores[order]
    for gap in range(1, min(4 * _MOST_SCANS, len(order))):
        near = np.flatnonzero(np.linalg.norm(ranked[gap:] - ranked[:-gap], axis=1) < reach)
        if len(near):
            pairs = np.arange(len(order))
            pairs[order[near + gap]] = order[near]
            labels = linked(labels, pairs)
    return labels


def _twin_distance(scores: Floats) -> float:
    """If most spectra have another that is far nearer than the rest, how near; otherwise 0."""
    scores = np.unique(scores, axis=0)  # copies share a fold as it is
    if len(scores) < 2 * FEWEST_SAMPLES:
        return 0.0
    asked = scores[:: -(-len(scores) // _MOST_ASKED)]
    nearest = np.array(
        [np.partition(np.linalg.norm(scores - one, axis=1), [1, 6])[[1, 6]] for one in asked]
    )
    has_twins = np.median(nearest[:, 0] / nearest[:, 1]) < _TWIN_RATIO
    return float(_TWIN_RATIO * np.median(nearest[:, 1])) if has_twins else 0.0


def _shapes(X: Floats) -> Floats:
    """Principal scores after SNV, half whitened so that no one direction decides a distance."""
    X = X - X.mean(axis=1, keepdims=True)
    X /= np.linalg.norm(X, axis=1, keepdims=True) + 1e-300
    X -= X.mean(axis=0)
    some = X[:: -(-len(X) // _MOST_FITTED)]
    squares, vectors = (part[..., -_COMPONENTS:] for part in np.linalg.eigh(some @ some.T))
    return X @ (some.T @ vectors) / np.maximum(squares, 1e-12 * squares[-1] + 1e-300) ** 0.75
