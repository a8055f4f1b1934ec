"""How often each verdict is right. Run as a script, it gives the rates in docs/upkeep.md."""

from collections import defaultdict

import numpy as np
from support import changed, drawn, product

import overtone
from overtone import Spectra

_DAYS = np.datetime64("2026-01-01") + np.arange(100)


def fresh(count, seed):
    return changed(drawn(count, seed), sample=[f"N{number}" for number in range(count)])


def check_sample(seed, steps):
    """One material a day, with the noise of any scan. Its fat rises by `steps`."""
    pool = drawn(200, seed, noise=0, lab_error=0)
    richer = np.linalg.lstsq(pool.table[["fat"]].assign(one=1), pool.values)[0][0]
    noise = np.random.default_rng(seed).normal(0, 0.01, (len(steps), len(pool.axis)))
    table = {"sample": "check", "date": _DAYS[: len(steps)].astype(str)}
    return Spectra(pool.values[0] + noise + np.outer(steps, richer), pool.axis, table)


def one_trial(seed):
    """A calibration on 80 samples, and what is then said of it."""
    known, new, run = drawn(80, seed), fresh(30, seed + 1), fresh(100, seed + 2)
    model = overtone.calibrate(known, "fat", method="pls").model
    noise = changed(known, fat=np.random.default_rng(seed + 3).permutation(known.table["fat"]))
    blind = overtone.calibrate(noise, "fat", method="pls").model
    many = drawn(2000, seed + 4)
    sep = np.std(model.predict(many, force=True)["fat"] - many.table["fat"])  # the true one
    step = 2 * sep * (np.arange(20) >= 10) * (-1) ** (seed // 10)

    def passes(model, spectra):
        return overtone.validate(model, spectra).passed is True

    def finds_the_step(spectra):
        alarms = overtone.monitor(model, spectra).alarms
        return any(one.point > 10 and one.chart != "distance" for one in alarms)

    def false_alarms(spectra):
        return len(overtone.monitor(model, spectra).alarms) / len(spectra)

    return {
        "sound": passes(model, new),
        "no skill": passes(blind, new),
        "biased": passes(model, changed(new, fat=new.table["fat"] + sep)),
        "step": finds_the_step(changed(run[:20], fat=run.table["fat"][:20] + step)),
        "step of a check sample": finds_the_step(check_sample(seed + 5, step)),
        "false alarms": false_alarms(run),
        "false alarms of a check sample": false_alarms(check_sample(seed + 6, np.zeros(100))),
    }


def graded(count, seed, shuffled=False):
    """Two classes, which overlap a little."""
    spectra = changed(drawn(count, seed), sample=[f"{seed}/{number}" for number in range(count)])
    labels = np.where(spectra.table["fat"] > 10, "rich", "lean")
    return changed(
        spectra, kind=np.random.default_rng(seed).permutation(labels) if shuffled else labels
    )


def one_trial_of_classes(seed):
    model, blind = (
        overtone.calibrate(graded(80, seed, shuffled), "kind", method="pls").model
        for shuffled in (False, True)
    )
    new, wrong = graded(30, seed + 1), graded(30, seed + 1, shuffled=True)
    return {
        "sound": overtone.validate(model, new).passed is True,
        "no skill": overtone.validate(blind, new).passed is True,
        "no skill called good": blind.targets[0].grade.usable,
        "labels by chance": overtone.validate(model, wrong).passed is True,
        "false alarms": len(overtone.monitor(model, graded(100, seed + 2)).alarms) / 100,
    }


def one_trial_of_three(seed):
    """A model of three constituents, judged as a whole."""
    names, new, many = ["fat", "water", "protein"], product(30, seed + 1), product(2000, seed + 2)
    model = overtone.calibrate(product(80, seed), names, method="pls").model
    name = names[seed // 10 % 3]
    sep = np.std(model.predict(many, force=True)[name] - many.table[name])
    biased = changed(new, **{name: new.table[name] + sep * (-1) ** (seed // 10)})
    return {
        "sound": overtone.validate(model, new).passed is True,
        "one is biased": overtone.validate(model, biased).passed is True,
    }


def rates_of(trial, seeds):
    found = defaultdict(list)
    for seed in seeds:
        for name, value in trial(10 * seed).items():
            found[name].append(value)
    return {name: float(np.mean(values)) for name, values in found.items()}


def test_the_verdicts_are_right_as_often_as_is_promised():
    rates = rates_of(one_trial, range(100))
    assert rates["sound"] >= 0.9
    assert max(rates["no skill"], rates["biased"]) <= 0.05
    assert min(rates["step"], rates["step of a check sample"]) >= 0.9
    assert max(rates["false alarms"], rates["false alarms of a check sample"]) <= 1 / 150


def test_so_are_those_on_classes():
    rates = rates_of(one_trial_of_classes, range(40))
    assert rates["sound"] >= 0.9
    assert max(rates["no skill"], rates["no skill called good"], rates["labels by chance"]) <= 0.05
    assert rates["false alarms"] <= 1 / 150


def test_so_are_those_on_three_constituents_as_a_whole():
    rates = rates_of(one_trial_of_three, range(60))
    assert rates["sound"] >= 0.9
    assert rates["one is biased"] <= 0.05


if __name__ == "__main__":
    for trial in (one_trial, one_trial_of_classes, one_trial_of_three):
        print(rates_of(trial, range(1000, 1500)))
