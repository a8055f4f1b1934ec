"""What new samples call for: nothing, a correction, an update, or first more lab values."""

from typing import Literal

import numpy as np
import pandas as pd

from overtone.assessment.acceptance import ClassTests, QuantityTests
from overtone.data.kin import FEWEST_SAMPLES, stem
from overtone.data.spectra import Spectra
from overtone.errors import TooLittleError
from overtone.runtime.target import QuantityTarget, Target
from overtone.workflows.correction import fit_correction, is_worth_saving

Remedy = Literal["bias", "slope", "update", "pick"]

_MOST_LEFT_OUT = 0.2  # of the samples: more foreign or suspect ones are a change, and no mishap
_ABOUT_AS_GOOD = (1.2, 1.5)  # times the calibration's error, for many samples and for few
_FEWEST_TO_PICK_FROM = 5


def remedy_for(
    target: Target,
    everything: pd.DataFrame,
    trusted: pd.DataFrame,
    tests: QuantityTests | ClassTests,
    spectra: Spectra,
) -> Remedy | None:
    """From all the measurements, those whose lab values are not suspect, and the tests of those."""
    if not target.grade.usable:
        return None
    known = everything["reference"].count()
    # A correction learns nothing from these, and gives a foreign sample no value either.
    if many_foreign(target, everything) or _are_many(known - len(trusted), known):
        return update_or_pick(everything, trusted["likely_sample"].nunique())
    if not tests.failed:
        return None
    if isinstance(target, QuantityTarget) and isinstance(tests, QuantityTests):
        kinds: list[Remedy] = ["slope", "bias"] if "slope" in tests.failed else ["bias", "slope"]
        for kind in kinds:
            if "skill" not in tests.failed and _mends(kind, target, trusted, tests, spectra):
                return kind
    return update_or_pick(everything, tests.samples)


def many_foreign(target: Target, everything: pd.DataFrame) -> int:
    """How many measurements get no value, or 0 if they are only a few."""
    count = 0 if target.answers_foreign else everything["flag"].str.startswith("foreign").sum()
    return count if _are_many(count, len(everything)) else 0


def _are_many(count: int, total: int) -> bool:
    return count > max(2, _MOST_LEFT_OUT * total)


def _mends(
    kind: str, target: QuantityTarget, table: pd.DataFrame, tests: QuantityTests, spectra: Spectra
) -> bool:
    """Whether a correction would be saved, with a held-out error about as low as the model's."""
    try:
        correction = fit_correction(table, kind, spectra)
    except TooLittleError:
        return False
    expected = target.evidence.expected
    allowed = np.clip(tests.sep_limit / max(expected.sep, 1e-300), *_ABOUT_AS_GOOD) * expected.rmse
    return is_worth_saving(correction, tests) and correction.cv.rmse <= allowed


def update_or_pick(everything: pd.DataFrame, with_values: int) -> Remedy | None:
    """Too few lab values teach little, so more come first if there are samples to choose from."""
    without = everything[everything["reference"].isna()]
    if with_values < FEWEST_SAMPLES and _new_samples(without) >= _FEWEST_TO_PICK_FROM:
        return "pick"
    return "update" if with_values else None


def pick_count(everything: pd.DataFrame) -> int:
    """Ten, or fewer from few samples, since some may be passed over."""
    return min(FEWEST_SAMPLES, 2 * _new_samples(everything) // 3)


def _new_samples(table: pd.DataFrame) -> int:
    names = table["sample"][~table["seen"]]
    stems = names.map(stem).nunique()  # which is too few where the names only count samples
    return stems if stems >= _FEWEST_TO_PICK_FROM else names.nunique()
