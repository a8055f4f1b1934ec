"""A finished calibration: all that is needed to predict, and the record of how it was made."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Floats, Indices, Mask, Values
from overtone.data.frames import as_spectra
from overtone.data.samples import measurements, merged
from overtone.data.spectra import Spectra
from overtone.data.written import as_written
from overtone.errors import OvertoneError, each_once, listed
from overtone.files import PathLike, check_output
from overtone.notes import collected_notes, note
from overtone.options.base import NOTHING
from overtone.options.docstrings import describing
from overtone.options.jobs import PredictOptions
from overtone.options.reading import BY_ROW
from overtone.options.recipe import Recipe
from overtone.parallel import spread
from overtone.runtime.archive import write_archive
from overtone.runtime.derived import Derived
from overtone.runtime.flags import worst_flags
from overtone.runtime.intake import Intake, Predictor
from overtone.runtime.limits import specifications, target_named
from overtone.runtime.operations import CHUNK_CELLS
from overtone.runtime.provenance import Ancestor, Provenance
from overtone.runtime.record import Record, digest, encode, is_only_data
from overtone.runtime.scopes import method_of, recipe_for
from overtone.runtime.target import Target, scans_to_use

SHORT_FINGERPRINT = 12  # characters, by which a result names its model
RESULT_COLUMNS = {"lower", "upper", "probability", "specification", "flag", "distance", "scans"}
OWN_COLUMNS = {"sample", *RESULT_COLUMNS, "file", "model"}


class Scans(NamedTuple):
    """What is kept of spectra once a model has measured them."""

    facts: Columns
    measured: list[Floats]
    rule: str | None = None  # what the user said is one sample
    place: Callable[[int], str] | None = None  # where a row came from
    written: Columns | None = None  # the facts as their file has them, to hand back


@dataclass(frozen=True, eq=False, repr=False)
class Model(Record):
    """All that is needed to predict, and the record of how it was made. `load` returns one.

    Attributes
    ----------
    axis : ndarray of shape (n_points,)
        The calibration's axis, to which new spectra are matched.
    unit, signal : str or None
        Such as "nm" and "absorbance", if the spectra stated them.
    probe : ndarray of shape (n_points,)
        The mean calibration spectrum.
    targets : tuple of Target
        Each has a `name`, `unit`, `classes`, `specification`, `grade` and `evidence`.
    derived : tuple of Derived
        The values that are computed from the targets.
    uncalibrated : dict
        For each value that was asked for and is absent, the reason.
    recipe : Recipe
        The options that shaped it.
    made : Provenance
        Its `date`, `files`, `versions`, `notes` and `history`.
    """

    axis: Floats
    unit: str | None
    signal: str | None
    probe: Floats  # the mean calibration spectrum
    targets: tuple[Target, ...]
    recipe: Recipe
    made: Provenance
    derived: tuple[Derived, ...] = ()
    uncalibrated: dict[str, str] = field(default_factory=dict)  # asked for, with why it is absent

    def __repr__(self) -> str:
        return f"<Model of {listed(target.name for target in self.targets)}>"

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 of all that decides its answers, whenever and wherever it was made."""
        if self.made.first_fingerprint:
            return self.made.first_fingerprint
        arrays: list[Values] = []
        tree = encode((self.axis, self.unit, self.signal, self.probe, self.reported), arrays)
        return digest(tree, arrays)

    @property
    def names(self) -> list[str]:
        """Of its targets."""
        return [target.name for target in self.targets]

    @property
    def reported(self) -> tuple[Target | Derived, ...]:
        """All that `predict` gives a value of."""
        return (*self.targets, *self.derived)

    def inputs_of(self, one: Target | Derived) -> list[Target]:
        """The targets on which a value rests."""
        return list(map(self.target, one.inputs)) if isinstance(one, Derived) else [one]

    def is_usable(self, one: Target | Derived) -> bool:
        """Whether a target, or every target of a derived value, is fit for some use."""
        return all(target.grade.usable for target in self.inputs_of(one))

    @property
    def is_all_usable(self) -> bool:
        """Whether all that was asked for was calibrated, and is usable."""
        return all(map(self.is_usable, self.targets)) and not self.uncalibrated

    @cached_property
    def warnings(self) -> list[str]:
        """What must be said beside every prediction."""
        return [
            f"The calibration of {one.name} is not usable. Do not rely on it; no result of it is "
            "marked in."
            for one in self.reported
            if not self.is_usable(one)
        ]

    @cached_property
    def intake(self) -> Intake:
        """What matches new spectra to its axis."""
        predictors = [
            Predictor(t.name, t.operation, t.error, needs_all=bool(t.domain.entry.operations))
            for t in self.targets
        ]
        return Intake(
            self.axis, self.unit, self.signal, self.probe, tuple(predictors), self.made.extraction
        )

    def target(self, name: str | None = None) -> Target:
        """A target by name, which may be left out if there is only one."""
        by_name = {target.name: target for target in self.targets}
        return by_name[target_named(name, by_name)]

    def method(self, target: Target) -> str:
        """A target's chain, written out."""
        return str(method_of(self.recipe, target.name))

    def only(self, target: Target) -> "Model":
        """The model of one of its targets."""
        if len(self.reported) == 1 and not self.uncalibrated:
            return self
        made, recipe = replace(self.made, first_fingerprint=""), recipe_for(self.recipe, [target])
        return replace(
            self, targets=(target,), derived=(), uncalibrated={}, recipe=recipe, made=made
        )

    def specified(self, limits: str | Iterable[str]) -> "Model":
        """A copy with specification limits, in place of those targets' own.

        Parameters
        ----------
        limits : str or list of str
            Such as "ph>=4.5". "none" takes away those of every target.

        Returns
        -------
        Model
            It records this one as its parent.
        """
        texts = Recipe(spec=cast(Sequence[str], limits)).spec  # checked as calibrate checks them
        found = specifications(texts, {t.name: t.classes for t in self.reported})
        changed = [
            replace(t, specification=found.get(t.name, t.specification)) for t in self.reported
        ]
        with collected_notes() as notes:
            for old, new in zip(self.reported, changed, strict=True):
                old.specification.note_dropped(new.specification, old.name)
        before, after = (
            ", ".join(recipe_for(self.recipe, own).spec) or NOTHING
            for own in (self.reported, changed)
        )
        done = f'Changed the limits from "{before}" to "{after}"'
        return self.successor(done, changed, Provenance.now(notes=notes))

    def successor(
        self, done: str, changed: Sequence[Target | Derived], work: Provenance
    ) -> "Model":
        """With `changed` in place of their namesakes. It records its parent, and the `work`."""
        by_name = {one.name: one for one in (*self.reported, *changed)}
        made = replace(
            self.made,
            date=work.date,
            versions=work.versions,
            files=each_once(self.made.files + work.files),
            notes=each_once(self.made.notes + work.notes),
            history=self.lineage(done),
            first_fingerprint="",
        )
        return replace(
            self,
            targets=tuple(one for one in by_name.values() if isinstance(one, Target)),
            derived=tuple(one for one in by_name.values() if isinstance(one, Derived)),
            recipe=recipe_for(self.recipe, list(by_name.values())),
            made=made,
        )

    def lineage(self, done: str) -> tuple[Ancestor, ...]:
        """The history of a model that is made from this one."""
        return (*self.made.history, Ancestor(self.fingerprint, self.made.date, done))

    @describing(PredictOptions)
    def predict(
        self,
        spectra: Spectra | pd.DataFrame,
        *,
        per_scan: bool = False,
        force: bool = False,
        probabilities: bool = False,
    ) -> pd.DataFrame:
        """Predicts each sample, with its scans' predictions averaged.

        Parameters
        ----------
        spectra : Spectra or DataFrame
            Their axis is matched to the model's.

        Returns
        -------
        DataFrame with a row for each sample, in input order
            `sample`, the target, `lower` and `upper` (95%) or `probability`, `flag`, `distance`
            (1 is the limit) and `scans`; then the sample's own facts, its `file`, and the start
            of the `model`'s fingerprint.
        """
        options = PredictOptions(per_scan=per_scan, force=force, probabilities=probabilities)
        return pd.DataFrame(self.tabulate(self.scans_of(as_spectra(spectra)), options))

    def scans_of(self, spectra: Spectra) -> Scans:
        """The first half of `predict`, after which the spectra are no longer needed."""
        measured = self.measure(*self.intake.aligned(spectra))
        facts = spectra.facts()
        written = facts | as_written(spectra, without=self.lab_columns(facts))
        return Scans(facts, measured, spectra.sample_rule, spectra.place, written)

    def measurements_of(self, scans: Scans, options: PredictOptions) -> Indices:
        """Each scan's row in `predict`'s table."""
        rule = BY_ROW if options.per_scan else scans.rule
        return measurements(
            scans.facts, rule, self.agreement_scores(scans.measured), self.lab_columns(scans.facts)
        )

    def lab_columns(self, headers: Iterable[str]) -> list[str]:
        """Those that hold lab values of its targets."""
        names = {target.name.casefold() for target in self.targets}
        return [header for header in headers if header.casefold() in names]

    def agreement_scores(self, measured: list[Floats]) -> Floats:
        """The outputs, in units of the difference that two scans of one sample may show."""
        allowed = (target.allowed_difference or 1e-300 for target in self.targets)
        return np.hstack([own[:, :-2] / unit for own, unit in zip(measured, allowed, strict=True)])

    def tabulate(self, scans: Scans, options: PredictOptions) -> Columns:
        """`predict`'s columns."""
        facts, measured, _, place, written = scans
        names, samples = facts["sample"], self.measurements_of(scans, options)
        about = merged(written or facts, samples)
        results = self.assess(measured, samples, options.force, options.probabilities)
        columns = {"sample": about.pop("sample"), **results}
        for header, cells in about.items():
            is_taken = header in columns or header == "model"
            columns[f"{header} (given)" if is_taken else header] = cells
        unused = ~np.logical_and.reduce([scans_to_use(own[:, -1], samples) for own in measured])
        if unused.any():
            places = listed(map(place or names.__getitem__, np.flatnonzero(unused).tolist()))
            note(f"Left foreign scans out of their samples' means: {places}.")
        short = self.fingerprint[:SHORT_FINGERPRINT]
        return columns | {"model": np.full(len(columns["sample"]), short, dtype=object)}

    def measure(self, X: Floats, covered: Mask | None) -> list[Floats]:
        """For each target, each aligned scan's outputs, its strain and its distance."""

        @np.errstate(all="ignore")  # a foreign spectrum may overflow, and is flagged
        def of_rows(rows: Floats) -> list[Floats]:
            domains = {target.domain for target in self.targets}  # targets may share one
            distances = {domain: domain.distances(rows, covered) for domain in domains}
            return [
                np.column_stack([t.measure(rows, covered), distances[t.domain]])
                for t in self.targets
            ]

        step = max(64, CHUNK_CELLS // X.shape[1])
        if len(X) <= step:
            return of_rows(X)
        parts = spread(of_rows, [X[at : at + step] for at in range(0, len(X), step)])
        return [np.vstack(own) for own in zip(*parts, strict=True)]

    def assess(
        self, measured: list[Floats], samples: Indices, force: bool, probabilities: bool = False
    ) -> Columns:
        """The columns of `predict` that the model itself gives."""
        results: dict[str, Columns] = {}
        for target, own in zip(self.targets, measured, strict=True):
            found = results[target.name] = target.assess(own, samples, force, probabilities)
            found["flag"] = target.warned(found["flag"])
        for value in self.derived:
            inputs = [results[name] for name in value.inputs]
            results[value.name] = value.assess(self.inputs_of(value), inputs)
        columns = {
            self.column(one, key): cells
            for one in self.reported
            for key, cells in results[one.name].items()
        }
        if len(results) == 1:
            return columns
        # An unusable target says so in its own flag, and does not condemn the sample.
        usable = [one for one in self.reported if self.is_usable(one)] or self.reported
        del columns["scans"]  # to come last
        return columns | {
            "flag": worst_flags([results[one.name]["flag"] for one in usable]),
            "distance": np.stack([results[one.name]["distance"] for one in usable]).max(axis=0),
            "scans": np.min([results[target.name]["scans"] for target in self.targets], axis=0),
        }

    def assess_probe(self, probabilities: bool = False) -> Columns:
        """The columns of `predict` for the mean calibration spectrum."""
        measured = self.measure(self.probe[None], None)
        return self.assess(measured, np.zeros(1, np.intp), False, probabilities)

    def column(self, target: Target | Derived, key: str = "") -> str:
        """The header in `predict` of a target's value, or of its `lower`, `flag` and so on."""
        if not key:
            return f"{target.name}_predicted" if target.name in OWN_COLUMNS else target.name
        return f"{target.name}_{key}" if len(self.reported) > 1 and key != "scans" else key

    def probe_outputs(self) -> Floats:
        """What it gives for its probe, by which a saved model is checked when it is opened."""
        # A centred linear model maps the mean spectrum to the mean value whatever its coefficients,
        # so a slightly bent copy goes with it.
        bent = self.probe * (1 + 1e-3 * np.cos(np.arange(len(self.probe))))
        return np.hstack(
            [target.operation(np.vstack([self.probe, bent])) for target in self.targets]
        )

    @property
    def unfrozen(self) -> tuple[str, ...]:
        """The steps that run other people's code, and so keep it from being saved."""
        stages = (stage for target in self.targets for stage in target.stages)
        return each_once(one.step for one in stages if not is_only_data(one.operation))

    def check_frozen(self) -> None:
        """Refuses a model that no file can hold."""
        if self.unfrozen:
            raise OvertoneError(
                f"This model cannot be saved: {listed(self.unfrozen)} cannot be frozen into "
                "arrays, and a model file holds only data, so that opening one runs no code. "
                "Predict with it in Python, or calibrate with Overtone's own steps."
            )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes the model file. A model with any `unfrozen` step is refused.

        Parameters
        ----------
        path : str or path
            By custom it ends in .overtone.
        overwrite : bool, default=False
            Whether to replace an existing file.
        """
        self.check_frozen()
        check_output(path, self.made.files, overwrite)
        write_archive(path, self, self.probe_outputs())
