"""What every step in the table must do, in its form for quantities and for classes."""

import inspect
import re

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import estimator_checks_generator
from support import assert_exported_alike, mixtures

import overtone
from overtone.methods import NAMED_CHAINS, STEPS, Chain, Search, build
from overtone.methods.building import step_class
from overtone.models import PLS

# Settings that keep a step quick, or small enough for scikit-learn's few columns.
SMALL = {
    "gap-segment": "gap=0",
    "sipls": "max_components=3",
    "firefly": "fireflies=6,iterations=3",
    "simca": "reject=false",  # scikit-learn allows no answer but a class
    "cars": "runs=5",
    "bpann": "n_components=10,hidden=3,n_networks=2,epochs=60,cv=2",
    "bpnn": "n_components=10,hidden=3,n_networks=2,epochs=8,cv=2",
    "pls-ann": "epochs=20",
    "elm": "hidden=[10,40],n_components=10,cv=3",
    "svm": "width=1,cost=[1,10],cv=2",
    "ls-svm": "width=[1,2],cv=3",
}
NOT_EXPORTED = {"baseline"}
# Checks that a step cannot pass: {step: (reason, pattern of the error, names of the checks)}.
EXPECTED_FAILURES = {
    "noise-filter": (
        "it needs repeat scans, and these checks fit it without any",
        "needs repeat scans",
        {
            "check_dict_unchanged",
            "check_dont_overwrite_parameters",
            "check_dtype_object",
            "check_estimators_dtypes",
            "check_estimators_fit_returns_self",
            "check_estimators_nan_inf",
            "check_estimators_overwrite_params",
            "check_estimators_pickle",
            "check_f_contiguous_array_estimator",
            "check_fit2d_1feature",
            "check_fit2d_1sample",
            "check_fit2d_predict1d",
            "check_fit_check_is_fitted",
            "check_fit_idempotent",
            "check_fit_score_takes_y",
            "check_methods_sample_order_invariance",
            "check_methods_subset_invariance",
            "check_n_features_in",
            "check_n_features_in_after_fitting",
            "check_pipeline_consistency",
            "check_positive_only_tag_during_fit",
            "check_readonly_memmap_input",
            "check_transformer_data_not_an_array",
            "check_transformer_general",
            "check_transformer_preserve_dtypes",
        },
    ),
}
EXPECTED_FAILURES["epo"] = EXPECTED_FAILURES["noise-filter"]

FORMS = [
    pytest.param(name, classes, id=name + "-classes" * classes)
    for name, row in STEPS.items()
    for classes in (False, True)
    if (row.classifier or row.package == "selection" if classes else row.takes_quantities)
]


CHAINS = [pytest.param(n, c, id=n + "-classes" * c) for n in NAMED_CHAINS for c in (False, True)]

PACKAGES = (overtone.preprocess, overtone.selection, overtone.models, overtone.methods)
PUBLIC = [getattr(package, name) for package in PACKAGES for name in package.__all__]
ESTIMATORS = [one for one in PUBLIC if isinstance(one, type)]


def text_of(name):
    if name in NAMED_CHAINS:
        return re.sub(
            r"[\w-]+", lambda s: text_of(s[0]) if s[0] in SMALL else s[0], NAMED_CHAINS[name].chain
        )
    return f"{name}({SMALL.get(name, '')})"


def step_of(name, classes):
    chain = build(text_of(name), classes=classes)
    if name in NAMED_CHAINS:
        return chain
    step = chain.steps[0][1]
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
@pytest.mark.parametrize(("name", "classes"), FORMS + CHAINS)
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


@pytest.mark.parametrize(("name", "classes"), FORMS + CHAINS)
def test_saved_and_exported_models_predict_as_the_fitted_steps_did(name, classes, tmp_path):
    spectra = mixtures(24, 30, scans=2, noise=0.004)
    spectra = overtone.Spectra(spectra.values, spectra.axis, spectra.table, "nm")
    target = "kind" if classes else "fat"
    options = {}
    if name == "dd-simca":
        spectra, options = mixtures(45, 30), {"authentic": "lean"}
    calibration = overtone.calibrate(spectra, target, method=text_of(name), cv=2, **options)
    calibration.save(tmp_path / "m.overtone")
    new = overtone.Spectra(mixtures(9, 30, seed=1).values, spectra.axis)
    loaded = overtone.load(tmp_path / "m.overtone").predict(new)
    assert loaded.equals(calibration.predict(new))
    assert loaded[target].tolist() == calibration.estimator.predict(new.values).tolist()

    if name in NOT_EXPORTED:
        with pytest.raises(overtone.OvertoneError, match=f"Step {name}.* cannot be exported"):
            overtone.export(calibration, tmp_path / "m.onnx")
        return
    odd = [new.values[0] + 0.01 * np.sin(np.arange(30)), new.values[0, ::-1], np.zeros(30)]
    table = assert_exported_alike(calibration.model, np.r_[new.values, odd], tmp_path / "m.onnx")
    assert table[target][:9].notna().all()


@pytest.mark.parametrize(("name", "classes"), FORMS + CHAINS)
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


def described(kind, title):
    """The entries of a docstring's section: each name, with its type and its text."""
    section = re.search(rf"^{title}\n-+\n(.*?)(?:\n\n|\Z)", kind.__doc__, re.M | re.S)
    entries = re.findall(r"^(\w+) : (.+)\n +(.+)", section[1], re.M) if section else []
    return {name: kind for name, kind, _ in entries}


@pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)
def test_a_docstring_gives_every_parameter_and_attribute(kind):
    parameters, attributes = described(kind, "Parameters"), described(kind, "Attributes")
    signature = inspect.signature(kind).parameters
    assert list(parameters) == list(signature)
    assert all(
        "default=" in parameters[k] for k, p in signature.items() if p.default is not p.empty
    )
    assert not re.search(r"`(Base\w+|Latent|_\w+)`", kind.__doc__)

    steps = (step_of(*form.values) for form in FORMS if step_class(*form.values) is kind)
    step = next(steps, None) or {Chain: build("snv"), Search: build("snv|msc")[0]}[kind]
    spectra = mixtures(24, 30, scans=2, noise=0.004)
    X = spectra.to_frame(facts=False).rename(columns=str)
    step.fit(X, spectra.table["kind" if is_classifier(step) else "fat"], samples=spectra.samples)
    fitted = {name for name in dir(step) if re.fullmatch("[a-z].*_", name)}
    assert fitted <= attributes.keys() <= fitted | {"classes_"}
    for name in fitted:
        if shape := getattr(getattr(step, name), "shape", ()):
            stated = re.search(r"of shape \((.+?),?\)", attributes[name])[1].split(",")
            assert len(stated) == len(shape), name
