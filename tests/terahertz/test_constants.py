from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

import overtone
from overtone import OvertoneError
from overtone.terahertz import Measurement, Trace


def converted(simulated, slab, sample=None, blank=None, **both):
    trace = simulated.record(slab, **both | (sample or {}))
    air = simulated.record(**both | (blank or {}))
    return overtone.thz([Measurement("slab", trace, air, slab.thickness)])


def assert_recovered(result, slab, row=0):
    """The index within 0.2%, and the absorption within 2% of the line's height."""
    kept = (result.frequency >= 0.3) & (result.frequency <= 2)
    f = result.frequency[kept]
    np.testing.assert_allclose(result.index[row, kept], slab.index(f).real, rtol=0.002)
    np.testing.assert_allclose(
        result.absorption[row, kept], slab.absorption(f), atol=0.02 * slab.height, rtol=0
    )


@pytest.mark.parametrize(
    ("settings", "echoes"),
    [
        ({"thickness": 3.0, "width": 0.2, "height": 8}, "windowed"),
        ({"thickness": 1.5, "n": 3.42, "width": 0.2}, "windowed"),
        ({"thickness": 0.1, "n": 1.6, "height": 150}, "modelled"),
        ({"thickness": 0.3, "n": 3.42, "height": 80}, "modelled"),
        # The line still rings when the echo comes, and a window would lower it.
        ({"thickness": 1.0, "width": 0.05}, "modelled"),
        # The same, with strong echoes of which the record holds only the first two.
        ({"thickness": 1.0, "n": 3.42, "width": 0.05}, "modelled"),
        ({"thickness": 0.5, "n": 6.0, "height": 40}, "modelled"),
        ({"thickness": 1.0, "width": 0.05, "echoes": False}, "none"),
    ],
)
def test_noisy_slabs_give_their_constants(simulated, settings, echoes):
    slab = simulated.Slab(**settings)
    result = converted(simulated, slab)
    assert_recovered(result, slab)
    assert result.echoes[0] == echoes


STEPS = st.sampled_from([0.02, 1 / 30, 0.0391, 0.05, 0.1])


@given(
    thickness=st.floats(0.08, 3),
    n=st.floats(1.2, 3.6),
    centre=st.floats(0.5, 1.6),
    width=st.floats(0.08, 0.3),
    nepers=st.floats(0.3, 1.5),
    steps=st.tuples(STEPS, STEPS),
    start=st.floats(-5, 5),
)
def test_any_slab_on_any_time_axes(simulated, thickness, n, centre, width, nepers, steps, start):
    slab = simulated.Slab(thickness, n, centre, width, 20 * nepers / thickness)
    sample, blank = {"step": steps[0], "start": start}, {"step": steps[1]}
    assert_recovered(converted(simulated, slab, sample, blank, noise=1e-5, length=100), slab)


def test_scans_that_do_not_overlap_are_aligned_by_their_times(simulated):
    slab = simulated.Slab(8.0, 3.42, width=0.2, height=3)
    assert_recovered(converted(simulated, slab, {"start": 63.3}, length=45), slab)


def test_uneven_rounded_and_reversed_times(simulated):
    slab = simulated.Slab(1.0)
    fine, air = simulated.record(slab, step=0.005, noise=1e-5), simulated.record()
    picks = np.random.default_rng(0).integers(6, 13, 1500).cumsum()
    plain = simulated.record(slab, step=1 / 30)
    for trace in (
        Trace(fine.time[picks], fine.field[picks]),
        Trace(plain.time.round(2), plain.field),
        Trace(plain.time[::-1], plain.field[::-1] + 50),
    ):
        assert_recovered(overtone.thz([Measurement("slab", trace, air, 1.0)]), slab)


def test_an_echo_that_a_rough_thickness_misplaces_is_windowed_out(simulated):
    slab = simulated.Slab(1.0, 3.42, width=0.08)
    one = Measurement("slab", simulated.record(slab), simulated.record(), 1.05)
    result = overtone.thz([one])
    assert result.echoes[0] == "windowed"
    assert np.ptp(result.spectra.values[0, 300:380]) < 0.5  # 1.6 to 2 THz; fringes would give 12


def test_a_reference_pellet_takes_off_the_matrix(simulated):
    slab, matrix = simulated.Slab(1.2, 1.55), simulated.Slab(0.9, 1.43, height=0)
    one = Measurement("slab", simulated.record(slab), simulated.record(matrix, seed=1), 1.2)
    assert_recovered(overtone.thz([one], blank_thickness=0.9, blank_index=1.43), slab)
    measured = replace(one, blank_thickness=0.9, empty_beam=simulated.record())
    assert_recovered(overtone.thz([measured]), slab)
    with pytest.raises(OvertoneError, match="needs both `blank_thickness` and `blank_index`"):
        overtone.thz([one], blank_thickness=0.9)


