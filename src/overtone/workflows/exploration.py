"""The result of `explore`."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from overtone.arrays import Floats, Values
from overtone.data.axis import span_text
from overtone.data.spectra import Spectra
from overtone.errors import counted, listed
from overtone.report import Report, Reported
from overtone.workflows.describe import Rows, aligned, number, wrapped
from overtone.workflows.reports.shared import size_text
from overtone.workflows.study import FEWEST_SAMPLES

if TYPE_CHECKING:
    from overtone.assessment.domain import FittedDomain
    from overtone.engines.pca import Principal


@dataclass(frozen=True, eq=False, repr=False)
class Exploration(Reported):
    """What spectra and lab values show before any model.

    Attributes
    ----------
    columns, colours : dict
        Lab values with one entry a sample, and what colours the figures with one a spectrum.
    pca : Principal
        Of the samples' mean spectra, as measured.
    noise, scan_differences : array
        Standard deviations: at each axis point, and among each sample's scans.
    domain : FittedDomain or None
        None if the samples are too few to tell an outlier.
    """

    spectra: Spectra
    facts: dict[str, Any]
    made: dict[str, Any]
    columns: dict[str, Values]
    colours: dict[str, Values]
    pca: "Principal"
    noise: Floats
    scan_differences: Floats
    domain: "FittedDomain | None"

    def to_dict(self) -> dict[str, Any]:
        """What `explore --json` prints."""
        return self.facts | {"verdict": self.verdict(), "next": self.next_steps()}

    @property
    def picked(self) -> pd.DataFrame:
        """The samples for wet chemistry, most informative first: `order` and `sample`."""
        names = self.facts.get("picked", [])
        return pd.DataFrame({"order": range(1, len(names) + 1), "sample": names})

    def spans(self, key: str) -> str:
        """The `noisy` or the `saturated` bands, as text."""
        return listed(span_text(low, high, self.spectra.unit) for low, high in self.facts[key])

    def _concerns(self) -> list[tuple[str, str]]:
        """What deserves a look, each in a few words and with its remedy."""
        facts = self.facts
        copies = [" = ".join(names) for names in facts["duplicates"]]
        remedies = {
            "outlying sample": (
                [one["sample"] for one in facts["outliers"]],
                "Scan again, or check the material of: {}.",
            ),
            "disagreeing sample": (
                facts["repeats"]["disagreeing"] if facts["repeats"] else [],
                "The repeat scans of these disagree. Check their names, or scan them again: {}.",
            ),
            "duplicate": (
                copies,
                "These have identical spectra. Check that no file was saved or listed twice: {}.",
            ),
            "faulty column": (facts["faults"], "{}"),
        }
        concerns = [
            (counted(len(found), noun), remedy.format(listed(found)))
            for noun, (found, remedy) in remedies.items()
            if found
        ]
        for key, remedy in (
            ("saturated", "Use a shorter path or another gain, or drop such bands"),
            ("noisy", "Average more scans, or see whether a model does better without such bands"),
        ):
            if facts[key]:
                advice = f"The signal is {key} at {self.spans(key)}. {remedy}, with the crop step."
                concerns.append((counted(len(facts[key]), f"{key} band"), advice))
        return concerns

    def verdict(self) -> str:
        """Whether anything deserves a look, in a sentence or two."""
        found = listed(brief for brief, _ in self._concerns())
        few = " The samples are too few to look for outliers or noise." * (self.domain is None)
        return (f"Worth a look first: {found}." if found else "The checks found no fault.") + few

    def next_steps(self) -> list[str]:
        """The remedies, and then the way to a calibration."""
        steps, lab = [advice for _, advice in self._concerns()], self.facts["lab_values"]
        ready = [name for name in lab if lab[name]["samples"] >= FEWEST_SAMPLES]
        ready.sort(key=lambda name: "classes" in lab[name])
        if "picked" in self.facts:
            chosen = counted(len(self.facts["picked"]), "chosen sample")
            last = f"Send the {chosen} for wet chemistry, then calibrate with --reference FILE."
        elif ready:
            last = f"Calibrate, as in: overtone calibrate DATA --target {shlex.quote(ready[0])}"
        else:
            last = (
                f"A calibration needs lab values for {FEWEST_SAMPLES} samples at the very least. "
                "Join them with --reference FILE, or choose samples to analyse with --pick N."
            )
        return [*steps, last]

    def lab_rows(self) -> Rows:
        """How the lab values are spread, under a row of headings."""
        rows = [["Column", "Samples", "Spread"]]
        for name, one in self.facts["lab_values"].items():
            if "classes" in one:
                spread = listed((f"{label} ({n:,})" for label, n in one["classes"].items()), 20)
            else:
                least, median, most, sd = (
                    number(one[k]) for k in ("least", "median", "most", "sd")
                )
                spread = f"{least} to {most}; median {median}, standard deviation {sd}"
            rows.append([name, f"{one['samples']:,}", spread])
        return rows

    def report(self) -> Report:
        from overtone.workflows.reports.exploration import exploration_report

        return exploration_report(self)

    def __repr__(self) -> str:
        parts = [wrapped(f"{size_text(self.spectra)}. {self.verdict()}")]
        if self.columns:
            parts.append(aligned(self.lab_rows()))
        if "picked" in self.facts:
            parts.append(wrapped(f"Chosen, best first: {', '.join(self.facts['picked'])}"))
        steps = [[f"{place}.", step] for place, step in enumerate(self.next_steps(), 1)]
        return "\n\n".join([*parts, f"What to do next\n{aligned(steps)}"])
