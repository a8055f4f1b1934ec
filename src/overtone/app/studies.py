"""The tasks that start from spectra: reading them, looking at them, and fitting models."""

from dataclasses import replace
from pathlib import Path

import overtone
from overtone.app.bench import Bench, Reported
from overtone.app.choices import Converting, Cropping
from overtone.app.forms import Form, Wanted, form_fields, texts_of
from overtone.data.lab_values import check_lab_sheet
from overtone.errors import OvertoneError, counted, listed
from overtone.files import model_file_name
from overtone.io.writing import write_table
from overtone.methods.table import DEFAULT, DEFAULT_ONE_CLASS
from overtone.options.base import apart, values_of
from overtone.options.jobs import ExploreOptions, TerahertzOptions
from overtone.options.recipe import CalibrateOptions, CompareOptions, Design, Recipe
from overtone.present.intake import SpectraSummary, spectra_summary
from overtone.runtime.model import Model
from overtone.runtime.scopes import is_scoped, narrowed, scope_of, with_methods
from overtone.workflows.compare import Ranked
from overtone.workflows.example import copy_example
from overtone.workflows.intake import unmatched_names


def read_task(bench: Bench) -> SpectraSummary:
    run = bench.run
    if run.form.get("example"):
        run.outputs = [file.name for file in copy_example(bench.work.path / run.name)]
        run.inputs = {"data": f"{run.name}/{run.outputs[0]}"}
    if bench.has_traces():
        bench.command(["explore", bench.path("data")])
    else:
        bench.command(["convert", bench.path("data")], output="spectra.csv")
    spectra, reading = bench.read(), bench.reading
    files = listed((Path(source).name for source in spectra.sources), 2)
    run.title = f"{counted(len(set(spectra.names)), 'sample')} from {files}"
    unmatched = {}
    if reading.reference:
        every = bench.read(reading=reading.of_all_rows()) if reading.where else spectra
        unmatched = unmatched_names(every, bench.work.path / reading.reference)
    summary = spectra_summary(spectra, unmatched)
    return replace(summary, faults=list(map(bench.work.as_sent, summary.faults)))


def calibrate_task(bench: Bench) -> Reported:
    earlier, path = bench.optional_model("like")
    options = replace(bench.options(CalibrateOptions), like=path)
    targets = options.target or (earlier.recipe.target if earlier else ())
    if not targets:
        raise OvertoneError("Tick what the model should predict.")
    if options.authentic and options.method in (None, DEFAULT):
        options = replace(options, method=DEFAULT_ONE_CLASS)
    if crop := bench.options(Cropping).prefix:
        options = replace(options, method=_cropped(crop, options, earlier))
    name = model_file_name(targets)
    bench.run.title = f"Calibration of {listed(targets)}"
    bench.command(["calibrate", bench.path("data")], options, name)
    arguments = bench.located(_with_test_file(bench, options))
    calibration = overtone.calibrate(bench.read(model=earlier), **arguments)
    methods = values_of(calibration.model.recipe.method)
    bench.save(calibration.model, name, f"by {listed(methods) or DEFAULT}")
    page = bench.report(calibration)
    for target in calibration.model.targets:
        for one in target.evidence.suspects:
            page.suspects.setdefault(one.sample, []).append(f"{target.name}: {one.reason}")
    return page


def _cropped(crop: str, recipe: Recipe, earlier: Model | None) -> list[str]:
    """Every target's method, after the crop."""
    methods = with_methods(earlier.recipe, recipe) if earlier else list(values_of(recipe.method))
    if all(map(is_scoped, methods)):
        methods.append(DEFAULT_ONE_CLASS if recipe.authentic else DEFAULT)
    targets = recipe.target or (earlier.recipe.target if earlier else ())
    scopes = (scope_of(text, targets) for text in methods)
    return [f"{name}:{crop}{chain}" if name else crop + chain for name, chain in scopes]


def _with_test_file(bench: Bench, options: Wanted) -> Wanted:
    if not (isinstance(options, Design) and "test" in bench.run.inputs):
        return options
    return replace(options, test=bench.read("test", bench.reading.of_all_rows()))


def compare_task(bench: Bench) -> Reported:
    options, crop = bench.options(CompareOptions), bench.options(Cropping).prefix
    if crop and options.paper:
        raise OvertoneError("A paper has its own ranges. Empty `--keep` and `--drop`.")
    ticked = Recipe(texts_of(bench.run.form.get("target")), exclude=options.exclude)
    options = replace(
        options,
        methods=[f"{crop}{chain}" for chain in options.methods],
        exclude=narrowed(ticked, [str(options.target)]).exclude,
    )
    bench.run.title = f"Comparison for {options.target}"
    bench.command(["compare", bench.path("data")], options)
    comparison = overtone.compare(bench.read(), **vars(_with_test_file(bench, options)))
    page = bench.report(comparison)
    for one in sorted(comparison.ranked, key=lambda one: not one.best):
        if one.as_good_as_best:
            name = one.name.removeprefix(crop)
            page.winners.setdefault(name, _keeping(bench, options, one, name))
    return page


def _keeping(bench: Bench, options: CompareOptions, winner: Ranked, name: str) -> Form:
    """The comparison's form, as one that calibrates with this chain on the same folds."""
    only_here = form_fields([CompareOptions]).keys() - form_fields([CalibrateOptions]).keys()
    form = {key: value for key, value in bench.run.form.items() if key not in {*only_here, "on"}}
    chain, design = name, winner.study.design
    if options.paper:  # which brings its own chains and validation
        chain = winner.method
        form |= {key: str(value) for key in ("test", "cv") if (value := getattr(design, key))}
    if "test" in bench.run.inputs:
        form.pop("test", None)
    if options.by_scans:
        form["mean_scans"] = True
    target, ticked = str(options.target), texts_of(form.get("target"))
    targets, methods = ticked if target in ticked else [target], [chain]
    if len(targets) > 1:  # the comparison says nothing of the others
        scoped = filter(is_scoped, apart(texts_of(form.get("method"))))
        others = [text for text in scoped if scope_of(text, targets)[0] != target]
        methods = [*others, f"{target}:{chain}"]
    return form | {"target": targets, "method": methods, "again": bench.run.number}


def explore_task(bench: Bench) -> Reported:
    model, path = bench.optional_model("model")
    options = replace(bench.options(ExploreOptions), model=path)
    bench.command(["explore", bench.path("data")], options, "picks.csv" if options.pick else "")
    found = overtone.explore(bench.read(model=model), **bench.located(options))
    for name in ("picks.xlsx", "picks.csv") if options.pick else ():
        write_table(found.picked, bench.output(name))
    return bench.report(found)


def convert_task(bench: Bench) -> Reported:
    if bench.has_traces():
        raise OvertoneError("These are terahertz traces. The Terahertz page makes a table of them.")
    options = bench.options(Converting)
    name, change = f"spectra.{options.format}", Converting(to=options.to)
    bench.command(["convert", bench.path("data")], change, name)
    spectra = bench.read()
    check_lab_sheet(spectra)
    overtone.write(spectra.as_signal(options.to) if options.to else spectra, bench.output(name))
    bench.run.title = f"{counted(len(spectra), 'spectrum', 'spectra')} as {name}"
    return Reported()


def thz_task(bench: Bench) -> Reported:
    bench.command(["thz", bench.path("data")], output="spectra.csv")
    arguments = bench.located(bench.options(TerahertzOptions))
    result = overtone.thz(bench.work.path / bench.path("data"), **arguments)
    overtone.write(result.spectra, bench.output("spectra.csv"))
    return bench.report(result)
