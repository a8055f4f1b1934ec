"""The view of a terahertz conversion."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from overtone.arrays import Indices, Mask
from overtone.data.axis import ranges, span_text
from overtone.errors import counted, listed
from overtone.present.blocks import Block, Detail, Rows, Section, Table, Verdict, View, detail
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number
from overtone.present.views import parts
from overtone.runtime.record import Json, plain
from overtone.workflows.thz import Converted

_MOST_TRACES = 20
_NAMED = 6  # up to this many samples have a colour each
_FREQUENCY = Axis.spectral("THz")


def terahertz_view(result: Converted) -> View:
    """The traces, their spectra over the noise, and the optical constants."""
    spectra, made = result.spectra, result.made
    rows = parts.typical_rows(spectra.values.mean(axis=1), _MOST_TRACES)
    band = _spans(result, np.isin(result.frequency, spectra.axis), "THz")
    verdict = Verdict(
        f"The signal is usable over {band}, where the table gives the "
        f"{parts.signal_title(spectra).lower()} for {counted(len(spectra), 'trace')}."
    )
    if result.unusable:
        names = listed(result.unusable)
        verdict = Verdict(f"Not usable: the absorption of {names} is far below zero.", "failed")
    settings = replace(result.options, blank=None)  # which the record names, and may be no file
    record = parts.facts_table(parts.made_rows(made)), parts.settings_table(settings)
    sections = [
        Section(
            "Traces and their spectra",
            [Detail(lambda: [_traces(result, rows), _amplitudes(result, rows)])],
        ),
        Section("Optical constants", [Detail(partial(_constants, result, rows))]),
        Section("Each trace", [Detail(lambda: [Table(_trace_rows(result), is_list=True)])]),
        Section(parts.HOW_MADE, [detail(*(table for table in record if table.rows))]),
    ]
    subtitle = f"{made.date[:10]} · {counted(len(set(spectra.names)), 'sample')}"
    return View("Terahertz spectra", [verdict], sections, made.notes, subtitle)


def _named(result: Converted, rows: Indices) -> list[tuple[int, str, str]]:
    """Each row with the name of its series, and of its sample."""
    names = result.spectra.names
    return [(row, names[row] if len(rows) <= _NAMED else "Samples", names[row]) for row in rows]


def _blank_rows(result: Converted, rows: Indices) -> list[int]:
    """One row for each different blank."""
    return list({id(result.measurements[row].blank): row for row in rows}.values())


def _traces(result: Converted, rows: Indices) -> Figure:
    series, found = [], result.measurements
    for blank in filter(None, (found[row].blank for row in _blank_rows(result, rows))):
        series.append(Series("Blank", blank.time, blank.field, "line", blank.origin, "muted"))
    series += [
        Series(name, found[row].trace.time, found[row].trace.field, "line", sample)
        for row, name, sample in _named(result, rows)
    ]
    caption = "A sample delays the pulse by its index, and shrinks it by its absorption."
    if len(rows) < len(found):
        caption += f" {len(rows)} of the {len(found):,} traces are drawn, here and below."
    return Figure("Time traces", "Time (ps)", "Field (as recorded)", series, caption)


def _amplitudes(result: Converted, rows: Indices) -> Figure:
    x = result.frequency[1:]
    series = [
        Series("Blank", x, result.blank_amplitude[row, 1:], "line", style="muted")
        for row in _blank_rows(result, rows)
    ]
    for row, name, sample in _named(result, rows):
        series.append(Series(name, x, result.sample_amplitude[row, 1:], "line", sample))
    for row, _, sample in _named(result, rows):  # last, so that the noise does not hide them
        floor, label = [result.sample_floor[row]] * 2, f"Noise floor of {sample}"
        series.append(Series("Noise floor", x[[0, -1]], floor, "line", label, "guide"))
    return Figure(
        "Spectra and their noise floor",
        _FREQUENCY,
        Axis("Amplitude (field × ps)", "log"),
        series,
        "The dashed lines are the samples' noise floors. A usable band ends where its spectrum "
        "sinks towards the floor.",
    )


def _constants(result: Converted, rows: Indices) -> list[Block]:
    figures: list[Block] = []
    for title, unit, values in (
        ("Refractive index", None, result.index),
        ("Absorption coefficient", "cm⁻¹", result.absorption),
    ):
        band = np.isfinite(values[rows]).any(axis=0)
        series = [
            Series(name, result.frequency[band], values[row, band], "line", sample)
            for row, name, sample in _named(result, rows)
        ]
        at, point = np.nonzero(result.saturated[rows])
        if len(at):
            x, y, names = result.frequency[point], values[rows[at], point], result.spectra.names
            series.append(Series("Saturated", x, y, labels=names[rows[at]], style="alert"))
        caption = "Each sample over its own usable band."
        figures.append(Figure(title, _FREQUENCY, Axis.of(title, unit), series, caption))
    return figures


def _spans(result: Converted, chosen: Mask, unit: str | None = None) -> str:
    found = ranges(result.frequency, chosen)
    return listed((span_text(round(a, 2), round(b, 2), unit) for a, b in found), 3) or "none"


def _trace_rows(result: Converted) -> Rows:
    spans = cache(lambda chosen: _spans(result, np.frombuffer(chosen, bool)))  # most recur
    headings = ["Sample", "Thickness (mm)", "Median index", "Band (THz)", "Saturated (THz)"]
    rows = [[*headings, "Window (ps)", "Echoes"]]
    for row, one in enumerate(result.measurements):
        usable, (start, stop) = np.isfinite(result.index[row]), result.window[row]
        index = float(np.median(result.index[row, usable]))
        cells = [one.name, number(one.thickness), f"{index:.3f}", spans(usable.tobytes())]
        cells += [spans(result.saturated[row].tobytes()), f"{start:.1f} to {stop:.1f}"]
        rows.append([*cells, result.echoes[row]])
    return rows


def terahertz_json(result: Converted) -> Json:
    traces = [
        {"sample": one.name, "thickness": one.thickness, "window": window, "echoes": echoes}
        for one, window, echoes in zip(
            result.measurements, result.window, result.echoes, strict=True
        )
    ]
    about = {"quantity": result.spectra.signal, "band": result.spectra.axis[[0, -1]]}
    return plain(
        {**about, "traces": traces, "unusable": result.unusable, "notes": result.made.notes}
    )
