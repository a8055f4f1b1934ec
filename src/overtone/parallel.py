"""One budget of cores, shared by nested loops and by BLAS.

The work is in BLAS and in Numba kernels, which release the interpreter lock, so threads use
every core without copying data or starting processes.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from overtone import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores: ContextVar[int | None] = ContextVar("cores", default=None)
_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)
_libraries = cache(ThreadpoolController)
_all_cores = cache(cpu_count)


def cores() -> int:
    """How many cores the calling code may use."""
    return _cores.get() or _all_cores()


def spread(
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> list[Result]:
    """`work` on each item, in order, on the free cores. A failure or Ctrl-C stops the rest."""
    workers = max(1, min(cores(), len(items)))
    share = cores() // workers
    stop = Event()
    with progress.task(label, len(items)) as advance:

        def run(item: Item) -> Result:
            progress.checkpoint()
            result = work(item)
            advance(1)
            return result

        def run_in_worker(item: Item) -> Result:
            _cores.set(share)
            _in_worker.set(True)
            with progress.stopped_by(stop):
                return run(item)

        if workers == 1:
            return [run(item) for item in items]
        # BLAS's thread count is global, so only the outermost loop sets it.
        one_blas_thread = nullcontext() if _in_worker.get() else _libraries().limit(limits=1)
        with one_blas_thread, ThreadPoolExecutor(workers) as pool:
            try:
                futures = [pool.submit(copy_context().run, run_in_worker, item) for item in items]
                for future in as_completed(futures):
                    future.result()
            finally:
                stop.set()
        return [future.result() for future in futures]
