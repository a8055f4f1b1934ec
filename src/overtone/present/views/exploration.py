"""The view of `explore`."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from overtone.arrays import Values
from overtone.data.axis import span_text
from overtone.data.kin import FEWEST_SAMPLES
from overtone.errors import counted, listed
from overtone.present.blocks import Block, Code, Detail, Section, Table, Verdict, View, detail
from overtone.present.chart import Axis, Series
from overtone.present.figure import Figure
from overtone.present.numbers import number
from overtone.present.page import MOST_LISTED
from overtone.present.views import parts
from overtone.present.views.advice import update_jobs
from overtone.present.views.picks import pick_blocks, reasons_for
from overtone.runtime.model import Model
from overtone.runtime.record import Json, plain
from overtone.spelling import spelled
from overtone.windows import as_typed
from overtone.workflows.explore import Counts, Explored
from overtone.workflows.scoring import ModelCheck

_MOST_HISTOGRAMS = 12


def exploration_view(found: Explored) -> View:
    """From the spectra as they are, to what to do next."""
    spectra = found.spectra
    colours = (found.colours or {"": np.full(len(spectra), "Spectra", dtype=object)}).items()

    def components() -> list[Block]:
        return (
            [*(_scores(found, *one) for one in colours), _loadings(found)]
            if len(spectra) > 2
            else []
        )

    record = [
        parts.facts_table(parts.made_rows(found.made)),
        parts.settings_table(found.options, found.made.reading),
    ]
    sections = [
        Section(
            "Spectra",
            [f"{spectra.size_text}.", Detail(lambda: [_spectra(found, *one) for one in colours])],
        ),
        Section("Principal components", [Detail(components)]),
        Section("Outliers and duplicates", [Detail(partial(_outliers, found))]),
        Section("Repeat scans", [Detail(partial(_repeats, found))]),
        Section("Noisy and saturated bands", [Detail(partial(_bands, found))]),
        Section("Lab values", _lab_values(found)),
        Section("Samples for wet chemistry", _picked(found)),
        Section(parts.HOW_MADE, [detail(*(table for table in record if table.rows))]),
        Section(
            "What to do next",
            [
                *(f"{place}. {step}" for place, step in enumerate(next_steps(found), 1)),
                *(_update_blocks(found, found.model) if found.model else []),
            ],
        ),
    ]
    title, made = "A first look at the spectra", found.made
    return View(title, [exploration_verdict(found)], sections, made.notes, made.date[:10])


def exploration_verdict(found: Explored) -> Verdict:
    """Whether anything deserves a look, in a sentence or two."""
    concerns = listed(brief for brief, _ in _concerns(found))
    text = f"Worth a look first: {concerns}." if concerns else "The checks found no fault."
    if found.domain is None:
        text += " The samples are too few to look for outliers or noise."
    return Verdict(text)


def next_steps(found: Explored) -> list[str]:
    """The remedies, and then the way to a calibration."""
    ready = [name for name, one in found.summaries.items() if one.samples >= FEWEST_SAMPLES]
    ready.sort(key=lambda name: isinstance(found.summaries[name], Counts))
    if found.chosen:
        chosen = counted(len(found.chosen), "chosen sample")
        then = "calibrate with `--reference FILE`"
        if found.model:
            then = "update the model, with your files for the words in capitals"
        last = f"Send the {chosen} for wet chemistry, then {then}."
    elif ready:
        last = f"Calibrate, as in: overtone calibrate DATA --target {as_typed(ready[:1])}"
    else:
        last = (
            f"A calibration needs lab values for {FEWEST_SAMPLES} samples at the very least. "
            "Join them with `--reference FILE`, or choose samples to analyse with `--pick N`."
        )
    return [*(advice for _, advice in _concerns(found)), last]


def _update_blocks(found: Explored, model: Model) -> list[Block]:
    given = found.options.model
    file = given if isinstance(given, str) else None
    whole = ModelCheck(model, found.options, found.made, found.spectra, model_file=file)
    sentences, jobs = update_jobs(whole, "LAB_SHEET")
    return [*sentences, Code([job.text for job in jobs])] if jobs else [*sentences]


def _concerns(found: Explored) -> Iterator[tuple[str, str]]:
    """What deserves a look, each in a few words and with its remedy."""
    if names := [one.sample for one in found.outliers]:
        yield (
            counted(len(names), "outlying sample"),
            f"Scan again, or check the material of: {listed(names)}.",
        )
    if found.repeats and (names := found.repeats.disagreeing):
        yield (
            counted(len(names), "disagreeing sample"),
            f"{_disagreeing(names, 8)} Check their names, or scan them again.",
        )
    if found.duplicates:
        yield (
            counted(len(found.duplicates), "duplicate"),
            f"{_copies(found, 8)} Check that no file was saved or listed twice.",
        )
    if found.faults:
        yield counted(len(found.faults), "faulty column"), " ".join(found.faults[:8])
    if steps := [f"{position:.10g}" for position in found.detector_steps]:
        where = listed(span_text(at, at, found.spectra.unit) for at in found.detector_steps)
        yield (
            counted(len(steps), "detector step"),
            f"The spectra jump after {where}, as where one detector hands over to the next. "
            f"To remove that, start the method with splice(at=[{','.join(steps)}]).",
        )
    remedies = {
        "saturated": "Use a shorter path or another gain, or drop such bands with the crop step.",
        "noisy": "Average more scans, or see whether a model does better with such bands cropped.",
    }
    for fault, spans in (("saturated", found.saturated), ("noisy", found.noisy)):
        if spans:
            yield (
                counted(len(spans), f"{fault} band"),
                f"{_band_text(found, fault, spans)} {remedies[fault]}",
            )


def _disagreeing(names: list[str], most: int) -> str:
    return f"The repeat scans of these disagree: {listed(names, most)}."


def _copies(found: Explored, most: int) -> str:
    return f"These have identical spectra: {listed(map(' = '.join, found.duplicates), most)}."


def _band_text(found: Explored, fault: str, spans: list[tuple[float, float]]) -> str:
    where = listed(span_text(*span, found.spectra.unit) for span in spans)
    return f"The signal is {fault} at {where}." if spans else f"No band is {fault}."


def _spectra(found: Explored, name: str, values: Values) -> Figure:
    spectra, rows = found.spectra, parts.typical_rows(values)
    return Figure(
        f"Spectra by {name}" if name else "Spectra",
        Axis.spectral(spectra.unit),
        parts.signal_title(spectra),
        parts.coloured_lines(spectra.axis, spectra.values[rows], spectra.names[rows], values[rows]),
        parts.shown_text(len(rows), len(spectra)),
        shade_title=name,
    )


def _scores(found: Explored, name: str, values: Values, rest: str = "No value") -> Figure:
    """Coloured by a column's numbers or classes."""
    names, scores = found.spectra.names, found.pca.scores()(found.spectra.values)
    x, y = np.pad(scores, [(0, 0), (0, 1)]).T[:2]
    missing = pd.isna(values) | (values == "")
    series = [Series(rest, x[missing], y[missing], labels=names[missing], style="muted")]
    series = series if missing.any() else []
    if values.dtype == object:
        for label in np.unique(values[~missing]):
            rows = values == label
            series.append(Series(label, x[rows], y[rows], labels=names[rows]))
    else:
        rows = ~missing
        series.append(Series("Spectra", x[rows], y[rows], labels=names[rows], shade=values[rows]))
    first, second = np.append(found.explained, 0)[:2]
    return Figure(
        f"Scores by {name}" if name else "Scores",
        f"PC1 ({first:.1%} of the variance)",
        f"PC2 ({second:.1%})",
        series,
        "Like spectra lie close together. Clusters often mean batches, days or instruments.",
        shade_title=name,
    )


