"""A model as an ONNX graph, which its own NumPy code writes by running on a `Traced` array."""
