"""Files that a released version saved must open, whole, in every later one.

Never save these files again. A new format gets a folder of its own.
"""

import json
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import overtone
from overtone.runtime.model_file import FORMAT
from overtone.runtime.record import Record
from overtone.workflows.describe import describe_model

HERE = Path(__file__).parent


@pytest.mark.parametrize("path", sorted(HERE.glob("format-*/*.overtone")), ids=lambda p: p.stem)
def test_it_predicts_what_it_did_when_it_was_saved(path):
    expected, model = json.loads(path.with_name("expected.json").read_text()), overtone.load(path)
    found = model.predict(overtone.Spectra(expected["values"], expected["axis"]), force=True)
    saved = pd.DataFrame(expected["predictions"][path.stem])
    pd.testing.assert_frame_equal(found[saved.columns], saved, check_dtype=False)
    assert model.made["data_fingerprint"] in describe_model(model)


def test_every_kind_of_record_is_in_a_file_of_the_present_format():
    manifests = (zipfile.Path(p, "manifest.json") for p in HERE.glob(f"format-{FORMAT}/*.overtone"))
    kinds = set(re.findall(r'"kind": "(\w+)"', "".join(one.read_text() for one in manifests)))
    assert {
        name for name, kind in Record.KINDS.items() if "__dataclass_fields__" in vars(kind)
    } <= kinds
