"""Steps that other packages add. None is looked for until a name is missing from the table."""

import inspect
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from overtone.errors import OvertoneError
from overtone.methods.table import ALIASES, NAMED_CHAINS, STEPS, StepRow

GROUP = "overtone.steps"


def plugins() -> dict[str, EntryPoint]:
    """By their names in a chain. A name that Overtone has stays its own."""
    named = {point.name.lower().replace("_", "-"): point for point in entry_points(group=GROUP)}
    taken = {*STEPS, *NAMED_CHAINS, *ALIASES, "none"}
    return {name: point for name, point in sorted(named.items()) if name not in taken}


def plugin_class(name: str) -> Any:
    point = plugins()[name]
    try:
        kind = point.load()
        if not (isinstance(kind, type) and hasattr(kind, "fit")):
            raise TypeError(f"{point.value} is not the class of an estimator")
    except (Exception, SystemExit) as error:  # importing runs the package's own code
        package = point.dist.name if point.dist else point.module
        raise OvertoneError(
            f"The step {name}, of the package {package}, cannot be loaded: {error!r}. "
            "Mend or reinstall that package."
        ) from error
    return kind


def step_row(name: str) -> StepRow:
    """The table's row, or one like it for a plug-in."""
    if name in STEPS:
        return STEPS[name]
    kind = plugin_class(name)
    package = "models" if hasattr(kind, "predict") else "preprocess"
    summary = inspect.cleandoc(kind.__doc__ or "").partition("\n")[0]
    return StepRow(f"{package}.{kind.__name__}", summary.removesuffix("."))


def plugin_summaries() -> dict[str, str]:
    """What each does, or why it cannot be used."""
    summaries = {}
    for name in plugins():
        try:
            summaries[name] = step_row(name).summary
        except OvertoneError as error:
            summaries[name] = str(error)
    return summaries
