"""Work that is advised, spelled as a command or as Python. Either runs when it is pasted."""

from dataclasses import dataclass
from pathlib import Path

from overtone.options.base import Options
from overtone.options.reading import Reading
from overtone.spelling import is_python
from overtone.windows import as_typed

MODEL_VARIABLE = "model"  # stands for a model that was given in Python, and has no file
_IN_PYTHON = {
    "convert": "overtone.write({data}, {output})",
    "calibrate": "overtone.calibrate({data}{options}).save({output})",
    "validate": "overtone.validate({model}, {data}{options}).corrected.save({output})",
    "explore": "overtone.explore({data}{options}).picked.to_csv({output}, index=False)",
}


@dataclass(frozen=True)
class Dataset:
    """Spectra as they were read. With no paths, they are the user's own under that `name`."""

    paths: tuple[str, ...]
    reading: Reading
    name: str = "spectra"


@dataclass(frozen=True)
class Job:
    verb: str
    data: Dataset
    output: str
    options: Options | None = None
    model: str = ""  # if it is an argument

    @property
    def text(self) -> str:
        return self._as_call() if is_python() else self._as_command()

    def _as_command(self) -> str:
        paths = [*filter(None, [self.model]), *(self.data.paths or [self.data.name.upper()])]
        options = [*self.data.reading.words(), *(self.options.words() if self.options else ())]
        words = [*map(_as_path, paths), *options, "-o", _as_path(self.output)]
        return as_typed(["overtone", self.verb, *words])

    def _as_call(self) -> str:
        data = self.data.name
        if self.data.paths:
            data = f"overtone.read({_value(self.data.paths)}{_arguments(self.data.reading)})"
        return _IN_PYTHON[self.verb].format(
            model=_model(self.model),
            data=data,
            options=_arguments(self.options),
            output=repr(self.output),
        )


def _as_path(path: str) -> str:
    """One that starts with a dash would be taken for an option."""
    return str(Path(path).absolute()) if path.startswith("-") else path


def _model(file: object) -> str:
    return MODEL_VARIABLE if file == MODEL_VARIABLE else repr(file)


def _value(value: object) -> str:
    if isinstance(value, tuple):
        return repr(value[0] if len(value) == 1 else list(value))
    return repr(value)


def _arguments(options: Options | None) -> str:
    return "".join(
        f", {one.name}={_model(value) if one.metavar == 'MODEL' else _value(value)}"
        for one, value in (options.given() if options else ())
    )
