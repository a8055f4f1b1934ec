"""From terahertz time traces to spectra that every other command takes."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from overtone.arrays import Mask
from overtone.data.axis import ranges, span_text
from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, listed
from overtone.files import PathLike
from overtone.notes import collected_notes, note
from overtone.options.jobs import QUANTITIES, TerahertzOptions
from overtone.runtime.extraction import PELLET, THICKNESS, Extraction
from overtone.runtime.model import Model
from overtone.runtime.provenance import Provenance
from overtone.terahertz import reading
from overtone.terahertz.amplifying import amplified, without_gain
from overtone.terahertz.conversion import NO_BAND, Constants, optical_constants
from overtone.terahertz.traces import Measurement, Trace
from overtone.terahertz.units import millimetres

TraceSources = PathLike | Iterable[PathLike | Measurement]
_MARGIN = 0.00499  # THz, so that an axis of another step is covered too
_NARROWED = 0.75  # of the usual band's width


@dataclass(frozen=True, eq=False, repr=False)
class Converted(Constants):
    spectra: Spectra  # the chosen quantity, over the band that all the samples share
    measurements: tuple[Measurement, ...]
    options: TerahertzOptions
    made: Provenance
    unusable: tuple[str, ...]  # the samples whose absorption is far below zero throughout


def run_conversion(
    traces: TraceSources,
    options: TerahertzOptions,
    model: Model | None = None,
    lab_sheet: PathLike | None = None,
) -> Converted:
    """With a `model`, as its own spectra were made. A `lab_sheet` among the traces is skipped."""
    blank, thickness = cast(str | Trace | None, options.blank), options.thickness
    quantity, required = options.quantity, NO_BAND
    if model and model.unit == "THz":
        required = (model.axis[0] - _MARGIN, model.axis[-1] + _MARGIN)
        if model.signal in QUANTITIES and quantity == TerahertzOptions.quantity:
            quantity = model.signal
    if isinstance(thickness, str) and (size := millimetres(thickness)) is not None:
        thickness = size
    items = [traces] if isinstance(traces, str | os.PathLike) else list(traces)
    others = [Path(p) for p in (blank, thickness, lab_sheet) if isinstance(p, str | os.PathLike)]
    files = reading.trace_files((Path(i) for i in items if not isinstance(i, Measurement)), others)
    found = [item for item in items if isinstance(item, Measurement)]
    with collected_notes() as notes:
        found += reading.read_measurements(files)
    if not found:
        raise OvertoneError("There is no sample's trace. Give at least one, besides the blank.")

    with collected_notes() as remarks:
        found = _with_thickness(found, thickness)
        found = _with_blank(found, blank)
        found = _with_pellet(found, options, model.made.extraction if model else None)
        constants = optical_constants(found, required)
        constants = without_gain(found, constants, required)
        shared = _shared_band(found, constants)
        if required != NO_BAND:  # so that no result depends on the other traces
            shared &= (constants.frequency >= required[0]) & (constants.frequency <= required[1])
        for remark in _remarks(found, constants, shared, required != NO_BAND):
            note(remark)
    spectra = Spectra(
        getattr(constants, quantity)[:, shared].astype(float).round(6),
        constants.frequency[shared],
        pd.DataFrame(
            [(m.name, m.thickness, m.blank_thickness, m.blank_index) for m in found],
            columns=["sample", THICKNESS, *PELLET],
        ).dropna(axis=1, how="all"),
        unit="THz",
        signal=quantity,
        origins=np.array([one.trace.origin for one in found], dtype=object),
        sources=tuple(map(str, files + others)),
    )
    made = Provenance.now([spectra], notes + remarks)
    # A wrong gain leaves the index as it is.
    faulty = compress(found, amplified(found, constants) & (quantity == "absorption"))
    unusable = tuple(one.name for one in faulty if not one.blank_thickness)
    return Converted(
        **vars(constants),
        spectra=spectra,
        measurements=tuple(found),
        options=options,
        made=made,
        unusable=unusable,
    )


def _with_thickness(found: list[Measurement], given: float | PathLike | None) -> list[Measurement]:
    remedy = "Give `--thickness`, in mm or as a table of samples and thicknesses."
    if isinstance(given, str | os.PathLike):
        sizes = reading.read_thicknesses(Path(given), [one.name for one in found])
        found = [replace(m, thickness=d or m.thickness) for m, d in zip(found, sizes, strict=True)]
        remedy = f"Add to {given} a row for each, under that name."
    elif given is not None:
        found = [replace(one, thickness=float(given)) for one in found]
    if missing := [one.name for one in found if one.thickness is None]:
        raise OvertoneError(f"There is no thickness for {listed(missing)}. {remedy}")
    for one in found:
        _check_above(one.thickness, 0, f"{one.trace.origin}: the thickness in mm")
    return found


def _with_blank(found: list[Measurement], blank: PathLike | Trace | None) -> list[Measurement]:
    if blank is not None:
        trace = blank if isinstance(blank, Trace) else reading.read_blank(Path(blank))
        found = [Measurement(m.name, m.trace, trace, m.thickness, file=m.file) for m in found]
    if missing := [one.name for one in found if one.blank is None]:
        raise OvertoneError(
            f"There is no blank for {listed(missing)}. Give the empty beam's trace as `--blank`."
        )
    return found


def _with_pellet(
    found: list[Measurement], options: TerahertzOptions, before: Extraction | None
) -> list[Measurement]:
    """A reference pellet's thickness and index: as given, or the file's own, or the model's."""
    thickness, index = options.blank_thickness, options.blank_index
    usual = (before.blank_thickness, before.blank_index) if before else (None, None)
    if before and usual[0] and not (thickness or all(one.blank_thickness for one in found)):
        note(f"The blank is taken to be {before.blank}, as in the calibration.")
    measured = cache(_pellet_index)

    def completed(one: Measurement) -> Measurement:
        size = one.blank_thickness if thickness is None else thickness
        known = one.blank_index if index is None else index
        size = usual[0] if size is None else size
        if size is None and known is None:
            return one
        if size is not None:
            _check_above(size, 0, "The reference pellet's thickness in mm")
        if size and known is None and one.empty_beam:
            known = measured(one.blank, one.empty_beam, size)
        known = usual[1] if known is None else known
        if size is None or known is None:
            raise OvertoneError(
                f"{one.trace.origin}: a reference pellet needs both `--blank-thickness` and "
                "`--blank-index`. To measure its index, convert its trace against the empty beam "
                "with `--quantity index`."
            )
        _check_above(known, 1, "The reference pellet's index")
        return replace(one, blank_thickness=size, blank_index=known)

    return list(map(completed, found))


