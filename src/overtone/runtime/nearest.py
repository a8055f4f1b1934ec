"""Which of several models a spectrum is nearest to, by their domain checks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.spectra import Spectra, sample_means
from overtone.errors import OvertoneError
from overtone.notes import collected_notes
from overtone.parallel import spread
from overtone.runtime.domain import FOREIGN, Domain, Subspace
from overtone.runtime.model import Model
from overtone.runtime.record import digest, encode
from overtone.runtime.target import Target

NONE = -1
# How much further the next product must lie. Two halves of one calibration set seldom differ more.
CLEAR_LEAD = math.log(1.7)
# Through a window of less than this share of the spectrum, unlike materials look alike.
_NARROW = 1 / 3
_ROWS_AT_ONCE = 500


class Nearest(NamedTuple):
    """For each scan, or each sample."""

    first: Indices  # NONE if it is foreign to all
    second: Indices
    lead: Floats  # the logarithm of how much further the second lies
    distance: Floats  # the least

    @property
    def product(self) -> Indices:
        return np.where(self.lead >= CLEAR_LEAD, self.first, NONE)

    def of_samples(self, samples: Indices) -> "Nearest":
        """Scans that fit nothing are passed over. Where the others differ, the lead is negative."""
        fits = self.first != NONE
        used = fits | (np.bincount(samples, fits) == 0)[samples]
        (first, second, lead, distance), samples = (own[used] for own in self), samples[used]
        order, counts = np.lexsort((lead, first, samples)), np.bincount(samples)
        low, high = order[counts.cumsum() - counts], order[counts.cumsum() - 1]
        differ = first[low] != first[high]
        # One scan that has no rival must not outweigh several that have.
        leads = sample_means(np.minimum(lead, 2 * CLEAR_LEAD), samples)
        return Nearest(
            first[low],
            np.where(differ, first[high], second[low]),
            np.where(differ, -leads, leads),
            sample_means(distance, samples),
        )


@dataclass(frozen=True, eq=False)
class Finder:
    models: tuple[Model, ...]

    def nearest(self, spectra: Spectra) -> Nearest:
        """By the distance over that of a product's usual member, with a handicap for breadth.

        Without it, a broad calibration would claim the samples of every tight one within it.
        """
        distances, rows = self.distances(spectra), np.arange(len(spectra))
        least_distance = distances.min(axis=1)
        distances[distances > self._reaches(spectra, np.isfinite(distances[0]))] = np.inf
        usual = [max(target.typical_distance, 1e-12) for target in self._targets]
        costs = np.log(np.maximum(distances, usual) / usual) + self._breadths / 2
        first, closest = costs.argmin(axis=1), distances.argmin(axis=1)
        least, own = costs[rows, first], distances[rows, first]
        costs[rows, first] = np.inf
        fits = np.isfinite(least)
        lead = costs.min(axis=1) - np.where(fits, least, 0)
        # Tightness alone wins no spectrum that is beyond a product's limit.
        is_stretched = own > np.maximum(distances[rows, closest], 1)
        return Nearest(
            np.where(fits, first, NONE),
            np.where(is_stretched, closest, costs.argmin(axis=1)),
            np.where(is_stretched, 0, lead),
            least_distance,
        )

    def _reaches(self, spectra: Spectra, takes: Mask) -> list[float]:
        """For each model, the distance up to which these spectra fit it."""
        with collected_notes(quiet=True):
            return [
                1.0 if taken and model.intake.share_seen(spectra) < _NARROW else FOREIGN
                for model, taken in zip(self.models, takes, strict=True)
            ]

    def distances(self, spectra: Spectra) -> Floats:
        """(spectra, models); infinite for a model that does not take their axis or signal."""
        found = np.full((len(spectra), len(self.models)), np.inf)
        groups: dict[object, list[int]] = {}
        with collected_notes(quiet=True):  # only the model that is applied has its say
            for number, model in enumerate(self.models):
                try:
                    covered = model.intake.aligned(spectra, slice(1))[1]
                except OvertoneError:
                    continue
                key = self._view_keys[number] if covered is None else number
                groups.setdefault(key, []).append(number)
            for numbers in groups.values():
                X, covered = self.models[numbers[0]].intake.aligned(spectra)
                domains = [self._targets[number].domain for number in numbers]
                found[:, numbers] = _distances_from(domains, X, covered)
        return found

    @cached_property
    def _targets(self) -> list[Target]:
        """Of each model, the one that has seen most of the product."""
        return [max(one.targets, key=lambda target: target.evidence.samples) for one in self.models]

    @cached_property
    def _breadths(self) -> Floats:
        """The logarithm of each product's spread, in the views that have no unit."""
        return np.array([_breadth(target.domain) for target in self._targets])

    @cached_property
    def _view_keys(self) -> list[str]:
        """The same for models that see spectra in the same way."""
        keys = []
        for model, target in zip(self.models, self._targets, strict=True):
            arrays: list[Values] = []
            views = tuple(subspace.view for subspace in target.domain.subspaces)
            tree = encode((model.axis, model.unit, target.domain.entry, views), arrays)
            keys.append(digest(tree, arrays))
        return keys


def _breadth(domain: Domain) -> float:
    views = domain.subspaces[1:] or domain.subspaces
    return float(np.mean([np.log(one.variances.sum() / len(one.mean)) / 2 for one in views]))


def _distances_from(domains: Sequence[Domain], X: Floats, covered: Mask | None) -> Floats:
    """A column for each of these domains, which have the same entry and views."""

    @np.errstate(all="ignore")  # a foreign spectrum may overflow
    def of_rows(start: int) -> Floats:
        rows = domains[0].entered(X[start : start + _ROWS_AT_ONCE], covered)
        by_view = zip(*(domain.subspaces for domain in domains), strict=True)
        by_domain = zip(*(_terms(subspaces, rows) for subspaces in by_view), strict=True)
        return np.column_stack(list(map(Domain.from_terms, domains, by_domain)))

    return np.vstack(spread(of_rows, range(0, len(X), _ROWS_AT_ONCE)))


def _terms(subspaces: Sequence[Subspace], X: Floats) -> list[Floats]:
    """Each one's `terms`, from one view of X and one matrix product."""
    origin = subspaces[0].mean  # near enough to the other means to keep the squares precise
    centred = subspaces[0].view(X) - origin
    squares, shifts = np.vecdot(centred, centred), [one.mean - origin for one in subspaces]
    products = np.vstack([shifts, *(one.directions.T for one in subspaces)]) @ centred.T
    ends = np.cumsum([len(shifts), *(one.directions.shape[1] for one in subspaces)])
    along_shifts, *scores = np.split(products, ends[:-1])
    return [
        one.terms_from(own.T - shift @ one.directions, squares - 2 * along + shift @ shift)
        for one, shift, along, own in zip(subspaces, shifts, along_shifts, scores, strict=True)
    ]
