"""Each method's fit, with its search, beside a plain version of the same search. One core each.

The plain versions use ikpls or scikit-learn where one has the search, and `plain_numpy` where
refitting for each setting would waste work. Long ones run a stated share of their search, and
their time is scaled up.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pywt
from scipy.spatial.distance import pdist
from sklearn import linear_model, svm
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline

from benchmarks import plain_numpy
from benchmarks.harness import ikpls_errors, public, race, seconds
from overtone import parallel
from overtone.methods import build

SETS = {"gasoline": "octane", "cassava": "tbc"}
Plain = tuple[Callable[[], object], float]  # a run, and how many such the whole search takes


def plain_versions(X: np.ndarray, y: np.ndarray) -> dict[str, list[Plain]]:
    rows, points = X.shape
    y, random = (y - y.mean()) / y.std(), np.random.default_rng(0)
    ten, five, distance = np.arange(rows) % 10, np.arange(rows) % 5, np.median(pdist(X))
    scores = PCA(30, whiten=True, svd_solver="full").fit_transform(X)
    half = X[:, random.random(points) < 0.5]

    def pls(
        inputs: np.ndarray, ranks: int = 30, folds: np.ndarray = ten, times: float = 1
    ) -> Plain:
        return partial(ikpls_errors, inputs, y, min(ranks, inputs.shape[1]), folds), times

    def network(width: int, hidden: int, solver: str, times: float, **more: object) -> Plain:
        settings = {"activation": "tanh", "max_iter": 200, "random_state": 0}
        if solver == "sgd":
            settings |= {
                "max_iter": 1000,
                "n_iter_no_change": 1000,
                "batch_size": rows,
                "learning_rate_init": 0.1,
            }
        return partial(
            MLPRegressor(hidden_layer_sizes=hidden, solver=solver, **settings | more).fit,
            scores[:, :width],
            y,
        ), times

    def wavelet_packets() -> None:
        for row in X:
            tree = pywt.WaveletPacket(row, "sym6", maxlevel=5)
            threshold = np.median(abs(tree["d"].data)) / 0.6745 * np.sqrt(2 * np.log(points))
            for node in tree.get_level(5)[1:]:
                node.data = pywt.threshold(node.data, threshold)
            tree.reconstruct()

    def by_hand(search: Callable[..., object], inputs: np.ndarray, *more: object) -> Plain:
        return partial(search, inputs, y, *more), 1

    def whitening(inputs: np.ndarray) -> Plain:
        return lambda: np.linalg.eigh(np.cov(inputs, rowvar=len(inputs) < inputs.shape[1])), 1

    gammas = [0.5 / (width * distance) ** 2 for width in (0.25, 0.5, 1, 2, 4, 8, 16)]
    machines = GridSearchCV(
        svm.SVR(epsilon=0.05),
        {"gamma": gammas[1:6], "C": [1, 10, 100, 1000]},
        cv=KFold(5, shuffle=True, random_state=0),
    )
    spa, elm = by_hand(plain_numpy.spa, X, ten), by_hand(plain_numpy.elm, scores, ten)
    smooth = 1.0 * kernels.Matern(distance, "fixed", 2.5) + 1.0 * kernels.Matern(
        4 * distance, "fixed", 2.5
    )
    kernel = (
        1.0 * kernels.DotProduct(1, "fixed") + smooth + 1.0 * kernels.RBF(2 * distance, "fixed")
    )
    process = GaussianProcessRegressor(kernel + kernels.WhiteKernel())
    firefly, fit = pls(half, 15, five, 5000), (partial(PLSRegression(10, scale=False).fit, X, y), 1)
    anova = partial(SelectKBest(k=100).fit, X, y > np.median(y)), 1
    sipls, bpann = pls(X[:, : points // 5], 15, times=43_693), network(9, 5, "sgd", 95)
    return {
        "pca": [(partial(PCA(10).fit, X), 1)],
        "wpt": [(wavelet_packets, 1)],
        "pcr": [by_hand(plain_numpy.pcr, X, ten)],
        "ipls": [pls(X[:, : points // 16], 15, times=208)],
        "sipls": [sipls],
        "bpann": [bpann],
        "si-bpann": [sipls, bpann],
        "pls-ann": [pls(X), network(25, 6, "sgd", 1, activation="logistic")],
        "anova": [anova],
        "smlr(8)": [by_hand(plain_numpy.stepwise, X)],
        "anova+smlr(8)": [anova, by_hand(plain_numpy.stepwise, X[:, :100])],
        "peak(at=100)": [
            (partial(make_pipeline(linear_model.LinearRegression()).fit, X[:, [100]], y), 1)
        ],
        "grnn": [whitening(X), by_hand(plain_numpy.grnn, scores, ten)],
        "bpnn": [network(9, 5, "lbfgs", 95)],
        "firefly": [firefly],
        "spa": [spa],
        "elm": [whitening(X), elm],
        "fa-elm": [firefly, whitening(half), elm],
        "spa-elm": [spa, elm],
        "fa-spa-elm": [firefly, by_hand(plain_numpy.spa, half, ten), elm],
        "svm": [(partial(machines.fit, X, y), 1)],
        "ls-svm": [by_hand(plain_numpy.ls_svm, X, ten, gammas)],
        "cars": [
            pls(X[:, : int(size)], 15, times=10) for size in np.geomspace(points, 2, 11)[1::2]
        ],
        "vip": [pls(X, 15), fit],
        "uve": [pls(X, 15), pls(np.hstack([X, X]), 10)],
        "ridge(cv=loo)": [
            (partial(linear_model.RidgeCV(np.geomspace(1e-9, 1e3, 25)).fit, X, y), 1)
        ],
        "ridge": [by_hand(plain_numpy.ridge, X, ten)],
        "gp(1)": [(partial(process.fit, X - X.mean(axis=0), y), 1)],
    }


def main(only: list[str] | None = None) -> None:
    warnings.simplefilter("ignore")
    for name, target in SETS.items():
        spectra = public(name)
        X, y = spectra.values, spectra.table[target].to_numpy()
        print(f"{name}, {X.shape[0]} × {X.shape[1]:,}")
        with parallel.limited(1):
            for chain, parts in plain_versions(X, y).items():
                if only and chain.partition("(")[0] not in only:
                    continue
                whole = build(chain)
                alone = "+" not in chain and len(whole.steps) == 2 and whole.steps[1][0] == "pls"
                step = whole.steps[0][1] if alone or len(whole.steps) == 1 else whole
                work = step.fit_transform if chain == "wpt" else step.fit
                plain = sum(seconds(run, 0.15) * times for run, times in parts)
                race(chain, partial(work, X, y), {"plain version": plain}, 0.15)
