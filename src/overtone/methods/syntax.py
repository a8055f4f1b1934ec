"""The chain syntax. Text is parsed, and never evaluated.

chain    = choice {"+" choice}
choice   = term {"|" term}
term     = NAME ["(" [setting {"," setting}] ")"] | "(" chain ")"
setting  = [NAME "="] value {"|" value}
value    = NUMBER [".." NUMBER] | NAME | QUOTED | "[" value {"," value} "]"
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from overtone.errors import OvertoneError
from overtone.estimator.settings import Span

Piece = TypeVar("Piece")
_MOST_CHARACTERS = 2000
_MOST_DEPTH = 20
_NUMBER = r"-?(?:\d{1,18}(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(
    rf"""(?P<span>(?P<low>{_NUMBER})\s*(?:\.\.|[-–:])\s*(?P<high>{_NUMBER}))|(?P<number>{_NUMBER})"""
    r"""|(?P<name>[^\W\d][\w-]*)|(?P<quoted>"[^"]*"|'[^']*')|(?P<sign>\S)"""
)


@dataclass(frozen=True)
class Call:
    """A name, and for each setting the values to try. The key "" is a setting given no name."""

    name: str
    settings: tuple[tuple[str, tuple[Any, ...]], ...] = ()

    def __str__(self) -> str:
        settings = [f"{key}={'|'.join(map(_spell, values))}" for key, values in self.settings]
        return f"{self.name}({','.join(settings)})" if settings else self.name


@dataclass(frozen=True)
class Choice:
    """Chains, of which a search takes one."""

    options: tuple["Links", ...]

    def __str__(self) -> str:
        options = [f"({spell(one)})" if len(one) > 1 else spell(one) for one in self.options]
        return f"({'|'.join(options)})"


Links = tuple[Call | Choice, ...]


def parse(text: str) -> Links:
    """The links of a chain, in order."""
    if len(text) > _MOST_CHARACTERS:
        raise OvertoneError(f"A chain may have up to {_MOST_CHARACTERS} characters.")
    parser = _Parser(text)
    links = parser.chain()
    if parser.tokens:
        parser.fail('"+" or the end')
    return links


def spell(links: Links) -> str:
    """The reverse of `parse`."""
    return "+".join(map(str, links)) or "none"


def _spell(value: Any) -> str:
    if isinstance(value, Span):
        return f"{value.low}..{value.high}"
    if isinstance(value, tuple):
        return f"[{','.join(map(_spell, value))}]"
    if isinstance(value, str):
        bare = re.fullmatch(r"[^\W\d][\w-]*", value) and value.lower() not in ("true", "false")
        return value if bare else f"'{value}'" if '"' in value else f'"{value}"'
    return str(value).lower()


def _number(text: str) -> float:
    return int(text) if text.lstrip("-").isdigit() else float(text)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.depth = text, 0
        self.tokens = list(_TOKEN.finditer(text))

    def fail(self, expected: str) -> NoReturn:
        token = self.tokens[0] if self.tokens else None
        place = f'at "{token[0]}" (character {token.start() + 1})' if token else "at its end"
        raise OvertoneError(
            f'The chain "{self.text}" needs {expected} {place}. '
            "Write it like snv+savgol(window=11,deriv=1)+pls."
        )

    def skip(self, sign: str) -> bool:
        found = bool(self.tokens) and self.tokens[0][0] == sign
        del self.tokens[:found]
        return found

    def separated(self, item: Callable[[], Piece], sign: str, close: str = "") -> tuple[Piece, ...]:
        self.depth += 1
        if self.depth > _MOST_DEPTH:
            self.fail("fewer brackets")
        items = [item()]
        while self.skip(sign):
            items.append(item())
        if close and not self.skip(close):
            self.fail(f'"{sign}" or "{close}"')
        self.depth -= 1
        return tuple(items)

    def chain(self, close: str = "") -> Links:
        return sum(self.separated(self.choice, "+", close), ())

    def choice(self) -> Links:
        options = self.separated(self.term, "|")
        return options[0] if len(options) == 1 else (Choice(options),)

    def term(self) -> Links:
        if self.skip("("):
            return self.chain(")")
        if not self.tokens or self.tokens[0].lastgroup != "name":
            self.fail("the name of a step")
        name = self.tokens.pop(0)[0].lower().replace("_", "-")
        has_settings = self.skip("(") and not self.skip(")")
        return (Call(name, self.separated(self.setting, ",", ")") if has_settings else ()),)

    def setting(self) -> tuple[str, tuple[Any, ...]]:
        key = ""
        if len(self.tokens) > 1 and self.tokens[0].lastgroup == "name" and self.tokens[1][0] == "=":
            key = self.tokens[0][0].lower().replace("-", "_")
            del self.tokens[:2]
        return key, self.separated(self.value, "|")

    def value(self) -> Any:
        for opening, closing in ("[]", "()"):
            if self.skip(opening):
                return self.separated(self.value, ",", closing)
        if not self.tokens or self.tokens[0].lastgroup == "sign":
            self.fail("a value")
        token = self.tokens.pop(0)
        if token.lastgroup == "span":
            return Span(_number(token["low"]), _number(token["high"]))
        if token.lastgroup == "number":
            return _number(token[0])
        if token.lastgroup == "quoted":
            return token[0][1:-1]
        return {"true": True, "false": False}.get(token[0].lower(), token[0])
