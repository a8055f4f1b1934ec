"""A view as plain text. It has no figures or details. Its notes were told as they came."""

import textwrap

from overtone.present.blocks import Code, Rows, Table, View
from overtone.spelling import spelled

_WIDTH = 100
_MOST_LISTED = 20


def as_plain_text(view: View) -> str:
    parts = [_block(view.summary)] if view.summary else []
    parts += [_wrapped(verdict.text) for verdict in view.verdicts]
    for section in view.sections:
        if blocks := [_block(one) for one in section.blocks if isinstance(one, str | Table | Code)]:
            parts.append(f"{section.title}\n{'-' * len(section.title)}\n" + "\n\n".join(blocks))
    return "\n\n".join(parts)


def _block(block: str | Table | Code) -> str:
    if isinstance(block, Code):
        return "\n".join(block.lines)
    if isinstance(block, str):
        return _wrapped(block)
    lines = _aligned(block.cut_to(_MOST_LISTED).rows)
    return "\n".join([block.title, *lines] if block.title else lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(spelled(text), _WIDTH, break_on_hyphens=False)


def _aligned(rows: Rows) -> list[str]:
    """Rows of cells, in columns. The last column wraps."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    indent = "\n" + " " * (sum(widths[:-1]) + 2 * len(widths) - 2)
    room = max(60, _WIDTH - len(indent))
    lines = []
    for *cells, last in rows:
        last = indent.join(
            textwrap.wrap(last, room, break_on_hyphens=False, break_long_words=False)
        )
        lines.append("  ".join([*map(str.ljust, cells, widths), last]).rstrip())
    return lines
