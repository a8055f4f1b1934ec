"""Mistakes in a transfer's samples, after which it would succeed and give a useless model."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from overtone.arrays import Floats
from overtone.engines.pca import principal
from overtone.errors import OvertoneError, listed
from overtone.runtime.domain import FOREIGN
from overtone.runtime.expansions import squared_distances
from overtone.runtime.model import Model
from overtone.runtime.operations import Composition, Normalise
from overtone.runtime.polynomials import local_polynomials
from overtone.workflows.pairs import Pairs

_FARTHER = 1.25  # the first instrument's spectra may lie this much farther out than the second's
_CLEARLY = 6  # times the squared distance of a true pair
_MOST_COMPONENTS, _MOST_PAIRS = 8, 1000


def check_pairs(model: Model, pairs: Pairs) -> None:
    first, second = pairs.first, pairs.second
    if (np.abs(first - second).max(axis=1) <= 1e-3 * first.std(axis=0).mean()).mean() > 0.5:
        raise OvertoneError(
            "`--from` and `--to` hold the same spectra. Give the scans of the model's instrument "
            "as the first, and those of the new instrument as the second."
        )
    _check_direction(model, pairs)
    if strays := _mixed_up(pairs):
        raise OvertoneError(
            f"The names seem to be mixed up. On the second instrument, {listed(strays, 4)}. "
            "Check the names, or leave those samples out."
        )


def _check_direction(model: Model, pairs: Pairs) -> None:
    target = model.targets[0]
    there, here = (target.domain.distances(side) for side in (pairs.first, pairs.second))
    is_out = np.median(there) > 1
    if (there > _FARTHER * here).mean() >= (0.6 if is_out else 0.9):
        raise OvertoneError(
            "`--from` and `--to` seem to be swapped: the second's spectra are more like the "
            "model's own than the first's. Exchange them."
        )
    if np.median(there) > FOREIGN:
        raise OvertoneError(
            "The spectra of `--from` are foreign to the model. Give scans of its own product, "
            "from the instrument that it is for."
        )


def _mixed_up(pairs: Pairs) -> list[str]:
    """Second scans that are far more like another sample's first scan than their own."""
    window = min(len(pairs.axis), 2 * max(2, len(pairs.axis) // 60) + 1)
    shape = Composition((local_polynomials(pairs.axis, pairs.axis, window, 1, 1), Normalise("snv")))
    costs = np.stack(
        [
            _costs(view(pairs.first[:_MOST_PAIRS]), view(pairs.second[:_MOST_PAIRS]))
            for view in (Composition(), shape)
        ]
    )
    costs = (costs / costs.mean(axis=(1, 2), keepdims=True).clip(1e-300)).mean(axis=0)
    rows, partners = linear_sum_assignment(costs)
    named, best = costs.diagonal(), costs[rows, partners]
    wrong = (partners != rows) & (named > _CLEARLY * np.maximum(best, np.median(best)))
    if wrong.sum() < 2 and named.mean() < max(0.6 * costs.mean(), 2 * best.mean()):
        return []
    return [
        f"{pairs.names[row]} looks like {pairs.names[partners[row]]}"
        for row in np.argsort(best - named)[: max(2, wrong.sum())]
    ]


def _costs(first: Floats, second: Floats) -> Floats:
    """From each second scan to each first, along the first's components, less gain and offset."""
    pca = principal(first, min(_MOST_COMPONENTS, len(first) - 2))
    there, here = ((side - side.mean(axis=0)) @ pca.axes.T for side in (first, second))
    here *= np.linalg.norm(there) / (np.linalg.norm(here) or 1)
    weights = (pca.variances + 1e-300) ** -0.25
    return squared_distances(here * weights, there * weights)
