"""Which rows of an update are new, and so stand for the samples to come."""

from dataclasses import replace

import numpy as np

from overtone.arrays import Indices, Mask
from overtone.data.labelled import Labelled
from overtone.data.spectra import Spectra, as_text
from overtone.data.training import sample_prints, spectrum_prints
from overtone.errors import counted
from overtone.notes import note
from overtone.runtime.evidence import Evidence
from overtone.runtime.model import Model
from overtone.runtime.target import Target
from overtone.workflows.instruments import instrument_labels
from overtone.workflows.study import Study


def with_old_values(old: Model, spectra: Spectra) -> Spectra:
    """A lab sheet of the new samples leaves the old ones the values in their own table."""
    for target in old.targets:
        columns = {str(name).casefold(): name for name in spectra.table}
        given, own = (columns.get(f"{target.name.casefold()}{end}") for end in ("", " (scan)"))
        if given is None or own is None:
            continue
        table = spectra.table
        is_old = np.isin(spectrum_prints(spectra.values), _seen(target.evidence))
        # A name that is both old and new, as numbers are, is meant for the new sample.
        is_shared = table["sample"].isin(table["sample"][~is_old])
        kept = is_old & (is_shared | (as_text(table[given]) == "")) & (as_text(table[own]) != "")
        if kept.any():
            values = table[given].astype(object).mask(kept, table[own]).infer_objects()
            spectra = replace(spectra, table=table.assign(**{given: values}).drop(columns=own))
            count = counted(table["sample"][kept].nunique(), "sample")
            note(f"The {count} of the old model keep their own {target.name}.")
    return spectra


def with_recent(study: Study, old: Target | None, instrument: str | None) -> Study:
    """The study with its new rows marked. If there are none, the last update's still stand."""
    if old is None:
        return study
    before = old.evidence
    parts = [part for part in (study.calibration, study.test) if part]
    prints = [study.prints, *(spectrum_prints(part.spectra.values) for part in parts[1:])]
    new = _new_rows(before, parts, prints)
    if not new[0].any() and before.recent:
        new = [
            np.isin(own, before.recent.spectra) | rows
            for own, rows in zip(prints, new, strict=True)
        ]
    instruments = instrument_labels(study, instrument)
    # Scans from several instruments ask for one model for all, and not for a move.
    are_several = instruments is not None and instruments[new[0]].nunique() > 1
    if are_several or new[0].all() or not new[0].any():
        return study
    data = replace(study.data, recent=new[0])
    return replace(study, data=data, recent_in_test=new[1] if study.test else None)


def _seen(evidence: Evidence) -> Indices:
    return np.append(evidence.memory.spectra, evidence.tested.spectra)


def _new_rows(before: Evidence, parts: list[Labelled], prints: list[Indices]) -> list[Mask]:
    """A new scan of an old sample is new, unless the old scans were only saved in another way."""
    is_old = np.isin(np.concatenate(prints), _seen(before))
    if is_old.sum() < len(before.memory.spectra) / 2:
        pairs = [sample_prints(part.spectra.names, part.values) for part in parts]
        is_old |= np.isin(np.concatenate(pairs), before.memory.samples)
    if all(part.spectra.files is not None for part in parts):
        # An old file may hold rows that the model was not given, such as those that validated it.
        files = np.concatenate([part.spectra.files for part in parts]).astype(str)
        in_old_file = np.isin(files, files[is_old])
        is_old = is_old if in_old_file.all() else in_old_file
    return np.split(~is_old, [len(prints[0])])[: len(parts)]
