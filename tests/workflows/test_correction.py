"""A correction's own error."""

import numpy as np
import pandas as pd
import pytest

from overtone import Spectra
from overtone.workflows.correction import fit_correction


@pytest.mark.parametrize("kind", ["bias", "slope"])
def test_its_error_is_that_of_a_line_refitted_without_each_sample(kind):
    random = np.random.default_rng(0)
    samples, predicted = random.integers(3, 15, 40), random.normal(1e4, 1, 40)
    reference = 1.3 * predicted + random.normal(0, 0.2, 40)
    names = [f"S{row}" for row in range(40)]
    columns = {"reference": reference, "predicted": predicted, "likely_sample": samples}
    table = pd.DataFrame({"sample": names, "flag": "", **columns})
    misses = []
    for row, sample in enumerate(samples):
        x, y = predicted[samples != sample], reference[samples != sample]
        line = np.polyfit(x, y, 1) if kind == "slope" else [1, np.mean(y - x)]
        misses.append(np.polyval(line, predicted[row]) - reference[row])
    spectra = Spectra(random.random((40, 5)), range(5), {"sample": names})
    found = fit_correction(table, kind, spectra).cv
    assert found.rmse == pytest.approx(np.sqrt(np.mean(np.square(misses))), rel=1e-8)
    assert found.bias == pytest.approx(np.mean(misses), abs=1e-8)
