"""The default method: a committee of Gaussian processes on fifteen preprocessings, and some PLS.

No setting depends on the data set. docs/auto.md gives the reason for each part.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from overtone.arrays import Floats, Indices
from overtone.data.axis import ranges, span_text
from overtone.data.spectra import sample_means
from overtone.data.training import Training, linked
from overtone.engines import process
from overtone.engines.interval_search import interval_edges
from overtone.engines.pca import principal
from overtone.engines.pls import AllFolds
from overtone.errors import listed
from overtone.estimator import Classifier, Finding, Regressor, Tuned
from overtone.parallel import limited, spread
from overtone.preprocess.savgol import SavitzkyGolay
from overtone.preprocess.scatter import EMSC
from overtone.runtime.expansions import Committee, Sum, softmax
from overtone.runtime.operations import Affine, Composition, Normalise, Operation

_RAW = "raw spectra"
_INTERVALS = 24
_WORTH_THREADS = 1.5e7
_DERIVATIVES = ((7, 1), (15, 1), (15, 2))  # window and order
_SELECTIVITY = 10  # a member's share goes as its error to the minus this
_PLS_SELECTIVITY = 16
_DOUBT_POWER = 1.5
_NEGLIGIBLE = 0.05  # of the largest share
_MOST_MEMBERS, _MOST_ON_ALL = 16, 4
_SCAN_DIRECTIONS, _SCAN_FLOOR = 100, 0.03
# Few samples leave the processes' weights to luck, and PLS is the hedge. At equal errors it gets
# half the say with this many samples, and too little to be worth fitting with that many.
_EVEN_ODDS_AT, _MOST_PLS_ROWS = 12, 200
_GROSS_NOISE = 25


@dataclass(frozen=True)
class _Member:
    name: str
    view: Operation
    process: process.Process


class BaseAuto(Tuned):
    """Weighs preprocessings and bands by their marginal likelihood, and averages the models.

    Attributes
    ----------
    shares_ : dict
        Each preprocessing's share of the Gaussian processes' say.
    pls_share_ : float
    importance_ : array
        Each point's share in the linear part of the prediction, averaged within its interval.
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
        members = self._members(
            data.rows(learning), np.unique(distinct[learning], return_inverse=True)[1]
        )
        if not learning.all():  # each member then costs a pass over all the samples
            members = _leading(list({m.name: m for m in reversed(members)}.values()))[:_MOST_ON_ALL]
        shares = _shares(members)
        self._explain(members, shares)

        def seat(member: _Member) -> tuple[Operation, Operation, Operation]:
            fitted = member.process
            if learning.all():
                return member.view, fitted.predictor(), fitted.leverage()
            return (
                member.view,
                fitted.predictor_on_all(member.view, X, Y, robust),
                fitted.leverage(),
            )

        if not learning.all():
            X, Y = (A if count == len(A) else sample_means(A, distinct) for A in (data.X, data.Y))
        committee = Committee(tuple(spread(seat, members)), tuple(shares.tolist()), _DOUBT_POWER)
        self.pls_share_ = 0.0
        if count > _MOST_PLS_ROWS:
            return committee
        # PLS cannot give less weight to a gross error, so it is fitted without them.
        leader = members[0].process.fit
        extra = leader.problem.noise - 1
        sound = extra <= _GROSS_NOISE * (leader.held_out[1] - extra)
        pls, pls_error = self._pls(
            replace(data, groups=linked(data.groups, distinct)).rows(sound[distinct])
        )
        residuals = np.tensordot(shares, [m.process.fit.held_out[0][sound] for m in members], 1)
        error = np.sqrt(np.square(residuals).sum(axis=1).mean())
        odds = _EVEN_ODDS_AT / count * (error / (pls_error or 1)) ** 3
        self.pls_share_ = float(min(odds / (1 + odds), 0.5))
        return Sum((committee, pls), (1 - self.pls_share_, self.pls_share_))

    def _members(self, data: Training, distinct: Indices) -> list[_Member]:
        edges = interval_edges(len(data.axis), min(_INTERVALS, len(data.axis)))
        Y = sample_means(data.Y, distinct)
        # The first fits only rank the views. This much log likelihood changes a share by 5%.
        rough = 0.05 * len(Y) / _SELECTIVITY

        def first_fit(named: tuple[str, Operation]) -> _Member:
            name, view = named
            scans = view(data.X)
            means = sample_means(scans, distinct)
            quieten = _against_scan_noise(scans - means[distinct], len(scans) - len(means))
            return _Member(
                name, Composition((view, quieten)), process.learn(quieten(means), Y, edges, rough)
            )

        def second_fits(member: _Member) -> list[_Member]:
            sharp = (
                member.process.refitted(process.SHARP_PRIOR)
                if data.is_classes
                else member.process.robust()
            )
            return [
                replace(member, process=fit) for fit in (sharp, sharp.refitted(process.BROAD_PRIOR))
            ]

        hopeful = _leading(spread(first_fit, list(_views(data).items())))
        return _leading([member for pair in spread(second_fits, hopeful) for member in pair])

    def _pls(self, data: Training) -> tuple[Operation, float]:
        """PLS averaged over ranks and preprocessings by its error, and its lowest error."""
        folds, views = self._folds(data), list(_views(data).values())
        paths = spread(
            lambda view: AllFolds(view(data.X), data.Y, folds, data.samples).paths(20), views
        )
        errors = np.array([path.rmsecv for path in paths])
        weights = softmax(-_PLS_SELECTIVITY * np.log(errors.ravel() + 1e-300)).reshape(errors.shape)
        totals = weights.sum(axis=1)
        kept, branches = np.flatnonzero(totals >= _NEGLIGIBLE * totals.max()), []
        for i in kept:
            fit, reaching = paths[i].fit, weights[i, ::-1].cumsum()[::-1] / totals[i]
            coefficients = fit.rotations.T @ (fit.y_loadings * reaching[:, None])
            branches.append(
                Composition((views[i], Affine.centred(fit.x_mean, coefficients, fit.y_mean)))
            )
        return Sum(
            tuple(branches), tuple((totals[kept] / totals[kept].sum()).tolist())
        ), errors.min()

    def _explain(self, members: list[_Member], shares: Floats) -> None:
        self.shares_: dict[str, float] = {}
        self.importance_ = np.zeros(len(self.axis_))
        for member, share in zip(members, shares, strict=True):
            self.shares_[member.name] = self.shares_.get(member.name, 0) + float(share)
            problem = member.process.fit.problem
            effects = np.square(member.process.coefficients).sum(axis=1) * problem.X.var(axis=0)
            widths = np.diff(problem.edges)
            by_interval = np.add.reduceat(effects, problem.edges[:-1]) / (effects.sum() or 1)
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
        return "" if leader == _RAW else leader

    def findings(self) -> list[Finding]:
        shares = {"Preprocessing": list(self.shares_), "Share": list(self.shares_.values())}
        return [Finding.of("The say of each preprocessing", "bars", shares)]


