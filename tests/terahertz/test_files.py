import h5py
import numpy as np
import pytest

import overtone
from overtone import OvertoneError
from overtone.cli import program
from overtone.terahertz import Measurement, Trace
from overtone.terahertz.dotthz import read_dotthz


def save(path, trace, header="", scale=1.0, delimiter="\t"):
    columns = np.column_stack([trace.time * scale, trace.field])
    np.savetxt(path, columns, "%.9g", delimiter, header=header, comments="")
    return path


def save_dotthz(path, traces, facts, name="M1", turned=False):
    with h5py.File(path, "a") as file:
        group = file.create_group(name)
        group.attrs.update(dsDescription=",".join(traces), mdDescription=",".join(facts))
        group.attrs.update({f"md{i}": value for i, value in enumerate(facts.values(), 1)})
        for i, trace in enumerate(traces.values(), 1):
            values = np.array([trace.time, trace.field])
            group[f"ds{i}"] = values.T if turned else values
    return path


@pytest.fixture(scope="module")
def pair(simulated):
    return simulated.record(simulated.Slab(1.0)), simulated.record()


def assert_as_from_arrays(result, pair):
    expected = overtone.thz([Measurement("S", *pair, 1.0)]).spectra
    np.testing.assert_array_equal(result.spectra.axis, expected.axis)
    for row in result.spectra.values:
        np.testing.assert_allclose(row, expected.values[0], atol=0.01)


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        ("", 1),
        ("", 1e-12),
        ("Time (fs)\tField (V/m)", 1e3),
        ("Delay [s]\tSignal", 1e-12),
        ("Time_abs/ns\tSignal/nA", 1e-3),
        ("# An instrument\n# Time [ps] \t THz Signal [a.u.]", 1),
    ],
)
def test_text_traces_in_any_unit_of_time(tmp_path, pair, header, scale):
    sample, blank = save(tmp_path / "S.txt", pair[0], header, scale), tmp_path / "air.txt"
    assert_as_from_arrays(overtone.thz(sample, blank=save(blank, pair[1]), thickness=1), pair)


@pytest.mark.parametrize(
    ("header", "scale", "message"),
    [("Position (mm)\tSignal", 0.15, "is a position"), ("", 20, "counts points")],
)
def test_a_first_column_that_is_not_time(tmp_path, pair, header, scale, message):
    with pytest.raises(OvertoneError, match=message):
        overtone.thz(save(tmp_path / "S.txt", pair[0], header, scale), blank=pair[1], thickness=1)


