"""A calibration's other quantities, for a model that learns from them all."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from overtone.data.lab_values import lab_values
from overtone.data.labelled import Labelled
from overtone.data.training import Training
from overtone.errors import OvertoneError
from overtone.notes import collected_notes
from overtone.options.recipe import Design
from overtone.workflows.exclusions import Roster


def with_companions(
    data: Training, rows: Labelled, target: str, roster: Roster, design: Design
) -> Training:
    """They travel with their rows, so that a fold's model sees none of its held-out values."""
    found = {}
    for name in roster.targets if len(roster.targets) > 1 else ():
        # Each target's own study tells of what is wrong with it.
        with collected_notes(quiet=True), suppress(OvertoneError):
            lab = lab_values(rows.spectra, name, design.classes, rows.measurements)
            if not lab.is_classes and lab.name != target:
                left_out = roster.reasons(design.exclude, name)
                is_out = rows.spectra.table["sample"].isin(left_out).to_numpy()
                found[lab.name] = np.where(is_out, np.nan, lab.values)
    return replace(data, facts=data.facts | found, companions=tuple(found))
