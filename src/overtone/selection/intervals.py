"""Interval PLS, and its synergy form."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Indices
from overtone.data.axis import span_text
from overtone.engines import interval_search
from overtone.engines.pls import AllFolds
from overtone.errors import OvertoneError, listed
from overtone.estimator import Finding, Selector, Training, Tuned
from overtone.estimator.base import need_points
from overtone.estimator.settings import each, setting, several, whole, with_settings

MOST_COMBINATIONS = 20_000_000


@with_settings
class _IntervalSearch(Selector, Tuned):
    """A search among the intervals of even splits.

    Parameters
    ----------
    n_intervals : int, list of int or None
        The even splits to try. None is 10 to 22, or as many as there are columns.
    max_components : int
        The highest rank of the PLS model that judges a choice.

    Attributes
    ----------
    results_ : DataFrame of shape (n_splits, 4)
        The best of each split: `n_intervals`, `intervals`, `n_components` and `rmsecv`.
    n_intervals_ : int
        The split that won.
    intervals_ : tuple of int
        Its intervals that are kept, counted from 0.
    n_components_ : int
        The rank at which they won.
    """

    n_intervals: Any = setting(None, several(whole(1)))
    max_components: int = setting(15, whole(1, 200))

    @abstractmethod
    def _sizes(self, fewest_intervals: int) -> list[int]:
        """How many intervals are combined."""

    def _splits(self, data: Training) -> list[int]:
        if self.n_intervals is None:
            return sorted({min(count, len(data.axis)) for count in range(10, 23)})
        return [int(count) for count in each(self.n_intervals)]

    def check(self, data: Training) -> None:
        super().check(data)
        splits = self._splits(data)
        sizes = self._sizes(min(splits))
        need_points(data, max(splits), "Choose fewer intervals.")
        if min(sizes) > min(splits):
            raise OvertoneError(
                f"{min(sizes)} of {min(splits)} intervals cannot be combined. Lower combine."
            )
        if interval_search.combination_count(splits, sizes) > MOST_COMBINATIONS:
            raise OvertoneError(
                f"That is over {MOST_COMBINATIONS:,} combinations. Lower n_intervals or combine."
            )

    def _select(self, data: Training) -> Indices:
        return self._search(data, AllFolds(data.X, data.Y, self._folds(data), data.samples))

    def _search(self, data: Training, engine: AllFolds) -> Indices:
        splits = self._splits(data)
        sizes = self._sizes(min(splits))
        winners = interval_search.search(engine, splits, sizes, self.max_components)
        best = min(winners, key=lambda winner: winner.rmsecv)
        self.results_ = pd.DataFrame([asdict(winner) for winner in winners])
        self.n_intervals_, self.intervals_ = best.n_intervals, best.intervals
        self.n_components_, self.rmsecv_ = best.n_components, best.rmsecv
        return interval_search.interval_columns(len(data.axis), best.n_intervals, best.intervals)

    def summary(self) -> str:
        numbers = listed(interval + 1 for interval in self.intervals_)
        noun = "intervals" if len(self.intervals_) > 1 else "interval"
        return f"{noun} {numbers} of {self.n_intervals_}; {super().summary()}"

    def _spans(self, count: int, intervals: Iterable[int]) -> list[str]:
        axis = self._input_axis
        edges = interval_search.interval_edges(len(axis), count)
        return [span_text(axis[edges[i]], axis[edges[i + 1] - 1], None) for i in intervals]

    def findings(self) -> list[Finding]:
        rows = list(self.results_.itertuples())
        columns = {
            "Intervals": self.results_["n_intervals"],
            "Chosen": [listed(i + 1 for i in row.intervals) for row in rows],
            "Ranges": [listed(self._spans(row.n_intervals, row.intervals)) for row in rows],
            "Components": self.results_["n_components"],
            "Inner RMSECV": self.results_["rmsecv"],
        }
        return [Finding.of("The best of each split", "table", columns)]


@with_settings
class SiPLS(_IntervalSearch):
    """Keeps the combination of intervals whose PLS model has the lowest cross-validated error.

    The winner is that of trying every combination in full.

    Parameters
    ----------
    combine : int, list of int or None
        How many intervals at a time. None is 2, 3 and 4.

    References
    ----------
    Nørgaard and others (2000), Applied Spectroscopy 54, 413–419.

    Teye and others (2015): the cocoa paper, of `compare(paper="cocoa")`.
    """

    combine: Any = setting(None, several(whole(1)))

    def _sizes(self, fewest_intervals: int) -> list[int]:
        if self.combine is None:
            return [min(2, fewest_intervals), 3, 4]
        return [int(size) for size in each(self.combine)]


class IPLS(_IntervalSearch):
    """Keeps the one interval whose PLS model has the lowest cross-validated error.

    Attributes
    ----------
    interval_rmsecv_ : ndarray of shape (n_intervals_,)
        The lowest error of each interval of the winning split.

    References
    ----------
    Nørgaard and others (2000), Applied Spectroscopy 54, 413–419.
    """

    def _sizes(self, fewest_intervals: int) -> list[int]:
        return [1]

    def _search(self, data: Training, engine: AllFolds) -> Indices:
        columns = super()._search(data, engine)
        count = self.n_intervals_
        bars = [
            interval_search.score(engine, count, [i], self.max_components) for i in range(count)
        ]
        self.interval_rmsecv_ = np.array([bar.rmsecv for bar in bars])
        return columns

    def findings(self) -> list[Finding]:
        spans = self._spans(self.n_intervals_, range(self.n_intervals_))
        columns = {"Interval": spans, "Inner RMSECV": self.interval_rmsecv_}
        return [Finding.of("Error of each interval", "bars", columns), *super().findings()]
