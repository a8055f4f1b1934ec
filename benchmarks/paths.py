"""Preprocessing, PLS, splitting and predicting, each beside its fastest peer."""

from functools import partial

import numpy as np
from chemotools import baseline, derivative, scale, scatter, smooth
from ikpls import numpy as ikpls
from scipy import ndimage, signal
from scipy.interpolate import CubicSpline
from sklearn import preprocessing
from sklearn.cross_decomposition import PLSRegression
from sklearn.pipeline import make_pipeline

import overtone
from benchmarks.harness import foreign_seconds, ikpls_errors, public, race, seconds, simulated
from overtone.assessment.splits import kennard_stone
from overtone.methods import build
from overtone.models import PLS
from overtone.preprocess import Baseline

SHAPES = ((100, 700), (5000, 1000))


def preprocessing_peers(X: np.ndarray) -> dict[str, dict[str, object]]:
    """For each chain, estimators or functions of X."""
    points = np.arange(X.shape[1])
    return {
        "snv": {"chemotools": scatter.StandardNormalVariate()},
        "msc": {"chemotools": scatter.MultiplicativeScatterCorrection()},
        "emsc": {"chemotools": scatter.ExtendedMultiplicativeScatterCorrection()},
        "detrend": {"chemotools": baseline.PolynomialCorrection(order=2)},
        "savgol(deriv=1)": {
            "chemotools": derivative.SavitzkyGolay(window_length=11, polyorder=2, deriv=1),
            "SciPy": partial(signal.savgol_filter, window_length=11, polyorder=2, deriv=1),
        },
        "gap-segment": {"chemotools": derivative.NorrisWilliams()},
        "moving-average": {
            "chemotools": smooth.MeanFilter(5),
            "SciPy": partial(ndimage.uniform_filter1d, size=5),
        },
        "normalise": {"chemotools": scale.NormScaler(), "scikit-learn": preprocessing.Normalizer()},
        "autoscale": {"scikit-learn": preprocessing.StandardScaler()},
        "resample(step=1.5)": {
            "SciPy": lambda X: CubicSpline(points, X, axis=1)(points[:-1:3].repeat(2) + 0.5)
        },
        "baseline": {"chemotools": baseline.AsLs(lam=1e6, penalty=0.01, nr_iterations=50)},
    }


def main(peers_python: str | None = None) -> None:
    for rows, points in SHAPES:
        X, y = simulated(rows, points)
        floor = seconds(lambda X=X: (np.vecdot(X, X), X.copy()), 0.2) * 1e3
        print(f"{rows:,} × {points:,}, fit and transform. To check and copy it: {floor:.2f} ms")
        for chain, peers in preprocessing_peers(X).items():
            name, some = chain.partition("(")[0], X[:100] if chain == "baseline" else X
            times = {
                k: seconds(partial(getattr(p, "fit_transform", p), some), 0.2)
                for k, p in peers.items()
            }
            if name in ("snv", "msc", "emsc", "detrend", "savgol", "baseline"):
                times |= foreign_seconds(peers_python, name, some, y)
            race(name, partial(build(chain).steps[0][1].fit_transform, some), times, 0.2)
        some = X[:2000]
        if times := foreign_seconds(peers_python, "kennard-stone", some, y):
            race(
                f"Kennard-Stone, {len(some):,} rows",
                partial(kennard_stone, some, len(some) * 3 // 4),
                times,
            )
    X = public("cassava").values  # real spectra are more alike, which `baseline` makes use of
    if times := foreign_seconds(peers_python, "baseline", X, X[:, 0]):
        race("baseline, cassava", partial(Baseline().fit_transform, X), times)
    for rows, points in sorted((*SHAPES, (2000, 700), (10_000, 500), (50_000, 200))):
        X, y = simulated(rows, points)
        floor = seconds(lambda X=X, y=y: [X @ (y @ X) for _ in range(15)], 0.2) * 1e3
        print(f"{rows:,} × {points:,}. The 30 passes that PLS of rank 15 makes: {floor:.2f} ms")
        models(X, y, peers_python)


def models(X: np.ndarray, y: np.ndarray, peers_python: str | None) -> None:
    folds, unscaled = np.arange(len(X)) % 5, {"scale_X": False, "scale_Y": False}
    times = {
        f"ikpls {a}": seconds(partial(ikpls.PLS(algorithm=a, **unscaled).fit, X, y, 15), 0.3)
        for a in (1, 2)
    }
    times["scikit-learn"] = seconds(partial(PLSRegression(15, scale=False).fit, X, y), 0.3)
    race(
        "PLS, rank 15",
        partial(PLS(15).fit, X, y),
        times | foreign_seconds(peers_python, "pls", X, y),
    )
    times = {f"ikpls {a}": seconds(partial(ikpls_errors, X, y, 20, folds, a), 0.3) for a in (1, 2)}
    times |= foreign_seconds(peers_python, "pls by folds", X, y)
    race("PLS, ranks to 20 by 5 folds", partial(PLS(max_components=20, cv=5).fit, X, y), times)

    steps = scatter.StandardNormalVariate(), derivative.SavitzkyGolay(11, 2, 1)
    pipeline = make_pipeline(*steps, PLSRegression(10, scale=False)).fit(X[:500], y[:500])
    known = overtone.Spectra(X[:500], np.arange(X.shape[1]), {"y": y[:500]})
    calibration = overtone.calibrate(known, "y", method="snv+savgol(deriv=1)+pls(10)")
    for some in (X[:1], X) if len(X) < 1000 else (X,):
        times = {"chemotools": seconds(partial(pipeline.predict, some), 0.3)}
        race(f"Predict {len(some):,}, values", partial(calibration.estimator.predict, some), times)
        new = overtone.Spectra(some, known.axis)
        race(f"Predict {len(some):,}, with flags too", partial(calibration.predict, new), times)
