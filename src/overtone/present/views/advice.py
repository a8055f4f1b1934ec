"""The remedy that a validation or a monitoring supports, and the commands that carry it out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from overtone.assessment import splits
from overtone.errors import OvertoneError, each_once, listed
from overtone.files import free_name
from overtone.options.base import NOTHING
from overtone.options.jobs import ExploreOptions, ValidateOptions
from overtone.options.reading import Reading
from overtone.options.recipe import CalibrateOptions
from overtone.present.blocks import Block, Code, Section
from overtone.present.commands import MODEL_VARIABLE, Dataset, Job
from overtone.runtime.provenance import Provenance
from overtone.runtime.record import Json
from overtone.spelling import is_python, spelled
from overtone.workflows.remedies import many_foreign, pick_count
from overtone.workflows.scoring import ModelCheck
from overtone.workflows.validate import TargetCheck

REMEDY_NAMES = {
    None: "none",
    "bias": "correct the bias",
    "slope": "correct the slope",
    "update": "update",
    "pick": "pick samples",
}
REMEDY_REASONS = {
    "bias": "Check the instrument and the reference method; `--correct bias` would mend it.",
    "slope": "`--correct slope` would mend it.",
    "update": "No correction mends that: calibrate on the old data and these together, with "
    "`--like`.",
    "pick": "There are too few lab values to mend that: have the most telling samples analysed.",
}
_KEPT_BY_A_TABLE = ("samples", "date_order", "censored", "replicates")


def advice_section(whole: ModelCheck, parts: Sequence[TargetCheck]) -> Section:
    sentences, lines = _advice(whole, parts)
    blocks: list[Block] = [" ".join(sentences)] if sentences else []
    return Section("What to do", [*blocks, Code(lines)] if lines else blocks)


def advice_json(whole: ModelCheck, parts: Sequence[TargetCheck]) -> Json | None:
    sentences, lines = _advice(whole, parts)
    return {"text": spelled(" ".join(sentences)), "commands": lines} if sentences else None


def _advice(whole: ModelCheck, parts: Sequence[TargetCheck]) -> tuple[list[str], list[str]]:
    """An update refits every target, and so takes the place of any other remedy."""
    sentences, jobs = list[str](), list[Job]()
    if due := [part for part in parts if part.advised == "update"]:
        sentences, jobs = _update(whole, due)
    else:
        due = [part for part in parts if part.remedy in ("bias", "slope")]
        if any(part.advised for part in due):  # with any that are done, to make one model of all
            sentences.append(f"Correct {_names(due)}, then validate that model on other samples.")
            jobs.append(_correction(whole, due))
        if due := [part for part in parts if part.advised == "pick"]:
            sentences.append(
                f"Pick samples, and have the lab measure {_names(due)} in them. Then calibrate on "
                "the old data and these together, with `--like`."
            )
            count = min(pick_count(part.measured) for part in due)
            options = ExploreOptions(pick=count, model=_model_file(whole))
            jobs.append(Job("explore", _new(whole), str(free_name("picks.csv")), options))
    if sentences and (foreign := max(many_foreign(one.target, one.measured) for one in parts)):
        sentences.append(
            f"{foreign:,} of these measurements are foreign to the model, and a correction would "
            "give them no value. If they are from another instrument, try a transfer first."
        )
    if is_python() and any(job.data.paths for job in jobs):
        sentences.append("This reads the files again, without any change made to them in Python.")
    return sentences, [job.text for job in jobs]


def _names(parts: Sequence[TargetCheck]) -> str:
    return listed(part.target.name for part in parts)


def _correction(whole: ModelCheck, parts: Sequence[TargetCheck]) -> Job:
    def each(values: Sequence[object]) -> list[str]:
        scopes = [f"{part.target.name}:" if len(whole.model.targets) > 1 else "" for part in parts]
        return [f"{scope}{one}" for scope, one in zip(scopes, values, strict=True) if one]

    options = replace(
        ValidateOptions(**vars(whole.options)),
        correct=each([part.remedy for part in parts]),
        last=each([part.last for part in parts]),
    )
    return Job("validate", _new(whole), _beside(whole, "corrected"), options, _model_file(whole))


def _update(whole: ModelCheck, parts: Sequence[TargetCheck]) -> tuple[list[str], list[Job]]:
    sentences = [f"Update the model, for the sake of {_names(parts)}."]
    for part in parts:
        if part.column and part.column.strip().casefold() != part.target.name.casefold():
            sentences.append(f'First change the header "{part.column}" to "{part.target.name}".')
    remarks, jobs = update_jobs(whole)
    return sentences + remarks, jobs


def update_jobs(whole: ModelCheck, sheet: str | None = None) -> tuple[list[str], list[Job]]:
    """What to see to first, and the commands. `sheet` has the new samples' lab values."""
    model, sentences = whole.model, []
    if whole.made.extraction or model.made.extraction:
        return ["Write the old and the new traces as spectra with overtone thz first."], []
    old, new = _dataset(whole, model.made, "old_data"), _new(whole)
    if not (old.paths and all(Path(path).exists() for path in old.paths)):
        were = f", which were {listed(files)}," if (files := old.paths or model.made.files) else ""
        old = Dataset((), old.reading, old.name)
        name = old.name if is_python() else old.name.upper()
        sentences.append(f"Put the model's calibration data{were} in place of {name}.")
    if sheet:
        new = replace(new, reading=replace(new.reading, reference=None))
    conversions, both = _joined(whole, old, new)
    if sheet:
        is_read_alike = replace(old.reading, reference=None) == new.reading
        if conversions and is_read_alike and new.paths and set(new.paths) <= set(old.paths):
            # More picks from the same files: the converted old data hold them already.
            conversions, both = conversions[:1], replace(both, paths=both.paths[:1])
        both = replace(both, reading=replace(both.reading, reference=sheet))
    update = Job("calibrate", both, _beside(whole, "updated"), update_options(whole))
    return sentences, [*conversions, update]


