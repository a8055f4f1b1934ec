"""What reviewers ask to see of a fitted chain: components, ROC curves and the acceptance plot."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from sklearn.base import clone

from overtone.arrays import Floats
from overtone.data.labelled import Labelled
from overtone.data.spectra import sample_means
from overtone.estimator.scores import Projecting
from overtone.methods.building import build
from overtone.methods.chain import Steps
from overtone.methods.table import PLAIN_PLS
from overtone.models.simca import DDSIMCA
from overtone.runtime.domain import Conformity
from overtone.runtime.operations import Composition
from overtone.workflows.evaluation import Trial
from overtone.workflows.study import Study

_SAMPLE_COLUMNS = ["sample", "set", "reference"]


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics:
    """The latent variables of a chain's last PLS, PCR or PCA step, as fitted to all samples.

    Attributes
    ----------
    chain : str
        The steps up to that one.
    is_stand_in : bool
        The method blends many models, so these are of PLS after its leading preprocessing.
    scores : DataFrame of shape (n_samples, 3 + n_components)
        `sample`, `set` (calibration or test), `reference`, and components 1, 2 and so on. After
        OPLS one more column, `orthogonal`, has the score on the first component that was removed.
    loadings : DataFrame of shape (n_points, n_components)
        Its index is the axis that reaches the step.
    weights : DataFrame of shape (n_points, n_components), or None
        Those of PLS.
    variables : DataFrame with n_points rows
        `coefficient` (the regression vector), `selectivity_ratio` and `vip`, as far as the step has
        them. With classes there is a column for each, such as `coefficient lean`.
    by_rank : DataFrame with a row for each rank tried
        Each component's share of `x_variance` and `y_variance`; `rmsec`; and `rmsecv` if that chose
        the rank. That error is an inner one, and flatters.
    unit : str or None
        That of the axis.
    is_spectral : bool
        Whether the points are still those of a spectrum, and not an earlier step's scores.
    """

    chain: str
    is_stand_in: bool
    scores: pd.DataFrame
    loadings: pd.DataFrame
    weights: pd.DataFrame | None
    variables: pd.DataFrame
    by_rank: pd.DataFrame
    unit: str | None
    is_spectral: bool

    def __repr__(self) -> str:
        return f"<Diagnostics of {self.chain}: scores, loadings, weights, variables, by_rank>"


def diagnostics_of(study: Study, trial: Trial) -> Diagnostics | None:
    steps, is_stand_in = trial.chain.fitted_steps(), trial.chain.final_step.blends
    if is_stand_in:
        steps = _with_plain_pls(steps, study)
    while steps and not isinstance(steps[-1][1], Projecting):
        steps = steps[:-1]
    if not steps:
        return None
    *before, step = (step for _, step in steps)
    assert isinstance(step, Projecting)
    axis, unit = study.data.axis, study.data.unit
    if before:
        axis, unit = before[-1].axis_, before[-1].unit_
    ranks, points = range(1, step.x_loadings_.shape[1] + 1), pd.Index(axis, name="axis")
    weights = getattr(step, "x_weights_", None)
    scores = _by_sample(study, trial, steps[:-1], step.transform, list(ranks))
    if before and (aside := before[-1].set_aside()):
        first = _by_sample(study, trial, steps[:-2], lambda X: aside(X)[:, :1], ["orthogonal"])
        scores["orthogonal"] = first["orthogonal"]
    return Diagnostics(
        chain="+".join(text for text, _ in steps),
        is_stand_in=is_stand_in,
        scores=scores,
        loadings=pd.DataFrame(step.x_loadings_, points, ranks),
        weights=None if weights is None else pd.DataFrame(weights, points, ranks),
        variables=pd.DataFrame(_variables(step, study.classes), points),
        by_rank=_by_rank(step),
        unit=unit,
        is_spectral=all(one.keeps_axis for one in before),
    )


def _with_plain_pls(steps: Steps, study: Study) -> Steps:
    *before, (_, blend) = steps
    data = study.data
    for _, step in before:
        data = step.pass_on(data)
    plain = build(
        blend.leading_preprocessing() or PLAIN_PLS, classes=data.is_classes, seed=study.seed
    )
    return [*before, *clone(plain).fit_to(data).fitted_steps()]


def _variables(step: Projecting, classes: tuple[str, ...]) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    for name, attribute in (("coefficient", "coef_"), ("selectivity_ratio", "selectivity_ratio_")):
        rows = getattr(step, attribute, ())[: len(classes) or 1]  # PLS2 has other targets after it
        names = [name] if len(rows) == 1 else [f"{name} {label}" for label in classes]
        columns |= dict(zip(names, rows, strict=False))
    return columns | ({"vip": step.vip_} if hasattr(step, "vip_") else {})


def _by_rank(step: Projecting) -> pd.DataFrame:
    attributes = {
        "x_variance": "explained_variance_ratio_",
        "y_variance": "y_explained_variance_ratio_",
        "rmsec": "rmsec_by_rank_",
        "rmsecv": "rmsecv_by_rank_",
    }
    found = {name: getattr(step, attribute, ()) for name, attribute in attributes.items()}
    table = pd.DataFrame({name: pd.Series(values) for name, values in found.items() if len(values)})
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))


def _by_sample(
    study: Study, trial: Trial, steps: Steps, measure: Callable[[Floats], Floats], names: list
) -> pd.DataFrame:
    """What is measured of the spectra after these steps, with each sample's scans averaged."""
    prepared = Composition(tuple(step.operation_ for _, step in steps))
    parts = filter(None, (study.calibration, study.test))
    values = [_means(part, trial, lambda X: measure(prepared.in_chunks(X))) for part in parts]
    return _beside(trial.predictions.query("set != 'cv'"), values, names)


