import numpy as np
import pytest
from scipy.signal import find_peaks
from support import shared

import overtone


def traces(name):
    return shared(f"data/thz/{name}")


def between(spectra, low, high):
    kept = (spectra.axis >= low) & (spectra.axis <= high)
    assert spectra.axis[kept][[0, -1]].tolist() == [low, high]
    return spectra.axis[kept], spectra.values[:, kept]


def strongest_lines(spectra):
    f, (absorption,) = between(spectra, 0.3, 1.7)
    peaks, facts = find_peaks(absorption, prominence=0)
    return sorted(f[peaks[np.argsort(facts["prominences"])[-2:]]])


def test_lactose_shows_its_lines():
    against_ptfe = overtone.thz(traces("lactose.csv"), blank=traces("ptfe.csv"), thickness=1.26)
    for result in (overtone.thz(traces("Lactose.thz")), against_ptfe):
        assert strongest_lines(result.spectra) == pytest.approx([0.53, 1.37], abs=0.01)


def test_three_thicknesses_of_pla_agree():
    spectra = overtone.thz(traces("PLA_DR.thz"), quantity="index").spectra
    assert spectra.table["thickness_mm"].tolist() == [0.91, 1.64, 2.34]
    index = between(spectra, 0.3, 1.0)[1]
    assert (np.ptp(index, axis=0) < 0.01 * index.mean(axis=0)).all()


def test_silicon_has_its_optical_path_whatever_the_thickness():
    files = {"traces": traces("menlo_silicon.dat"), "blank": traces("menlo_air.dat")}
    for thickness in (0.5, 0.93, 1.0):
        spectra = overtone.thz(**files, thickness=thickness, quantity="index").spectra
        index = between(spectra, 0.3, 2.0)[1].mean()
        assert (index - 1) * thickness == pytest.approx(2.41, rel=0.01)


def test_two_measurements_of_pvdf_agree():
    first, second = between(overtone.thz(traces("PVDF_520um.thz")).spectra, 0.5, 2.0)[1]
    np.testing.assert_allclose(first, second, atol=3)
