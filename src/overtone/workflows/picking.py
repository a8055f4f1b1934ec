"""The samples whose lab values would teach most: for a new calibration, or to a model."""

from dataclasses import dataclass

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.assessment.domain import spectral_views
from overtone.data.spectra import Spectra, first_rows, numbered, sample_means
from overtone.engines.design import most_informative
from overtone.engines.kernels import typical_distance
from overtone.engines.pca import principal
from overtone.engines.process import learning_rows, nystrom
from overtone.errors import OvertoneError, counted, each_once
from overtone.notes import note
from overtone.runtime.domain import Subspace
from overtone.runtime.model import Model
from overtone.runtime.target import Target
from overtone.workflows.quality import bad_scans

# The design's picture of an unknown constituent. Variances are over that of its linear part.
_NOISE, _CURVATURE, _OFFSET = 1e-3, 0.1, 10.0
_COMPONENTS, _LANDMARKS, _LENGTH = 60, 300, 2.0
MOST_CANDIDATES = 4000  # or four for each pick; more would only hold their near twins
_MOST_ROWS = 500  # to find components in


@dataclass(frozen=True)
class PickedSample:
    sample: str
    stands_for: float  # the share of the samples that it is nearer to than any earlier pick
    distance: float | None  # from the model's calibration, where 1 is the limit


@dataclass(frozen=True)
class Picks:
    chosen: list[PickedSample]
    bad: tuple[str, ...]  # the samples that were passed over for a bad scan
    unlike: float | None  # the share of the others beyond the model's limit, if there is a model


def pick_samples(
    spectra: Spectra,
    prints: Indices,
    groups: Indices,
    outlying: Mask,
    count: int,
    model: Model | None,
) -> Picks:
    """One name for each group that is chosen. `outlying` marks scans that are unlike the rest."""
    # Targets differ only in which samples had a lab value, and the poorest has most to learn.
    target = min(model.targets, key=lambda one: one.evidence.samples) if model else None
    is_new = _unlearned(prints, groups, target)
    if not is_new.any():
        note(
            "The model has learned all these samples, so they are picked as for a new calibration."
        )
        return pick_samples(spectra, prints, groups, outlying, count, None)
    offered = np.unique(groups[is_new])
    offered = offered[learning_rows(len(offered), max(MOST_CANDIDATES, 4 * count))]
    rows = np.isin(groups, offered)
    spectra, groups = spectra[rows], groups[rows]
    X, distances = spectra.values, np.full(len(spectra), np.inf)
    if model and target:
        X, covered = model.intake.aligned(spectra)
        X, distances = target.domain.entry(X), target.domain.distances(X, covered)
    is_bad = (outlying[rows] | bad_scans(spectra.values, spectra.axis)) & (distances > 1)
    sound = ~_with_their_groups(is_bad, spectra.samples)
    members = numbered(groups[sound])
    _check_count(count, len(set(members)), has_model=bool(target))

    means, far = (sample_means(own[sound], members) for own in (X, distances))
    features = _given(means, target) if target else _afresh(means, spectra.axis)
    offset = np.full((len(means), 1), np.sqrt(_OFFSET))
    found = most_informative(np.hstack([features, offset]) / np.sqrt(_NOISE), count)
    names = spectra.names[sound][first_rows(members)]
    chosen = [
        PickedSample(names[row], served / len(means), far[row] if target else None)
        for row, served in found
    ]
    unlike = float(np.mean(far > 1)) if target else None
    return Picks(chosen, each_once(spectra.names[~sound]), unlike)


def _unlearned(prints: Indices, groups: Indices, target: Target | None) -> Mask:
    if target is None:
        return np.ones(len(prints), dtype=bool)
    is_known = np.isin(prints, target.evidence.memory.spectra)
    return ~_with_their_groups(is_known, groups)


def _with_their_groups(marked: Mask, groups: Indices) -> Mask:
    return (np.bincount(groups, marked) > 0)[groups]


def _check_count(count: int, available: int, has_model: bool) -> None:
    if count > available:
        kind = "sound and new to the model" if has_model else "sound"
        raise OvertoneError(
            f"`--pick {count}` is too many. Give from 1 to {available:,}, since only "
            f"{counted(available, 'likely sample')} can be taken as {kind}."
        )


def _afresh(X: Floats, axis: Floats) -> Floats:
    """Features in which each view of the spectra varies as much, and some curvature."""
    views = spectral_views(axis)
    centred = (own - own.mean(axis=0) for own in (view(X) for view in views))
    linear = np.hstack(
        [_leading(own) / np.sqrt(len(views) * own.var(axis=0).sum() or 1) for own in centred]
    )
    centres = linear[learning_rows(len(X), _LANDMARKS)]
    curved = nystrom(centres, _LENGTH * typical_distance(centres))(linear)
    return np.hstack([linear, np.sqrt(_CURVATURE) * curved])


def _given(X: Floats, target: Target) -> Floats:
    """The same linear features, each shrunk as far as the model's samples have settled it."""
    subspaces, seen = target.domain.subspaces, target.evidence.independent

    def unsettled(known: Subspace) -> Floats:
        unit = len(subspaces) * known.variances.sum()
        settled = 1 - (1 + seen * known.variances / unit / _NOISE) ** -0.5
        own = (known.view(X) - known.mean) / np.sqrt(unit)
        return _leading(own - (own @ known.axes.T * settled) @ known.axes)

    return np.hstack([unsettled(known) for known in subspaces])


def _leading(X: Floats) -> Floats:
    """The rows along their mean and their first components."""
    pca = principal(X[learning_rows(len(X), _MOST_ROWS)], _COMPONENTS, precise=False)
    return X @ np.linalg.qr(np.vstack([pca.axes, pca.mean]).T).Q