def _loadings(found: Explored) -> Figure:
    lines = [
        Series.spectrum(f"PC{place}", found.spectra.axis, loading)
        for place, loading in enumerate(found.pca.axes, 1)
    ]
    caption = "One that keeps to one side of zero is mostly scatter or baseline."
    return Figure("Loadings", Axis.spectral(found.spectra.unit), "Loading", lines, caption)


def _outliers(found: Explored) -> list[Block]:
    blocks: list[Block] = []
    if found.domain:
        rows = [[one.sample, f"{one.distance:.1f}"] for one in found.outliers]
        table = Table([["Sample", "Distance (the limit is 1)"], *rows], "Outliers", is_list=True)
        blocks.append(
            parts.outlier_map(found.domain, found.spectra.names, [row[0] for row in rows])
        )
        blocks.append(table if rows else "No spectrum lies twice as far as the limit.")
    return [
        *blocks,
        _copies(found, MOST_LISTED) if found.duplicates else "No two spectra are identical.",
    ]


def _repeats(found: Explored) -> list[Block]:
    repeats = found.repeats
    if not repeats:
        return ["No sample has more than one scan. Scans of one sample are told by their name."]
    rows = np.flatnonzero(np.isfinite(found.scan_differences))
    names = found.scan_differences.index[rows]
    text = (
        f"The scans of one sample usually differ by {number(repeats.usual)}, and different "
        f"samples by {number(repeats.between_samples)} (standard deviations, over the axis)."
    )
    if repeats.disagreeing:
        text += f" {_disagreeing(repeats.disagreeing, MOST_LISTED)}"
    figure = Figure(
        "Agreement of repeat scans",
        Axis("Sample, in the order of the data", "whole"),
        "Standard deviation",
        [Series("Samples", rows + 1, found.scan_differences.iloc[rows], labels=names)],
        f"For the {counted(repeats.samples, 'sample')} with repeat scans.",
        limits={"Limit": repeats.limit} if repeats.limit else {},
    )
    return [text, figure]


