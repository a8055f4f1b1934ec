"""Each feature's time, and how its time and memory grow with ten times the job.

Commands run inside this process, so their times hold no start-up; the last rows give that.
Time is that of the CPU on all cores, and memory is the peak of Python objects and arrays.
"""

import argparse
import contextlib
import gc
import io
import logging
import shlex
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import overtone
from benchmarks import scale
from benchmarks.harness import peak_megabytes
from benchmarks.lab import Lab
from overtone import cli
from overtone.data.kin import kinship

Job = str | Callable[[Lab], object]
DIMENSIONS = {"s": "samples", "p": "points", "t": "targets", "c": "classes", "m": "products"}
TOO_STEEP = 13  # ten, and some noise
CALIBRATE, PREDICT = "calibrate {old} --overwrite", "predict -o said.csv --overwrite"
PLS, THZ = f"{CALIBRATE} --method pls", "--blank {pellets}/blank.csv --thickness 1"
OUT = " -o out.overtone --overwrite"
FEW_FITS = f"{CALIBRATE} --cv 2 --period none"  # for methods that take long
STEP = f"{FEW_FITS} --report none --method"

FEATURES: dict[str, tuple[str, Job]] = {
    "read a table": ("sp", lambda lab: overtone.read(lab.old)),
    "read a workbook": ("sp", lambda lab: overtone.read(lab.workbook)),
    "read JCAMP-DX": ("sp", lambda lab: overtone.read(lab.jcamp)),
    "read a lab sheet": ("st", lambda lab: overtone.read(lab.old, reference=lab.sheet)),
    "convert to a table": ("sp", "convert {old} -o out.csv --overwrite"),
    "convert to JCAMP-DX": ("sp", "convert {old} -o out.jdx --overwrite"),
    "find the samples": ("sp", lambda lab: likely_samples(lab.unnamed)),
    "calibrate, pls": ("spt", PLS + " {all_targets}"),
    "calibrate, auto": ("spt", FEW_FITS + " {all_targets}"),
    "calibrate classes, pls": ("spc", PLS + " --target kind"),
    "calibrate classes, auto": ("c", FEW_FITS + " --target kind"),
    "calibrate, derived": ("st", PLS + " {all_targets} --derive twice=2*q0"),
    "calibrate, instruments": ("s", PLS + " --target q0 --instrument unit_name"),
    "calibrate --like": ("spt", CALIBRATE + " {new} --like {model} -o new.overtone"),
    "compare": ("sp", "compare {old} --target q0 --method pls --method snv+pls"),
    "explore --pick": ("spt", "explore {old} --pick 20"),
    "explore --pick --model": ("sp", "explore {new} --pick 20 --model {model}"),
    "validate": ("spt", "validate {model} {new}"),
    "validate classes": ("sc", "validate {sorter} {new}"),
    "validate --correct": ("st", "validate {model} {moved} --correct bias" + OUT),
    "monitor": ("spt", "monitor {model} {new}"),
    "transfer": ("spt", "transfer {model} --from {old} --to {moved}" + OUT),
    "predict": ("spt", PREDICT + " {model} {new}"),
    "predict classes": ("sc", PREDICT + " {sorter} {new} --probabilities"),
    "predict, a folder": ("sm", PREDICT + " {models} {new}"),
    "save": ("spt", lambda lab: lab.fit.save("saved.overtone", overwrite=True)),
    "load": ("spt", lambda lab: overtone.load(lab.model)),
    "inspect": ("spt", "inspect {model}"),
    "export to ONNX": ("pt", "inspect {model} -o model.onnx --overwrite"),
    "vector figures": ("sp", lambda lab: lab.fit.save_figures("figures", overwrite=True)),
    "thz": ("s", f"thz {{pellets}}/traces {THZ} -o thz.csv --overwrite"),
    "local-pls": ("sp", STEP + " local-pls --target q0"),
    "pls2": ("spt", STEP + " pls2 {all_targets}"),
    "opls": ("sp", STEP + " opls+pls --target q0"),
    "epo": ("sp", STEP + " epo+pls --target q0"),
    "lda": ("spc", STEP + " lda --target kind"),
    "simca": ("spc", STEP + " simca --target kind"),
}


def likely_samples(spectra: overtone.Spectra) -> int:
    return kinship(spectra, spectra.samples, spectra.table["q0"].to_numpy()).count


def run(job: Job, lab: Lab) -> None:
    if not isinstance(job, str):
        job(lab)
        return
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            cli.main(shlex.split(job.format_map(lab)))
        except SystemExit as end:
            if end.code:
                raise RuntimeError(said.getvalue()) from None


def cost(job: Job, lab: Lab) -> tuple[float, float]:
    """Seconds and megabytes, without the making of the inputs."""
    _ = job.format_map(lab) if isinstance(job, str) else job(lab)
    peak = peak_megabytes(partial(run, job, lab))
    gc.collect()  # or a search of every module's objects may fall into the timed run
    start = time.process_time()
    run(job, lab)
    return time.process_time() - start, peak


def main(only: list[str], samples: int, points: int) -> None:
    logging.disable(logging.WARNING)
    print(f"{samples} samples of two scans, {points} points, 1 target, 2 classes and 2 products;")
    print(f"then time and memory with ten times as many. ! marks a growth above {TOO_STEEP}.")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        small = Lab(Path(scratch), samples, points)
        larger = cache(lambda name: replace(small, **{name: 10 * getattr(small, name)}))
        for label, (letters, job) in FEATURES.items():
            if only and not any(word in label for word in only):
                continue
            run(job, small)  # loads the code
            took, peak = cost(job, small)
            print(f"{label:<26}{took:7.3f} s {peak:6.1f} MB", end="")
            for name in map(DIMENSIONS.get, letters):
                longer, higher = cost(job, larger(name))
                mark = "!" if max(longer / took, higher / peak) > TOO_STEEP else " "
                print(f"  {name:>8} {longer / took:5.1f}× {higher / peak:5.1f}×{mark}", end="")
            print(flush=True)
        if not only:
            one = small.written(small.spectra[:1], "one.csv")
            for words in (["--help"], ["predict", small.model, one]):
                took = scale.run("-m", "overtone", *words)
                print(f"{f'start-up of {words[0]}':<26}{took:7.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.growth", description=__doc__)
    parser.add_argument("only", nargs="*", help="words in the names of the features")
    parser.add_argument("--samples", type=int, default=Lab.samples)
    parser.add_argument("--points", type=int, default=Lab.points)
    main(**vars(parser.parse_args()))