@pytest.mark.parametrize("nepers", [9, 12, 15])
def test_a_saturated_line_keeps_its_value_and_the_phase_beyond_it(simulated, caplog, nepers):
    slab = simulated.Slab(1.0, width=0.05, height=20 * nepers)
    result = converted(simulated, slab, noise=3e-4)
    f, beyond = result.frequency, (result.frequency > 1.5) & (result.frequency < 2)
    np.testing.assert_allclose(result.index[0, beyond], slab.index(f[beyond]).real, rtol=0.002)
    assert result.saturated[0, f == 1.2]
    assert result.absorption[0, f == 1.2] > 80
    assert "saturated line" in caplog.text


def test_the_band_ends_at_the_noise_and_a_set_shares_the_narrowest(simulated):
    clear, dark = simulated.Slab(1.0), simulated.Slab(1.0, centre=3, width=1.5, height=400)
    air = simulated.record(noise=1e-3)
    traces = [simulated.record(slab, noise=1e-3) for slab in (clear, dark)]
    result = overtone.thz([Measurement(f"S{i}", t, air, 1.0) for i, t in enumerate(traces)])
    f, ends = result.frequency, []
    for row, slab in enumerate((clear, dark)):
        floor = 1e-3 * np.sqrt(0.05 * np.ptp(result.window[row]))
        assert result.sample_floor[row] == pytest.approx(floor, rel=0.3)
        w = 2 * np.pi * f * 0.2
        true = 0.2 * np.sqrt(2 * np.pi * np.e) * w * np.exp(-(w**2) / 2) * abs(slab.transmission(f))
        ends.append(f[np.isfinite(result.absorption[row])][-1])
        assert ends[-1] == pytest.approx(f[true > 3 * floor][-1], abs=0.15)
    assert result.spectra.axis[-1] == ends[1] < ends[0] - 0.5


def test_filtered_noise_does_not_widen_the_band(simulated):
    slab, random = simulated.Slab(1.0), np.random.default_rng(0)

    def filtered(trace):
        kept = np.fft.rfftfreq(len(trace.time), 0.05) < 6
        noise = np.fft.irfft(np.fft.rfft(random.normal(0, 1e-3, len(trace.time))) * kept)
        return Trace(trace.time, trace.field + noise)

    traces = [filtered(simulated.record(one, noise=0)) for one in (slab, None)]
    end = overtone.thz([Measurement("slab", *traces, 1.0)]).spectra.axis[-1]
    assert end == pytest.approx(converted(simulated, slab, noise=1e-3).spectra.axis[-1], abs=0.2)


def test_a_result_does_not_depend_on_the_rest_of_the_batch(simulated):
    slabs = [simulated.Slab(d, n) for d, n in [(0.1, 2), (1, 1.5), (1, 3.4), (4, 1.5)]]
    air = simulated.record()
    batch = [Measurement("S", simulated.record(slab), air, slab.thickness) for slab in slabs]
    together = overtone.thz(batch * 20, quantity="index").spectra
    for row, one in enumerate(batch):
        alone = overtone.thz([one], quantity="index").spectra
        shared = alone.values[0, np.isin(alone.axis, together.axis)]
        np.testing.assert_allclose(together.values[76 + row], shared, rtol=1e-4)


def test_bad_measurements_are_named(simulated):
    sample, air = simulated.record(simulated.Slab(0.5)), simulated.record()
    good = Measurement("S1", sample, air, 0.5)
    noise = np.random.default_rng(0).normal(size=len(air.time))
    for change, message in [
        ({"blank": None}, "no blank for S1"),
        ({"thickness": None}, "no thickness for S1"),
        ({"thickness": -1.0}, "above 0"),
        ({"thickness": float("nan")}, "above 0"),
        ({"thickness": 500.0}, "In µm it would be 1.5.*0.5 mm"),
        ({"thickness": 0.0005}, "In m it would be 1.5.*0.5 mm"),
        ({"trace": air, "blank": sample}, "index below 1. Are sample and blank swapped"),
        ({"trace": Trace(sample.time, -sample.field)}, "upside down"),
        ({"trace": air}, "held no sample"),
        ({"trace": Trace(air.time, noise, "dark.txt")}, "dark.txt: no pulse"),
        ({"blank": Trace(air.time, 0 * noise, "flat.txt")}, "flat.txt: no pulse"),
        ({"trace": Trace(sample.time[:225], sample.field[:225])}, "cut off"),
    ]:
        with pytest.raises(OvertoneError, match=message):
            overtone.thz([replace(good, **change)])


def test_a_thickness_in_cm_is_noticed(simulated, caplog):
    one = Measurement(
        "S1", simulated.record(simulated.Slab(2.0, height=1)), simulated.record(), 0.2
    )
    overtone.thz([one])
    assert "not cm" in caplog.text
