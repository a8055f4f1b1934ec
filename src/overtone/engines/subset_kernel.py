"""Scoring a whole generation of column subsets in one call."""

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.engines.lane_algebra import PANEL
from overtone.engines.lanes import LANES, kernel
from overtone.engines.pls_kernel import PLSProblem, Workspace, fit_block


@kernel
def score_subsets(
    problem: PLSProblem,
    columns: Floats,
    energies: Floats,
    masks: Mask,
    folds: Indices,
    work: Workspace,
    chosen: Indices,
    found: Floats,
) -> None:
    """Puts in `found` each subset's lowest PRESS or, with no folds, its fit's squared error."""
    for subset, mask in enumerate(masks):
        count, energy = 0, 0.0
        for column in range(len(mask)):  # with no branch, which a random mask would mispredict
            chosen[count] = column
            count += mask[column]
            energy += mask[column] * energies[column]
        for spare in range(PANEL):
            chosen[count + spare] = len(mask)
        rows, ranks = chosen[: count + -count % PANEL], min(count, len(work.scores) - 1)
        for first in range(0, len(folds), LANES):
            block = folds[first : first + LANES]
            fit_block(problem, columns, rows, np.bool_(False), energy, block, ranks, work)
        found[subset] = np.inf
        for rank in range(1, ranks + 1):
            press = 0.0
            for fold in folds:
                press += work.press[fold, rank]
            found[subset] = min(found[subset], press)
        if len(work.press) == 1 and ranks:  # no folds, so nothing was held out
            for response in work.residual:
                for row in response:
                    found[subset] += row[0] ** 2