def _means(part: Labelled, trial: Trial, measure: Callable[[Floats], Floats]) -> Floats:
    by_scan = np.asarray(measure(trial.intake.aligned(part.spectra)[0]))
    return sample_means(by_scan, part.measurements)


def _beside(predictions: pd.DataFrame, values: list[Floats], names: list) -> pd.DataFrame:
    samples = predictions[_SAMPLE_COLUMNS].reset_index(drop=True)
    return pd.concat([samples, pd.DataFrame(np.vstack(values), columns=names)], axis=1)


def held_out_scores(study: Study, trial: Trial) -> pd.DataFrame:
    """`sample`, `set` (cv or test), `reference`, and then a column for each class."""
    scores = [sample_means(trial.tests[:, :-1], study.tests[1])]
    if study.test:
        scores.append(_means(study.test, trial, trial.chain.operation_.in_chunks))
    return _beside(trial.predictions.query("set != 'calibration'"), scores, list(study.classes))


def roc_curves(study: Study, trial: Trial) -> pd.DataFrame:
    """Each class against the rest, by the lead of its score, which is what decides a sample."""
    from sklearn.metrics import auc, roc_curve  # slow to import, and only for classes

    table, rows = held_out_scores(study, trial), []
    sets, reference = table.iloc[:, 1].to_numpy(), table.iloc[:, 2].to_numpy()
    scores = table.iloc[:, len(_SAMPLE_COLUMNS) :].to_numpy()
    for part in dict.fromkeys(sets):
        for place, label in enumerate(study.classes):
            own, is_member = scores[sets == part], reference[sets == part] == label
            if 0 < is_member.sum() < len(own):
                leads = own[:, place] - np.delete(own, place, axis=1).max(axis=1)
                false, true, cuts = roc_curve(is_member, np.nan_to_num(leads, nan=-1e300))
                area = auc(false, true)
                rows += [(part, label, *at, area) for at in zip(cuts, false, true, strict=True)]
    columns = ["set", "class", "threshold", "false_positive_rate", "sensitivity", "auc"]
    return pd.DataFrame(rows, columns=columns)


def acceptance_of(study: Study, trial: Trial) -> tuple[pd.DataFrame, Floats] | None:
    """Each sample's h/h0 and q/q0, and the values at which the limit meets those two axes."""
    *steps, (_, model) = trial.chain.fitted_steps()
    if not isinstance(model, DDSIMCA):
        return None
    conformity, names = cast(Conformity, model.operation_), ["score_distance", "residual_distance"]
    table = _by_sample(
        study, trial, steps, lambda X: conformity.subspace.terms(X)[:, :2] / model.scales_, names
    )
    limits = 1 / (conformity.weights * model.scales_)
    return table.assign(accepted=table[names] @ (1 / limits) <= 1), limits
