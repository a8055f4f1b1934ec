"""Commands that use a saved model, or describe one."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

import overtone
from overtone.cli import options
from overtone.cli.reading import Reader, reading
from overtone.cli.terminal import show, show_json, tell, working
from overtone.errors import OvertoneError
from overtone.files import check_output
from overtone.methods.table import NAMED_CHAINS, STEPS


@reading
def predict(
    read: Reader,
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file to write, in place of printing CSV.")
    ] = None,
    per_scan: Annotated[bool, Option("--per-scan", help="One row a scan, not a sample.")] = False,
    force: Annotated[bool, Option("--force", help="Give foreign spectra a value too.")] = False,
    watch: Annotated[
        bool, Option("--watch", help="Keep appending a row for each new file in the folder.")
    ] = False,
    jobs: options.Jobs = None,
) -> None:
    """Run a model on new spectra, or on a cube."""
    from overtone import parallel
    from overtone.io.envi import cube_shape
    from overtone.io.writing import check_table_name, csv_text, write_tables

    if output:
        check_output(output, [model, *data])
    loaded = overtone.load(model)
    for warning in loaded.warnings:
        tell(f"{model}: {warning}")
    # Ctrl-C is how a watch ends, and by then it has written its rows.
    with parallel.limited(jobs) if jobs else nullcontext(), nullcontext() if watch else working():
        if watch:
            from overtone.line.watch import watch as watch_folder

            if output is None or len(data) > 1:
                raise OvertoneError(
                    "--watch takes one folder, and a CSV file to append to with -o."
                )
            watch_folder(loaded, data[0], output, read, per_scan=per_scan, force=force)
            return
        if len(data) == 1 and cube_shape(data[0]):
            cube = overtone.predict_cube(loaded, data[0], read.chunks(data, None), force=force)
            files = cube.save(output or Path(f"{data[0].stem}-{model.stem}.hdr"))
            tell(f"Saved the map and its picture as {', '.join(map(str, files))}.")
            return
        pieces = read.chunks(data, output)
        tables = overtone.predict_pieces(loaded, pieces, per_scan=per_scan, force=force)
        if output:
            check_table_name(output)
            write_tables(tables, output)
        else:
            for number, table in enumerate(tables):
                show(csv_text(table, header=number == 0).rstrip("\n"))


def inspect(
    model: options.ModelFile,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Export a linear model's preprocessing and coefficients."),
    ] = None,
    json: options.Json = False,
) -> None:
    """Say how a model was made, and how good it is."""
    from overtone.io.writing import write_table
    from overtone.workflows.coefficients import coefficients
    from overtone.workflows.describe import describe_model

    loaded = overtone.load(model)
    if output:
        check_output(output, [model])
        write_table(coefficients(loaded), output)
        tell(f"Saved the preprocessing and coefficients as {output}.")
    if json:
        show_json({"targets": [target.facts for target in loaded.targets], "made": loaded.made})
    else:
        show(describe_model(loaded))


def methods() -> None:
    """List the steps and named chains that --method takes."""
    headings = {"preprocess": "Preprocessing", "selection": "Selectors"}
    sections: dict[str, list[str]] = {}
    for name, row in STEPS.items():
        heading = headings.get(row.package, "Models")
        sections.setdefault(heading, []).append(f"  {name:<16}{row.summary}")
    sections["Named chains"] = [
        f"  {name:<16}{named.summary}\n{'':18}= {named.chain}"
        for name, named in NAMED_CHAINS.items()
    ]
    show("\n\n".join("\n".join([heading, *lines]) for heading, lines in sections.items()))
    show('\nJoin steps with +, and offer choices with |: "snv+savgol(window=7|11,deriv=1)+sipls"')


COMMANDS = (predict, inspect, methods)
