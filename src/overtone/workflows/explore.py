"""A look at spectra and lab values, before anything is fitted to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Values
from overtone.assessment.domain import FittedDomain, fit_domain
from overtone.assessment.joins import detector_joins
from overtone.assessment.suspects import SUSPECT_DISTANCE
from overtone.data.axis import ranges
from overtone.data.kin import FEWEST_SAMPLES, kinship, note_kinship
from overtone.data.lab_values import lab_values
from overtone.data.samples import measurements
from overtone.data.spectra import (
    Spectra,
    as_text,
    first_rows,
    numbered,
    sample_means,
)
from overtone.data.training import Training, linked, spectrum_prints
from overtone.engines.pca import Principal, principal
from overtone.errors import OvertoneError
from overtone.notes import collected_notes
from overtone.options.jobs import ExploreOptions
from overtone.runtime.loading import opened
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.workflows import quality
from overtone.workflows.picking import Picks, pick_samples

_MOST_CLASSES = 20  # a column with more holds names or notes
_DATE = r"\d+[-/.]\d+[-/.]\d+"
_MOST_ROWS = 2000  # more would not change the leading components
_DISAGREEING = 4  # times the usual difference between scans


@dataclass(frozen=True)
class Repeats:
    """How well the scans of one sample agree, as standard deviations over the axis."""

    samples: int
    usual: float
    limit: float
    between_samples: float | None
    disagreeing: list[str]


@dataclass(frozen=True)
class Outlier:
    sample: str
    distance: float


@dataclass(frozen=True)
class Spread:
    """Of a column of numbers."""

    samples: int
    least: float
    median: float
    most: float
    sd: float


@dataclass(frozen=True)
class Counts:
    """Of a column of labels."""

    samples: int
    classes: dict[str, int]


@dataclass(frozen=True, eq=False, repr=False)
class Explored:
    spectra: Spectra
    options: ExploreOptions
    made: Provenance
    columns: dict[str, Values]  # of lab values, with one entry a sample
    colours: dict[str, Values]  # with one entry a spectrum
    faults: list[str]  # in the columns
    pca: Principal  # of the samples' mean spectra, as measured
    noise: Floats  # at each axis point
    noisy: list[tuple[float, float]]
    saturated: list[tuple[float, float]]
    detector_steps: list[float]  # the last position before each
    scan_differences: pd.Series  # among each measurement's scans, by its name
    repeats: Repeats | None
    duplicates: list[list[str]]
    domain: FittedDomain | None  # None if the samples are too few to tell an outlier
    outliers: list[Outlier]
    picks: Picks | None  # for wet chemistry
    model: Model | None  # for which they were picked

    @property
    def chosen(self) -> list[str]:
        """The names of the picked samples, in order."""
        return [one.sample for one in self.picks.chosen] if self.picks else []

    @property
    def explained(self) -> Floats:
        """Each principal component's share of the variance, of shape (n_components,)."""
        return self.pca.variances / (self.pca.total_variance or 1)

    @cached_property
    def summaries(self) -> dict[str, Spread | Counts]:
        """For each column of lab values, its spread or the counts of its classes."""
        return {name: _summary(values) for name, values in self.columns.items()}


