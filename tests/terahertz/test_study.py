import json
from pathlib import Path

import pytest

import overtone
from overtone.terahertz.simulation import write_pellets


def test_simulated_pellets_go_from_traces_to_a_calibration(tmp_path):
    folder = tmp_path / "flour"
    write_pellets(folder, count=40)
    result = overtone.thz(
        folder / "traces", blank=folder / "blank.csv", thickness=folder / "thickness.csv"
    )
    overtone.write(result.spectra, tmp_path / "flour.csv")
    spectra = overtone.read(tmp_path / "flour.csv", reference=folder / "lab.csv")
    assert spectra.axis[0] < 1.6 < 2.8 < spectra.axis[-1]

    content = spectra.table["benzoic_acid"].to_numpy()
    added = spectra.values[content.argmax()] - spectra.values[content.argmin()]
    studied = spectra.axis < 2.8
    assert spectra.axis[added[studied].argmax()] == pytest.approx(1.94, abs=0.015)

    overtone.calibrate(spectra[:30], target="benzoic_acid", method="pls").save(
        folder / "m.overtone"
    )
    predicted = overtone.load(folder / "m.overtone").predict(spectra[30:])["benzoic_acid"]
    assert predicted.to_numpy() == pytest.approx(content[30:], abs=1)


def test_the_papers_study_runs_through_the_commands(command):
    write_pellets(Path("flour"), count=40)
    traces = ["flour/traces", "--blank=flour/blank.csv", "--thickness=flour/thickness.csv"]
    assert command("thz", *traces, "-o", "flour.csv").status == 0
    lab = ["--reference=flour/lab.csv", "--target=benzoic_acid"]
    result = json.loads(command("compare", "flour.csv", *lab, "--paper=wheat-flour", "--json").out)
    assert [chain["name"] for chain in result["chains"]] == ["Peak", "GRNN", "BPNN"]
    assert all(chain["test"]["r2"] > 0.95 for chain in result["chains"])
