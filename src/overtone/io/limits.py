"""The most that is read. Each limit lies well above what labs bring."""

from overtone.errors import OvertoneError

LIMITS = {
    "bytes": 4 * 10**9,  # of a file that is read whole
    "unpacked bytes": 2 * 10**9,  # of a zip, a workbook or a MATLAB file
    "files": 100_000,  # of a zip
    "times its packed size": 200,  # of a zip
    "cells": 10**8,  # of a worksheet
    "characters in a row": 5 * 10**7,
    "points": 200_000,  # of a spectrum
    "values": 5 * 10**8,  # of a file that is read whole
}


def check_limit(place: object, count: int, of: str) -> None:
    """Refuses a count past its limit."""
    if count > LIMITS[of]:
        raise OvertoneError(
            f"{place} holds more than {LIMITS[of]:,} {of}, which is the limit. "
            "Split it, or export less of it."
        )
