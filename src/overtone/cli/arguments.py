"""The arguments that commands share, and their options, which derive from the library's."""

import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option as Flag
from typer.core import TyperCommand

import overtone
from overtone.files import PathLike
from overtone.options.base import Option, Options, given_twice
from overtone.options.reading import Reading, ReadingTraces
from overtone.options.recipe import ModelLike, ProductsLike


def output_flag(help: str) -> Any:
    return Flag("--output", "-o", help=help)


DataPaths = Annotated[list[Path], Argument(metavar="DATA...", help="Files or folders of spectra.")]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
NewModelPath = Annotated[Path, output_flag("The new model's file.")]
AsJson = Annotated[bool, Flag("--json", help="Print the result as JSON.")]
Overwrite = Annotated[bool, Flag("--overwrite", help="Replace the output if it exists.")]
WORK_FOLDER = Path("overtone-work")
WorkPath = Annotated[Path, Flag("--folder", help="Where the work is kept.")]
LabFolder = Annotated[
    Path | None, Flag("--lab", metavar="FOLDER", help="A work folder, to store each result in.")
]
ReportPath = Annotated[
    Path | None,
    Flag("--report", metavar="PATH|none", help="Where to write the HTML report, or none."),
]


class StrictCommand(TyperCommand):
    """It refuses an option of one value that is given twice, where the last would win unseen."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for parameter, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and not (parameter.multiple or getattr(parameter, "is_flag", False)):
                raise given_twice(parameter.opts[0], count)
        return super().parse_args(ctx, args)


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """A command in which each parameter that is a class of `Options` is spread into its fields."""
    own = inspect.signature(command).parameters
    kinds = {
        name: one.annotation
        for name, one in own.items()
        if isinstance(one.annotation, type) and issubclass(one.annotation, Options)
    }

    @wraps(command)
    def run(**given: object) -> None:
        for name, kind in kinds.items():
            given[name] = kind(**{one.name: given.pop(one.name) for one in kind.options()})
        command(**given)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, one in own.items()
        for parameter in (map(_parameter, kinds[name].options()) if name in kinds else [one])
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(option: Option) -> inspect.Parameter:
    """Values stay text, since the options check and convert them."""
    kind: Any = {bool: bool | None, tuple: list[str] | None}.get(option.kind, str | None)
    kind = list[str] | None if option.per_target else kind
    metavar = (
        None
        if option.kind is bool
        else "|".join(option.choices) or option.metavar or ("N" if option.rule else "NAME")
    )
    flag = Flag(
        *option.flags or [option.flag],
        metavar=metavar,
        help=replace(option, choices=()).description,
    )
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, flag]
    )


def read_data(
    paths: list[Path], reading: Reading, model: PathLike | ModelLike | ProductsLike | None = None
) -> "overtone.Spectra":
    """Traces are converted as they were for the `model`."""
    from overtone.workflows.reading_traces import are_traces

    if isinstance(reading, ReadingTraces) and are_traces(paths, reading):
        return overtone.read_traces(paths, model=model, **vars(reading))
    return overtone.read(paths, **vars(reading.part(Reading)))
