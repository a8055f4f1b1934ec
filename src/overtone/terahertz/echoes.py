"""Echoes inside a sample: windowed out where that loses nothing, and otherwise accounted for.

A window that ends before the first echo also cuts off the ringing of narrow lines, which lowers
them. So a sample counts as thick only when its trace shows that the window is the smaller harm.
"""

from dataclasses import replace

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.terahertz import slab
from overtone.terahertz.band import LOWEST
from overtone.terahertz.slab import Complexes, single
from overtone.terahertz.transmission import PulsePairs, Transmission

NONE, MODELLED, WINDOWED = "none", "modelled", "windowed"
_APART = 5  # cycles of the pulse between it and an echo that a window can part from it
_FILM = 2.5  # cycles, within which an echo overlaps the pulse
_NEGLIGIBLE = 3e-4  # an echo's amplitude, over the pulse's
_MOST_PASSES = 12


def clear_time(pairs: PulsePairs) -> Floats:
    """How long after the pulse the first echo starts, allowing for a roughly known thickness."""
    return 0.95 * pairs.echo_delay - 1.5 * pairs.cycle


def separable(pairs: PulsePairs) -> Mask:
    return (pairs.echo_delay > _APART * pairs.cycle) & (clear_time(pairs) < pairs.after)


def quiet(pairs: PulsePairs) -> Mask:
    """Whether the pulse has died away into the noise before its first echo."""
    end = clear_time(pairs)
    last = _between(pairs, 0.6 * end, end)
    power = np.square(pairs.sample.fields * last).sum(axis=1) / np.maximum(last.sum(axis=1), 1)
    return separable(pairs) & (power < np.square(1.15 * pairs.sample.noise))


def cut(pairs: PulsePairs, thick: Mask) -> PulsePairs:
    return replace(pairs, after=np.where(thick, clear_time(pairs), pairs.after))


def accounted_for(transmission: Transmission) -> tuple[Complexes, Mask, Mask]:
    """The index; the rows whose echoes it models; and those with an echo that defeats the model."""
    pairs = transmission.pairs
    recorded = clear_time(pairs) < pairs.after
    if not recorded.any():
        return transmission.index(~recorded, echoes=False), recorded, recorded
    index = transmission.index(recorded, echoes=True)

    # That solution takes the train of echoes as endless. Where the record ends too soon for it,
    # take the echoes out of the trace instead: each depends only on what came before it.
    reflected = np.square((pairs.group_index - 1) / (pairs.group_index + 1))
    first_lost = np.floor(0.8 * pairs.after / pairs.echo_delay) + 1
    rows = np.flatnonzero(recorded & (reflected**first_lost > _NEGLIGIBLE))
    for _ in range(_MOST_PASSES):
        if not len(rows):
            break
        earlier, index[rows] = index[rows], _index_of_first_pass(transmission, index, rows)
        over_noise = (
            np.abs(index[rows] - earlier) * transmission.path[rows] * transmission.clearance[rows]
        )
        rows = rows[over_noise.max(axis=1) > 2]

    # Rough or wedged faces give no echo, and a wrong thickness puts the model's elsewhere.
    # In a film the fringes are too wide to judge by, and its echoes are always there.
    film = pairs.echo_delay < _FILM * pairs.cycle
    left = _fringes(transmission, slab.log_first_pass(index, transmission.path))
    modelled = recorded & (film | (left <= _fringes(transmission, transmission.log_ratio)))
    if not modelled.all():
        index[~modelled] = transmission.index(~modelled, echoes=False)[~modelled]

    rest = pairs.sample.fields.copy()
    rows = np.flatnonzero(modelled & separable(pairs))
    rest[rows] = _first_pass(transmission, index, rows)
    end, rest = clear_time(pairs), np.abs(rest)
    ringing = (rest * _between(pairs, 0.6 * end, end)).max(axis=1)
    echo = (rest * _between(pairs, end, np.minimum(2 * end, pairs.after))).max(axis=1)
    return index, modelled, separable(pairs) & (echo > 3 * ringing)


def _between(pairs: PulsePairs, start: Floats, stop: Floats) -> Mask:
    time, pulse = pairs.grid.time, pairs.sample_pulse
    return (time >= single(pulse + start)[:, None]) & (time < single(pulse + stop)[:, None])


def _first_pass(transmission: Transmission, index: Complexes, rows: Indices) -> Floats:
    """The samples' traces without their echoes."""
    grid = transmission.pairs.grid
    spectrum = grid.spectrum(transmission.pairs.sample.fields[rows])
    echo = slab.round_trip(index[rows], transmission.path[rows])
    echo *= transmission.band[rows] | (transmission.frequency < LOWEST)
    # Noise at the band's ends can make a slab seem to amplify.
    spectrum[transmission.kept] *= 1 - echo / np.maximum(np.abs(echo), 1)
    return grid.fields(spectrum)


def _index_of_first_pass(transmission: Transmission, index: Complexes, rows: Indices) -> Complexes:
    pairs, band = transmission.pairs[rows], transmission.band[rows]
    alone = replace(pairs.sample, fields=_first_pass(transmission, index, rows))
    spectrum = pairs.windowed(alone, pairs.sample_pulse)[0][transmission.kept]
    change = slab.logarithm(spectrum[band] / transmission.sample[rows][band])
    log_ratio, better = transmission.log_ratio[rows][band] + change, index[rows]
    better[band] = slab.solve(log_ratio, transmission.path[rows][band], echoes=False)
    return better


def _fringes(transmission: Transmission, log_ratio: Complexes) -> Floats:
    """The ripple at the echoes' period. Sizes are not squared, so lines count little."""
    half = (
        np.round(0.5 / transmission.pairs.echo_delay / transmission.frequency[1])
        .clip(1)
        .astype(int)
    )
    weights = transmission.clearance * transmission.band
    weights *= weights > 0.1 * transmission.best_clearance[:, None]
    ripple = np.zeros(len(log_ratio))
    for lag in np.unique(half[2 * half < log_ratio.shape[1]]):
        rows = half == lag
        left, middle, right = (np.s_[rows, i * lag : (i - 2) * lag or None] for i in range(3))
        bend = np.abs(log_ratio[left] - 2 * log_ratio[middle] + log_ratio[right])
        weight = np.minimum(np.minimum(weights[left], weights[right]), weights[middle])
        ripple[rows] = (bend * weight).sum(axis=1)
    return ripple
