"""What `predict` does to one scan, as an ONNX model."""

import json
from dataclasses import replace

import numpy as np
from onnx import ModelProto

from overtone.errors import OvertoneError
from overtone.portable.check import check_spectrum
from overtone.portable.graph import Graph
from overtone.portable.operations import UntraceableError, traceable
from overtone.portable.traced import Array, Traced
from overtone.runtime.model import Model
from overtone.runtime.record import plain

_INPUT = "spectra"


def onnx_model(model: Model) -> ModelProto:
    """Its outputs are named as `predict`'s columns, and its metadata hold the axis and a check."""
    _check_steps(model)
    graph, check = Graph(), check_spectrum(model)
    twin = replace(model, targets=traceable(model.targets))
    found = _columns(twin, Traced(graph, _INPUT, check[None]))
    if _INPUT in found:
        raise OvertoneError(f'"{_INPUT}" names the input of an ONNX file. Rename that target.')
    outputs = {name: (own.name, own.example) for name, own in found.items() if name != "scans"}
    expected = _columns(model, check[None])
    about = {
        "axis": model.axis,
        "check_spectrum": check,
        "check_results": {name: expected[name][0] for name in outputs},
        "targets": [
            {"name": one.name, "unit": one.unit, "classes": one.classes} for one in model.reported
        ],
        "warnings": model.warnings,
    }
    if model.made.extraction:
        about["extraction"] = model.made.extraction
    texts = {"unit": model.unit or "", "signal": model.signal or "", "model": model.fingerprint}
    texts |= {key: json.dumps(plain(value)) for key, value in about.items()}
    return graph.model({_INPUT: check[None]}, outputs, texts)


@np.errstate(all="ignore")
def _columns(model: Model, scan: Array) -> dict[str, Array]:
    return model.assess(model.measure(scan, None), np.zeros(1, np.intp), False, probabilities=True)


def _check_steps(model: Model) -> None:
    for target in model.targets:
        for stage in target.stages:
            try:
                traceable(stage.operation)
            except UntraceableError as reason:
                raise OvertoneError(
                    f"Step {stage.step} of {target.name} cannot be exported: {reason}."
                ) from None
