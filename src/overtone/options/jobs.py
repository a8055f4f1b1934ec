"""The options of the jobs that fit no method."""

from collections.abc import Sequence
from dataclasses import dataclass

from overtone.options.base import Options, option
from overtone.options.rules import positive, whole


@dataclass(frozen=True, kw_only=True)
class ExploreOptions(Options):
    colour: Sequence[str] = option(
        (),
        "Colour by",
        "Colour the spectra by this column. By default, the first of numbers or else of classes.",
        metavar="COLUMN",
        flags=("--colour", "--color"),
    )
    pick: int | None = option(
        None,
        "Samples to choose",
        "Choose this many samples for wet chemistry, from their spectra alone.",
        metavar="N",
        rule=whole(1),
    )


@dataclass(frozen=True, kw_only=True)
class PredictOptions(Options):
    per_scan: bool = option(False, "One row for each scan", "One row a scan, not a sample.")
    force: bool = option(
        False, "Values for foreign spectra too", "Give foreign spectra a value too."
    )


@dataclass(frozen=True)
class OneTarget(Options):
    target: str | None = option(
        None,
        "Target, if the model has several",
        "Which of the model's targets, if it has several.",
        metavar="NAME",
    )


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(OneTarget):
    max_error: float | None = option(
        None,
        "Largest error you accept",
        "The lab's tolerance, which the RMSEP must not exceed.",
        metavar="X",
        rule=positive(),
    )
    lab_error: float | None = option(
        None,
        "The lab's own error",
        "The reference method's own standard error, to set the model's beside.",
        metavar="X",
        rule=positive(),
    )
    correct: str | None = option(
        None,
        "Also save a corrected model",
        "Also make a model with its bias, or its slope and bias, corrected.",
        choices=("bias", "slope"),
    )


@dataclass(frozen=True, kw_only=True)
class MonitorOptions(OneTarget):
    time: str | None = option(
        None,
        "Column of dates, if it is not found",
        "Dates or run numbers. By default the time of measurement, or a column headed as a date.",
        metavar="COLUMN",
    )


@dataclass(frozen=True, kw_only=True)
class TransferOptions(Options):
    method: str | None = option(
        None,
        "Method",
        "By default the best of the first three, by leaving out transfer samples.",
        choices=("none", "offset", "refit", "slope-bias", "ds", "pds"),
    )
