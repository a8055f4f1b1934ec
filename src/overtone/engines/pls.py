"""The all-folds PLS engine: every fold and every rank of a cross-validation in one pass."""

from dataclasses import dataclass

import numpy as np

from overtone import progress
from overtone.arrays import Floats, Indices, Mask
from overtone.engines import lanes
from overtone.engines.lane_algebra import PANEL, padded
from overtone.engines.pls_kernel import Problem, Workspace, fit_block
from overtone.engines.subset_kernel import score_subsets
from overtone.parallel import cores, spread

# Below this many multiplications, about a millisecond's worth, threads cost more than they save.
WORTH_THREADS = 5e6


@dataclass(frozen=True)
class Components:
    """One PLS fit, a component to a row. Scores have unit length."""

    x_mean: Floats
    y_mean: Floats
    rotations: Floats  # (ranks, columns): scores = (X − x_mean) @ rotations.T
    y_loadings: Floats  # (ranks, responses)

    def coefficients(self, rank: int) -> Floats:
        """Of shape (columns, responses), for centred data."""
        return self.rotations[:rank].T @ self.y_loadings[:rank]


@dataclass(frozen=True)
class Paths:
    """A cross-validation. Position 0 is rank 1."""

    rmsecv: Floats  # (ranks), over samples, with the responses' squared errors summed
    residuals: Floats  # (ranks, rows, responses): reference minus out-of-fold prediction
    fit: Components  # on all rows


