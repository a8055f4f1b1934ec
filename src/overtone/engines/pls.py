"""The all-folds PLS engine: every fold and every rank of a cross-validation in one pass."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from overtone import progress
from overtone.arrays import Floats, Indices, Mask
from overtone.data.spectra import sample_means
from overtone.engines import lanes
from overtone.engines.lane_algebra import PANEL, padded, whole_panels
from overtone.engines.pls_kernel import PLSProblem, Workspace, end_rank, fit_block, part_of_score
from overtone.engines.pls_layout import column_means, stand_ins, transposed
from overtone.engines.subset_kernel import score_subsets
from overtone.parallel import cores, slabs, spread

# Below this many multiplications, about a millisecond's worth, threads cost more than they save.
WORTH_THREADS = 5e6
# Covariances pay once a fold has this many rows for each column, and while they stay small.
_TALL, _WIDEST_TALL = 3, 1500
# The rows' own space pays with this many columns for each row, and that many in all.
_WIDE, _NARROWEST_WIDE = 20, 2000
_LEAST_EIGENVALUE = 1e-9  # of the largest. Nearer to rounding error, XXᵀ is too coarse.
_LEAST_SHARE = 1e-12  # of its columns' variance in a score. With less, XᵀX is too coarse.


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
class RankPaths:
    """A cross-validation. Position 0 is rank 1."""

    rmsecv: Floats  # (ranks), over samples, with the responses' squared errors summed
    residuals: Floats  # (ranks, rows, responses): reference minus out-of-fold, if kept
    fit: Components  # on all rows


class AllFolds:
    """Centred, unscaled PLS on any subset of X's columns, which are laid out once.

    `folds` and `samples` number each row's fold and sample from 0. With no folds there is
    only the fit on all rows. Tall data go through their covariances, unless `keep_rows` asks
    for each row's residuals. `weights` count rows several times over: each row, with its constant,
    is scaled by the root of its weight, and so are its residuals.
    """

    def __init__(
        self,
        X: Floats,
        Y: Floats,
        folds: Indices | None = None,
        samples: Indices | None = None,
        *,
        keep_rows: bool = False,
        weights: Floats | None = None,
    ) -> None:
        self.width, self._keep_rows = X.shape[1], keep_rows
        X, Y = np.ascontiguousarray(X), Y.reshape(len(X), -1)
        samples = np.arange(len(X)) if samples is None or folds is None else samples
        self.folds = 0 if folds is None else int(folds.max()) + 1
        self.samples = int(samples.max()) + 1
        counts = np.ones(len(X)) if weights is None else weights
        self.x_mean, self.y_mean = column_means(X, counts), column_means(Y, counts)
        self._size = self.samples if weights is None else sample_means(weights, samples).sum()
        self.basis = response_basis(Y - self.y_mean)
        targets: Floats = (Y - self.y_mean) @ self.basis
        given_folds, folds = folds, np.zeros(len(X), np.intp) if folds is None else folds
        self._fewest_rows = len(X) - (int(np.bincount(folds).max()) if self.folds else 0)
        self.order = np.lexsort((samples, folds))
        self._by_rows: Callable[[], AllFolds] | None = None
        tall = is_tall(len(X), self.width, self.folds)
        if tall and self.samples == len(X) and not keep_rows and weights is None:
            self._by_rows = cache(partial(AllFolds, X, Y, given_folds, samples, keep_rows=True))
            table, folds = stand_ins(X, self.x_mean, targets, folds)
            constant, targets = table[self.width].copy(), table[self.width + 1 :]
            self.columns = table[: self.width + 1]
            self.columns[-1] = 0
            samples = np.arange(len(folds))
        else:
            self.columns = transposed(X, self.x_mean, self.order)
            constant, targets = np.ones(len(X)), targets[self.order].T
            if weights is not None:
                constant[:] = np.sqrt(weights[self.order])
                self.columns *= constant
                targets *= constant
            folds, samples = folds[self.order], samples[self.order]
        self.rows, self.energies = len(folds), np.vecdot(self.columns, self.columns)
        starts = np.flatnonzero(np.diff(samples, prepend=-1, append=-1))
        # One more fold, with nothing held out, is the fit on all rows.
        fold_starts = np.cumsum([0, *np.bincount(folds[starts[:-1]])[: self.folds], 0])
        self.problem = PLSProblem(
            np.array(targets, order="C"), constant.copy(), fold_starts, starts
        )

    def ranks(self, most: int, columns: int) -> int:
        """The highest rank, up to `most`, that every fold can fit."""
        return max(1, min(most, columns, self._fewest_rows - 1))

    def workspace(self, ranks: int, columns: int) -> Workspace:
        """Arrays for one thread."""
        responses = len(self.problem.targets)
        rows, columns = whole_panels(self.rows), whole_panels(columns)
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

    def paths(self, most: int, columns: Indices | None = None) -> RankPaths:
        """Cross-validates ranks 1 to `most` on the given columns, and fits them on all rows."""
        columns = np.arange(self.width) if columns is None else columns
        is_wide = self.folds and len(columns) >= max(_WIDE * self.rows, _NARROWEST_WIDE)
        if is_wide and (found := self._paths_in_row_space(most, columns)):
            return found
        ranks = self.ranks(most, len(columns))
        folds = np.arange(self.folds + 1)
        blocks = np.split(folds, range(lanes.LANES, len(folds), lanes.LANES))

        def fit_blocks(share: Indices) -> Workspace:
            work = self.workspace(ranks, len(columns))
            for block in share:
                self._fit_block(columns, blocks[block], ranks, work)
            return work

        size = 2 * self.rows * len(columns) * ranks * len(blocks)
        threads = min(cores(), len(blocks)) if size > WORTH_THREADS else 1
        done = spread(fit_blocks, np.array_split(np.arange(len(blocks)), threads))
        press = np.add.reduce([work.press for work in done]).sum(axis=0)
        residuals = np.empty(0)
        if self._keep_rows:
            held_out = np.add.reduce([work.held_out for work in done])
            residuals = held_out[1:, :, np.argsort(self.order)].mT @ self.basis.T
        fit = self._components(done[-1], self.folds % lanes.LANES, columns)
        if self._by_rows:
            gains = fit.rotations**2 @ self.energies[columns]  # 0 for a component that was lost
            if not 0 < gains.min() <= gains.max() < 1 / _LEAST_SHARE:
                return replace(self._by_rows().paths(most, columns), residuals=residuals)
        return RankPaths(np.sqrt(press[1:] / self._size), residuals, fit)

    def _paths_in_row_space(self, most: int, columns: Indices) -> RankPaths | None:
        """PLS is the same in any orthonormal basis, and one for n centred rows has n − 1 vectors.

        None if the rows are too nearly dependent to find it from XXᵀ.
        """
        is_all = np.array_equal(columns, np.arange(self.width))
        turned = self.columns[:-1] if is_all else self.columns[columns]
        squares, vectors = np.linalg.eigh(turned.T @ turned)
        if not squares[1] > _LEAST_EIGENVALUE * squares[-1]:
            return None
        lengths, vectors = np.sqrt(squares[1:, None]), vectors.T[1:]
        narrow = copy(self)
        narrow.columns = np.zeros((self.rows, self.rows))
        narrow.columns[:-1] = lengths * vectors
        narrow.energies = np.vecdot(narrow.columns, narrow.columns)
        narrow.width, narrow.x_mean = len(lengths), np.zeros(len(lengths))
        found = narrow.paths(most)
        rotations = found.fit.rotations @ (vectors / lengths) @ turned.T
        fit = replace(found.fit, x_mean=self.x_mean[columns], rotations=rotations)
        return replace(found, fit=fit)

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
            return np.sqrt(press / self.samples)

        threads = cores() if 2 * self.rows * masks.sum() * most > WORTH_THREADS else 1
        return np.concatenate(spread(errors_of, np.array_split(masks, threads)))

    def _fit_block(self, columns: Indices, folds: Indices, ranks: int, work: Workspace) -> None:
        progress.checkpoint()
        rows, energy = padded(columns, self.width), float(self.energies[columns].sum())
        parts = slabs(len(rows), self.rows, PANEL)
        if len(parts) < 2 or self.folds >= lanes.LANES or len(work.residual) > 1:
            fit_block(self.problem, self.columns, rows, False, energy, folds, ranks, work)
            return
        # One large block would keep only one core busy, so its columns are shared out.
        scores = lanes.zeros(len(parts), len(work.mask))

        def add_part(part: int) -> None:
            own, weights = rows[parts[part]], work.weights[rank, parts[part]]
            part_of_score(self.columns, own, work.masked[0], weights, scores[part])

        fit_block(self.problem, self.columns, rows, False, energy, folds, 0, work)
        for rank in range(1, ranks + 1):
            spread(add_part, range(len(parts)))
            scores.sum(axis=0, out=work.scores[rank])
            end_rank(self.problem, energy, folds, rank, work)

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


def is_tall(rows: int, width: int, folds: int) -> bool:
    """Whether it pays to go through the covariances."""
    widest = _WIDEST_TALL if folds else _WIDEST_TALL // 3
    return rows > _TALL * max(folds, 1) * width + 1000 and width <= widest


def response_basis(centred: Floats) -> Floats:
    """An orthonormal basis of Y's row space: one-hot codes need a column fewer than they have."""
    if centred.shape[1] == 1:
        return np.ones((1, 1))
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    return directions[: max(1, int((sizes > 1e-12 * sizes[0]).sum()))].T
