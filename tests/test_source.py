"""Rules that the source keeps as a whole."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import overtone

SOURCE = Path(overtone.__file__).parent
TREES = {
    path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in SOURCE.rglob("*.py")
}


def repeated(pairs):
    places = defaultdict(list)
    for what, place in pairs:
        places[what].append(place)
    return {what: own for what, own in places.items() if len(own) > 1}


def texts(node):
    """The strings that are no docstrings, with `{}` for what is filled in."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(
            part.value if isinstance(part, ast.Constant) else "{}" for part in node.values
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


def test_each_sentence_stands_once():
    sentences = [
        (sentence, file)
        for file, tree in TREES.items()
        for text in texts(tree)
        for sentence in re.findall(r"(?:^|(?<=\. ))[A-Z{][^.?]*? [a-z]+ [^.?]*[.?](?= |$)", text)
        if len(re.findall("[A-Za-z]+", sentence)) > 2
    ]
    assert len(sentences) > 400
    assert repeated(sentences) == {}


def test_a_public_name_means_one_thing():
    # A command has the name of the function that it calls.
    definitions = [
        (node.name, file)
        for file, tree in TREES.items()
        for node in tree.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
        and not node.name.startswith("_")
        and not (file.startswith("cli/") and node.name in overtone.__all__)
    ]
    assert repeated(definitions) == {}


def test_no_workflow_or_view_asks_for_a_step_by_its_name():
    above = [
        tree for file, tree in TREES.items() if file.startswith(("workflows/", "present/", "api/"))
    ]
    tests = [node for tree in above for node in ast.walk(tree) if isinstance(node, ast.Compare)]
    steps = set(overtone.methods.STEPS) - {"absorbance"}  # which is a signal too
    assert {text for test in tests for text in texts(test)} & steps == set()


def test_a_type_checker_and_dir_see_every_name(tmp_path):
    script = """import overtone
spectra = overtone.read("lab.csv", where="set=cal")
result = overtone.calibrate(spectra, ["fat"], method="pls", test=spectra, like=overtone.load("a"))
overtone.validate(result, spectra, "fat", max_error=1).save_report("a.html")
overtone.models.PLS(n_components=3)
overtone.calibrate(spectra, nonsense=2)
overtone.compare(spectra, "fat", seed="one")
overtone.read("lab.csv", refrence="b")
result.nonsense
overtone.nonsense
"""
    (tmp_path / "script.py").write_text(script)
    call = [
        sys.executable,
        "-m",
        "mypy",
        "script.py",
        "--follow-imports=silent",
        "--ignore-missing-imports",
    ]
    output = subprocess.run(call, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert re.findall(r"script.py:(\d+): error", output) == ["6", "7", "8", "9", "10"], output
    assert {"calibrate", "Spectra", "methods"} <= set(dir(overtone))
    assert "PLS" in dir(overtone.models)
