"""The instruments' files that a library reads, each checked for what that library lets pass."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from overtone.data.headers import unit_in
from overtone.errors import OvertoneError
from overtone.io.foreign import unknown_layout
from overtone.io.limits import check_limit
from overtone.io.parts import Facts, Part, choose, different_axes
from overtone.io.stored import damaged, stored_signal, stored_time

_SPC_UNITS = {1: "cm-1", 2: "µm", 3: "nm", 16: "channels", 17: "channels", 22: "channels"}
_SPC_SIGNALS = {2: "absorbance", 3: "kubelka-munk", 4: "counts", 10: "absorbance"}
_SPC_SIGNALS |= {128: "transmittance", 129: "reflectance"}
_SPC_IS_MULTIPLE, _SPC_NEW_LAYOUT = 0x04, 0x4B
_UNLIKE_ITS_HEADER = "its contents are not those that its header announces"


def read_vendor_file(path: Path, dataset: str | None) -> Iterator[Part]:
    """Bruker OPUS, Thermo OMNIC, PerkinElmer and single GRAMS spectra."""
    import openreadout

    try:
        with openreadout.File(path) as file:
            is_sound = file.check()["ok"]
            part = _part(path, file, _final_trace(path, file.traces, dataset)) if is_sound else None
    except (openreadout.UnknownFormatError, openreadout.UnsupportedFeatureError):
        raise unknown_layout(path, f"{path.suffix} file") from None
    except openreadout.CorruptFileError:
        part = None
    if part is None:
        raise damaged(path, _UNLIKE_ITS_HEADER)
    yield part


def _part(path: Path, file: Any, trace: Any) -> Part:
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
    axis, unit = file.trace_axis(trace["index"]), unit_in(extra["axis"].get("unit") or "")
    return Part(path, np.array(sweeps), axis, unit, _signal(trace), facts)


def _group_times(file: Any, table: int, count: int) -> Facts:
    names = [column["name"] for column in file.tables[table]["columns"]]
    seconds = dict(zip(names, file.read_table(table).T, strict=True)).get("acquired_unix_s", ())
    times = [str(datetime.fromtimestamp(s, UTC))[:19] if s > 0 else None for s in seconds]
    return {"measured": times} if len(times) == count else {}


def _signal(trace: Any) -> str | None:
    said = trace["extra"].get("y_quantity") or trace["channels"][-1].get("unit") or ""
    # OPUS calls log(1/R) so.
    return "absorbance" if said == "log_reflectance" else stored_signal(said)


def _final_trace(path: Path, traces: list[Any], dataset: str | None) -> Any:
    """The finished spectrum, and not the single channels or search results stored beside it."""
    spectra = [
        trace
        for trace in traces
        if trace["extra"].get("axis", {}).get("quantity") not in (None, "time", "points")
        and not re.search(r"interferogram|match|phase", str(trace["extra"].get("y_quantity")))
        and "interferogram" not in str(trace["extra"].get("data_type")).lower()
        and "peak" not in str(trace["extra"].get("kind"))
    ]
    results = [t for t in spectra if t["extra"].get("spectrum_role") in ("result", None)]
    found = results or [t for t in spectra if t["extra"].get("spectrum_role") == "sample"]
    if dataset and len(found) == 1 and dataset.casefold() == _signal(found[0]):
        return found[0]
    if not (dataset and dataset.isdecimal()):
        found = _without_originals(spectra if dataset else found)
    if not found:
        raise OvertoneError(
            f"{path} holds no finished spectrum. Save it as one, such as absorbance."
        )
    return found[choose(path, [trace["name"] or "spectrum" for trace in found], dataset)]


def _without_originals(traces: list[Any]) -> list[Any]:
    """OPUS keeps the original of a processed spectrum. It comes second, and is not exported."""
    firsts: dict[str, Any] = {}
    for trace in traces:
        firsts.setdefault(str(trace["extra"].get("block_type") or trace["index"]), trace)
    return list(firsts.values())


def _time(extra: Mapping[str, str]) -> str | None:
    """On the clock that the file uses."""
    time = extra.get("acquired_at") or extra.get("recorded_at")
    return time[:19].replace("T", " ") if time else None


def read_spc(path: Path, dataset: str | None) -> Iterator[Part]:
    """GRAMS. One library reads the old layout, and the other every file of many spectra."""
    with path.open("rb") as file:
        flags, layout = file.read(2).ljust(2)
        if layout != _SPC_NEW_LAYOUT or not flags & _SPC_IS_MULTIPLE:
            yield from read_vendor_file(path, dataset)
            return
        from spc_io.low_level.spc_raw import SpcRaw

        file.seek(0)
        try:
            raw = SpcRaw.from_bytes_io(file)
        except ValueError:
            raise damaged(path, _UNLIKE_ITS_HEADER) from None
    header, date = raw.main_header, raw.main_header.fdate
    codes = bytes(header)[28:30]
    signal = _SPC_SIGNALS.get(codes[1])
    choose(path, [signal or "spectra"], dataset)
    time = stored_time(date.year, date.month, date.day, date.hour, date.min)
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
    yield Part(path, values, axis, _SPC_UNITS.get(codes[0]), signal, facts)
