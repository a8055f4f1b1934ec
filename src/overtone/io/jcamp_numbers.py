"""The numbers in a JCAMP-DX table, plain or compressed.

McDonald and Wilks, Applied Spectroscopy 42 (1988) 151, section 5. In the compressed forms a letter
stands for a number's sign and first digit, and tells its kind: a value (SQZ), a difference from
the value before (DIF), or how often the number before occurs (DUP).
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from overtone.arrays import Floats, Indices, Mask
from overtone.io.limits import LIMITS

_VALUE, _DIFFERENCE, _REPEAT, _LINE, _DIGIT, _GAP = range(6)
_LETTERS = {
    _VALUE: (b"@ABCDEFGHI", b"abcdefghi"),
    _DIFFERENCE: (b"%JKLMNOPQR", b"jklmnopqr"),
    _REPEAT: (b"\0STUVWXYZs", b""),
}
_SEPARATORS = bytes.maketrans(b",;\t()", b"     ")
_PLAIN = b"0123456789.,;+-()?Ee \t\n"
_ABSCISSA_WITH_EXPONENT = re.compile(rb"\n *-?\d\.\d+E\+\d\d?")
_DECIMAL_COMMA = re.compile(rb",(?=\d)")


def _alphabet() -> tuple[np.ndarray, np.ndarray]:
    """Each character's kind, and its plain spelling."""
    kinds, spellings = np.full(256, _DIGIT, "u1"), np.arange(256, dtype="<u4").view("S4")
    for kind, (positive, negative) in _LETTERS.items():
        signed = [*enumerate(positive), *((-n, code) for n, code in enumerate(negative, 1))]
        for digit, code in signed:
            kinds[code], spellings[code] = kind, b" %d" % digit
    for code, kind, spelling in [
        (ord("+"), _VALUE, b" +"),
        (ord("-"), _VALUE, b" -"),
        (ord("?"), _VALUE, b" nan"),
        (ord("\n"), _LINE, b" 0"),
        (ord(" "), _GAP, b" "),
    ]:
        kinds[code], spellings[code] = kind, spelling
    return kinds, spellings


_KINDS, _SPELLINGS = _alphabet()


class Tokens(NamedTuple):
    """A table's numbers as they are written."""

    numbers: Floats
    kinds: np.ndarray
    leads: Mask  # the first of each line


class Ordinates(NamedTuple):
    values: Floats
    abscissae: Floats  # one for each line
    firsts: Indices  # where each line starts among the values


def spellings_of(table: bytes, has_decimal_commas: bool) -> Iterator[Tokens]:
    """Each way to read a table, the likeliest first. The number of points then decides.

    A comma may part numbers or be a decimal mark, and E may be an exponent or a squeezed 5.
    """
    texts = [] if has_decimal_commas and b"." not in table else [table]
    if not texts or (b"," in table and b"." not in table):
        texts.append(_DECIMAL_COMMA.sub(b".", table))
    for text in texts:
        spaced = b"\n" + text.translate(_SEPARATORS)
        is_plain = not text.translate(None, _PLAIN)
        for parse in (_plain, _compressed) if is_plain else (_compressed,):
            with suppress(ValueError):
                numbers, kinds = parse(spaced)
                kept = kinds != _LINE
                yield Tokens(numbers[kept], kinds[kept], ~kept[:-1][kept[1:]])


def _plain(text: bytes) -> tuple[Floats, np.ndarray]:
    text = text.upper().replace(b"-", b" -").replace(b"+", b" +")
    if b"E" in text:
        text = text.replace(b"E -", b"E-").replace(b"E +", b"E+")
    numbers = _floats(text.replace(b"?", b" nan ").replace(b"\n", b" inf "))
    return numbers, np.where(np.isinf(numbers), _LINE, _VALUE)


def _compressed(text: bytes) -> tuple[Floats, np.ndarray]:
    if b"E+" in text:
        text = _ABSCISSA_WITH_EXPONENT.sub(lambda found: b"\n%f" % float(found[0]), text)
    codes = np.frombuffer(text.replace(b"\n", b"\n "), "u1")
    kinds = _KINDS.take(codes)
    kinds[1:][(kinds[1:] == _DIGIT) & (kinds[:-1] == _GAP)] = _VALUE
    plain = _SPELLINGS.take(codes).tobytes().translate(None, b"\0")
    # Whole numbers are the rule here, and are parsed in half the time.
    numbers = _floats(plain, float if b"." in text or b"?" in text else np.int64)
    return numbers, kinds[kinds < _DIGIT].reshape(numbers.shape)


def _floats(text: bytes, kind: type = float) -> Floats:
    return np.loadtxt([text.decode("ascii")], kind, comments=None, ndmin=1).astype(float)


def ordinates(tokens: Tokens, count: int | None) -> Ordinates:
    """The values of an `(X++(Y..Y))` table. A ValueError says how it contradicts itself."""
    numbers, kinds, leads = tokens
    heads = np.flatnonzero(leads)
    abscissae, numbers, kinds = numbers[heads], numbers[~leads], kinds[~leads]
    starts = heads - np.arange(len(heads))
    if not len(numbers) or kinds[0] != _VALUE:
        raise ValueError("its table does not start with a value")
    if (repeats := kinds == _REPEAT).any():
        times, places = np.ones(len(numbers)), np.flatnonzero(repeats)
        times[places - 1] = numbers[places]
        times[places] = 0
        if times.sum() > 2 * LIMITS["points"]:
            raise ValueError("its table repeats a value beyond any spectrum's length")
        sources = np.arange(len(numbers)).repeat(times.astype(int))
        numbers, kinds, starts = numbers[sources], kinds[sources], sources.searchsorted(starts)
    is_filled = starts < np.append(starts[1:], len(numbers))
    abscissae, starts = abscissae[is_filled], starts[is_filled]
    differences = kinds == _DIFFERENCE
    values = _summed(numbers, differences) if differences.any() else numbers
    checks = _checks(values, differences, starts, count)
    firsts = starts - np.searchsorted(checks, starts, side="right")
    return Ordinates(np.delete(values, checks), abscissae, firsts)


def _summed(numbers: Floats, differences: Mask) -> Floats:
    sums, bases = np.where(differences, numbers, 0).cumsum(), np.flatnonzero(~differences)
    lengths = np.append(bases[1:], len(numbers)) - bases
    return sums + (numbers[bases] - sums[bases]).repeat(lengths)


def _checks(values: Floats, differences: Mask, starts: Indices, count: int | None) -> Indices:
    """The values that only repeat the end of the line before, as they must after a difference."""
    if len(values) == count:  # some writers leave them out
        return starts[:0]
    later = starts[1:][~differences[starts[1:]]]
    agrees = abs(values[later] - values[later - 1]) <= 1e-9 * (1 + abs(values[later]))
    is_due = differences[later - 1]
    if len(later) and later[-1] == len(values) - 1 and values[-1] == 0 and differences.any():
        # Some close a whole table with a check of 0.
        is_whole = len(values) - is_due[:-1].sum() - 1 == count
        is_due[-1] |= is_whole
        agrees[-1] |= is_whole
    if not agrees[is_due].all():
        line = np.searchsorted(starts, later[is_due & ~agrees][0]) + 1
        raise ValueError(f"line {line} of its table fails the check of the line before")
    if agrees.all() and len(values) - len(later) == count:  # and some check every line
        return later
    return later[is_due]
