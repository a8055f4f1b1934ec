"""A large file is read in one call, which must give what reading it row by row gives."""

import numpy as np
import pytest

import overtone
from overtone import OvertoneError
from overtone.io import wide_values

HEADER = "sample,fat," + ",".join(str(1100 + 2 * point) for point in range(300)) + "\n"
ROWS = [
    f"{row:03d},{row / 4}," + ",".join(f"{value:.6f}" for value in values) + "\n"
    for row, values in enumerate(np.random.default_rng(0).random((420, 300)))
]


def outcome(path):
    try:
        spectra = overtone.read(path)
    except OvertoneError as error:
        return str(error)
    return spectra.values.tolist(), spectra.table.to_csv(), spectra.origins.tolist()


@pytest.mark.parametrize(
    ("before", "middle", "after"),
    [
        ("", "", ""),
        ("Meat, May\n\n", "", ""),
        ("", "\n", "\n"),
        ("", HEADER, ""),
        ("", HEADER.replace("1100", "1098"), ""),
        ("", "", ROWS[0].replace("000", "Mean", 1)),
        ("", ROWS[0].replace("000", "Units", 1), ""),
        ("", ROWS[0].replace("\n", ",0.5\n"), ""),
        ("", "", ROWS[0][:900]),
        ("", ROWS[0].replace(",0.0,", ",0,0,"), ""),
        ("", ROWS[0].replace("000", '"a,\nb"', 1), ""),
        ("", ROWS[0].replace("000", "Café", 1), ""),
        ("", ROWS[0].replace("000", ' "7"', 1).replace(",", ", "), ""),
    ],
    ids=range(13),
)
def test_both_routes_agree(tmp_path, monkeypatch, before, middle, after):
    path = tmp_path / "large.csv"
    path.write_text("".join([before, HEADER, *ROWS[:410], middle, *ROWS[410:], after]), "cp1252")
    in_one_call = outcome(path)
    monkeypatch.setattr(wide_values, "_BYTES_WORTH_ONE_CALL", 10**9)
    assert in_one_call == outcome(path)
