"""The default method: a committee of Gaussian processes on many preprocessings, and some PLS.

No setting depends on the data set. docs/auto.md gives the reason for each part.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.data.axis import ranges, span_text
from overtone.data.spectra import sample_means
from overtone.data.training import Training, linked
from overtone.engines import process
from overtone.engines.bands import bands_of
from overtone.engines.interval_search import interval_edges
from overtone.engines.likelihood import KernelFit
from overtone.engines.pls import AllFolds, Components
from overtone.errors import listed
from overtone.estimator import Classifier, Finding, Regressor, Tuned
from overtone.methods import auto_views
from overtone.parallel import limited, spread
from overtone.runtime.expansions import Committee, Sum, softmax
from overtone.runtime.operations import Affine, Composition, Operation

_INTERVALS = 24
_WORTH_THREADS = 1.5e7
_SELECTIVITY = 7  # a member's share goes as its error to the minus this
_PLS_SELECTIVITY = 16
_DOUBT_POWER = 1.5
_NEGLIGIBLE = 0.05  # of the largest share
_LOG_VIEWS = 4  # the best views are tried after a logarithm too
# Few samples leave the processes' weights to luck, and PLS is the hedge. At equal errors it gets
# half the say with this many samples, and too little to be worth fitting with that many.
_EVEN_ODDS_AT, _MOST_PLS_ROWS = 12, 200
_GROSS_NOISE = 25


@dataclass(frozen=True)
class _Effort:
    members: int
    components: int  # of each interval, in a sketch
    rough: float  # tolerances, in log likelihood for each value: 0.01 changes a share by 7%
    fine: float
    shares_outliers: bool  # the leading member finds them for all


# Averaging and polishing help least where there are many samples, and cost most.
_FOR_FEW = _Effort(16, 5, 0.01, 0.0015, shares_outliers=False)
_FOR_MANY = _Effort(6, 4, 0.02, 0.005, shares_outliers=True)
_FOR_A_SUBSET = replace(_FOR_MANY, members=4)  # each then takes a pass over all the samples


@dataclass(frozen=True)
class _Sketch:
    name: str
    view: Operation  # from spectra to the scores of their intervals
    seen: process.Observations
    fit: KernelFit


@dataclass(frozen=True)
class _Member:
    name: str
    view: Operation
    process: process.Process

    @property
    def fit(self) -> KernelFit:
        return self.process.fit


_Ranked = TypeVar("_Ranked", _Sketch, _Member)


class BaseAuto(Tuned):
    """It weighs preprocessings and bands by the marginal likelihood of a Gaussian process on each,
    and averages the models. On small data PLS has a share too.

    Attributes
    ----------
    shares_ : dict
        Each preprocessing's share of the Gaussian processes' say.
    pls_share_ : float
        The share of PLS in the prediction.
    importance_ : ndarray of shape (n_features,)
        Each point's share in the linear part of the prediction, averaged within its interval.
    rmsecv_

    References
    ----------
    Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, MIT Press.
    """

    blends: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        rows, points = data.sample_count, len(data.axis)
        # On small data, threads would only queue for the interpreter.
        with limited(1 if rows**2 * (rows + points) < _WORTH_THREADS else None):
            return self._ensemble(data)

    def _ensemble(self, data: Training) -> Operation:
        distinct = data.distinct()
        distinct = distinct if distinct.max() > 0 else np.arange(len(distinct))
        count, robust = int(distinct.max()) + 1, not data.is_classes
        learning = np.isin(distinct, process.learning_rows(count))
        effort = _FOR_FEW if count <= _MOST_PLS_ROWS else _FOR_MANY
        members = self._members(
            data.rows(learning),
            np.unique(distinct[learning], return_inverse=True)[1],
            effort if learning.all() else _FOR_A_SUBSET,
        )
        shares = _shares(members)
        self._explain(members, shares)

        def seat(member: _Member) -> tuple[Operation, Operation, Operation]:
            fitted, view = member.process, member.view
            if learning.all():
                return view, fitted.predictor(), fitted.doubt()
            return view, fitted.predictor_on_all(view, X, Y, robust), fitted.doubt()

        if not learning.all():
            X, Y = (A if count == len(A) else sample_means(A, distinct) for A in (data.X, data.Y))
        usual = members[0].fit.scale * float(np.median(members[0].fit.held_out[1]))
        seats = tuple(spread(seat, members))
        committee = Committee(seats, tuple(shares.tolist()), _DOUBT_POWER, usual)
        self.pls_share_ = 0.0
        if count > _MOST_PLS_ROWS:
            return committee
        # PLS cannot give less weight to a gross error, so it is fitted without them.
        leader = members[0].fit
        extra = leader.problem.noise - 1
        sound = extra <= _GROSS_NOISE * (leader.held_out[1] - extra)
        pls, pls_error = self._pls(
            replace(data, groups=linked(data.groups, distinct)).rows(sound[distinct])
        )
        residuals = np.tensordot(shares, [m.fit.held_out[0][sound] for m in members], 1)
        error = np.sqrt(np.square(residuals).sum(axis=1).mean())
        odds = _EVEN_ODDS_AT / count * (error / (pls_error or 1)) ** 3
        self.pls_share_ = float(min(odds / (1 + odds), 0.5))
        return Sum((committee, pls), (1 - self.pls_share_, self.pls_share_))

    def _members(self, data: Training, distinct: Indices, effort: _Effort) -> list[_Member]:
        edges, Y = _edges(data.axis), sample_means(data.Y, distinct)
        probes, batches = auto_views.drift_probes(data), auto_views.batch_shares(data, distinct)
        repeats, most, tolerance = len(distinct) - len(Y), effort.members, effort.rough * Y.size

        def sketch(named: tuple[str, Operation]) -> _Sketch:
            name, view = named
            scans = view(data.X)
            bands = bands_of(sample_means(scans, distinct) if repeats else scans, edges)
            scores = bands.scores(scans)
            means = sample_means(scores, distinct)
            quieten = auto_views.against_scan_noise(scores - means[distinct], repeats)
            view = Composition((view, bands.scores, quieten))
            seen = process.Observations(quieten(means), Y, bands.count, view(probes), batches)
            return _Sketch(name, view, seen, process.sketch(seen, tolerance, effort.components))

        sketches = _leading(spread(sketch, list(auto_views.plain_views(data).items())), most)
        logs = auto_views.log_views(data, [rough.name for rough in sketches[:_LOG_VIEWS]])
        sketches = _leading(sketches + spread(sketch, list(logs.items())), most)
        return _leading(_in_full(sketches, effort, robust=not data.is_classes), most)

    def _pls(self, data: Training) -> tuple[Operation, float]:
        """PLS averaged over ranks and preprocessings by its error with drift, and the lowest."""
        folds, views = self._folds(data), list(auto_views.plain_views(data).values())
        paths = spread(
            lambda view: AllFolds(view(data.X), data.Y, folds, data.samples).paths(20), views
        )
        probes = auto_views.drift_probes(data)
        errors = np.array(
            [
                np.hypot(path.rmsecv, _drift_by_rank(path.fit, view(probes)))
                for path, view in zip(paths, views, strict=True)
            ]
        )
        weights = softmax(-_PLS_SELECTIVITY * np.log(errors.ravel() + 1e-300)).reshape(errors.shape)
        totals = weights.sum(axis=1)
        kept, branches = np.flatnonzero(totals >= _NEGLIGIBLE * totals.max()), []
        for i in kept:
            fit, reaching = paths[i].fit, weights[i, ::-1].cumsum()[::-1] / totals[i]
            coefficients = fit.rotations.T @ (fit.y_loadings * reaching[:, None])
            line = Affine.centred(fit.x_mean, coefficients, fit.y_mean)
            branches.append(auto_views.followed_by(views[i], line, len(data.axis)))
        return Sum(
            tuple(branches), tuple((totals[kept] / totals[kept].sum()).tolist())
        ), errors.min()

    def _explain(self, members: list[_Member], shares: Floats) -> None:
        self.shares_: dict[str, float] = {}
        self.importance_ = np.zeros(len(self.axis_))
        for member, share in zip(members, shares, strict=True):
            self.shares_[member.name] = self.shares_.get(member.name, 0) + float(share)
            seen, widths = member.process.seen, np.diff(_edges(self.axis_))
            effects = np.square(member.process.coefficients).sum(axis=1)
            # Each interval's coefficients, against the spread that a point in it has.
            sizes = seen.X.var(axis=0).reshape(seen.intervals, -1).sum(axis=1) / widths
            by_interval = effects.reshape(seen.intervals, -1).sum(axis=1) * sizes
            by_interval /= by_interval.sum() or 1
            self.importance_ += share * np.repeat(by_interval / widths, widths)

    def summary(self) -> str:
        leaders = sorted(self.shares_, key=lambda name: -self.shares_[name])
        named = listed((f"{name} ({self.shares_[name]:.0%})" for name in leaders), 3)
        ordered = np.sort(self.importance_)[::-1]
        least = ordered[np.argmax(ordered.cumsum() >= 0.6 * ordered.sum())]
        bands = listed(
            span_text(*span, None) for span in ranges(self.axis_, self.importance_ >= least)
        )
        return (
            f"it averages Gaussian processes on {named}, with {self.pls_share_:.0%} of PLS. "
            f"The bands that matter most are {bands}{f' {self.unit_}' if self.unit_ else ''}."
        )

    def leading_preprocessing(self) -> str:
        leader = max(self.shares_, key=self.shares_.__getitem__)
        return "" if leader == auto_views.RAW else leader.replace(auto_views.LOG, "absorbance")

    def findings(self) -> list[Finding]:
        shares = {"Preprocessing": list(self.shares_), "Share": list(self.shares_.values())}
        return [Finding.of("The say of each preprocessing", "bars", shares)]


def _in_full(sketches: list[_Sketch], effort: _Effort, robust: bool) -> list[_Member]:
    first, values = sketches[0], sketches[0].seen.Y.size
    rough, fine = effort.rough * values, effort.fine * values
    plain = process.learn(first.seen, first.fit, rough)
    leader = plain.robust(fine) if robust else plain
    # Gross errors spoil every sketch, so each must then find them and start again.
    shares_outliers = effort.shares_outliers and leader.fit.scale > plain.fit.scale / 2

    def follower(one: _Sketch) -> process.Process:
        if shares_outliers:
            return process.learn_like(leader, one.seen, one.fit, fine)
        fitted = process.learn_like(plain, one.seen, one.fit, rough)
        return fitted.robust(fine) if robust else fitted

    fits = [leader, *spread(follower, sketches[1:])]
    return [_Member(one.name, one.view, fit) for one, fit in zip(sketches, fits, strict=True)]


def _drift_by_rank(fit: Components, probes: Floats) -> Floats:
    """How far the probes move the prediction, added up as independent errors."""
    scores = (probes[1:] - probes[:1]) @ fit.rotations.T
    moves = np.cumsum(scores[:, :, None] * fit.y_loadings, axis=1)
    return np.sqrt(np.square(moves).sum(axis=(0, 2)))


def _edges(axis: Floats) -> Indices:
    return interval_edges(len(axis), min(_INTERVALS, len(axis)))


def _shares(members: list[_Ranked]) -> Floats:
    """Tempered marginal likelihoods: full ones would give one member all the say, and overfit."""
    logs = np.array([member.fit.log_marginal_likelihood for member in members])
    return softmax(_SELECTIVITY / len(members[0].fit.problem.Y) * logs)


def _leading(members: list[_Ranked], most: int) -> list[_Ranked]:
    shares = _shares(members)
    order = np.argsort(-shares, kind="stable")[:most]
    return [members[i] for i in order if shares[i] >= _NEGLIGIBLE * shares.max()]


class Auto(Regressor, BaseAuto):
    """The default method for a quantity."""


class AutoClassifier(Classifier, BaseAuto):
    """The default method for classes."""
