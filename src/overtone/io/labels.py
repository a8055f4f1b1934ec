"""Whether `NA` or `-` is a label, as for North America or a negative result, or means no value."""

import re

import pandas as pd

from overtone.arrays import Values
from overtone.data.cells import CENSORED, DOUBTFUL, NUMBER, WITH_UNIT
from overtone.data.dates import DATE
from overtone.data.spectra import as_text

_SHORT_CODE = re.compile(r".{1,2}|[^a-z]{3}")  # EU, B, +++ or USA, but no word such as yes
_NO_LABEL = (NUMBER.fullmatch, CENSORED.fullmatch, WITH_UNIT.match, DATE.search)


def without_blanks(column: pd.Series, samples: Values) -> pd.Series:
    """With `NA` and `-` emptied unless they are labels. It needs the whole of a column."""
    if not (doubtful := column.isin(DOUBTFUL).to_numpy()).any():
        return column
    texts = as_text(column).set_axis(samples)
    others = texts[~doubtful & (texts != "")]
    marks = texts[doubtful]
    blanks = [mark for mark in set(marks) if not _is_label(marks[marks == mark], others)]
    column = column.where(~column.isin(blanks), None)
    return column.astype(float) if all(isinstance(c, float) for c in column.dropna()) else column


def _is_label(marks: pd.Series, others: pd.Series) -> bool:
    """Both are indexed by sample."""
    sizes = others.str.normalize("NFC").value_counts()
    labels = sizes[[not any(test(text) for test in _NO_LABEL) for text in sizes.index]]
    if 2 * labels.sum() <= len(others):
        return False
    # Where a label stands beside only one of its sample's rows, the mark fills the other rows.
    is_filler = marks.index.isin(others.index.drop_duplicates(keep=False)).mean() > 0.5
    if is_filler and "+" not in labels:
        return False
    if all(map(_SHORT_CODE.fullmatch, labels.index)):
        return True
    # Remarks and slips of the pen are no classes to compare with.
    classes = labels[labels > max(1, labels.max() / 20)]
    return 2 * classes.sum() > len(others) and len(marks) >= max(2, classes.min() / 2)
