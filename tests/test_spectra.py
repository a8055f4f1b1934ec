import numpy as np
import pytest
from hypothesis import given, strategies as st
from support import mixtures

from overtone import OvertoneError, Spectra
from overtone.data.axis import gaps, in_unit
from overtone.data.spectra import sample_means


def test_the_axis_is_sorted_with_its_values():
    spectra = Spectra([[1, 2, 3]], [30, 10, 20])
    assert (spectra.axis.tolist(), spectra.values.tolist()) == ([10, 20, 30], [[2, 3, 1]])
    assert (spectra.unit, spectra.signal, spectra.names.tolist()) == (None, None, ["1"])


@pytest.mark.parametrize(
    ("values", "axis", "message"),
    [
        ([[1, 2], [3, np.nan]], [5, 6], r"Row 2 \(sample 2\): the value at 6 is missing"),
        ([[np.inf, 2]], [5, 6], "at 5 is infinite"),
        ([[1, 2]], [5, 5], "holds 5 twice"),
        ([[1, 2]], [5, 6, 7], "do not fit an axis of 3"),
    ],
)
def test_bad_numbers_are_refused(values, axis, message):
    with pytest.raises(OvertoneError, match=message):
        Spectra(values, axis)


def test_conditions_are_any_of_a_column_and_all_columns():
    spectra = mixtures(30)
    picked = spectra.where(["batch=b1", "Batch = B2", "kind=rich"]).table
    expected = spectra.table.query("batch in ['B1', 'B2'] and kind == 'rich'")
    assert picked["sample"].tolist() == expected["sample"].tolist()
    with pytest.raises(OvertoneError, match="Did you mean rich"):
        spectra.where("kind=ritch")


def test_units_convert_by_their_definitions():
    assert in_unit(2500, "nm", "cm-1") == 4000
    assert in_unit(1, "THz", "cm-1") == pytest.approx(33.35641)
    assert in_unit(299_792.458, "nm", "THz") == pytest.approx(1)


def test_a_gap_is_missing_points_and_not_a_change_of_step():
    assert np.flatnonzero(gaps(np.r_[0:10, 11:20.0])).tolist() == [9]
    assert np.flatnonzero(gaps(np.r_[0, 50:60, 100.0])).tolist() == [0, 10]
    assert not gaps(np.r_[0:10:0.5, 10:40:2]).any()
    assert not gaps(np.sort(1e7 / np.linspace(4000, 10000, 1557)).round(1)).any()


@given(st.lists(st.integers(0, 5), min_size=1, max_size=20))
def test_sample_means(labels):
    samples = np.unique(labels, return_inverse=True)[1]
    values = np.arange(2.0 * len(labels)).reshape(-1, 2) ** 2
    expected = [values[samples == sample].mean(axis=0) for sample in range(samples.max() + 1)]
    np.testing.assert_allclose(sample_means(values, samples), expected)