def update_options(whole: ModelCheck) -> CalibrateOptions:
    """It drops what would hold the new samples out of the fit, or needs a column that they lack."""
    recipe, spectra = whole.model.recipe, whole.spectra
    headers = {str(header).casefold() for header in spectra.table}
    test = recipe.test if isinstance(recipe.test, str) else ""
    try:
        takes_new = bool(splits.RULE.match(test) or spectra.matching(test).any())
    except OvertoneError:  # a file, or a value that they do not have
        takes_new = False
    return CalibrateOptions(
        like=_model_file(whole),
        test=NOTHING if takes_new else None,
        group=NOTHING if recipe.group and recipe.group.casefold() not in headers else None,
        exclude=getattr(whole.options, "exclude", ()),
    )


def _joined(whole: ModelCheck, old: Dataset, new: Dataset) -> tuple[list[Job], Dataset]:
    """Reading options hold for every file, so data that need their own are converted first."""
    if old.paths and new.paths:
        if old.reading == new.reading:
            return [], Dataset(each_once(old.paths + new.paths), new.reading)
        if old.paths == new.paths and old.reading.of_all_rows() == new.reading.of_all_rows():
            where = each_once([*old.reading.where, *new.reading.where])
            if not (old.reading.where and new.reading.where):
                return [], Dataset(new.paths, new.reading.of_all_rows())
            if len({one.partition("=")[0].strip().casefold() for one in where}) == 1:
                return [], Dataset(new.paths, replace(new.reading, where=where))
    conversions, paths = [], list[str]()
    for side, data in (("old", old), ("new", new)):
        if data.paths and not data.reading.given():
            paths += data.paths
        else:
            paths.append(_beside(whole, side, ".csv"))
            conversions.append(Job("convert", data, paths[-1]))
    kept = {key: getattr(new.reading, key) or getattr(old.reading, key) for key in _KEPT_BY_A_TABLE}
    return conversions, Dataset(tuple(paths), Reading(**kept))


def _new(whole: ModelCheck) -> Dataset:
    if whole.made.extraction and is_python():
        return Dataset((), Reading())
    return _dataset(whole, whole.made, "spectra")


def _dataset(whole: ModelCheck, made: Provenance, name: str) -> Dataset:
    """A relative path may date from when the work was done in the model's folder."""
    folders = [Path(), *list(Path(_model_file(whole)).parents)[:2]]

    def found(path: str) -> str:
        places = (folder / path for folder in folders)
        return str(next((place for place in places if place.exists()), path))

    reading = made.reading or Reading()
    reading = replace(reading, reference=reading.reference and found(str(reading.reference)))
    return Dataset(tuple(map(found, made.paths)), reading, name)


def _model_file(whole: ModelCheck) -> str:
    return whole.model_file or MODEL_VARIABLE


def _beside(whole: ModelCheck, ending: str, suffix: str = ".overtone") -> str:
    model = Path(_model_file(whole))
    return str(free_name(model.with_name(f"{model.stem}-{ending}{suffix}")))