def run_exploration(spectra: Spectra, options: ExploreOptions) -> Explored:
    if options.model is not None and not options.pick:
        raise OvertoneError(
            "`--model` serves to pick samples for it. Say how many with `--pick N`."
        )
    model = None if options.model is None else opened(options.model)
    if model:
        model.intake.aligned(spectra[:1])  # which refuses spectra that it cannot take
    X, axis, names, samples = spectra.values, spectra.axis, spectra.names, spectra.samples
    sample_names = names[first_rows(samples)]
    prints = spectrum_prints(X)
    copies, means = numbered(prints), X if len(sample_names) == len(X) else sample_means(X, samples)
    with collected_notes() as notes:
        columns, faults = _lab_columns(spectra)
        kin, scans = (
            kinship(spectra, samples, None),
            measurements(spectra.facts(), spectra.sample_rule),
        )
        note_kinship(kin, samples)
        colours = _colours(spectra, list(options.colour), columns)
        groups, domain, far = linked(kin.families, copies), None, np.zeros(len(means))
        if groups.max() + 1 >= FEWEST_SAMPLES:
            domain = fit_domain(Training(X, np.zeros(len(X)), axis, samples, groups), 0)
            np.maximum.at(far, samples, domain.distances)
        is_outlying, count = far > SUSPECT_DISTANCE, options.pick
        outlying_scans = is_outlying[samples]
        picks = (
            pick_samples(spectra, prints, groups, outlying_scans, count, model) if count else None
        )

    outlying = np.argsort(-far, kind="stable")[: is_outlying.sum()]
    noise, noisy = quality.noise(_some(X), axis)
    saturated = quality.saturated(X, spectra.signal, noisy)
    scatter = quality.scan_differences(X, scans)
    twins = pd.Series(names)[np.bincount(copies)[copies] > 1]
    return Explored(
        spectra=spectra,
        options=options,
        made=Provenance.now([spectra], notes),
        columns=columns,
        colours=colours,
        faults=faults,
        pca=principal(_some(means), 3, precise=False),
        noise=noise,
        noisy=ranges(axis, noisy & ~saturated),
        saturated=ranges(axis, saturated),
        detector_steps=axis[detector_joins(X, axis)].tolist(),
        scan_differences=pd.Series(scatter, names[first_rows(scans)]),
        repeats=_repeats(scatter, means, names[first_rows(scans)]),
        duplicates=twins.groupby(copies[twins.index]).agg(list).tolist(),
        domain=domain,
        outliers=[Outlier(sample_names[i], float(far[i])) for i in outlying],
        picks=picks,
        model=model,
    )


def _some(X: Floats) -> Floats:
    return X[:: -(-len(X) // _MOST_ROWS)]


def _lab_columns(spectra: Spectra) -> tuple[dict[str, Values], list[str]]:
    """Each column that a model could aim at, with one value a sample; and what is amiss in any."""
    columns, faults, samples = {}, [], spectra.samples
    repeated = (np.bincount(samples) > 1).sum()
    for name in map(str, spectra.table.columns[1:]):
        texts = as_text(spectra.column(name))
        varying = (texts.where(texts != "").groupby(samples).nunique() > 1).sum()
        # Such a column tells of the scans, as their number or date does.
        if 2 * varying > repeated or texts.str.match(_DATE).mean() > 0.5:
            continue
        try:
            lab = lab_values(spectra, name)
        except OvertoneError as fault:
            faults.append(str(fault))
            continue
        kinds = len(set(lab.values[lab.known]))
        if kinds > 1 and not (lab.is_classes and kinds > _MOST_CLASSES):
            columns[name] = lab.values[first_rows(samples)]
    return columns, faults


def _colours(spectra: Spectra, asked: list[str], columns: dict[str, Values]) -> dict[str, Values]:
    """One number or label a spectrum, for each column."""
    colours = {}
    for name in asked or sorted(columns, key=lambda name: columns[name].dtype == object)[:1]:
        column = spectra.column(name)
        if column.name in columns:
            values = columns[str(column.name)][spectra.samples]
        elif pd.api.types.is_numeric_dtype(column) and column.notna().any():
            values = column.to_numpy(float)
        else:
            values = as_text(column).to_numpy(object)
        if values.dtype == object and len(set(values)) > _MOST_CLASSES + 1:
            # Too many for a legend, as dates are: the shade shows their order in the data.
            name = f"{column.name}, in order of appearance"
            colours[name] = np.where(values == "", np.nan, numbered(values) + 1.0)
        else:
            colours[str(column.name)] = values
    return colours


def _summary(values: Values) -> Spread | Counts:
    if values.dtype == object:
        counts = pd.Series(values[values != ""]).value_counts()
        return Counts(int(counts.sum()), counts.to_dict())
    known = values[~np.isnan(values)]
    return Spread(len(known), known.min(), float(np.median(known)), known.max(), known.std(ddof=1))


def _repeats(scatter: Floats, means: Floats, names: Values) -> Repeats | None:
    if np.isnan(scatter).all():
        return None
    usual = float(np.nanmedian(scatter))
    limit = _DISAGREEING * usual or np.inf
    between = np.sqrt(means.var(axis=0, ddof=1).mean()) if len(means) > 1 else None
    return Repeats(
        int(np.isfinite(scatter).sum()), usual, limit, between, names[scatter > limit].tolist()
    )
