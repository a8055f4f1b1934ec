"""Other people's estimators go through the one validator, and only saving them is refused."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor, RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, OneClassSVM
from support import changed, mixtures

import overtone
from overtone import OvertoneError
from overtone.estimator import Transformer
from overtone.methods import build
from overtone.models import PLS, PLSDA
from overtone.preprocess import SNV, Crop, SavitzkyGolay
from overtone.runtime.operations import Scale

SPECTRA = mixtures(36, 30)


class Centring(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        X -= X.mean(axis=1, keepdims=True)  # in place, as careless code does
        return X


class Nearest:
    """It has no base class."""

    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        return self.y[np.linalg.norm(X[:, None] - self.X, axis=2).argmin(axis=1)]


def held_out(calibration):
    return calibration.predictions.query("set == 'cv'")["predicted"].to_numpy()


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (PLSRegression(3, scale=False), "fat"),
        (make_pipeline(Centring(), "passthrough", PCA(3), Ridge(1e-3)), "fat"),
        (make_pipeline(SNV(), GridSearchCV(Ridge(), {"alpha": [1e-3, 1]}, cv=2)), "fat"),
        (make_pipeline(StandardScaler(), SVC()), "kind"),
        (LogisticRegression(), "kind"),
        (make_pipeline(PLS(n_components=2), KNeighborsRegressor(2)), "fat"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_held_out_predictions_are_scikit_learns_own(estimator, target, tmp_path):
    before, values = repr(vars(estimator)), SPECTRA.values.copy()
    calibration = overtone.calibrate(SPECTRA, target, method=estimator, cv=3)
    assert repr(vars(estimator)) == before
    assert np.array_equal(SPECTRA.values, values)
    y, folds = np.array(SPECTRA.table[target]), PredefinedSplit(calibration.fits[0].study.folds)
    expected = cross_val_predict(estimator, values, y, cv=folds)
    assert held_out(calibration).tolist() == pytest.approx(expected.tolist())
    assert calibration.predict(SPECTRA)[target].notna().all()
    calibration.save_report(tmp_path / "report.html")
    json.dumps(calibration.to_dict(), allow_nan=False)
    with pytest.raises(OvertoneError, match=r"cannot be saved: .* cannot be frozen"):
        calibration.save(tmp_path / "model.overtone")
    assert [file.name for file in tmp_path.iterdir()] == ["report.html"]


def test_selection_is_refitted_in_the_folds_and_scans_stay_together():
    random = np.random.default_rng(0)
    noise = mixtures(40, 300, scans=2, noise=0.3)
    noise = changed(noise, fat=random.normal(size=40).repeat(2))
    for estimator in (make_pipeline(SelectKBest(f_regression, k=20), Ridge()), Nearest()):
        calibration = overtone.calibrate(noise, "fat", method=estimator, cv=4)
        assert calibration.cv.r2 < 0.1 < 0.5 < calibration.model.target().evidence.calibration.r2


def test_overtones_steps_know_the_axis_inside_a_search():
    steps = make_pipeline(SNV(), Crop(keep=(1200, 1500)), PLS(n_components=2))
    search = GridSearchCV(steps, {"pls__n_components": [2]}, cv=GroupKFold(2))
    searched = overtone.calibrate(SPECTRA, "fat", method=search, cv=2)
    plain = overtone.calibrate(SPECTRA, "fat", method=steps, cv=2)
    assert held_out(searched) == pytest.approx(held_out(plain))
    assert "pls__n_components=2" in repr(searched)


@pytest.mark.parametrize(
    ("estimator", "text"),
    [
        (PLS(n_components=np.int64(3)), "pls(n_components=3)"),
        (make_pipeline(SavitzkyGolay(7, deriv=1), SNV()), "savgol(window=7,deriv=1)+snv+pls"),
        (build("crop(keep=1200..1700)+pls"), "crop(keep=1200..1700)+pls"),
        (build("(snv|msc)+pls"), "((snv+pls)|(msc+pls))"),
    ],
)
def test_overtones_own_steps_are_saved_and_repeated(estimator, text, tmp_path):
    first = overtone.calibrate(SPECTRA, "fat", method=estimator, cv=3, seed=4)
    first.save(tmp_path / "a.overtone")
    assert overtone.load(tmp_path / "a.overtone").recipe.method == text
    again = overtone.calibrate(SPECTRA, like=tmp_path / "a.overtone")
    assert np.array_equal(held_out(again), held_out(first))


def test_a_step_of_ones_own_is_saved_and_never_taken_for_its_namesake(tmp_path):
    class Autoscale(Transformer):
        def _learn(self, data):
            return Scale(data.X.mean(axis=0), data.X.std(axis=0) ** -0.5)

    first = overtone.calibrate(SPECTRA, "fat", method=Autoscale(), cv=2)
    first.save(path := tmp_path / "a.overtone")
    assert overtone.load(path).predict(SPECTRA).equals(first.predict(SPECTRA))
    with pytest.raises(OvertoneError, match="was an object in Python"):
        overtone.calibrate(SPECTRA, like=path)
    again = overtone.calibrate(SPECTRA, like=path, method={"fat": Autoscale()})
    assert np.array_equal(held_out(again), held_out(first))


def test_objects_and_text_are_compared_under_telling_names():
    forest = RandomForestRegressor(3)
    methods = [forest, "pls", PLS(), Ridge(1), Ridge(2), Nearest(), Nearest(), SVC(), Centring()]
    table = overtone.compare(SPECTRA, "fat", methods, cv=3).table.set_index("name")
    assert list(table.index) == [
        *("RandomForestRegressor", "pls", "pls (2)", "Ridge(alpha=1)", "Ridge(alpha=2)"),
        *("Nearest()", "Nearest() (2)", "SVC", "Centring"),
    ]
    assert table["error"].dropna().index.tolist() == ["SVC"]
    named = {"forest": forest, "plain": "pls"}
    again = overtone.compare(SPECTRA, "fat", named, cv=3).table.set_index("name")["cv.rmse"]
    assert again.to_dict() == {
        "forest": table["cv.rmse"]["RandomForestRegressor"],  # though it has no seed of its own
        "plain": table["cv.rmse"]["pls"],
    }
    assert len(overtone.compare(SPECTRA, "fat", forest, cv=2, mean_scans=True).table) == 1


def test_an_outlier_detector_screens_for_one_class():
    screen = make_pipeline(StandardScaler(), OneClassSVM(nu=0.1, gamma=0.002))
    spectra = mixtures(60, 30)
    calibration = overtone.calibrate(spectra, "kind", authentic="lean", method=screen, cv=3)
    accepted = screen.fit(spectra.where("kind=lean").values).predict(spectra.values) == 1
    said = calibration.predictions.query("set == 'calibration'")["predicted"]
    assert (said == "lean").tolist() == accepted.tolist()


@pytest.mark.parametrize(
    ("target", "method", "message"),
    [
        ("kind", KNeighborsRegressor(), "predicts a quantity"),
        ("kind", PLS(), "predicts a quantity"),
        ("fat", PLSDA(), "predicts classes"),
        ("fat", Ridge, r"Give an object: Ridge\(\)"),
        ("fat", make_pipeline(Ridge(), PLS()), "needs a `transform`"),
        ("fat", RadiusNeighborsRegressor(1e-6), "no finite prediction"),
        ("fat", np.mean, "or an estimator"),
    ],
)
@pytest.mark.filterwarnings("ignore:One or more samples have no neighbors")
def test_what_does_not_suit_is_refused(target, method, message):
    with pytest.raises(OvertoneError, match=message):
        overtone.calibrate(SPECTRA, target, method=method)


PLUG_INS = '''
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from overtone.estimator import Transformer
from overtone.estimator.settings import with_settings
from overtone.runtime.operations import Scale

class Power(TransformerMixin, BaseEstimator):
    """Raise to a power."""
    def __init__(self, exponent=1):
        self.exponent = exponent
    def fit(self, X, y=None):
        return self
    def transform(self, X):
        return X ** self.exponent

@with_settings
class Pareto(Transformer):
    def _learn(self, data):
        return Scale(data.X.mean(axis=0), data.X.std(axis=0) ** -0.5)
'''


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    folder = tmp_path / "site" / "tiny-1.0.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(
        "[overtone.steps]\npower = tiny_steps:Power\npareto = tiny_steps:Pareto\n"
        "broken = tiny_broken:Step\npls = tiny_broken:Step\nsvr = sklearn.svm:SVR\n"
    )
    (folder.parent / "tiny_steps.py").write_text(PLUG_INS)
    (folder.parent / "tiny_broken.py").write_text("raise RuntimeError('no licence')")
    monkeypatch.syspath_prepend(folder.parent)
    return folder.parent


def test_a_plug_ins_setting_may_be_a_capital(plug_ins):
    for text in ("svr(C=7)", "svr(c=7)"):
        assert build(text)[-1].estimator.C == 7


def test_another_package_adds_steps(plug_ins, command):
    listing = command("methods").out
    assert "Raise to a power" in listing
    assert "broken, of the package tiny, cannot be loaded" in " ".join(listing.split())
    methods = ["power(1)", "power(exponent=1|2)", "broken", "pls"]
    table = overtone.compare(SPECTRA, "fat", methods, cv=2).table.set_index("name")
    assert table["cv.rmse"]["power(1)"] == pytest.approx(table["cv.rmse"]["pls"])
    assert table["error"].dropna().index.tolist() == ["broken"]
    overtone.write(SPECTRA, "lab.csv")
    refused = command("calibrate", "lab.csv", "--target", "fat", "--method", "power(2)")
    assert (refused.status, "cannot be frozen" in refused.err) == (2, True)
    assert Path("fat.html").exists()
    assert command("calibrate", "lab.csv", "--target", "fat", "--method", "pareto").status == 0
    # The saved model needs no plug-in, and the package is not looked at without need.
    script = (
        "import overtone, sys; overtone.load('fat.overtone').predict(overtone.read('lab.csv'));"
        "import overtone.cli; assert not [m for m in sys.modules if 'tiny' in m or 'plugins' in m]"
    )
    paths = os.pathsep.join([str(plug_ins), str(Path(overtone.__file__).parents[1])])
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONPATH": paths}
    )
