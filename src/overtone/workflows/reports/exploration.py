"""The report of `explore`."""

from itertools import pairwise

import numpy as np
import pandas as pd

from overtone.arrays import Values
from overtone.data.spectra import first_rows
from overtone.errors import counted, listed
from overtone.report import Axis, Block, Figure, Report, Section, Series, Table
from overtone.workflows.describe import number
from overtone.workflows.exploration import Exploration
from overtone.workflows.reports import shared

_MOST_HISTOGRAMS = 12


def exploration_report(found: Exploration) -> Report:
    """From the spectra as they are, to what to do next."""
    spectra = found.spectra
    colours = found.colours or {"": np.full(len(spectra), "Spectra", dtype=object)}
    steps = [f"{place}. {step}" for place, step in enumerate(found.next_steps(), 1)]
    scores: list[Block] = [_scores(found, name, values) for name, values in colours.items()]
    return Report(
        "A first look at the spectra",
        found.verdict(),
        [
            Section("Spectra", [_spectra(found, name, values) for name, values in colours.items()]),
            Section("Principal components", [*scores, _loadings(found)] * (len(spectra) > 2)),
            Section("Outliers and duplicates", _outliers(found)),
            Section("Repeat scans", _repeats(found)),
            Section("Noisy and saturated bands", _bands(found)),
            Section("Lab values", _lab_values(found)),
            Section("Samples for wet chemistry", _picked(found)),
            Section("How it was made", [shared.facts_table(shared.made_rows(found.made))]),
            Section("What to do next", steps),
        ],
        subtitle=f"{found.made['date'][:10]} · {shared.size_text(spectra)}",
    )


def _spectra(found: Exploration, name: str, values: Values) -> Figure:
    spectra, rows = found.spectra, shared.typical_rows(values)
    return Figure(
        f"Spectra by {name}" if name else "Spectra",
        Axis.spectral(spectra.unit),
        shared.signal_title(spectra),
        shared.coloured_lines(
            spectra.axis, spectra.values[rows], spectra.names[rows], values[rows]
        ),
        shared.shown_text(len(rows), len(spectra)),
        shade_title=name,
    )


def _scores(found: Exploration, name: str, values: Values, rest: str = "No value") -> Figure:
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
    first, second = np.append(found.facts["explained"], 0)[:2]
    return Figure(
        f"Scores by {name}" if name else "Scores",
        f"PC1 ({first:.1%} of the variance)",
        f"PC2 ({second:.1%})",
        series,
        "Like spectra lie close together. Clusters often mean batches, days or instruments.",
        shade_title=name,
    )


def _loadings(found: Exploration) -> Figure:
    lines = [
        Series.spectrum(f"PC{place}", found.spectra.axis, loading)
        for place, loading in enumerate(found.pca.axes, 1)
    ]
    caption = "One that keeps to one side of zero is mostly scatter or baseline."
    return Figure("Loadings", Axis.spectral(found.spectra.unit), "Loading", lines, caption)


def _outliers(found: Exploration) -> list[Block]:
    outliers, copies = found.facts["outliers"], found.facts["duplicates"]
    blocks: list[Block] = []
    if found.domain:
        names = [one["sample"] for one in outliers]
        rows = [[one["sample"], f"{one['distance']:.1f}"] for one in outliers]
        table = shared.long_table([["Sample", "Distance (the limit is 1)"], *rows], "Outliers")
        blocks.append(shared.outlier_map(found.domain, found.spectra.names, names))
        blocks.append(table if rows else "No spectrum lies twice as far as the limit.")
    if not copies:
        return [*blocks, "No two spectra are identical."]
    sets = listed((" = ".join(names) for names in copies), shared.MOST_NAMES)
    return [*blocks, f"These have identical spectra: {sets}."]


def _repeats(found: Exploration) -> list[Block]:
    repeats, spectra = found.facts["repeats"], found.spectra
    if not repeats:
        return ["No sample has more than one scan. Scans of one sample are told by their name."]
    rows = np.flatnonzero(np.isfinite(found.scan_differences))
    names = spectra.names[first_rows(spectra.samples)][rows]
    text = (
        f"The scans of one sample usually differ by {number(repeats['usual'])}, and different "
        f"samples by {number(repeats['between_samples'])} (standard deviations, over the axis)."
    )
    if repeats["disagreeing"]:
        text += (
            f" The scans of these disagree: {listed(repeats['disagreeing'], shared.MOST_NAMES)}."
        )
    figure = Figure(
        "Agreement of repeat scans",
        Axis("Sample, in the order of the data", "whole"),
        "Standard deviation",
        [Series("Samples", rows + 1, found.scan_differences[rows], labels=names)],
        f"For the {counted(repeats['samples'], 'sample')} with repeat scans.",
        limits={"Limit": repeats["limit"]} if repeats["limit"] else {},
    )
    return [text, figure]


def _bands(found: Exploration) -> list[Block]:
    axis, noise = found.spectra.axis, found.noise
    text = " ".join(
        f"The signal is {key} at {found.spans(key)}." if found.facts[key] else f"No band is {key}."
        for key in (("noisy", "saturated") if found.domain else ("saturated",))
    )
    if np.isnan(noise).all():
        return [text]
    series = [Series.spectrum("Noise", axis, noise)]
    for low, high in found.facts["noisy"]:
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


def _lab_values(found: Exploration) -> list[Block]:
    if not found.columns:
        return found.facts["faults"] or ["There are none. Join them with --reference FILE."]
    blocks: list[Block] = [Table(found.lab_rows()), *found.facts["faults"]]
    numeric = [(name, y) for name, y in found.columns.items() if y.dtype != object]
    for name, values in numeric[:_MOST_HISTOGRAMS]:
        counts, edges = np.histogram(values[~np.isnan(values)], "sturges")
        labels = [f"{number(a)} to {number(b)}" for a, b in pairwise(edges)]
        bars = Series(name, (edges[1:] + edges[:-1]) / 2, counts, "bars", labels)
        blocks.append(Figure(f"Spread of {name}", name, "Samples", [bars], half=True))
    return blocks


def _picked(found: Exploration) -> list[Block]:
    picked = found.facts.get("picked")
    if not picked:
        return []
    chosen = found.spectra.table["sample"].isin(picked).to_numpy()
    return [
        "Each is the sample least like those before it, so any first part of the list is a good "
        "choice too. Outliers were passed over.",
        ", ".join(picked),
        _scores(found, "choice", np.where(chosen, "Chosen", "").astype(object), "Not chosen"),
    ]