def _pellet_index(pellet: Trace, empty_beam: Trace, thickness: float) -> float:
    constants = optical_constants([Measurement("reference", pellet, empty_beam, thickness)])
    usable = np.isfinite(constants.index)
    weights = constants.sample_amplitude[usable] ** 2
    return float(np.average(constants.index[usable], weights=weights))


def _check_above(value: float | None, least: int, what: str) -> None:
    if value is None or not least < value < math.inf:
        raise OvertoneError(f"{what} is {value:g}. Give a number above {least}.")


def _shared_band(found: list[Measurement], constants: Constants) -> Mask:
    shared = np.logical_and.reduce(np.isfinite(constants.index))
    if shared.sum() < 2:
        limit = _narrowest(found, constants)
        raise OvertoneError(f"The samples share no usable band: {limit}. Leave it out.")
    return shared


def _narrowest(found: list[Measurement], constants: Constants) -> str:
    usable = np.isfinite(constants.index)
    row = usable.sum(axis=1).argmin()
    own = constants.frequency[usable[row]]
    return f"{found[row].trace.origin} is usable only over {span_text(own[0], own[-1], 'THz')}"


def _remarks(
    found: list[Measurement], constants: Constants, shared: Mask, is_required: bool
) -> Iterator[str]:
    if pellets := [one.name for one in found if one.blank_thickness]:
        yield f"The absorption of {listed(pellets, 3)} is what exceeds the reference pellet's."
    widths = np.isfinite(constants.index).sum(axis=1)
    if widths.min() < _NARROWED * np.median(widths):
        limit = _narrowest(found, constants)
        yield f"{limit}, which narrows the band of all. Leave it out to keep more."
    names = np.array([one.name for one in found], dtype=object)
    saturated = constants.saturated & shared
    if saturated.any() and is_required:
        spans = ranges(constants.frequency, np.logical_or.reduce(saturated))
        yield (
            f"At {listed((span_text(*span, 'THz') for span in spans), 3)}, in the model's band, "
            f"the signal of {listed(names[saturated.any(axis=1)])} is lost in the noise. Average "
            "more scans or use a thinner sample, if it is flagged."
        )
    elif saturated.any():
        lines = ranges(constants.frequency, np.logical_or.reduce(saturated))
        yield (
            f"At {listed(span_text(*line, 'THz') for line in lines)}, a saturated line takes the "
            f"signal of {listed(names[saturated.any(axis=1)])} into the noise. The values are "
            "kept, but the line may be higher than they show. A thinner sample would measure it."
        )
    if (gaining := amplified(found, constants)).any():
        yield (
            f"The absorption of {listed(names[gaining])} is well below zero. Check that the "
            "thickness is in mm, not cm, and that the blank was recorded at the same gain."
        )
