"""Instruments' own files, each read by a library and checked for what that library lets pass."""

import logging
import re
import sys
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from overtone.errors import OvertoneError, listed
from overtone.io.headers import signal_in, unit_in
from overtone.io.limits import check_limit
from overtone.io.parts import Facts, Part, choose, different_axes

_SPC_UNITS = {1: "cm-1", 2: "µm", 3: "nm", 16: "channels", 17: "channels", 22: "channels"}
_SPC_SIGNALS = {2: "absorbance", 3: "kubelka-munk", 4: "counts", 10: "absorbance"}
_SPC_SIGNALS |= {128: "transmittance", 129: "reflectance"}
_SPC_IS_MULTIPLE, _SPC_NEW_LAYOUT = 0x04, 0x4B


def read_traces(path: Path, dataset: str | None) -> Iterator[Part]:
    """Bruker OPUS, Thermo OMNIC, PerkinElmer, JCAMP-DX and single GRAMS spectra."""
    import openreadout

    with openreadout.File(path) as file:
        report = file.check()
        if not report["ok"] or (report["format"] == "jcamp-dx" and _miscounted(report)):
            raise ValueError(listed((finding["message"] for finding in report["findings"]), 2))
        for trace in _final_traces(path, file.traces, dataset):
            extra, count = trace["extra"], trace["sweep_count"]
            check_limit(path, trace["sample_count"], "points")
            check_limit(path, trace["sample_count"] * count, "values")
            sweeps = [file.read_trace(trace["index"], sweep)[-1] for sweep in range(count)]
            title = extra.get("sample_name") or extra.get("title") or trace["name"]
            titles = extra.get("spectrum_titles") or [title] * count
            facts: Facts = {"title": titles} if len(titles) == count and any(titles) else {}
            if "spectra_table" in extra:  # a group, whose spectra each have their own time
                facts |= _group_times(file, extra["spectra_table"], count)
            elif time := _time(extra):
                facts["measured"] = [time] * count
            if count > 1 and len(titles) == len(set(titles) - {""}) == count:
                facts["sample"] = facts.pop("title")
            yield Part(
                path,
                np.array(sweeps),
                file.trace_axis(trace["index"]),  # type: ignore[arg-type]
                unit_in(extra["axis"].get("unit") or ""),
                _signal(trace),
                facts,
            )


def _group_times(file: Any, table: int, count: int) -> Facts:
    names = [column["name"] for column in file.tables[table]["columns"]]
    seconds = dict(zip(names, file.read_table(table).T, strict=True)).get("acquired_unix_s", ())
    times = [str(datetime.fromtimestamp(s, UTC))[:19] if s > 0 else None for s in seconds]
    return {"measured": times} if len(times) == count else {}


def _miscounted(report: Any) -> bool:
    """In JCAMP-DX, a failed check of the values is only a warning."""
    return any(
        re.search(r"count|points|check|first.?y|end|truncat", finding["code"], re.I)
        for finding in report["findings"]
        if finding["severity"] != "info"
    )


def _signal(trace: Any) -> str | None:
    said = trace["extra"].get("y_quantity") or trace["channels"][-1].get("unit") or ""
    return signal_in(said.replace("_", " ").replace("log inverse reflectance", "log 1/r"))


def _final_traces(path: Path, traces: list[Any], dataset: str | None) -> list[Any]:
    """The finished spectrum, and not the single channels or search results stored beside it."""
    spectra = [
        trace
        for trace in traces
        if trace["extra"].get("axis", {}).get("quantity") not in (None, "time", "points")
        and not re.search(r"interferogram|match|phase", str(trace["extra"].get("y_quantity")))
        and "interferogram" not in str(trace["extra"].get("data_type")).lower()
        and "peak" not in str(trace["extra"].get("kind"))
    ]
    named = [
        trace for trace in spectra if dataset and trace["name"].casefold() == dataset.casefold()
    ]
    for roles in (("result", None), ("sample",)):
        if found := named or [t for t in spectra if t["extra"].get("spectrum_role") in roles]:
            return [found[choose(path, [trace["name"] for trace in found], dataset)]]
    raise OvertoneError(f"{path} holds no finished spectrum. Save it as one, such as absorbance.")


def _time(extra: Mapping[str, str]) -> str | None:
    """On the clock that the file uses."""
    if time := extra.get("acquired_at") or extra.get("recorded_at"):
        return time[:19].replace("T", " ")
    date = re.findall(r"\d+", str(extra.get("long_date") or extra.get("date") or ""))
    clock = re.findall(r"\d+", str(extra.get("time") or ""))
    try:  # JCAMP-DX puts the year first
        year = date[0] if len(date[0]) == 4 else datetime.strptime(date[0], "%y").year
        month, day, *rest = map(int, date[1:3] + (date[3:6] or clock[:3]))
        return str(datetime(int(year), month, day, *rest))  # type: ignore[arg-type]
    except (ValueError, IndexError):
        return None


