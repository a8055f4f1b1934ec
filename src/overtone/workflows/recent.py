"""Which rows of an update are new, and so stand for the samples to come."""

from dataclasses import replace

import numpy as np
import pandas as pd

from overtone.arrays import Indices, Mask
from overtone.assessment import splits
from overtone.data.cells import numbers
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
        table, before = spectra.table, target.evidence
        texts = as_text(table[own])
        values = texts if target.classes else numbers(texts.tolist(), ".")[0]
        pairs = np.append(before.memory.samples, before.tested.samples)
        is_learned = np.isin(sample_prints(spectra.names, values), pairs)
        is_old = np.isin(spectrum_prints(spectra.values), _seen(before))
        if _were_saved_again(before, is_old):
            is_old |= is_learned
        # A name that is both old and new, as numbers are, is meant for the new sample.
        is_shared = table["sample"].isin(table["sample"][~is_old])
        kept = is_old & (is_shared | (as_text(table[given]) == "")) & (texts != "")
        if old.made.reading and old.made.reading.reference:
            # An instrument's export may hold its own results, where the model learned the lab's.
            files = np.zeros(len(table)) if spectra.files is None else spectra.files
            by_file = pd.Series(np.where(kept, is_learned, np.nan)).groupby(files)
            kept &= by_file.transform("mean").to_numpy() > 0.5
        if kept.any():
            values = table[given].astype(object).mask(kept, table[own]).infer_objects()
            spectra = replace(spectra, table=table.assign(**{given: values}).drop(columns=own))
            count = counted(table["sample"][kept].nunique(), "sample")
            note(f"The {count} of the old model keep their own {target.name}.")
    return spectra


def with_old_headers(old: Model, spectra: Spectra) -> Spectra:
    """A sheet headed `Fat` must not rename `fat`, which programs read in the model's results."""
    names = {t.name.casefold(): t.name for t in old.targets if t.name not in spectra.table}

    def spelled(header: str) -> str:
        return names.get(str(header).casefold(), header)

    return replace(
        spectra,
        table=spectra.table.rename(columns=spelled),
        lab_places={spelled(key): one for key, one in spectra.lab_places.items()},
        lab_errors={spelled(key): one for key, one in spectra.lab_errors.items()},
    )


def with_recent(study: Study, old: Target | None, instrument: str | None) -> Study:
    """The study with its new rows marked. If there are none, the last update's still stand."""
    if old is None:
        return study
    before = old.evidence
    parts = [part for part in (study.calibration, study.test) if part]
    prints = [study.prints, *(spectrum_prints(part.spectra.values) for part in parts[1:])]
    new = _new_rows(before, parts, prints)
    rule = study.design.test
    if study.test and new[1].any() and isinstance(rule, str) and splits.RULE.match(rule):
        held = counted(len(set(study.test.spectra.names[new[1]])), "new sample")
        note(
            f"`--test {rule}` holds out {held}, from which the model learns nothing of "
            f"{study.target}. To learn from all, give `--test none`."
        )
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


def _were_saved_again(before: Evidence, is_old: Mask) -> bool:
    """Rounding changes the spectra's prints, and leaves only names and lab values to go by."""
    return bool(is_old.sum() < len(before.memory.spectra) / 2)


def _new_rows(before: Evidence, parts: list[Labelled], prints: list[Indices]) -> list[Mask]:
    """A new scan of an old sample is new, unless the old scans were only saved in another way."""
    is_old = np.isin(np.concatenate(prints), _seen(before))
    if _were_saved_again(before, is_old):
        pairs = [sample_prints(part.spectra.names, part.values) for part in parts]
        is_old |= np.isin(np.concatenate(pairs), before.memory.samples)
    if all(part.spectra.files is not None for part in parts):
        # An old file may hold rows that the model was not given, such as those that validated it.
        files = np.concatenate([part.spectra.files for part in parts]).astype(str)
        in_old_file = np.isin(files, files[is_old])
        is_old = is_old if in_old_file.all() else in_old_file
    return np.split(~is_old, [len(prints[0])])[: len(parts)]
