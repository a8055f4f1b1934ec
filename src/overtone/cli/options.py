"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[list[Path], Argument(metavar="DATA...", help="Files or folders of spectra.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]

Test = Annotated[
    str | None,
    Option(
        metavar="SPEC",
        help="Samples to test on: COLUMN=VALUE, a file, ks:0.25, random:0.25 or last:0.25.",
    ),
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Keep each batch or day of this column in one fold.")
]
Folds = Annotated[str | None, Option("--cv", metavar="N|loo", help="Outer folds; usually 10.")]
Classes = Annotated[bool, Option("--classes", help="The target's numbers are class labels.")]
TargetUnit = Annotated[
    list[str] | None, Option(help="The target's unit, to label results: one for all, or for each.")
]
Seed = Annotated[
    int | None, Option(help="The same data and seed give the same result.  [default: 0]")
]

Exclude = Annotated[
    list[str] | None, Option(metavar="SAMPLE", help="Leave this sample out. Repeatable.")
]
MeanScans = Annotated[bool, Option("--mean-scans", help="Fit to each sample's mean spectrum.")]
Spec = Annotated[
    list[str] | None, Option(metavar="LIMIT", help='A limit for pass or fail, such as "ph>=4.5".')
]

Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler for the folds.")]

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an existing model file.")]


def folds(text: str | None) -> int | str | None:
    """The value of `--cv`, as the library takes it."""
    return int(text) if text and text.isdecimal() else text and text.lower()