def _views(data: Training) -> dict[str, Operation]:
    """Scatter corrections and derivatives, each as far as there are points enough for it."""
    points, snv = len(data.axis), Normalise("snv")
    views: dict[str, Operation] = {_RAW: Composition()}
    if points >= 10:
        views |= {"snv": snv, "emsc": EMSC().fit_to(data).operation_}
    # A second derivative of finely sampled spectra is all noise unless its window grows with them.
    wide = min(max(25, points // 40 * 2 + 1), 201)
    for window, order in (*_DERIVATIVES, (wide, 2)):
        if points >= 2 * window:
            name = f"savgol(window={window},deriv={order})"
            slopes = SavitzkyGolay(window, 2, order).fit_to(data).operation_
            views |= {
                name: slopes,
                f"snv+{name}": Composition((snv, slopes)),
                f"{name}+snv": Composition((slopes, snv)),
            }
    return views


def _against_scan_noise(deviations: Floats, freedom: int) -> Operation:
    """Shrinks the directions in which scans of one sample differ, which cannot carry its value."""
    if freedom < 5 or not deviations.any():
        return Composition()
    pca = principal(deviations, min(freedom, _SCAN_DIRECTIONS), precise=False)
    floor = _SCAN_FLOOR * pca.total_variance / min(deviations.shape)
    if len(pca.axes) == _SCAN_DIRECTIONS:  # those left out must not end up the noisiest
        floor = max(floor, pca.variances[-1])
    removed = 1 - (1 + pca.variances / floor) ** -0.5
    there = Affine(pca.axes.T * removed, np.zeros(1))
    return Sum((Composition(), Composition((there, Affine(pca.axes, np.zeros(1))))), (1.0, -1.0))


def _shares(members: list[_Member]) -> Floats:
    """Tempered marginal likelihoods: full ones would give one member all the say, and overfit."""
    rows = len(members[0].process.fit.duals)
    logs = np.array([member.process.fit.log_marginal_likelihood for member in members])
    return softmax(_SELECTIVITY / rows * logs)


def _leading(members: list[_Member]) -> list[_Member]:
    shares = _shares(members)
    order = np.argsort(-shares, kind="stable")[:_MOST_MEMBERS]
    return [members[i] for i in order if shares[i] >= _NEGLIGIBLE * shares.max()]


class Auto(Regressor, BaseAuto):
    """The default method for a quantity. `BaseAuto` describes it."""


class AutoClassifier(Classifier, BaseAuto):
    """The default method for classes. `BaseAuto` describes it."""
