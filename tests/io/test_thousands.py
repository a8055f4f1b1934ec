import pytest

import overtone
from overtone.data.lab_values import lab_values


@pytest.mark.parametrize(("other", "expected"), [("950", None), ("2.100,5", 1234), ("9.5", 1.234)])
def test_a_point_among_decimal_commas_is_read_only_if_its_column_settles_it(
    tmp_path, other, expected
):
    rows = ["sample;phenols;1100;1102;1104", "A;1.234;0,11;0,12;0,13", f"B;{other};0,21;0,22;0,23"]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    spectra = overtone.read(tmp_path / "a.csv")
    if expected:
        assert lab_values(spectra, "phenols").values[0] == expected
    else:
        with pytest.raises(overtone.OvertoneError, match=r"row 2.*1\.234 or 1234"):
            lab_values(spectra, "phenols")