def read_spc(path: Path, dataset: str | None) -> Iterator[Part]:
    """GRAMS. One library reads the old layout, and the other every file of many spectra."""
    with path.open("rb") as file:
        flags, layout = file.read(2)
        if layout != _SPC_NEW_LAYOUT or not flags & _SPC_IS_MULTIPLE:
            yield from read_traces(path, dataset)
            return
        from spc_io.low_level.spc_raw import SpcRaw

        file.seek(0)
        raw = SpcRaw.from_bytes_io(file)
    header, date = raw.main_header, raw.main_header.fdate
    codes = bytes(header)[28:30]
    time = _time({"date": f"{date.year} {date.month} {date.day} {date.hour} {date.min}"})
    if header.ftflgs.TXYXYS:
        axes = [np.asarray(sub.xarray) for sub in raw.subs]
        if not all(np.array_equal(axis, axes[0]) for axis in axes):
            raise different_axes(path)
        axis = axes[0]
    elif header.ftflgs.TXVALS:
        axis = np.asarray(raw.xarray)
    else:
        axis = np.linspace(header.ffirst, header.flast, header.fnpts)
    values = np.array([sub.yarray for sub in raw.subs])
    facts: Facts = {"measured": [time] * len(values)} if time and date.year > 1900 else {}
    yield Part(path, values, axis, _SPC_UNITS.get(codes[0]), _SPC_SIGNALS.get(codes[1]), facts)


@cache
def _asd_file() -> Any:
    """As it is imported, the library would start a log file and take over the root logger."""
    quiet = ModuleType("pyASDReader.logger_setup")
    quiet.setup_logging = lambda *_: None  # type: ignore[attr-defined]
    sys.modules.setdefault(quiet.__name__, quiet)
    logging.getLogger("pyASDReader").setLevel(logging.CRITICAL + 1)
    from pyASDReader import ASDFile

    return ASDFile


def read_asd(path: Path, dataset: str | None) -> Iterator[Part]:
    """ASD. The file stores counts, for the sample and for the white reference."""
    with path.open("rb") as stream:
        start = stream.read(200)
    if start[:3] == b"ASD" or start[199] != 2:  # the library takes every file to hold doubles
        raise OvertoneError(f"{path} is in ASD's oldest format. Export it as text from ViewSpec.")
    file = _asd_file()(str(path))
    if file.metadata is None or file.referenceData is None or file.referenceData.spectra is None:
        raise ValueError("its spectrum or its white reference is incomplete")
    about, values, white = file.metadata, file.spectrumData.spectra, file.referenceData.spectra
    kind, signal = about.dataType.name, "counts"
    if kind in ("dt_RAW_TYPE", "dt_REF_TYPE", "dt_TRANS_TYPE") and white.any():
        with np.errstate(all="ignore"):
            values = values / white
        signal = "transmittance" if kind == "dt_TRANS_TYPE" else "reflectance"
    axis = about.channel1Wavelength + about.wavelengthStep * np.arange(about.channels)
    yield Part(path, values, axis, "nm", signal, {"measured": [str(about.when_datetime)]})


def read_foss(path: Path, dataset: str | None) -> Iterator[Part]:
    """FOSS WinISI `.nir` and `.cal`. The library's parser also gives the axis and lab values."""
    from wai.spectralio.foss.serialisers import FossFileSerialiser

    with path.open("rb") as stream:
        file = FossFileSerialiser().deserialise(stream)
    about, instrument = file.general_header, file.instrument_header
    if about.type not in (1, 2) or file.samples[-1][3].sample_id != file.samples[-1][0].sample_no:
        raise ValueError("its index of samples is incomplete")
    segments = zip(
        instrument.starts, instrument.increments, instrument.points_per_segment, strict=False
    )
    axes = [start + step * np.arange(count) for start, step, count in segments]
    if instrument.spacing_mode != 1:
        raise OvertoneError(f"{path} comes from a filter instrument. Export it as text.")
    samples = [sample for sample in file.samples if not (sample[0].deleted or sample[3].deleted)]
    facts: Facts = {
        "sample": [header.sample_no for header, *_ in samples],
        "measured": [
            str(header.date) if header.date.year > 1980 else None for header, *_ in samples
        ],
    }
    for index, name in enumerate(instrument.constituents[: about.num_consts]):
        stored = [(sample[2].constituents + [0] * 32)[index] for sample in samples]
        facts[name.strip()] = [float(str(np.float32(value))) for value in stored]
    values = np.array([sample[1].amplitudes for sample in samples])
    yield Part(path, values, np.concatenate(axes[: instrument.num_seg]), "nm", None, facts)
