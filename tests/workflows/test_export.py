"""Exported models, applied without Overtone. tests/test_conformance.py exports every step."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor
from support import assert_exported_alike, changed, mixtures

import overtone
from overtone import OvertoneError, Spectra
from overtone.portable.operations import AS_WRITTEN, REASONS, STAND_INS
from overtone.runtime.operations import Operation
from overtone.runtime.record import KINDS

SPECTRA, NEW = mixtures(45, 40), mixtures(24, 40, seed=1)
RELEASED = Path(__file__).parents[1] / "released/model-file-1"


def strained(values):
    """The spectra, and copies that lie further and further out."""
    noise = np.random.default_rng(0).normal(size=values.shape) * values.std(axis=0).mean()
    mean, steps = values.mean(axis=0), np.linspace(0, 1, len(values))[:, None]
    stretched = mean + (1 + 4 * steps) * (values - mean)
    return np.vstack([values, values + steps**3 * noise, stretched, 1e200 * values[:1]])


def test_every_kind_of_operation_is_exported_or_has_a_reason():
    overtone.load(RELEASED / "auto.overtone")  # which lists every kind
    kinds = {k for k in KINDS.values() if issubclass(k, Operation) and not k.__abstractmethods__}
    assert kinds == {*AS_WRITTEN, *STAND_INS, *REASONS}


def test_a_whole_product_keeps_its_flags_limits_and_derived_values(tmp_path):
    spectra = changed(SPECTRA, luck=np.random.default_rng(0).normal(size=45))
    model = overtone.calibrate(
        spectra,
        ["fat", "kind", "luck"],
        method="snv+pls",
        cv=3,
        derive=["odd = 100 / (fat - 8)", "sum = 2 * fat + luck"],
        spec=["fat<=9", "kind=lean", "odd>=0"],
    ).model
    table = assert_exported_alike(model, strained(NEW.values), tmp_path / "m.onnx")
    assert set(table["fat_specification"]) == {"", "in", "out", "borderline"}
    assert {"in", "out"} <= set(table["kind_specification"])
    flags = " ".join(table.filter(like="flag").to_numpy().ravel())
    assert all(word in flags for word in ("foreign", "unusable", "edge", "never saw", "divisor"))


def test_a_sample_of_no_class_and_a_screen_keep_their_labels(tmp_path):
    simca = overtone.calibrate(SPECTRA, "kind", method="simca", cv=2, spec="kind=lean").model
    table = assert_exported_alike(simca, strained(NEW.values), tmp_path / "m.onnx")
    assert "none of these" in set(table["kind"])
    screen = overtone.calibrate(SPECTRA, "kind", authentic="lean", cv=2, spec="kind=lean").model
    table = assert_exported_alike(screen, strained(NEW.values), tmp_path / "m.onnx")
    assert table.iloc[-1][["kind", "specification"]].tolist() == ["other", "out"]


def test_targets_that_are_fitted_together_are_exported(tmp_path):
    spectra = changed(SPECTRA, water=SPECTRA.values[:, 30])
    model = overtone.calibrate(spectra, ["fat", "water"], method="pls2", cv=2).model
    assert_exported_alike(model, strained(NEW.values), tmp_path / "m.onnx")


@pytest.mark.parametrize("method", ["offset", "refit", "slope-bias", "ds", "pds", "corrected"])
def test_a_changed_model_is_exported(method, tmp_path):
    model = overtone.calibrate(SPECTRA, "fat", method="snv+pls", cv=3).model
    if method == "corrected":
        second = changed(NEW, fat=1.2 * NEW.table["fat"] + 1)
        model = overtone.validate(model, second, correct="slope").corrected
    else:
        second = Spectra(1.03 * NEW.values + NEW.axis / 4e4, NEW.axis, NEW.table, "nm")
        model = overtone.transfer(model, NEW, second, SPECTRA, method=method).model
    table = assert_exported_alike(model, strained(second.values), tmp_path / "m.onnx")
    assert table["fat"][:24].notna().all()
    overtone.export(model, tmp_path / "m.csv")
    assert_table_alike(tmp_path / "m.csv", model, second)


@pytest.mark.parametrize("name", ["auto", "screen", "transferred"])
def test_a_model_of_format_1_is_exported(name, tmp_path):
    saved = json.loads((RELEASED / "expected.json").read_text())
    model = overtone.load(RELEASED / f"{name}.overtone")
    values = model.intake.aligned(Spectra(saved["values"], saved["axis"]))[0]
    assert_exported_alike(model, strained(values), tmp_path / "m.onnx")


def test_the_file_checks_itself_and_gives_broken_spectra_no_value(command):
    overtone.calibrate(SPECTRA, "fat", method="crop(keep=1200-1600)+pls", cv=3).save("m.overtone")
    assert command("inspect", "m.overtone", "-o", "m.onnx").status == 0
    assert "--overwrite" in command("inspect", "m.overtone", "-o", "m.onnx").err
    onnx.checker.check_model("m.onnx", full_check=True)
    session = onnxruntime.InferenceSession("m.onnx")
    about = session.get_modelmeta().custom_metadata_map
    assert (json.loads(about["axis"]), about["unit"]) == (SPECTRA.axis.tolist(), "nm")
    expected, rows = json.loads(about["check_results"]), [json.loads(about["check_spectrum"])] * 3
    rows = np.array(rows)
    rows[1:, -1] = np.nan, np.inf
    found = dict(zip(expected, session.run(list(expected), {"spectra": rows}), strict=True))
    assert {name: cells[0] for name, cells in found.items()} == pytest.approx(expected)
    assert abs(expected["fat"] - SPECTRA.table["fat"].mean()) > 0.1
    assert np.isnan(found["fat"][1:]).all()
    assert all(flag.startswith("foreign") for flag in found["flag"][1:])


def test_what_cannot_be_exported_is_named(tmp_path):
    other = overtone.calibrate(SPECTRA, "fat", method=KNeighborsRegressor(), cv=2)
    with pytest.raises(OvertoneError, match=r"Step KNeighborsRegressor.* cannot be exported"):
        overtone.export(other, tmp_path / "m.onnx")
    with pytest.raises(OvertoneError, match=r"grnn.* is not a linear model.*\.onnx"):
        overtone.export(overtone.calibrate(SPECTRA, "fat", method="grnn"), tmp_path / "m.csv")
    with pytest.raises(OvertoneError, match="Step baseline of fat cannot be exported"):
        overtone.export(RELEASED / "chain.overtone", tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


FORMULAS = {
    "(x - mean(x)) / sd(x)": lambda x: (x - x.mean()) / x.std(ddof=1),
    "(x - min(x)) / (max(x) - min(x))": lambda x: (x - x.min()) / np.ptp(x),
    "x / sqrt(sum(x^2))": lambda x: x / np.linalg.norm(x),
    "x / sum(abs(x))": lambda x: x / abs(x).sum(),
    "x / max(abs(x))": lambda x: x / abs(x).max(),
}


def after_step(rows, x):
    """A spectrum, as a Series by its axis, after a step as the table's rows define it."""
    formula = rows["definition"].iloc[0].partition(": ")[2]
    terms = {term: own.set_index("axis") for term, own in rows.groupby("term")}
    if "weight" in terms:
        products = terms["weight"]["value"] * x[terms["weight"]["input"]].to_numpy()
        return products.groupby("axis").sum() + terms["offset"]["value"]
    if formula.startswith("log10"):
        white, floor = formula.removeprefix("log10(").rstrip(")").split(" / max(x, ")
        return np.log10(float(white) / np.maximum(x, float(floor)))
    if "polynomial" not in formula:
        return FORMULAS[formula.partition(", where")[0]](x)
    powers = np.vander(x.index / 1000 - 1.5, int(formula.split("degree ")[1].split()[0]) + 1)
    reference = [own["value"] for term, own in terms.items() if term.endswith("reference")]
    fit = np.linalg.lstsq(np.column_stack([powers, *reference]), x)[0]
    return (x - powers @ fit[: powers.shape[1]]) / (fit[-1] if reference else 1)


