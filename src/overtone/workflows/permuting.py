"""A calibration's permutation tests."""

from dataclasses import replace
from functools import partial

import numpy as np

from overtone import resources
from overtone.assessment.folds import make_folds
from overtone.assessment.permutation import Permutation, Shuffler, shuffled_scores
from overtone.assessment.validator import out_of_fold
from overtone.data.spectra import first_rows, sample_means
from overtone.data.training import Training
from overtone.methods.chain import Chain
from overtone.options.rules import is_splitter
from overtone.workflows.calibrate import Calibrated
from overtone.workflows.study import Study


def with_permutations(result: Calibrated) -> Calibrated:
    options = result.options
    if not options.permutations:
        return result
    test = partial(permutation_test, count=options.permutations, cv=options.cv)
    with resources.using(options.jobs, options.cluster):
        fits = [replace(fit, permutation=test(fit.study, fit.trial.chain)) for fit in result.fits]
    return replace(result, fits=tuple(fits))


def permutation_test(study: Study, chain: Chain, count: int, cv: object = None) -> Permutation:
    """`cv` is any splitter that was given, of which the study keeps only the number of folds."""
    measurements = study.calibration.measurements

    def score(data: Training) -> float:
        # Folds are balanced by lab value. Kept as they are, they would favour the true values.
        folds = make_folds(data, cv if is_splitter(cv) else study.design.cv, study.seed)
        outputs = sample_means(out_of_fold(chain, data, folds), measurements)
        reference = data.y[first_rows(measurements)]
        if data.is_classes:
            return float(np.mean(outputs.argmax(axis=1) == reference))
        return float(np.sqrt(np.mean((outputs[:, 0] - reference) ** 2)))

    shuffler = Shuffler(study.data, study.data.groups, None)
    if study.design.group:
        shuffler = Shuffler(study.data, study.likely_samples, study.data.groups)
    shuffled = shuffled_scores(score, shuffler, count, study.seed)
    return Permutation(score(study.data), shuffled, bool(study.classes))
