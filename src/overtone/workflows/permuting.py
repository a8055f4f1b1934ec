"""A calibration's permutation tests."""

from dataclasses import replace
from functools import partial

import numpy as np

from overtone.assessment.permutation import Permutation, Shuffler, shuffled_scores
from overtone.assessment.validator import out_of_fold, split_outputs
from overtone.data.spectra import sample_means
from overtone.data.training import Training
from overtone.methods.chain import Chain
from overtone.options.rules import is_splitter
from overtone.runtime.fitting import are_unplaced
from overtone.workflows.calibrate import Calibrated
from overtone.workflows.splitters import folds_and_uses
from overtone.workflows.study import Study


def with_permutations(result: Calibrated) -> Calibrated:
    options = result.options
    if not options.permutations:
        return result
    test = partial(permutation_test, count=options.permutations, cv=options.cv)
    fits = [replace(fit, permutation=test(fit.study, fit.trial.chain)) for fit in result.fits]
    return replace(result, fits=tuple(fits))


def permutation_test(study: Study, chain: Chain, count: int, cv: object = None) -> Permutation:
    """`cv` is any splitter that was given, of which the study keeps only the number of folds."""

    def score(data: Training) -> float:
        # Folds are balanced by lab value. Kept as they are, they would favour the true values.
        folds, uses = folds_and_uses(data, cv if is_splitter(cv) else study.design.cv, study.seed)
        own = replace(study, uses=uses)
        if uses is None:
            by_scan = out_of_fold(chain, data, folds)
        else:
            by_scan = split_outputs(chain, data, uses)[:, :-1]
        outputs, reference = sample_means(by_scan, own.tests[1]), data.y[own.tested]
        if data.is_classes:
            return float(np.mean((outputs.argmax(axis=1) == reference) & ~are_unplaced(outputs)))
        return float(np.sqrt(np.mean((outputs[:, 0] - reference) ** 2)))

    shuffler = Shuffler(study.data, study.data.groups, None)
    if study.design.group:
        shuffler = Shuffler(study.data, study.likely_samples, study.data.groups)
    shuffled = shuffled_scores(score, shuffler, count, study.seed, chain.memory(study.data))
    return Permutation(score(study.data), shuffled, bool(study.classes))
