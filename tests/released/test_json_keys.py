"""`--json` keeps every key that a released version printed. `json-keys.json` lists them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from support import changed, mixtures

import overtone

CALLS = [
    "calibrate old.csv --target fat --test copies.csv --cv 3 --spec fat<9",
    "calibrate old.csv --target fat --target kind --method ipls(3) -o both.overtone",
    "calibrate old.csv --target fat --method peak -o peak.overtone",
    "calibrate old.csv --target kind --authentic lean --test last:0.2",
    "calibrate old.csv new.csv --like both.overtone -o again.overtone",
    "compare old.csv --target fat --method peak --method sipls(200) --test ks:0.2 --by-scans",
    "validate fat.overtone new.csv --max-error 1 --correct slope -o corrected.overtone",
    "validate both.overtone new.csv --target kind",
    "monitor fat.overtone new.csv",
    "transfer peak.overtone --from new.csv --to other.csv -o moved.overtone",
    "inspect corrected.overtone",
    "inspect moved.overtone",
    "explore new.csv old.csv --pick 3",
]


def keys(data, path=""):
    if isinstance(data, list):
        return {key for member in data for key in keys(member, f"{path}[]")}
    if isinstance(data, dict):
        return {
            key
            for name, own in data.items()
            for key in {f"{path}.{name}"} | keys(own, f"{path}.{name}")
        }
    return set()


def printed(run):
    old, new = mixtures(48, 20, scans=2, noise=0.01), mixtures(30, 20, noise=0.01, seed=1)
    old = changed(old, fat=old.table["fat"].mask(old.names == "S005", 30))
    new = changed(new, sample=[f"N{row}" for row in range(30)], fat=1.2 * new.table["fat"] + 1)
    new = changed(new, date=pd.date_range("2026-01-01", periods=30).astype(str))
    values = new.values.copy()
    values[4] += 0.2 * np.sin(new.axis)
    copies = overtone.Spectra(np.vstack([old.values[:1], new.values[1:]]), new.axis, new.table)
    overtone.write(old, "old.csv")
    overtone.write(overtone.Spectra(values, new.axis, new.table, new.unit, new.signal), "new.csv")
    overtone.write(overtone.Spectra(values + 0.05, new.axis, new.table), "other.csv")
    overtone.write(copies, "copies.csv")
    return {call: json.loads(run(*call.split(), "--json")) for call in CALLS}


def test_no_key_is_lost(command):
    released = json.loads(Path(__file__).with_name("json-keys.json").read_text())
    found = printed(lambda *words: command(*words).out)
    assert {call: set(released[call]) - keys(found[call]) for call in CALLS} == {
        call: set() for call in CALLS
    }