def _bands(found: Explored) -> list[Block]:
    axis, noise = found.spectra.axis, found.noise
    text = _band_text(found, "saturated", found.saturated)
    if found.domain:
        text = f"{_band_text(found, 'noisy', found.noisy)} {text}"
    if np.isnan(noise).all():
        return [text]
    series = [Series.spectrum("Noise", axis, noise)]
    for low, high in found.noisy:
        band = (axis >= low) & (axis <= high)
        series.append(Series("Noisy", axis[band], noise[band], "line", style="alert"))
    figure = Figure(
        "Noise along the axis",
        Axis.spectral(found.spectra.unit),
        "Noise (standard deviation)",
        series,
        "From the roughness of the spectra. Sharp bands raise it, and smoothing hides it.",
    )
    return [text, figure]


def _lab_values(found: Explored) -> list[Block]:
    if not found.columns:
        return [detail(*found.faults or ["The data hold no lab values."])]
    rows = [["Column", "Samples", "Spread"]]
    for name, one in found.summaries.items():
        if isinstance(one, Counts):
            spread = listed((f"{label} ({count:,})" for label, count in one.classes.items()), 20)
        else:
            spread = f"{number(one.least)} to {number(one.most)}; median {number(one.median)}, "
            spread += f"standard deviation {number(one.sd)}"
        rows.append([name, f"{one.samples:,}", spread])
    blocks: list[Block] = [Table(rows), detail(*found.faults)]
    numeric = [(name, y) for name, y in found.columns.items() if y.dtype != object]
    for name, values in numeric[:_MOST_HISTOGRAMS]:
        counts, edges = np.histogram(values[~np.isnan(values)], "sturges")
        labels = [f"{number(a)} to {number(b)}" for a, b in pairwise(edges)]
        bars = Series(name, (edges[1:] + edges[:-1]) / 2, counts, "bars", labels)
        blocks.append(Figure(f"Spread of {name}", name, "Samples", [bars], half=True))
    return blocks


def _picked(found: Explored) -> list[Block]:
    if not found.picks:
        return []
    is_chosen = found.spectra.table["sample"].isin(found.chosen).to_numpy()
    marks = np.where(is_chosen, "Chosen", "").astype(object)
    return [
        *pick_blocks(found.picks),
        Detail(lambda: [_scores(found, "choice", marks, "Not chosen")]),
    ]


def exploration_json(result: Explored) -> Json:
    spectra = result.spectra
    found = {
        "spectra": len(spectra),
        "samples": len(set(spectra.names)),
        "points": len(spectra.axis),
        "unit": spectra.unit,
        "signal": spectra.signal,
        **{
            key: getattr(result, key)
            for key in (
                "explained",
                "repeats",
                "noisy",
                "saturated",
                "detector_steps",
                "duplicates",
                "outliers",
                "faults",
            )
        },
        "lab_values": result.summaries,
        "verdict": exploration_verdict(result).text,
        "next": list(map(spelled, next_steps(result))),
        "notes": result.made.notes,
    }
    if picks := result.picks:
        found |= {"picked": result.chosen, "reasons": reasons_for(picks), "passed_over": picks.bad}
    return plain(found)
