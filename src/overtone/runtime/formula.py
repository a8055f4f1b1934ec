"""Arithmetic on a model's targets. Text is parsed, and never evaluated.

sum     = product {("+" | "-") product}
product = factor {("*" | "/") factor}
factor  = ["+" | "-"] (NUMBER | NAME | QUOTED | "(" sum ")")
"""

import math
import re
from collections.abc import Callable, Collection
from typing import NoReturn

from overtone.errors import OvertoneError, suggestion

# In postfix order: a float is itself, an int is the place of an input, and a sign joins two values.
Program = tuple[float | int | str, ...]

_MOST_CHARACTERS, _MOST_DEPTH = 500, 20
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_SIGNS = {"×": "*", "÷": "/", "−": "-"}


def parse_formula(text: str, names: Collection[str]) -> tuple[Program, tuple[str, ...]]:
    """The program, and its inputs as `names` spells them."""
    if len(text) > _MOST_CHARACTERS:
        raise OvertoneError(f"A formula may have up to {_MOST_CHARACTERS} characters.")
    reader = _FormulaReader(text, names)
    reader.sum()
    if reader.rest:
        reader.fail("+, -, * or /")
    if not reader.inputs:
        raise OvertoneError(f'The formula "{text}" uses no target. {suggestion("", names)}')
    return tuple(reader.program), tuple(reader.inputs)


class _FormulaReader:
    def __init__(self, text: str, names: Collection[str]) -> None:
        self.text, self.rest, self.depth = text, text.strip(), 0
        self.program: list[float | int | str] = []
        self.inputs: list[str] = []
        # The longest first, so that "fat-free" is not read as "fat" less something.
        self.patterns = {
            name: re.compile(r"\s*".join(map(re.escape, name.split())) + r"(?!\w)", re.IGNORECASE)
            for name in sorted(names, key=len, reverse=True)
        }

    def sum(self) -> None:
        self.joined("+-", lambda: self.joined("*/", self.factor))

    def joined(self, signs: str, operand: Callable[[], None]) -> None:
        operand()
        while sign := self.take(signs):
            operand()
            self.program.append(sign)

    def factor(self) -> None:
        if self.name() or self.number():
            return
        if self.take("+-") == "-":
            self.nested(self.factor)
            self.program += [-1.0, "*"]
        elif self.take("("):
            self.nested(self.sum)
            if not self.take(")"):
                self.fail('")"')
        elif not (self.name() or self.number()):
            word = re.split(r"[-+*/()]", self.rest)[0].strip(" \"'")
            self.fail("a number or a target", suggestion(word, self.patterns))

    def nested(self, read: Callable[[], None]) -> None:
        self.depth += 1
        if self.depth > _MOST_DEPTH:
            raise OvertoneError(f"A formula may nest up to {_MOST_DEPTH} deep.")
        read()
        self.depth -= 1

    def name(self) -> bool:
        quoted = _QUOTED.match(self.rest)
        for name, pattern in self.patterns.items():
            if quoted:
                found = (
                    quoted if pattern.fullmatch((quoted[1] or quoted[2] or "").strip()) else None
                )
            else:  # a target that is named like a number needs its quotes
                found = None if _NUMBER.fullmatch(name) else pattern.match(self.rest)
            if found:
                self.inputs += [] if name in self.inputs else [name]
                self.program.append(self.inputs.index(name))
                self.skip(found.end())
                return True
        return False

    def number(self) -> bool:
        found = _NUMBER.match(self.rest)
        if found:
            if not math.isfinite(value := float(found[0])):
                self.fail("a smaller number")
            self.program.append(value)
            self.skip(found.end())
        return bool(found)

    def take(self, signs: str) -> str:
        sign = _SIGNS.get(self.rest[:1], self.rest[:1])
        if not sign or sign not in signs:
            return ""
        self.skip(1)
        return sign

    def skip(self, characters: int) -> None:
        self.rest = self.rest[characters:].lstrip()

    def fail(self, wanted: str, advice: str = "") -> NoReturn:
        where = f'at "{self.rest}"' if self.rest else "at its end"
        raise OvertoneError(f'The formula "{self.text}" needs {wanted} {where}. {advice}'.rstrip())