class AllFolds:
    """Centred, unscaled PLS on any subset of X's columns, which are laid out once.

    `folds` and `samples` number each row's fold and sample from 0. With no folds there is
    only the fit on all rows.
    """

    def __init__(
        self, X: Floats, Y: Floats, folds: Indices | None = None, samples: Indices | None = None
    ) -> None:
        self.rows, self.width = X.shape
        Y = Y.reshape(self.rows, -1)
        samples = np.arange(self.rows) if samples is None else samples
        self.x_mean, self.y_mean = X.mean(axis=0), Y.mean(axis=0)
        self.order = np.arange(self.rows) if folds is None else np.lexsort((samples, folds))
        self.columns = np.zeros((self.width + 1, self.rows))
        for at in range(0, self.rows, 256):  # in slabs, which transpose within the cache
            slab = X[self.order[at : at + 256]] - self.x_mean
            self.columns[:-1, at : at + 256] = slab.T
        self.energies = np.einsum("ij,ij->i", self.columns, self.columns)

        self.basis = response_basis(Y - self.y_mean)
        starts = np.flatnonzero(np.diff(samples[self.order], prepend=-1, append=-1))
        sizes = (
            np.zeros(0, np.intp) if folds is None else np.bincount(folds[self.order][starts[:-1]])
        )
        self.folds, self.samples = len(sizes), len(starts) - 1
        # One more fold, with nothing held out, is the fit on all rows.
        fold_starts = np.cumsum([0, *sizes, 0])
        targets = np.ascontiguousarray(self.basis.T @ (Y - self.y_mean)[self.order].T)
        self.problem = Problem(targets, fold_starts, starts)
        self._fewest_rows = self.rows - int(np.diff(starts[fold_starts]).max())

    def ranks(self, most: int, columns: int) -> int:
        """The highest rank, up to `most`, that every fold can fit."""
        return max(1, min(most, columns, self._fewest_rows - 1))

    def workspace(self, ranks: int, columns: int) -> Workspace:
        """Arrays for one thread."""
        responses = len(self.problem.targets)
        rows, columns = self.rows + -self.rows % PANEL, columns + -columns % PANEL
        return Workspace(
            press=np.zeros((self.folds + 1, ranks + 1)),
            held_out=np.zeros((ranks + 1, responses, self.rows)),
            mask=lanes.zeros(rows),
            masked=lanes.zeros(responses + 1, rows),
            residual=lanes.zeros(responses, rows),
            images=lanes.zeros(responses + 1, max(rows, columns)),
            mixing=lanes.zeros(3, responses, responses),
            input_size=lanes.zeros(),
            scores=lanes.zeros(ranks + 1, rows),
            inverse_norms=lanes.zeros(ranks + 1),
            weights=lanes.zeros(ranks + 1, columns),
            overlaps=lanes.zeros(ranks + 1, ranks + 1),
            y_loadings=lanes.zeros(ranks + 1, responses),
        )

    def paths(self, most: int, columns: Indices | None = None) -> Paths:
        """Cross-validates ranks 1 to `most` on the given columns, and fits them on all rows."""
        columns = np.arange(self.width) if columns is None else columns
        ranks = self.ranks(most, len(columns))
        blocks = np.split(
            np.arange(self.folds + 1), range(lanes.LANES, self.folds + 1, lanes.LANES)
        )

        def fit_blocks(share: Indices) -> Workspace:
            work = self.workspace(ranks, len(columns))
            for block in share:
                self._fit_block(columns, blocks[block], ranks, work)
            return work

        size = 2 * self.rows * len(columns) * ranks * len(blocks)
        threads = min(cores(), len(blocks)) if size > WORTH_THREADS else 1
        done = spread(fit_blocks, np.array_split(np.arange(len(blocks)), threads))
        press = np.add.reduce([work.press for work in done]).sum(axis=0)
        held_out = np.add.reduce([work.held_out for work in done])[1:, :, np.argsort(self.order)]
        return Paths(
            rmsecv=np.sqrt(press[1:] / self.samples),
            residuals=held_out.transpose(0, 2, 1) @ self.basis.T,
            fit=self._components(done[-1], self.folds % lanes.LANES, columns),
        )

    def fold_coefficients(self, rank: int, columns: Indices, folds: Indices) -> Floats:
        """Of shape (folds, columns, responses): the model that leaves out each given fold."""
        work, fits = self.workspace(rank, len(columns)), []
        for at in range(0, len(folds), lanes.LANES):
            block = folds[at : at + lanes.LANES]
            self._fit_block(columns, block, rank, work)
            fits += [self._components(work, lane, columns) for lane in range(len(block))]
        return np.array([fit.coefficients(rank) for fit in fits])

    def subset_errors(self, most: int, masks: Mask) -> Floats:
        """For each row's set of columns, the lowest RMSECV; with no folds, the RMSEC at `most`."""

        def errors_of(share: Mask) -> Floats:
            ranks = self.ranks(most, self.width)
            press, chosen = np.empty(len(share)), np.empty(self.width + PANEL, dtype=np.intp)
            work, folds = self.workspace(ranks, self.width), np.arange(max(self.folds, 1))
            score_subsets(
                self.problem, self.columns, self.energies, share, folds, work, chosen, press
            )
            return np.sqrt(press / (self.samples if self.folds else self.rows))

        threads = cores() if 2 * self.rows * masks.sum() * most > WORTH_THREADS else 1
        return np.concatenate(spread(errors_of, np.array_split(masks, threads)))

    def _fit_block(self, columns: Indices, folds: Indices, ranks: int, work: Workspace) -> None:
        progress.checkpoint()
        rows, energy = padded(columns, self.width), float(self.energies[columns].sum())
        fit_block(self.problem, self.columns, rows, False, energy, folds, ranks, work)

    def _components(self, work: Workspace, lane: int, columns: Indices) -> Components:
        scale = np.sqrt(work.inverse_norms[1:, lane, None])
        rotations = work.weights[1:, : len(columns), lane].copy()
        for rank, overlaps in enumerate(work.overlaps[1:, 1:, lane]):
            rotations[rank] -= overlaps[:rank] @ rotations[:rank]
        return Components(
            x_mean=self.x_mean[columns],
            y_mean=self.y_mean,
            rotations=rotations * scale,
            y_loadings=work.y_loadings[1:, :, lane] / np.where(scale > 0, scale, 1) @ self.basis.T,
        )


def response_basis(centred: Floats) -> Floats:
    """An orthonormal basis of Y's row space: one-hot codes need a column fewer than they have."""
    if centred.shape[1] == 1:
        return np.ones((1, 1))
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    return directions[: max(1, int((sizes > 1e-12 * sizes[0]).sum()))].T
