"""A saved model's predictions beside lab values, and the error that it promises."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from overtone.data.lab_values import lab_values
from overtone.data.spectra import Spectra, first_rows
from overtone.files import PathLike
from overtone.runtime.model import Model
from overtone.runtime.model_file import load
from overtone.runtime.target import Target
from overtone.workflows.describe import needed_text
from overtone.workflows.provenance import stamp


def opened(model: Model | PathLike) -> Model:
    """A model, from itself, from its calibration or from its file."""
    model = getattr(model, "model", model)
    return model if isinstance(model, Model) else load(model)


def scored(model: Model, target: Target, spectra: Spectra, need_values: bool) -> pd.DataFrame:
    """`predict`'s rows, foreign ones too, with `predicted`, `reference` and their first `row`."""
    samples = spectra.by_day()
    alone = replace(model, targets=(target,))
    table = alone.predict(spectra, force=True).rename(columns={alone.column(target): "predicted"})
    table["row"], table["reference"] = first_rows(samples), np.nan
    headers = [str(header).strip().casefold() for header in spectra.table]
    if need_values or target.name.casefold() in headers:
        # A name that comes back on another day may have another lab value.
        lab = lab_values(spectra, target.name, bool(target.classes), samples)
        values = lab.spelled_as(target.classes, target.facts.get("authentic")).values
        table["reference"] = pd.Series(values[table["row"]]).where(lab.known[table["row"]])
    return table


def expected_figures(target: Target) -> dict[str, Any]:
    """The held-out figures on which the model's intervals rest."""
    facts = target.facts
    if "adapted" in facts:
        return facts["adapted"]
    checks = [facts[part] for part in ("cv", "periods") if part in facts]
    return max(checks, key=lambda check: -check["accuracy"] if target.classes else check["rmse"])


def descendant(parent: Model, done: str, files: tuple[str, ...], **changes: Any) -> Model:
    """A changed model that records its parent, and what was done to it."""
    step = {"parent": parent.fingerprint, "parent_made": parent.made["date"], "done": done}
    made = parent.made | stamp() | {"history": [*parent.made.get("history", []), step]}
    made["files"] = list(dict.fromkeys([*parent.made["files"], *files]))
    model = replace(parent, made=made, **changes)
    targets = [
        replace(t, facts=t.facts | {"needs": needed_text(replace(model, targets=(t,)))})
        for t in model.targets
    ]
    return replace(model, targets=tuple(targets))
