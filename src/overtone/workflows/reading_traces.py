"""Terahertz traces wherever spectra are read."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, listed
from overtone.io.formats import is_candidate
from overtone.io.parts import Part
from overtone.io.reading import Paths, as_read, each_path
from overtone.notes import collected_notes
from overtone.options.calls import taking
from overtone.options.jobs import TerahertzOptions
from overtone.options.reading import Reading, ReadingForModel, ReadingTraces
from overtone.runtime.extraction import Extraction
from overtone.runtime.loading import ModelSource, opened
from overtone.runtime.products import Products


@taking(ReadingForModel)
def read_traces(paths: Paths, options: ReadingForModel) -> Spectra:
    """Reads terahertz traces as the spectra that `thz` gives, with any lab values.

    Parameters
    ----------
    paths : path or list of paths
        dotTHz files, two-column text files, or folders of either.

    Returns
    -------
    Spectra of shape (n_traces, n_points)
        On an axis in THz.
    """
    from overtone.workflows.thz import run_conversion  # SciPy is slow to import

    paths = each_path(paths)
    with collected_notes() as notes:
        given = options.model.for_traces() if isinstance(options.model, Products) else options.model
        model = None if given is None else opened(cast(ModelSource, given))
        found = run_conversion(paths, options.part(TerahertzOptions), model, options.reference)
        if found.unusable:
            raise OvertoneError(
                f"No band of {listed(found.unusable)} is usable. Mend the thickness or the blank, "
                "or leave those traces out."
            )
        plain, facts = found.spectra, found.spectra.facts()
        parts = [
            Part(
                one.file or Path(),
                plain.values[row],
                plain.axis,
                plain.unit,
                plain.signal,
                {header: [cells[row]] for header, cells in facts.items()},
                [one.trace.origin],
            )
            for row, one in enumerate(found.measurements)
        ]
        spectra = as_read(parts, paths, options.part(Reading))
    sources = tuple(dict.fromkeys(plain.sources + spectra.sources))
    if model and (used := Extraction.of(plain)):  # so that the record holds what was inherited
        options = replace(
            options,
            quantity=used.quantity,
            blank_thickness=used.blank_thickness,
            blank_index=used.blank_index,
        )
    # The record can name a blank's file, and cannot hold a trace.
    reading = options.part(ReadingTraces if isinstance(options.blank, str | None) else Reading)
    spectra = replace(spectra, sources=sources, reading=reading, notes=tuple(notes))
    return spectra.where(options.where)


def are_traces(paths: list[Path], options: ReadingTraces) -> bool:
    """Whether a setting for traces is given, or all the files are dotTHz."""
    if options.part(TerahertzOptions).given():
        return True
    files = [file for path in paths for file in (path.iterdir() if path.is_dir() else [path])]
    sheet = options.reference and Path(options.reference).resolve()
    others = (file for file in files if file.is_file() and file.resolve() != sheet)
    return any(f.suffix.lower() == ".thz" for f in files) and not any(map(is_candidate, others))
