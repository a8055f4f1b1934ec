import numpy as np
import pandas as pd
import pytest
from support import changed, mixtures, nipals

import overtone
from overtone import OvertoneError, Spectra
from overtone.options.recipe import Design
from overtone.preprocess import SNV
from overtone.workflows.coefficients import coefficients
from overtone.workflows.study import plan


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_the_figures_are_those_of_refitting_by_hand_with_scans_averaged():
    spectra = mixtures(30, scans=3, noise=0.05)
    X, y = spectra.values, spectra.table["fat"].to_numpy()
    result = overtone.calibrate(spectra, "FAT", method="pls(3)", cv="loo", test="last:0.2")

    def error(sample, known):
        return (
            nipals(X[known], y[known], X[3 * sample : 3 * sample + 3], 3)[-1].mean() - y[3 * sample]
        )

    known, facts = spectra.samples < 24, result.to_dict()
    held_out = [error(sample, known & (spectra.samples != sample)) for sample in range(24)]
    assert result.cv["rmse"] == pytest.approx(rmse(held_out))
    assert result.test["rmse"] == pytest.approx(rmse([error(s, known) for s in range(24, 30)]))
    assert facts["calibration"]["rmse"] == pytest.approx(rmse([error(s, known) for s in range(24)]))
    assert (facts["samples"], facts["spectra"], facts["folds"]) == (24, 72, 24)


def test_identical_spectra_and_batches_stay_together(meat):
    copies = np.unique(meat.values, axis=0, return_inverse=True)[1]
    assert pd.Series(plan(meat, "fat", Design()).folds).groupby(copies).nunique().max() == 1
    for rule in ("random:0.3", "ks:0.3", "last:0.3"):
        in_test = meat.table["sample"].isin(plan(meat, "fat", Design(test=rule)).test.names)
        assert in_test.groupby(copies).nunique().max() == 1
        assert 0.25 < in_test.mean() < 0.35
    spectra = mixtures()
    folds = plan(spectra, "fat", Design(group="batch")).folds
    assert pd.Series(folds).groupby(spectra.table["batch"]).nunique().max() == 1


def test_a_test_file_may_lie_on_another_axis(tmp_path):
    spectra, new = mixtures(), mixtures(20, seed=1)
    overtone.write(Spectra(new.values, 1e7 / new.axis, new.table, "cm-1"), tmp_path / "test.csv")
    by_file = overtone.calibrate(spectra, "fat", method="pls", test=str(tmp_path / "test.csv"))
    errors = by_file.predict(new)["fat"] - new.table["fat"]
    assert by_file.test["rmse"] == pytest.approx(rmse(errors))


def test_copies_across_a_given_split_are_owned_up_to(meat, caplog):
    result = overtone.calibrate(meat, "fat", method="pls", test="set=test")
    assert (result.test["samples"], result.to_dict()["test"]["without_copies"]["samples"]) == (
        43,
        36,
    )
    assert "7 test samples" in caplog.text


def test_samples_with_no_lab_value_are_left_out_and_counted(caplog):
    spectra = mixtures(30, scans=2)
    fat = spectra.table["fat"].where((spectra.samples > 2) & (np.arange(60) % 2 == 0))
    facts = overtone.calibrate(changed(spectra, fat=fat), "fat", method="pls").to_dict()
    assert (facts["samples"], facts["spectra"]) == (27, 54)
    assert facts["without_value"] == ["S000", "S001", "S002"]
    assert "Left out 3 samples" in caplog.text


def test_whole_numbers_are_a_quantity_unless_declared_classes():
    spectra = mixtures()
    spectra = changed(
        spectra, grade=spectra.table["kind"].map({"lean": 1.0, "medium": 2, "rich": 3})
    )
    assert "rmse" in overtone.calibrate(spectra, "grade", method="pls").cv
    assert overtone.calibrate(spectra, "grade", method="pls", classes=True).cv["classes"] == list(
        "123"
    )


def test_labels_that_differ_in_case_are_one_class_and_a_new_class_counts_as_wrong():
    spectra = mixtures()
    kinds = spectra.table["kind"].mask(np.arange(60) > 40, spectra.table["kind"].str.upper())
    new = changed(mixtures(12, seed=1), kind="fish")
    result = overtone.calibrate(changed(spectra, kind=kinds), "kind", method="pls", test=new)
    assert result.cv["classes"] == ["lean", "medium", "rich"]
    assert result.test["accuracy"] == 0


SPECTRA = mixtures(20)
FAT = SPECTRA.table["fat"]


@pytest.mark.parametrize(
    ("spectra", "options", "message"),
    [
        (SPECTRA, {"target": "fatt"}, "Did you mean fat"),
        (changed(SPECTRA, fat=4.0), {}, "constant"),
        (changed(SPECTRA, fat=np.nan), {}, "No sample"),
        (changed(SPECTRA, fat=[*FAT[:-1], "<0.5"]), {}, r'sample S019\): fat is "<0.5"'),
        (changed(SPECTRA, fat=[*FAT[:-1], np.inf]), {}, 'fat is "inf"'),
        (changed(SPECTRA, fat=[f"{value} %" for value in FAT]), {}, "not a number"),
        (
            changed(SPECTRA, sample=[*range(19), 0], kind="lean", batch="B1"),
            {},
            "another scan of that sample",
        ),
        (changed(SPECTRA, fat=["a"] * 19 + ["b"]), {}, "only one sample each: b"),
        (SPECTRA[:9], {}, "Too few samples: 9"),
        (changed(SPECTRA, day=1), {"group": "day"}, "leaves 1 fold"),
        (SPECTRA, {"test": "ks:25"}, "between 0 and 1"),
        (SPECTRA, {"test": "nowhere.csv"}, "no such file"),
        (SPECTRA, {"test": SPECTRA[:5]}, "also a calibration sample"),
        (changed(mixtures(20, scans=2), scan=[1, 2] * 20), {"test": "scan=2"}, "divides the scans"),
        (SPECTRA, {"cv": 1}, "`cv` must be"),
        (SPECTRA, {"method": "crop(1100..1150)+sipls(10)"}, r"Step sipls.*needs 10 points"),
        (SPECTRA, {"method": "absorbance+pls"}, "absorbance already"),
    ],
)
def test_bad_input_is_refused(spectra, options, message):
    with pytest.raises(OvertoneError, match=message):
        overtone.calibrate(spectra, **{"target": "fat", "method": "pls"} | options)


@pytest.mark.parametrize(("method", "before"), [("", "none"), ("snv+", "snv"), ("msc+", "msc")])
def test_exported_coefficients_reproduce_the_predictions(method, before):
    result = overtone.calibrate(SPECTRA, "fat", method=method + "savgol(deriv=1)+ipls(3)")
    table, X = coefficients(result.model), SPECTRA.values
    terms = {term: rows["value"].to_numpy() for term, rows in table.groupby("term")}
    assert set(table["preprocessing"]) == {before}
    if before == "snv":
        X = SNV().fit_transform(X)
    elif before == "msc":
        gain, offset = np.polyfit(terms["msc reference"], X.T, 1)
        X = (X - offset[:, None]) / gain[:, None]
    expected = result.predict(SPECTRA)["fat"]
    np.testing.assert_allclose(X @ terms["coefficient"] + terms["intercept"], expected)
