"""The best combination of intervals by cross-validated PLS, found exactly but with pruning."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from math import ceil, comb

import numpy as np

from overtone import progress
from overtone.arrays import Floats, Indices
from overtone.engines import lanes
from overtone.engines.lane_algebra import PANEL, whole_panels
from overtone.engines.loo_kernel import Turned, screen_rows
from overtone.engines.pls import AllFolds
from overtone.engines.search_kernel import MARGIN, Scratch, Split, screen
from overtone.engines.tridiagonal import Reduction
from overtone.parallel import spread

# Multiplications in one call of the kernel: few enough for Ctrl-C to be heard at once.
_BATCH = 5e8
# More sets than this within the margin are ties, as on data with no noise.
_MOST_CONTENDERS = 32


@dataclass(frozen=True)
class Winner:
    """The best combination of one split. Intervals count from 0."""

    n_intervals: int
    intervals: tuple[int, ...]
    n_components: int
    rmsecv: float


def interval_edges(points: int, count: int) -> Indices:
    """Where each of `count` even intervals starts, and the last ends. The first take any spare."""
    width, spare = divmod(points, count)
    return np.arange(count + 1) * width + np.minimum(np.arange(count + 1), spare)


def interval_columns(points: int, count: int, intervals: Sequence[int]) -> Indices:
    """The columns in some intervals of an even split."""
    edges = interval_edges(points, count)
    return np.concatenate([np.arange(edges[i], edges[i + 1]) for i in intervals])


def combination_count(splits: Sequence[int], sizes: Sequence[int]) -> int:
    """How many combinations a search tries."""
    return sum(comb(count, size) for count in splits for size in sizes)


def score(engine: AllFolds, count: int, intervals: Sequence[int], most_ranks: int) -> Winner:
    """One combination at its best rank, computed from X itself."""
    errors = engine.paths(most_ranks, interval_columns(engine.width, count, intervals)).rmsecv
    return Winner(count, tuple(map(int, intervals)), int(errors.argmin()) + 1, float(errors.min()))


def search(
    engine: AllFolds, splits: Sequence[int], sizes: Sequence[int], most_ranks: int
) -> list[Winner]:
    """For each split, the winner among all combinations of `sizes` intervals."""
    with progress.task("Searching intervals", combination_count(splits, sizes)) as advance:
        # The longest first, so that the cores finish together.
        by_length = sorted(splits, reverse=True)
        found = spread(lambda count: _best(engine, count, sizes, most_ranks, advance), by_length)
    return [found[by_length.index(count)] for count in splits]


def _best(
    engine: AllFolds, count: int, sizes: Sequence[int], most_ranks: int, advance: progress.Advance
) -> Winner:
    sizes = sorted(size for size in sizes if size <= count)
    edges = interval_edges(engine.width, count)
    widest = int(edges[sizes[-1]])
    ranks = engine.ranks(most_ranks, widest)
    split = Split(
        columns=engine.columns,
        edges=edges,
        energies=np.add.reduceat(engine.energies[:-1], edges[:-1]),
        # A product with XXᵀ takes rows² multiplications; with Xᵀ and then X, 2 × rows × columns.
        grams=_grams(engine, edges if engine.rows < 2 * widest else edges[:1]),
        best=np.full(1, np.inf),
    )
    hardness = np.zeros(engine.folds)
    is_plain = len(engine.problem.targets) == 1 and (engine.problem.constant == 1).all()
    by_rows = is_plain and len(split.grams) > 0 and engine.folds == engine.rows

    def screen_batch(sets: Indices) -> list[tuple[float, tuple[int, ...]]]:
        gram, stem = lanes.plain_zeros(2, *split.grams.shape[1:])
        scratch = Scratch(
            hardness=hardness.copy(),
            order=np.argsort(-hardness),
            chosen=np.empty(widest + PANEL, dtype=np.intp),
            gram_rows=np.arange(len(gram)),
            gram=gram,
            stem=stem,
        )
        press, work = np.full(len(sets), np.nan), engine.workspace(ranks, widest)
        if by_rows:
            y, arrays = engine.problem.targets[0], _reduction_arrays(engine.rows)
            screen_rows(y, split, sets, ranks, work, scratch, *arrays, press)
        if len(rest := np.flatnonzero(np.isnan(press))):
            own = np.empty(len(rest))
            screen(engine.problem, split, sets[rest], ranks, work, scratch, own)
            press[rest] = own
        hardness[:] = scratch.hardness
        advance(len(sets))
        return [(press[i], tuple(sets[i])) for i in np.flatnonzero(press <= split.best * MARGIN)]

    cost = engine.rows * min(engine.rows, 2 * widest) * ranks * ceil(engine.folds / lanes.LANES)
    batch = max(1, int(_BATCH / cost / len(engine.problem.targets)))
    batch = whole_panels(2 * batch) if by_rows else batch
    found: list[tuple[float, tuple[int, ...]]] = []
    for size in sizes:
        sets: Indices = np.fromiter(combinations(range(count), size), np.dtype((np.intp, (size,))))
        # Sets that extend the best so far go first: a good bound prunes all that follow.
        leader = min(found)[1] if found else ()
        likely = np.isin(sets, leader).sum(axis=1) >= max(size - 1, 2)
        for some in (sets[likely], sets[~likely]):
            batches = [some[at : at + batch] for at in range(0, len(some), batch)]
            found += chain.from_iterable(spread(screen_batch, batches))
    close = sorted(found)[:_MOST_CONTENDERS]
    contenders = [intervals for press, intervals in close if press <= close[0][0] * MARGIN]
    rescored = [score(engine, count, intervals, most_ranks) for intervals in contenders]
    return min(rescored, key=lambda won: (won.rmsecv, len(won.intervals), won.intervals))


def _reduction_arrays(rows: int) -> tuple[Reduction, Turned]:
    cells = rows * (rows + 1) // 2
    return (
        Reduction(*map(lanes.zeros, (cells, rows + 1, rows, rows, rows))),
        Turned(*map(np.zeros, (cells, rows, rows + 1, rows))),
    )


def _grams(engine: AllFolds, edges: Indices) -> Floats:
    """Each interval's XXᵀ, above rows of zeros that fill its last panel."""
    rows = engine.rows if len(edges) > 1 else 0
    grams = lanes.plain_zeros(len(edges) - 1, whole_panels(rows), rows)
    for gram, start, stop in zip(grams, edges, edges[1:], strict=False):
        gram[:rows] = engine.columns[start:stop].T @ engine.columns[start:stop]
    return grams
