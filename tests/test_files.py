"""Writers that are killed, or run out of disk."""

import os
import subprocess
import sys

import pytest

from overtone.files import replacing


def write(path):
    with replacing(path) as draft:
        draft.write_text("whole")


def test_a_killed_writer_s_draft_is_cleared_and_a_living_one_s_is_not(tmp_path):
    script = """import os, sys
from overtone.files import replacing
with replacing(sys.argv[1]) as draft:
    draft.write_text("half")
    os._exit(1)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.csv"], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "b.csv") as draft:
        draft.write_text("slow")
        write(tmp_path / "c.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.csv", "c.csv"]


def test_a_draft_of_an_unknown_writer_is_cleared_once_it_is_old(tmp_path):
    old = [".0123456789ab.draft.csv", ".abcdef-999999999-012345.draft.csv"]
    kept = [".abcdef-999999999-543210.draft.csv", ".my.draft.csv"]
    for name in old + kept:
        (tmp_path / name).touch()
    for name in [*old, kept[1]]:
        os.utime(tmp_path / name, (1e9, 1e9))
    write(tmp_path / "a.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == [*kept, "a.csv"]


@pytest.mark.skipif(os.name == "nt", reason="a limit on file sizes stands in for the full disk")
def test_a_disk_that_fills_at_any_point_of_an_excel_write_gives_one_message(tmp_path):
    script = """import gc, resource, pandas as pd, xlsxwriter
from overtone import OvertoneError
from overtone.io.writing import write_table
for rows, limits in ((1, range(100, 4600, 900)), (400, range(1000, 40000, 3000))):
    for limit in limits:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
        try:
            write_table(pd.DataFrame({"sample": "A", "fat": range(rows)}), "out.xlsx")
        except OvertoneError as error:
            print(error)
        gc.collect()
"""
    (tmp_path / "out.xlsx").write_text("earlier")
    places = {
        "TMPDIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    done = subprocess.run(
        [sys.executable, "-X", "dev", "-W", "ignore", "-c", script],
        cwd=tmp_path,
        env=os.environ | places,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stderr == ""
    assert done.stdout == "out.xlsx could not be written: File too large.\n" * 18
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
