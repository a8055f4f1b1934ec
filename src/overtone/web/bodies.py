"""Answering a request from its body, with only one large body in memory at a time."""

import asyncio
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile
from typing import IO

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

_QUICK_BYTES = 200_000  # below this, handing the work to a thread costs more than doing it
_in_turn = ThreadPoolExecutor(1)


async def answered(request: Request, work: Callable[[bytes], Response], *, waits: bool) -> Response:
    """Work that `waits` for a disk or a process gets a thread, however small its body."""
    start, chunks = b"", request.stream()
    async for chunk in chunks:
        start += chunk
        if len(start) >= _QUICK_BYTES:
            break
    else:
        return await run_in_threadpool(work, start) if waits else work(start)
    with TemporaryFile() as waiting:
        waiting.write(start)
        async for chunk in chunks:
            waiting.write(chunk)
        return await asyncio.wrap_future(_in_turn.submit(_from_file, work, waiting))


def _from_file(work: Callable[[bytes], Response], file: IO[bytes]) -> Response:
    file.seek(0)
    try:
        return work(file.read())
    except Exception as error:
        # Its frames would hold the body until the next collection of garbage.
        cause: BaseException | None = error
        while cause:
            traceback.clear_frames(cause.__traceback__)
            cause = cause.__context__
        raise
