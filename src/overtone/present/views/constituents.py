"""What a model of several constituents shows of them together."""

from itertools import combinations
from typing import cast

import numpy as np

from overtone.errors import listed
from overtone.present.blocks import Block, Section, Table, detail
from overtone.present.numbers import number
from overtone.runtime.derived import Derived
from overtone.runtime.model import Model
from overtone.runtime.record import Json, plain
from overtone.runtime.target import QuantityTarget

_DERIVED_TERMS = (
    "A derived value's interval comes from those of its inputs, and allows for the correlation of "
    "their cross-validated errors. It has the flag of its worst input."
)


def _typical(model: Model, one: Derived) -> tuple[float, float]:
    """Its value for the mean lab values, and half the width of that interval."""
    inputs = cast(list[QuantityTarget], model.inputs_of(one))
    means = np.array([[target.evidence.mean for target in inputs]])
    halves = np.array([[target.typical_interval for target in inputs]])
    found = one.answers(means, halves, one.known_shares(inputs))
    return found[""][0], (found["upper"] - found["lower"])[0] / 2


def derived_section(model: Model) -> Section:
    rows = [["Value", "Typical, with its 95% interval", "Limits", "Formula"]]
    remarks = []
    for one in model.derived:
        value, half = _typical(model, one)
        typical = f"{number(value)} ± {number(half)} {one.unit or ''}".rstrip()
        if np.isnan(value):
            typical = "none: a divisor may be zero"
        rows.append([one.name, typical, listed(one.specification.texts("")), one.formula])
        if bad := [target.name for target in model.inputs_of(one) if not target.grade.usable]:
            remarks.append(f"{one.name} is not usable, since it rests on {listed(bad)}.")
        for (i, first), (j, second) in combinations(enumerate(one.inputs), 2):
            pair = " and ".join(sorted([first, second]))
            if one.samples:
                remarks.append(
                    f"The errors of {pair} have a correlation of "
                    f"{one.correlation[i, j]:.2f}, on {one.samples} samples."
                )
    blocks: list[Block] = [Table(rows), " ".join(dict.fromkeys(remarks)), detail(_DERIVED_TERMS)]
    return Section("Derived values", [one for one in blocks if one] if model.derived else [])


def derived_json(model: Model) -> list[Json]:
    return [
        plain(
            {key: getattr(one, key) for key in ("name", "unit", "formula", "inputs")}
            | {
                "correlation": one.correlation if one.samples else None,
                "interval": _typical(model, one)[1],
                "specification": (one.specification.least, one.specification.most),
                "usable": model.is_usable(one),
            }
        )
        for one in model.derived
    ]
