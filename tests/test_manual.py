"""The manual's examples run, its links lead somewhere, and it names all that there is."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
from fastapi.testclient import TestClient
from spectral.io import envi
from support import mixtures, shared

import overtone
from overtone.cli import program as overtone_program
from overtone.methods import NAMED_CHAINS, STEPS
from overtone.terahertz.simulation import pellets, write_pellets

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


# These set up, or start other programs. `.ci/run` and the cluster's tests do the like.
ELSEWHERE = ("python3 run.py", "pip ", "python -m venv", "python -m benchmarks", "dask ", "export ")
PUBLIC = {
    "milk_robot",
    "corn",
    "corn_mp5",
    "oregano",
    "gasoline",
    "grapes",
    "cassava",
    "sugarcane",
    "mayonnaise",
}


def bench(text):
    """The files that a page takes its reader to have."""
    for name in PUBLIC & set(re.findall(r"(\w+)\.csv", text)):
        Path(f"{name}.csv").symlink_to(shared(f"data/{name}.csv"))
    spectra = mixtures(32, 30)
    overtone.write(spectra, "lab.csv")
    overtone.write(mixtures(3, 30, seed=1), "today.csv")
    overtone.write(overtone.example(), "tecator.csv")
    spectra.table.to_excel("lab.xlsx", index=False)
    Path("scans").mkdir()
    for name, values in zip(spectra.names, spectra.values, strict=True):
        np.savetxt(f"scans/{name}.csv", np.column_stack([spectra.axis, values]), delimiter=",")
    envi.save_image(
        "steak.hdr",
        spectra.values.reshape(4, 8, 30),
        metadata={"wavelength": spectra.axis.tolist()},
    )
    for name in ("fat", "protein"):
        if re.match(r"overtone (predict|serve) ", text):  # it starts with a model in hand
            overtone.calibrate(spectra, "fat", method="pls").save(f"{name}.overtone")
    if "thz" in text or "flour.csv" in text:
        terahertz_bench(keep_flour="simulation" not in text)


def terahertz_bench(keep_flour):
    write_pellets(Path("flour"), 24)
    shutil.copytree("flour/traces", "traces")
    shutil.copy("flour/thickness.csv", "thickness.csv")
    found = overtone.thz("traces", blank="flour/blank.csv", thickness="thickness.csv")
    overtone.write(found.spectra, "flour.csv")
    if not keep_flour:
        shutil.rmtree("flour")
    one = pellets(1)[0][0]
    for name, trace in (("air", one.blank), ("wafer", one.trace)):
        np.savetxt(f"{name}.txt", np.column_stack([trace.time, trace.field]))
    shutil.copy("wafer.txt", "mix.csv")
    shutil.copy("air.txt", "ptfe.csv")
    with h5py.File("pellets.thz", "w") as file:
        group = file.create_group("A")
        group.attrs.update(
            dsDescription="Sample,Reference", mdDescription="Thickness (mm)", md1=one.thickness
        )
        for name, trace in (("ds1", one.trace), ("ds2", one.blank)):
            group[name] = np.array([trace.time, trace.field])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, command, monkeypatch):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    assert not re.search(r"\n\n```\n(overtone |import )", page.read_text("utf-8")), (
        "name the language"
    )
    steps = [
        (kind, step)
        for kind, code in blocks
        for step in (code.splitlines() if kind == "sh" else [code])
        if kind == "python" or not step.startswith(ELSEWHERE)
    ]
    if not steps:
        return
    bench("".join(code for _, code in blocks))
    served = []  # a server is made, and listens nowhere
    monkeypatch.setattr("overtone.web.server.listen", lambda app, *_: served.append(app))
    names = {"__name__": "manual"}
    for kind, line in steps:
        if kind == "python":
            if 'save("fat.overtone")' in line:  # a page may show a job both ways
                Path("fat.overtone").unlink(missing_ok=True)
            exec(line, names)
            continue
        # The cluster has tests of its own.
        program, *arguments = shlex.split(
            re.sub(r"--cluster \S+", "--overwrite", line), comments=True
        )
        if program == "cd":
            os.chdir(*arguments)
        elif program == "mkdir":
            Path(*arguments).mkdir()
        elif program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        elif program == "curl":
            upload = {"files": ("today.csv", Path("today.csv").read_bytes())}
            assert (
                len(TestClient(served[-1]).post(arguments[-1], files=upload).json()["predictions"])
                == 3
            )
        else:
            with monkeypatch.context() as patch:
                if "--host" in arguments:
                    patch.setenv("OVERTONE_TOKEN", "a-long-enough-secret")
                if "--watch" in arguments:
                    patch.setattr("overtone.line.watch._settled", lambda *_: ())
                result = command(*arguments)
            assert (program, result.status) == ("overtone", 0), result.err
            assert "not written" not in result.err
    if page.name == "tutorial.md":
        table = names["table"].set_index("name")
        assert table["cv.rmse"].notna().sum() == 4
        assert table["cv.rmse"].idxmin() == "auto"
        assert "Component 1" in Path("scores.svg").read_text("utf-8")
        assert names["calibration"].permutation.p_value == 0.05


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_command_function_and_step_is_in_the_manual():
    reference, methods = (
        (ROOT / "docs" / p).read_text("utf-8") for p in ("reference.md", "methods.md")
    )
    commands = [one.name or one.callback.__name__ for one in overtone_program.registered_commands]
    assert [name for name in commands if f"| `{name}" not in reference] == []
    assert [name for name in overtone.__all__ if name not in reference + methods] == []
    assert [name for name in [*STEPS, *NAMED_CHAINS] if f"`{name}`" not in methods] == []


def test_the_site_finds_what_a_docstring_lacks():
    pytest.importorskip("sphinx")
    gaps_in = runpy.run_path(ROOT / "docs" / "conf.py")["gaps_in"]

    @dataclass
    class Bare:
        size: int

    def vague(spectra, seed):
        """It says nothing of the seed.

        spectra : Spectra
        """

    assert gaps_in("Bare", Bare) == ["Bare has no docstring"]
    assert gaps_in("Heir", type("Heir", (overtone.Model,), {})) == ["Heir has no docstring"]
    assert gaps_in("vague", vague) == ["vague does not describe seed"]
    assert gaps_in("calibrate", overtone.calibrate) == []