def assert_table_alike(path, model, spectra):
    table = pd.read_csv(path)
    terms = {term: own.set_index("axis")["value"] for term, own in table.groupby("term")}
    check = terms["check spectrum"]
    found = []
    for x in (check, pd.Series(spectra.values[0], spectra.axis)):
        for _, rows in table.groupby("step"):
            x = after_step(rows, x)
            if not found:
                np.testing.assert_allclose(x, rows.query("term == 'check after step'")["value"])
        found.append(x @ terms["coefficient"] + terms["intercept"].item())
    assert found == pytest.approx([terms["check result"].item(), model.predict(spectra)["fat"][0]])


@pytest.mark.parametrize(
    "steps",
    [
        "savgol(window=15,deriv=2)+snv+savgol(deriv=1)",
        "absorbance+crop(drop=1400-1500)+gap-segment+normalise(norm=area)",
        "splice(at=1500)+emsc(degree=3)+moving-average+normalise(norm=range)",
        "resample(step=15)+detrend+autoscale+normalise(norm=max)+msc+normalise",
        "opls+snv",
        "(snv|msc)+(none|savgol(deriv=1))+detrend(degree=1)",
    ],
)
def test_the_table_alone_reproduces_a_prediction(steps, tmp_path):
    known, new = (Spectra(one.values, one.axis, one.table, "nm") for one in (SPECTRA, NEW))
    model = overtone.calibrate(known, "fat", method=f"{steps}+pls", cv=2).model
    overtone.export(model, tmp_path / "m.csv")
    assert_table_alike(tmp_path / "m.csv", model, new)


@pytest.mark.parametrize(
    ("name", "read"),
    [("m.xlsx", partial(pd.read_excel, engine="calamine")), ("m.json", pd.read_json)],
)
def test_the_table_is_the_same_in_each_format_and_names_what_it_lacks(name, read, tmp_path, caplog):
    model = overtone.calibrate(SPECTRA, "fat", method="snv+pls", cv=2, derive="x = 2 * fat").model
    for path in (tmp_path / name, tmp_path / "m.csv"):
        overtone.export(model, path)
    pd.testing.assert_frame_equal(read(tmp_path / name), pd.read_csv(tmp_path / "m.csv"))
    assert "Compute x = 2 * fat" in caplog.text
