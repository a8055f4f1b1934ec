"""What every step in the table must do, in its form for quantities and for classes."""

import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import estimator_checks_generator
from support import mixtures

import overtone
from overtone.methods import STEPS, build
from overtone.methods.building import step_class
from overtone.models import PLS

# Settings that keep a step quick, or small enough for scikit-learn's few columns.
SMALL = {
    "gap-segment": "gap=0",
    "sipls": "max_components=3",
}
# Checks that a step cannot pass: {step: (reason, pattern of the error, names of the checks)}.
EXPECTED_FAILURES = {}

FORMS = [
    pytest.param(name, classes, id=name + "-classes" * classes)
    for name, row in STEPS.items()
    for classes in (False, True)
    if not classes or row.classifier or row.package == "selection"
]


def text_of(name):
    return f"{name}({SMALL.get(name, '')})"


def step_of(name, classes):
    step = build(text_of(name), classes=classes).steps[0][1]
    assert type(step) is step_class(name, classes)
    return step


def failed_checks(estimator):
    failed = {}
    for instance, check in estimator_checks_generator(estimator):
        try:
            check(instance)
        except pytest.skip.Exception:
            continue
        except Exception as error:
            if type(error).__name__ != "SkipTest":
                failed[check.func.__name__] = f"{error} {error.__cause__}"
    return failed


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "classes"), FORMS)
def test_passes_scikit_learns_checks(name, classes):
    failed = failed_checks(step_of(name, classes))
    reason, pattern, names = EXPECTED_FAILURES.get(name, ("", "", set()))
    assert failed.keys() == names, (reason, failed)
    assert all(re.search(pattern, message) for message in failed.values())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("chain", ["autoscale+pls", "(none|autoscale)+pls"])
def test_chains_pass_scikit_learns_checks(chain, classes):
    assert failed_checks(build(chain, classes=classes)) == {}


@pytest.mark.parametrize(("name", "classes"), FORMS)
def test_saved_model_predicts_as_the_fitted_steps_did(name, classes, tmp_path):
    spectra = mixtures(24, 30, scans=2, noise=0.004)
    spectra = overtone.Spectra(spectra.values, spectra.axis, spectra.table, "nm")
    target = "kind" if classes else "fat"
    calibration = overtone.calibrate(spectra, target, method=text_of(name), cv=2)
    calibration.save(tmp_path / "m.overtone")
    new = overtone.Spectra(mixtures(9, 30, seed=1).values, spectra.axis)
    loaded = overtone.load(tmp_path / "m.overtone").predict(new)
    assert loaded.equals(calibration.predict(new))
    assert loaded[target].tolist() == calibration.estimator.predict(new.values).tolist()


@pytest.mark.parametrize(("name", "classes"), FORMS)
def test_same_seed_gives_the_same_result_and_input_is_left_alone(name, classes):
    spectra = mixtures(24, 30, scans=2, noise=0.004)
    y = spectra.table["kind" if classes else "fat"].to_numpy().copy()
    given = {"X": spectra.values, "y": y, "axis": spectra.axis, "samples": spectra.samples}
    for array in given.values():
        array.flags.writeable = False
    before = {key: array.copy() for key, array in given.items()}
    first, second = (clone(step_of(name, classes)).fit(**given) for _ in range(2))
    assert np.array_equal(first.operation_(spectra.values), second.operation_(spectra.values))
    assert all(np.array_equal(given[key], before[key]) for key in given)


@pytest.mark.parametrize(("name", "classes"), FORMS)
def test_a_reversed_axis_changes_nothing(name, classes):
    spectra = mixtures(24, 30, scans=2, noise=0.004)
    X, y = spectra.values, spectra.table["kind" if classes else "fat"].to_numpy()
    up = step_of(name, classes).fit(X, y, axis=spectra.axis, samples=spectra.samples)
    down = clone(up).fit(X[:, ::-1], y, axis=spectra.axis[::-1], samples=spectra.samples)
    outputs = down.operation_(X[:, ::-1])
    if not STEPS[name].predicts:
        outputs = outputs[:, np.argsort(down.axis_)]
    np.testing.assert_allclose(outputs, up.operation_(X), atol=1e-6)


@pytest.mark.parametrize("name", [name for name, row in STEPS.items() if not row.predicts])
def test_works_in_a_plain_pipeline(name):
    if name in EXPECTED_FAILURES and "scans" in EXPECTED_FAILURES[name][0]:
        pytest.skip(EXPECTED_FAILURES[name][0])
    spectra = mixtures(40, 30)
    X, y = spectra.values, spectra.table["fat"]
    assert make_pipeline(step_of(name, False), PLS()).fit(X, y).score(X, y) > 0.7