@pytest.mark.parametrize(
    "facts",
    [
        {"Thickness (mm)": 1.0},
        {"Reference Thickness (mm)": 0.0, "Sample_Thickness(um)": 1000},
        {"Mass (mg)": 300.0, "thickness": "1.0 mm", "Ref thickness": h5py.Empty("f8")},
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_dotthz_files(tmp_path, pair, facts, turned):
    traces = {"Reference": pair[1], "Sample": pair[0]}
    assert_as_from_arrays(
        overtone.thz(save_dotthz(tmp_path / "a.thz", traces, facts, turned=turned)), pair
    )


def test_a_dotthz_file_gives_each_trace_and_thickness_as_stored(tmp_path, pair):
    time, field = pair[0].time, pair[0].field
    labels = {"ds1:Sample": 1, "ds2:Ref": 2, "ds3:Baseline": 3}
    traces = {label: Trace(time, gain * field) for label, gain in labels.items()}
    facts = {"Sample Thickness (um)": 1250, "Reference Thickness (mm)": 0.9}
    (one,) = read_dotthz(save_dotthz(tmp_path / "a.thz", traces, facts, "Lactose"))
    assert (one.name, one.thickness, one.blank_thickness) == ("Lactose", 1.25, 0.9)
    for gain, trace in enumerate([one.trace, one.blank, one.empty_beam], start=1):
        assert np.array_equal([trace.time, trace.field], [time, gain * field])


def test_time_may_be_the_second_column(tmp_path, pair):
    np.savetxt(tmp_path / "S.txt", np.column_stack([pair[0].field, pair[0].time]))
    assert_as_from_arrays(overtone.thz(tmp_path, blank=pair[1], thickness="1000um"), pair)


def test_measurements_of_one_name_in_two_files_stay_apart(tmp_path, pair):
    for name in ("a.thz", "b.thz"):
        save_dotthz(tmp_path / name, {"Sample": pair[0], "Ref": pair[1]}, {"Thickness": 1.0})
    assert overtone.thz(tmp_path).spectra.names.tolist() == ["a M1", "b M1"]


def test_a_reference_stored_as_its_own_measurement(tmp_path, pair):
    save_dotthz(tmp_path / "a.thz", {"Sample": pair[0]}, {"Thickness": 1.0})
    result = overtone.thz(save_dotthz(tmp_path / "a.thz", {"Reference": pair[1]}, {}, "Reference"))
    assert result.spectra.names.tolist() == ["M1"]
    assert_as_from_arrays(result, pair)


def test_a_broken_dotthz_file(tmp_path):
    (tmp_path / "a.thz").write_text("not HDF5")
    with pytest.raises(OvertoneError, match=r"a\.thz could not be read as a dotTHz file"):
        overtone.thz(tmp_path)


@pytest.fixture
def folder(tmp_path, pair):
    for name, trace in {"007": pair[0], "B": pair[0], "air": pair[1]}.items():
        save(tmp_path / f"{name}.txt", trace)

    def convert(table):
        (tmp_path / "sizes.csv").write_text(table, encoding="utf-8")
        return overtone.thz(tmp_path, blank=tmp_path / "air.txt", thickness=tmp_path / "sizes.csv")

    return convert


@pytest.mark.parametrize(
    "table",
    [
        "sample,thickness\nB,1\n007,1.0\nother,broken\n",
        "sample,thickness\nB,1000 um\n007,0.1cm\n",
        "Sample;Mass (mg);Thickness (µm)\n007.txt;300;1000,0\nb;310;1000\n",
    ],
)
def test_a_folder_with_its_blank_and_thicknesses_inside(folder, pair, table):
    result = folder(table)
    assert result.spectra.names.tolist() == ["007", "B"]
    assert_as_from_arrays(result, pair)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("sample,thickness\n007,1\n", "no thickness for B"),
        ("sample,thickness\n007,1\nB,thin\n", 'thickness of B is "thin"'),
        ("sample,thickness\n007,1\nB,1\nB,2\n", "gives B two thicknesses"),
        ("sample,fat\n007,1\nB,1\n", 'one column headed "thickness"'),
    ],
)
def test_bad_thickness_tables(folder, table, message):
    with pytest.raises(OvertoneError, match=message):
        folder(table)


def run(*arguments):
    program(["thz", *map(str, arguments)], standalone_mode=False)


def test_the_command_writes_a_table_and_spares_its_inputs(tmp_path, pair):
    sample, blank = save(tmp_path / "S.txt", pair[0]), save(tmp_path / "air.csv", pair[1])
    arguments, before = [sample, "--blank", blank, "--thickness", "1"], blank.read_bytes()
    run(*arguments, "--quantity", "index", "-o", tmp_path / "n.csv")
    spectra = overtone.read(tmp_path / "n.csv")
    assert (spectra.unit, spectra.signal, spectra.names[0]) == ("THz", "index", "S")
    assert spectra.values[0, spectra.axis == 0.5] == pytest.approx(1.5, abs=0.005)
    with pytest.raises(OvertoneError, match="one of the inputs"):
        run(*arguments, "-o", blank)
    assert blank.read_bytes() == before


@pytest.mark.parametrize("mode", ["Reflection", np.bytes_("THz-TDS/reflection"), ["ATR"]])
def test_a_dotthz_file_of_reflection_is_refused(tmp_path, pair, mode):
    path = save_dotthz(tmp_path / "a.thz", {"Sample": pair[0], "Ref": pair[1]}, {"Thickness": 1})
    with h5py.File(path, "a") as file:
        file["M1"].attrs["mode"] = mode
    with pytest.raises(OvertoneError, match=r"M1.*only transmission"):
        overtone.thz(path)


@pytest.mark.parametrize("stored", [str, np.bytes_, lambda text: np.array(text.split(","), "S40")])
def test_dotthz_labels_of_fixed_length_and_on_one_measurement_only(tmp_path, pair, stored):
    for name in ("A", "B"):
        traces = {"Reference": pair[1], "Sample": pair[0]}
        path = save_dotthz(tmp_path / "a.thz", traces, {"Thickness (mm)": stored("1.0")}, name)
    with h5py.File(path, "a") as file:
        for label in ("dsDescription", "mdDescription"):
            file["B"].attrs[label] = stored(file["A"].attrs.pop(label))
    result = overtone.thz(path)
    assert result.spectra.names.tolist() == ["A", "B"]
    assert_as_from_arrays(result, pair)
