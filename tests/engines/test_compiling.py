"""Compiled kernels: their cache, and both lane widths."""

import ast
import os
import pickle
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from support import refitted_rmsecv

import overtone

PACKAGE = Path(overtone.__file__).parent

# Far quicker to compile than a real kernel, and it inlines code in the same way.
PROBE = """
from overtone.engines.lane_algebra import subtract_multiple
from overtone.engines.lanes import LANES, filled, kernel

@kernel
def subtract_twice(out, vector):
    subtract_multiple(out, filled(2.0), vector, len(out) // LANES)
"""

# Overtone is shown other features than Numba, which splits vectors that the real CPU cannot hold.
CHOOSE_WIDTH = """
import os, pickle, sys
from unittest.mock import patch
import numba, numpy as np

width, given = pickle.load(sys.stdin.buffer)
with patch.dict(os.environ, NUMBA_CPU_FEATURES="+avx512f" if width == 8 else ""):
    from overtone.engines.lanes import LANES
assert LANES == width
"""

RUN_PROBE = """
from overtone.engines.probe import subtract_twice

out = np.full(8, 10.0)
subtract_twice(out, np.ones(8))
result = set(out), "cached" if subtract_twice.stats.cache_hits else "compiled"
"""

RUN_KERNELS = """
from overtone.engines.interval_search import search
from overtone.engines.pls import AllFolds

engines = [AllFolds(*data) for data in given]
result = [(engine.paths(4).rmsecv, *search(engine, [5], [2, 3], 4)) for engine in engines]
"""


def in_new_process(script, width, given=None, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    output = subprocess.check_output(
        [sys.executable, "-c", f"{CHOOSE_WIDTH}{script}pickle.dump(result, sys.stdout.buffer)"],
        input=pickle.dumps((width, given)),
        env=inherited | environment,
    )
    return pickle.loads(output)


@pytest.fixture
def engines(tmp_path):
    """That folder in a copy of the package, with one more kernel."""
    copy = tmp_path / "site" / "overtone"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "engines" / "probe.py").write_text(PROBE)
    return copy / "engines"


@pytest.fixture
def probe(engines, tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    return lambda width: in_new_process(
        RUN_PROBE, width, PYTHONPATH=str(engines.parents[1]), **home
    )


def test_the_cache_is_renewed_when_an_inlined_file_changes(engines, probe):
    assert [probe(4), probe(4)] == [({8}, "compiled"), ({8}, "cached")]
    inlined = engines / "lane_algebra.py"
    inlined.write_bytes(inlined.read_bytes().replace(b" - factor * ", b" + factor * "))
    assert probe(4) == ({12}, "compiled")


def test_each_width_is_cached_when_the_install_folder_cannot_be_written(engines, probe):
    (engines / "__pycache__").touch()  # a file in its place stops root too
    assert [probe(4), probe(8), probe(4)] == [({8}, "compiled"), ({8}, "compiled"), ({8}, "cached")]


def test_compiled_code_uses_nothing_from_files_that_its_cache_does_not_watch():
    checked = set()
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        unwatched = {
            alias.asname or alias.name
            for node in imports
            if node.module.startswith("overtone") and ".engines" not in node.module
            for alias in node.names
        }
        for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
            decorators = {ast.unparse(node).split(".")[-1] for node in function.decorator_list}
            if decorators & {"kernel", "inner"}:
                body = [node for statement in function.body for node in ast.walk(statement)]
                assert path.parent.name == "engines"
                assert not unwatched & {node.id for node in body if isinstance(node, ast.Name)}
                checked.add(function.name)
    assert checked >= {"fit_block", "multiply", "_transpose"}


@pytest.mark.parametrize("width", [4, 8])
def test_pls_and_the_search_equal_refitting_at_each_lane_width(width):
    random, cases = np.random.default_rng(0), []
    # The search works on X where it is narrow, and on XXᵀ where wide. Folds part-fill a vector.
    for columns, responses, fold_count in [(15, 1, 11), (15, 3, 3), (120, 1, 5), (120, 2, 19)]:
        X = random.normal(size=(38, columns)).cumsum(axis=1)
        Y = X[:, random.integers(columns, size=responses)] + random.normal(size=(38, responses))
        samples = np.arange(38) // 2
        cases.append((X, Y, samples % fold_count, samples))
    results = in_new_process(RUN_KERNELS, width, cases)
    for (X, Y, folds, samples), (rmsecv, winner) in zip(cases, results, strict=True):
        np.testing.assert_allclose(rmsecv, refitted_rmsecv(X, Y, folds, 4, samples), rtol=1e-8)
        intervals = np.hsplit(X, 5)
        errors = {
            chosen: refitted_rmsecv(np.hstack([intervals[i] for i in chosen]), Y, folds, 4, samples)
            for size in (2, 3)
            for chosen in combinations(range(5), size)
        }
        best = min(errors, key=lambda chosen: errors[chosen].min())
        assert (winner.intervals, winner.n_components) == (best, errors[best].argmin() + 1)
        assert winner.rmsecv == pytest.approx(errors[best].min(), rel=1e-8)
