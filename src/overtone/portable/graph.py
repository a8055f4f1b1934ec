"""The nodes and constants of an ONNX graph, each held once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from overtone import __version__
from overtone.arrays import Values

_OPSET, _IR_VERSION = 19, 9  # the first to compare text
SECOND = "_2"  # ends the name of a node's second output


class Graph:
    """Asked twice for the same node or constant, it gives the same name."""

    def __init__(self) -> None:
        self._nodes: dict[object, onnx.NodeProto] = {}
        self._constants: dict[bytes, onnx.TensorProto] = {}

    def constant(self, values: Values) -> str:
        if values.dtype.kind in "OU":  # where None is no label
            texts = [text or "" for text in values.ravel()]
            values = np.array(texts, dtype=object).reshape(values.shape)
        tensor = numpy_helper.from_array(values)
        kept = self._constants.setdefault(tensor.SerializeToString(), tensor)
        kept.name = kept.name or f"constant/{len(self._constants)}"
        return kept.name

    def node(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> str:
        """The name of its first output."""
        key = (operator, inputs, tuple(attributes.items()))
        if key not in self._nodes:
            names = [f"value/{len(self._nodes)}" + SECOND * extra for extra in range(outputs)]
            node = helper.make_node(operator, inputs, names, name=names[0])
            node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
            self._nodes[key] = node
        return self._nodes[key].output[0]

    def model(
        self,
        inputs: Mapping[str, Values],
        outputs: Mapping[str, tuple[str, Values]],
        metadata: dict[str, str],
    ) -> onnx.ModelProto:
        """Each input has an example, and each output its value's name and an example."""
        nodes = [helper.make_node("Identity", [own], [name]) for name, (own, _) in outputs.items()]
        needed = {node.input[0] for node in nodes}
        for node in reversed(self._nodes.values()):
            if needed.intersection(node.output):
                nodes.append(node)
                needed.update(node.input)
        graph = helper.make_graph(
            nodes[::-1],
            "calibration",
            [_described(name, example) for name, example in inputs.items()],
            [_described(name, example) for name, (_, example) in outputs.items()],
            [tensor for tensor in self._constants.values() if tensor.name in needed],
        )
        model = helper.make_model(
            graph,
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
            producer_name="Overtone",
            producer_version=__version__,
        )
        helper.set_model_props(model, metadata)
        return model


def element_type(kind: np.dtype) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(object) if kind.kind == "U" else kind)


def _described(name: str, example: Values) -> onnx.ValueInfoProto:
    shape = ["rows", *example.shape[1:]]
    return helper.make_tensor_value_info(name, element_type(example.dtype), shape)
