"""A finished calibration: all that is needed to predict, and the record of how it was made."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from overtone.arrays import Floats, Indices, Mask, Values
from overtone.data.spectra import Spectra, first_rows
from overtone.errors import OvertoneError, listed, suggestion
from overtone.files import PathLike
from overtone.notes import note
from overtone.parallel import spread
from overtone.runtime.matching import Match, match
from overtone.runtime.operations import CHUNK_CELLS
from overtone.runtime.polynomials import interpolation
from overtone.runtime.record import Record, encode
from overtone.runtime.target import Target, scans_to_use

_OWN_COLUMNS = {
    "sample",
    "lower",
    "upper",
    "probability",
    "specification",
    "flag",
    "distance",
    "scans",
}
_LIMIT = re.compile(r"\s*(.*?)\s*(>=?|≥|<=?|≤)\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d\d?)?)\s*")


@dataclass(frozen=True, eq=False, repr=False)
class Model(Record):
    """What `overtone.load` returns."""

    axis: Floats
    unit: str | None
    signal: str | None
    probe: Floats  # the mean calibration spectrum
    targets: tuple[Target, ...]
    made: dict[str, Any] = field(default_factory=dict)  # date, versions, seed, files, fingerprint

    def __repr__(self) -> str:
        return f"<Model of {listed(target.name for target in self.targets)}>"

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 of all that the model holds."""
        arrays: list[Values] = []
        digest = hashlib.sha256(json.dumps(encode(self, arrays)).encode())
        for array in arrays:
            digest.update(array.tobytes())
        return digest.hexdigest()

    @cached_property
    def warnings(self) -> list[str]:
        """What must be said beside every prediction."""
        unusable = [t.name for t in self.targets if not t.facts["verdict"]["usable"]]
        return [f"The calibration of {name} is unusable. Do not rely on it." for name in unusable]

    @cached_property
    def needed(self) -> Mask:
        """The axis points on which a prediction depends."""
        needs = np.zeros(len(self.axis), dtype=bool)
        for target in self.targets:
            needs |= target.operation.needs(
                np.ones(target.out_of_fold.shape[1], bool), self.probe[None]
            )
            needs |= bool(target.domain and target.domain.entry.operations)
        return needs

    def target(self, name: str | None = None) -> Target:
        """A target by name, which may be left out if there is only one."""
        by_name = {target.name.casefold(): target for target in self.targets}
        if not name and len(by_name) == 1:
            return self.targets[0]
        if not name or name.casefold() not in by_name:
            known = suggestion(name or "", [target.name for target in self.targets])
            raise OvertoneError(f"Name one of the model's targets. {known}")
        return by_name[name.casefold()]

    @property
    def limits(self) -> list[str]:
        """The specification limits, as `specified` takes them."""
        return [
            f"{target.name}{sign}{end!r}"
            for target in self.targets
            for sign, end in zip((">=", "<="), target.specification, strict=True)
            if end is not None
        ]

    def specified(self, limits: str | Iterable[str]) -> "Model":
        """A copy with specification limits, such as "ph>=4.5", in place of those targets' own."""
        ends: dict[str, tuple[float | None, float | None]] = {}
        for text in [limits] if isinstance(limits, str) else limits:
            name, sign, value = parse_limit(text)
            target = self.target(name)
            if target.classes:
                raise OvertoneError(f'"{text}": {target.name} holds classes, which have no limits.')
            least, most = ends.get(target.name, (None, None))
            ends[target.name] = least, most = (value, most) if sign == ">" else (least, value)
            if least is not None and most is not None and least > most:
                raise OvertoneError(f"No value of {target.name} is from {least:g} to {most:g}.")
        targets = [
            replace(t, specification=ends.get(t.name, t.specification)) for t in self.targets
        ]
        return replace(self, targets=tuple(targets))

    def predict(
        self, spectra: Spectra, *, per_scan: bool = False, force: bool = False
    ) -> pd.DataFrame:
        """One row a sample, in input order, with its scans' predictions averaged.

        The columns are `sample`, the target, `lower` and `upper` (95%) or `probability`, `flag`,
        `distance` (1 is the limit) and `scans`. A `foreign` sample gets no value, unless `force`.
        """
        measured = self.measure(*self.aligned(spectra))
        samples = np.arange(len(spectra)) if per_scan else spectra.by_day()
        return self.tabulate(spectra.names, measured, samples, force, spectra.place)

    def tabulate(
        self,
        names: Values,
        measured: list[Floats],
        samples: Indices,
        force: bool,
        place: Callable[[int], str] | None = None,
    ) -> pd.DataFrame:
        """`predict`'s table, from each scan's name and what `measure` found."""
        columns, unused = self._columns(measured, samples, force)
        if unused.any():
            scans = listed(map(place or names.__getitem__, np.flatnonzero(unused).tolist()))
            note(f"Left foreign scans out of their samples' means: {scans}.")
        return pd.DataFrame({"sample": names[first_rows(samples)], **columns})

    def assess(
        self, X: Floats, covered: Mask | None, samples: Indices, force: bool = False
    ) -> tuple[dict[str, Values], Mask]:
        """`predict`'s columns for aligned values, and the scans that were left out."""
        return self._columns(self.measure(X, covered), samples, force)

    def measure(self, X: Floats, covered: Mask | None) -> list[Floats]:
        """For each target, each aligned scan's outputs and then its distance."""

        def of_rows(rows: Floats) -> list[Floats]:
            distances: dict[int, Floats] = {}  # targets may share a domain
            with np.errstate(all="ignore"):  # a foreign spectrum may overflow, and is flagged
                for target in self.targets:
                    if target.domain and id(target.domain) not in distances:
                        distances[id(target.domain)] = target.domain.distances(rows, covered)
                return [
                    np.column_stack([t.operation(rows), distances[id(t.domain)]])
                    for t in self.targets
                ]

        step = max(64, CHUNK_CELLS // X.shape[1])
        if len(X) <= step:
            return of_rows(X)
        parts = spread(of_rows, [X[at : at + step] for at in range(0, len(X), step)])
        return [np.vstack(own) for own in zip(*parts, strict=True)]

    @np.errstate(all="ignore")
    def _columns(
        self, measured: list[Floats], samples: Indices, force: bool
    ) -> tuple[dict[str, Values], Mask]:
        columns: dict[str, Values] = {}
        unused, results = np.zeros(len(samples), dtype=bool), []
        for target, own in zip(self.targets, measured, strict=True):
            results.append(target.assess(own[:, :-1], own[:, -1], samples, force))
            unused |= ~scans_to_use(own[:, -1], samples)
            columns |= {self.column(target, key): value for key, value in results[-1].items()}
        if len(results) > 1:
            flags, farthest, scans = (
                np.array([r[key] for r in results]) for key in ("flag", "distance", "scans")
            )
            # Of any flags, `foreign` sorts first.
            worst = np.array([min(filter(None, row), default="") for row in flags.T], dtype=object)
            del columns["scans"]  # to come last
            columns |= {"flag": worst, "distance": farthest.max(axis=0), "scans": scans.min(axis=0)}
        return columns, unused

    def column(self, target: Target, key: str = "") -> str:
        """The header in `predict` of a target's value, or of its `lower`, `flag` and so on."""
        if not key:
            return f"{target.name}_predicted" if target.name in _OWN_COLUMNS else target.name
        return f"{target.name}_{key}" if len(self.targets) > 1 and key != "scans" else key

    def aligned(self, spectra: Spectra) -> tuple[Floats, Mask | None]:
        """The values on this model's axis and, if unused points are absent, which are there."""
        if not isinstance(spectra, Spectra):
            raise OvertoneError(
                "A model needs the axis as well as the values. Pass overtone.read(path) or "
                "overtone.Spectra(values, axis)."
            )
        try:
            check_signal(spectra.signal, self.signal)
            same_unit = None in (spectra.unit, self.unit) or spectra.unit == self.unit
            if same_unit and np.array_equal(spectra.axis, self.axis):
                return spectra.values, None
            found = match(spectra.axis, spectra.unit, self.axis, self.unit, self.needed)
            if found.interpolates:
                self._check_resolution(found)
        except OvertoneError as error:
            raise OvertoneError(f"{listed(spectra.sources, 3) or 'New spectra'}: {error}") from None
        return self._filled(found, spectra.values), None if found.covered.all() else found.covered

    def _filled(self, found: Match, values: Floats) -> Floats:
        if found.covered.all():
            return found.operation(values)
        X = np.tile(self.probe, (len(values), 1))
        X[:, found.covered] = found.operation(values)
        return X

    def _check_resolution(self, found: Match) -> None:
        """Takes the probe to the new grid and back, to see whether that grid can carry it."""
        inside = found.positions.clip(
            2 * self.axis[0] - self.axis[1], 2 * self.axis[-1] - self.axis[-2]
        )
        returned = self._filled(found, interpolation(self.axis, inside)(self.probe[None]))
        for target in self.targets:
            shift = abs(target.operation(returned) - target.operation(self.probe[None])).max()
            if shift > target.error:
                raise OvertoneError(
                    f"The points are too far apart for this model: resampling alone would move "
                    f"{target.name} by {shift:.3g}, more than its error of {target.error:.3g}. "
                    "Scan at a finer step, or calibrate again with smoothing or at this step."
                )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes the model file. An existing file is replaced only with `overwrite`."""
        from overtone.runtime.model_file import save

        save(self, path, overwrite)


def check_signal(given: str | None, wanted: str | None) -> None:
    """Refuses spectra that are known to measure something else."""
    if given and wanted and given != wanted:
        raise OvertoneError(
            f"The spectra hold {given}, and the calibration holds {wanted}. Export them as "
            f"{wanted}, or correct the label with `--signal`."
        )


def parse_limit(text: str) -> tuple[str, str, float]:
    """The target, ">" or "<", and the number in a limit such as "ph>=4.5"."""
    found = _LIMIT.fullmatch(text)
    if not found:
        raise OvertoneError(f'"{text}" is not a limit. Write it like "ph>=4.5" or "fat<=20".')
    return found[1], ">" if found[2][0] in ">≥" else "<", float(found[3])
