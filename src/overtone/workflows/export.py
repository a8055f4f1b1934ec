"""A model as a file that other software can apply."""

from importlib.util import find_spec
from pathlib import Path

from overtone.errors import OvertoneError, missing_extra
from overtone.files import PathLike, check_output, replacing
from overtone.io.earlier import check_table_output
from overtone.io.writing import TABLE_SUFFIXES, write_table
from overtone.runtime.loading import ModelSource, opened
from overtone.workflows.coefficients import coefficients, is_coefficients


def export(model: ModelSource, path: PathLike, *, overwrite: bool = False) -> None:
    """Writes a model as `.onnx`, or a linear one as a table of coefficients.

    Without `overwrite`, only an earlier table of coefficients is replaced.

    Parameters
    ----------
    model : Model, Calibration or path
        A model, a result that has one, or its file.
    path : str or path
        It ends in .onnx or, for a table, in .csv, .xlsx or .json.
    overwrite : bool, default=False
        Whether to replace any other file.
    """
    source = [model] if isinstance(model, str | Path) else []
    model, suffix = opened(model), Path(path).suffix.lower()
    inputs = [*source, *model.made.files]
    if suffix in TABLE_SUFFIXES:
        check_table_output(path, inputs, overwrite, is_coefficients)
        return write_table(coefficients(model), path)
    if suffix != ".onnx":
        raise OvertoneError(f"{path}: name an export .onnx, or for a table .csv, .xlsx or .json.")
    if not find_spec("onnx"):
        raise missing_extra("An ONNX file", "onnx")
    from overtone.portable.onnx_model import onnx_model

    check_output(path, inputs, overwrite)
    content = onnx_model(model).SerializeToString()
    with replacing(path) as draft:
        draft.write_bytes(content)
    return None
