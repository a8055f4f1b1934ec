"""Results of the very same scans, as from a file that was dropped twice. They count once."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence

from overtone.data.columns import date_columns, is_clock
from overtone.io.names import key
from overtone.lab.search import Stored, results_named
from overtone.lab.store import Store


def _prints(store: Store, results: Sequence[Stored]) -> dict[int, frozenset]:
    """By result, each scan with its name and any stated time. Freed scans are like no others."""
    by_number = {one.id: one for one in results}
    prints: dict[int, frozenset] = {number: frozenset([number]) for number in by_number}
    for number, points, size in store.rows(
        "SELECT result, points, length(axes.axis) FROM scans JOIN axes ON axes.id = scans.axis "
        "WHERE result IN (SELECT value FROM json_each(?))",
        json.dumps(list(by_number)),
    ):
        one = by_number[number]
        times = [*date_columns(one.facts), *filter(is_clock, one.facts)]
        # A table of predictions may write the same time with other signs, or with more zeros.
        digits = (re.sub(r"\D", "", str(one.facts[name])).rstrip("0") for name in times)
        about = (key(one.sample), *digits)
        scans = (points[start : start + size] for start in range(0, len(points), size))
        prints[number] = frozenset((about, scan) for scan in scans)
    return prints


def without_copies(store: Store, results: Sequence[Stored]) -> list[Stored]:
    """Of each set, the one with most lab values, then with most scans, and then the first."""
    prints, seen, kept = _prints(store, results), set[object](), set()
    for one in sorted(results, key=lambda one: (-len(one.lab), -len(prints[one.id]), one.place)):
        if not prints[one.id] <= seen:
            seen |= prints[one.id]
            kept.add(one.id)
    return [one for one in results if one.id in kept]


def copies_of(store: Store, product: int, results: Sequence[Stored]) -> dict[int, list[Stored]]:
    """By result, all of this product that have its scans, itself included."""
    names = {key(one.sample) for one in results}
    named = [one for name in names for one in results_named(store, product, name)]
    prints, alike = _prints(store, named), defaultdict(list)
    for one in named:
        alike[prints[one.id]].append(one)
    return {one.id: alike[prints[one.id]] for one in named}
