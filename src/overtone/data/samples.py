"""Which rows are scans of one measurement, and so are averaged. In doubt, they stay apart."""

import math
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Floats, Indices, Mask, Values
from overtone.data.cells import MISSING
from overtone.data.columns import (
    CLOCK,
    date_columns,
    is_clock,
    tells_of_the_sample,
    tells_of_the_scan,
)
from overtone.data.spectra import as_text, first_rows, numbered, sample_means
from overtone.data.training import linked
from overtone.errors import each_once, listed
from overtone.notes import note
from overtone.options.reading import BY_NAME, BY_ROW

_MOST_SECONDS = 600  # from a measurement's first scan to its last
_AGREEING = 0.8  # of the names that files share, for them to hold the same samples
_SECONDS_A_DAY = 86_400


def measurements(
    facts: Columns,
    rule: str | None = None,
    scores: Floats | None = None,
    lab_columns: Collection[str] = (),
) -> Indices:
    """Each row's measurement, numbered from 0 in order of first appearance.

    Rows of one name are one measurement, unless their times or facts differ, or they are in files
    whose scans disagree. `scores` are rows of numbers that show that, by differing by over 1.
    """
    names = facts["sample"]
    if rule == BY_ROW or len(set(names)) == len(names):
        return np.arange(len(names))
    groups = numbered(names)
    if rule == BY_NAME:
        return groups
    if unnamed := [name for name in set(names) if name.casefold() in MISSING]:
        groups = numbered(np.where(np.isin(names, unnamed), -1 - np.arange(len(names)), groups))
        if groups[-1] == len(groups) - 1:
            return groups
    rows, causes = np.flatnonzero(np.bincount(groups)[groups] > 1), []
    parted, dates = numbered(groups[rows]), date_columns(facts)
    leaders = first_rows(groups)[groups]

    def part(cause: str, labels: Indices) -> None:
        nonlocal parted
        count, parted = parted.max(), numbered(parted * (labels.max() + 1) + labels)
        if parted.max() > count:
            causes.append(cause)

    for header, cells in facts.items():
        if header not in ("sample", "file") and not (cells == cells[leaders]).all():
            column = pd.Series(cells[rows], name=header)
            if header in dates or is_clock(header) or _holds_clocks(column):
                days, seconds = _moments(column)
                part(header, _known_labels(days, parted))
                part(header, _windows(seconds, parted))
            elif header in lab_columns or _can_part(column, parted):
                part(header, _known_labels(column, parted))
    if "file" in facts and scores is not None:
        part("file", _disagreeing_files(facts["file"][rows], names[rows], parted, scores[rows]))
    if causes:
        note(
            f"Rows of one name were kept apart where they differ in: {listed(each_once(causes))}. "
            "If they are scans of one measurement, give `--samples by-name`."
        )
    groups[rows] = len(groups) + parted
    return numbered(groups)


def day_keys(facts: Columns) -> Values:
    """Each row's name and day, as one text. Rows that differ in it are no one measurement."""
    keys = facts["sample"]
    for header in date_columns(facts):
        keys = keys + "\n" + _moments(pd.Series(facts[header], name=header))[0].to_numpy(object)
    return keys


def merged(facts: Columns, samples: Indices) -> Columns:
    """One row a measurement. It has its first scan's time, and all else that its scans say."""
    if samples[-1] == len(samples) - 1:  # they are numbered as they appear, so none repeats
        return dict(facts)
    first, dates = first_rows(samples), date_columns(facts)
    result = {}
    for header, cells in facts.items():
        result[header] = cells[first]
        if (cells == result[header][samples]).all():
            continue
        known = pd.DataFrame({"sample": samples, "cell": cells}).dropna().drop_duplicates()
        if header in dates or _holds_clocks(known["cell"]):
            known = known.drop_duplicates("sample")
        result[header][known["sample"]] = known["cell"]
        several = known[known["sample"].duplicated(keep=False)]
        joined: dict[int, list[str]] = {}
        texts = as_text(several["cell"]).tolist()
        for sample, text in zip(several["sample"].tolist(), texts, strict=True):
            joined.setdefault(sample, []).append(text)
        if joined:
            result[header] = result[header].astype(object)
            result[header][list(joined)] = ["; ".join(own) for own in joined.values()]
    return result


def ranges_within(values: Floats, groups: Indices) -> Floats:
    """For each group, the largest difference among its rows in any column."""
    order, counts = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = counts.cumsum() - counts
    highest, lowest = (end.reduceat(values[order], starts) for end in (np.fmax, np.fmin))
    return np.nan_to_num(highest - lowest).max(axis=1)


def _holds_clocks(column: pd.Series) -> bool:
    first = column.first_valid_index()
    return first is not None and bool(CLOCK.search(str(column[first])))


def _moments(column: pd.Series) -> tuple[pd.Series, Floats]:
    """Each row's day as written, so that no order of day and month is needed; and its time."""
    codes, texts = pd.factorize(as_text(column))
    is_dated = bool(date_columns([column.name]))
    days, seconds = zip(*(_moment(text, is_dated) for text in texts), strict=True)
    return pd.Series(np.array(days, dtype=object)[codes]), np.array(seconds)[codes]


