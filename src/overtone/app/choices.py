"""The options that only the app has. The command says the same by a chain or a file's name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from overtone.errors import OvertoneError
from overtone.options.base import Options, option
from overtone.present.figure import PICTURE_FORMATS

_NUMBER = r"(\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_NUMBER} *(?:\.\.|-|–|to) *{_NUMBER}")


@dataclass(frozen=True, kw_only=True)
class Cropping(Options):
    keep: Sequence[str] = option((), "Keep only these ranges", example="1100..1400; 1500..1800")
    drop: Sequence[str] = option((), "Drop these ranges", example="1880..1980")

    @property
    def prefix(self) -> str:
        """What goes before a chain."""
        settings = []
        for one, _ in self.given():
            spans = ",".join(_span(text, one.flag) for text in getattr(self, one.name))
            settings.append(f"{one.name}=[{spans}]" if "," in spans else f"{one.name}={spans}")
        return f"crop({','.join(settings)})+" if settings else ""


def _span(text: str, flag: str) -> str:
    if not (ends := _RANGE.fullmatch(text)):
        raise OvertoneError(f'`{flag}` takes ranges such as 1100..1400, and not "{text}".')
    return "..".join(ends.groups())


@dataclass(frozen=True, kw_only=True)
class FigureFiles(Options):
    figures: str | None = option(None, "Also save every figure as", choices=PICTURE_FORMATS)


@dataclass(frozen=True, kw_only=True)
class Converting(Options):
    format: str = option("csv", "Kind of file", choices=("csv", "xlsx", "json", "jdx"))
    to: str | None = option(
        None, "Change the signal to", choices=("absorbance", "reflectance", "transmittance")
    )


@dataclass(frozen=True, kw_only=True)
class Exporting(Options):
    format: str | None = option(
        None,
        "Also export it as: onnx is the whole model, and the others a linear model's coefficients.",
        choices=("onnx", "csv", "xlsx", "json"),
    )


@dataclass(frozen=True, kw_only=True)
class NewLimits(Options):
    spec: Sequence[str] = option((), "New pass limits: or none.", example="fat>=5; fat<=20")
