"""Commands that use a saved model, or describe one."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import overtone
from overtone import progress
from overtone.cli.arguments import (
    AsJson,
    DataPaths,
    LabFolder,
    ModelPath,
    Overwrite,
    output_flag,
    read_data,
)
from overtone.cli.terminal import show, show_json, tell, tell_saved, working
from overtone.errors import OvertoneError, listed
from overtone.files import check_output, holds_anything
from overtone.methods.table import NAMED_CHAINS, STEPS
from overtone.options.jobs import PredictOptions, StatedProduct
from overtone.options.reading import Reading, ReadingInPieces, ReadingTraces
from overtone.options.recipe import Cores

if TYPE_CHECKING:
    from pandas import DataFrame

    from overtone.runtime.model import Model
    from overtone.runtime.products import Products


def predict(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A model file, or a folder with one for each product.")
    ],
    data: DataPaths,
    options: PredictOptions,
    stated: StatedProduct,
    reading: ReadingTraces,
    cores: Cores,
    output: Annotated[
        Path | None, output_flag("A file to write, in place of printing CSV.")
    ] = None,
    overwrite: Overwrite = False,
    watch: Annotated[
        bool, Option("--watch", help="Keep appending a row for each new file in the folder.")
    ] = False,
    lab: LabFolder = None,
) -> None:
    """Run a model on new spectra, or on a cube."""
    from overtone import parallel
    from overtone.io.envi import cube_shape
    from overtone.io.writing import csv_text
    from overtone.runtime.folder import model_files, pointing_to_neighbours
    from overtone.runtime.products import Products

    if lab and not watch:
        raise OvertoneError(
            "`--lab` goes with `--watch`. To store a few files, drop them in the app."
        )
    inputs = [*(model_files(model) if model.is_dir() else [model]), *data]
    if output:
        check_output(output, inputs)
    # Ctrl-C is how a watch ends, and by then it has written its rows.
    with (
        parallel.limited(cores.jobs) if cores.jobs else nullcontext(),
        nullcontext() if watch else working(),
    ):
        loaded = _opened(model, stated)
        checked = pointing_to_neighbours(model, loaded)
        pieces = partial(_pieces, data, reading, loaded, by_axis=model.is_dir())
        if watch:
            from overtone.line.keeping import store_for
            from overtone.line.watch import watch_folder

            if not (output or lab) or len(data) > 1:
                raise OvertoneError(
                    "--watch takes one folder, and a CSV file to append to with -o, or --lab."
                )
            read = partial(read_data, reading=reading, model=loaded)
            given = (reading.blank, reading.thickness, reading.reference)
            others = [Path(one) for one in given if isinstance(one, str | Path)]
            store = store_for(lab, loaded) if lab else None
            watch_folder(
                loaded, data[0], output, lambda at: checked(read(at)), options, others, store
            )
        elif len(data) == 1 and cube_shape(data[0]):
            from overtone.api.cube import map_files

            if isinstance(loaded, Products):
                raise OvertoneError(f"A cube is mapped by one model. Name its file in {model}.")
            output = output or Path(f"{data[0].stem}-{model.stem}.hdr")
            map_files(loaded, output, inputs, overwrite)
            cube = overtone.predict_cube(loaded, data[0], pieces(), force=options.force)
            files = cube.save(output, overwrite=overwrite)
            tell_saved("the map and its picture", listed(files, 100))
        else:
            tables = overtone.predict_pieces(loaded, map(checked, pieces(output)), **vars(options))
            if output:
                _save(tables, output, data, overwrite)
            else:
                for number, table in enumerate(tables):
                    if not show(csv_text(table, header=number == 0).rstrip("\n")):
                        break


def _opened(path: Path, stated: StatedProduct) -> "Model | Products":
    if stated.given() and not path.is_dir():
        raise OvertoneError(f"A product is chosen from a folder of models, and {path} is none.")
    loaded = overtone.load_products(path, **vars(stated)) if path.is_dir() else overtone.load(path)
    for warning in loaded.warnings:
        tell(f"{path}: {warning}")
    return loaded


def _save(tables: Iterator["DataFrame"], output: Path, data: list[Path], overwrite: bool) -> None:
    """Writes predictions, which unless told replace only earlier predictions."""
    from overtone.api.outputs import check_nothing_added, is_predictions
    from overtone.io.earlier import check_table_output
    from overtone.io.writing import check_table_name, write_tables

    check_table_name(output)
    check_table_output(output, data, overwrite, is_predictions)
    first = next(tables)
    if not overwrite and holds_anything(output):
        check_nothing_added(output, list(first), data)
    write_tables(chain([first], tables), output)


def _pieces(
    paths: list[Path],
    reading: ReadingTraces,
    model: "Model | Products",
    output: Path | None = None,
    by_axis: bool = False,
) -> Iterator["overtone.Spectra"]:
    """The spectra in pieces, none of whose files may be the output."""
    from overtone.io.reading import chunks_of
    from overtone.workflows.reading_traces import are_traces

    with progress.task("Reading and predicting", 0) as advance:
        for spectra in (
            [read_data(paths, reading, model)]
            if are_traces(paths, reading)
            else chunks_of(paths, ReadingInPieces(**vars(reading.part(Reading))), by_axis)
        ):
            if output:
                check_output(output, spectra.sources)
            if len(spectra) >= ReadingInPieces.rows:
                _keep_freed_memory()
            yield spectra
            advance(len(spectra))


def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps as much for the next piece.

    Otherwise it hands each piece's memory back, and fetching it again takes a fifth of the time.
    """
    import numpy as np

    np.empty(30 * 2**20, np.uint8)


def inspect(
    model: ModelPath,
    output: Annotated[
        Path | None, output_flag("Export it as NAME.onnx, or its coefficients as a table.")
    ] = None,
    overwrite: Overwrite = False,
    json: AsJson = False,
) -> None:
    """Say how a model was made, and how good it is."""
    from overtone.present.text import as_plain_text
    from overtone.present.views.model import model_view
    from overtone.present.views.model_json import model_json

    loaded = overtone.load(model)
    if output:
        check_output(output, [model])
        overtone.export(loaded, output, overwrite=overwrite)
        tell_saved("the exported model", output)
    if json:
        show_json(model_json(loaded))
    else:
        show(as_plain_text(model_view(loaded)))


def methods() -> None:
    """List the steps and named chains that --method takes."""
    from overtone.methods.plugins import plugin_summaries

    headings = {"preprocess": "Preprocessing", "selection": "Selectors"}
    sections: dict[str, list[str]] = {}
    for name, row in STEPS.items():
        heading = headings.get(row.package, "Models")
        sections.setdefault(heading, []).append(f"  {name:<16}{row.summary}")
    sections["Named chains"] = [
        f"  {name:<16}{named.summary}\n{'':18}= {named.chain}"
        for name, named in NAMED_CHAINS.items()
    ]
    if added := plugin_summaries():
        sections["From other packages"] = [f"  {name:<15} {text}" for name, text in added.items()]
    show("\n\n".join("\n".join([heading, *lines]) for heading, lines in sections.items()))
    show('\nJoin steps with +, and offer choices with |: "snv+savgol(window=7|11,deriv=1)+sipls"')