def _moment(text: str, is_dated: bool) -> tuple[str, float]:
    seconds = math.nan
    if re.fullmatch(r"1\d{9}(\.\d+)?", text):  # seconds since 1970
        return "", float(text)
    if re.fullmatch(r"\d{5}\.\d+", text):  # Excel counts days
        text, seconds = text[:5], float(text) % 1 * _SECONDS_A_DAY
    elif clock := CLOCK.search(text):
        hours = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
        text, seconds = CLOCK.sub(" ", text), 3600 * hours + 60 * int(clock[2]) + int(clock[3] or 0)
    elif not is_dated and re.fullmatch(r"[\d.]+", text):  # such as an integration time
        text = ""
    return " ".join(
        word.lstrip("0") or "0" for word in re.findall(r"[^\W_]+", text.casefold())
    ), seconds


def _windows(seconds: Floats, groups: Indices) -> Indices:
    """A group's scans by spells of ten minutes, each from its own first scan."""
    labels = np.zeros(len(groups), dtype=np.intp)
    is_long = ranges_within(seconds[:, None], groups)[groups] > _MOST_SECONDS
    rows = np.flatnonzero(is_long & ~np.isnan(seconds))
    group, start, label = -1, 0.0, 0
    for row in rows[np.lexsort((seconds[rows], groups[rows]))].tolist():
        if groups[row] != group:
            group, start, label = groups[row], seconds[row], 0
        elif seconds[row] - start > _MOST_SECONDS:
            start, label = seconds[row], label + 1
        labels[row] = label
    return labels


def _can_part(column: pd.Series, groups: Indices) -> bool:
    """Whether scans that differ in it are of different things. Readings and counters may differ."""
    if tells_of_the_sample(column.name):
        return True
    if tells_of_the_scan(column.name):
        return False
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1).any():
        return False
    # Whatever its header, a column that runs 1, 2, 3 or a, b, c for several names counts scans.
    texts, places = as_text(column).str.casefold(), pd.Series(groups).groupby(groups).cumcount()
    counts = (places.astype(str), (places + 1).astype(str), (places % 26 + ord("a")).map(chr))
    return groups.max() < 2 or not any((texts == count).all() for count in counts)


def _known_labels(column: pd.Series, groups: Indices) -> Indices:
    """A number for each value. An empty cell has that of the scan before it, or else after it."""
    codes, cells = pd.factorize(column)
    texts = as_text(pd.Series(cells)).str.casefold()
    labels = np.append(np.where(texts == "", np.nan, numbered(texts)), np.nan)[codes]
    if np.isnan(labels).any():
        labels = pd.Series(labels).groupby(groups).ffill().groupby(groups).bfill().to_numpy()
    return numbered(labels)


def _disagreeing_files(files: Values, names: Values, groups: Indices, scores: Floats) -> Indices:
    """Each row's file, where the files cannot be taken to hold scans of one sample; else 0."""
    table = pd.DataFrame({"file": files, "name": names, "group": groups})
    # A file that is named after its sample was tied to it by a lab sheet or a pattern.
    pairs = table.drop_duplicates(["file", "name"])
    own = [f for f, n in zip(pairs["file"], pairs["name"], strict=True) if _is_named_after(f, n)]
    is_table = ~table["file"].isin(set(own) - set(pairs["file"][pairs["file"].duplicated()]))
    is_shared = table["file"].where(is_table).groupby(groups).transform("nunique") > 1
    rows, labels = np.flatnonzero(is_shared & is_table), np.zeros(len(groups), dtype=np.intp)
    if not len(rows):
        return labels
    file, group = numbered(files[rows]), numbered(groups[rows])
    cells = numbered(group * (file.max() + 1) + file)
    means, first = sample_means(scores[rows], cells), first_rows(cells)
    agrees = ranges_within(means, group[first]) <= 1
    sets = linked(file, group)[first]
    for members in pd.Series(sets).groupby(sets).indices.values():
        shared = group[first][members]
        if not _hold_the_same_samples(means[members], numbered(shared), agrees[np.unique(shared)]):
            agrees[shared] = False
    labels[rows] = np.where(agrees[group], 0, file + 1)
    return labels


def _is_named_after(file: str, name: str) -> bool:
    return file.rpartition("/")[2].casefold().startswith(name.rpartition(" / ")[2].casefold())


def _hold_the_same_samples(means: Floats, groups: Indices, agrees: Mask) -> bool:
    """Most names must agree, and better than the samples would if they were paired by chance."""
    if agrees.mean() < _AGREEING:
        return False
    if len(agrees) < 3:
        return True
    means = np.nan_to_num(means)
    within = np.square(means - sample_means(means, groups)[groups]).sum() / (
        len(means) - len(agrees)
    )
    return within <= means.var(axis=0, ddof=1).sum() / 3
