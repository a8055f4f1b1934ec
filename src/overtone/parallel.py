"""One budget of cores, shared by nested loops and by BLAS.

The work is in BLAS and in Numba kernels, which release the interpreter lock, so threads use
every core without copying data or starting processes. BLAS is held to one thread meanwhile:
nothing is oversubscribed, and sums are rounded alike on any number of cores.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event, Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from overtone import progress

Item = TypeVar("Item")
Output = TypeVar("Output")

_cores: ContextVar[int | None] = ContextVar("cores", default=None)


@cache
def _all_cores() -> int:
    from joblib import cpu_count  # which knows of containers' limits

    return cpu_count()


def cores() -> int:
    """How many cores the calling code may use."""
    return _cores.get() or _all_cores()


class _OneBlasThread:
    """BLAS's thread count is global, so it is set by the first user and restored by the last."""

    def __init__(self) -> None:
        self.lock, self.users, self.libraries = Lock(), 0, cache(ThreadpoolController)

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit = self.libraries().limit(limits=1)
            self.users += 1

    def __exit__(self, *exception: Any) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@contextmanager
def limited(jobs: int | None) -> Iterator[None]:
    """Work inside this block uses at most `jobs` cores. None or −1 leaves the budget as it is."""
    with one_blas_thread, progress.holding(_cores, jobs if jobs and jobs > 0 else _cores.get()):
        yield


def spread(
    work: Callable[[Item], Output],
    items: Sequence[Item],
    label: str | None = None,
    most: int | None = None,
) -> list[Output]:
    """`work` on each item, in order, up to `most` at once. A failure or Ctrl-C stops the rest."""
    workers = max(1, min(cores(), len(items), most or len(items)))
    share, stop = cores() // workers, Event()
    with progress.task(label, len(items)) as advance:

        def run(item: Item) -> Output:
            progress.checkpoint()
            result = work(item)
            advance(1)
            return result

        def run_in_worker(item: Item) -> Output:
            _cores.set(share)
            with progress.stopped_by(stop):
                return run(item)

        if workers == 1:
            return [run(item) for item in items]
        with one_blas_thread, ThreadPoolExecutor(workers) as pool:
            try:
                futures = [pool.submit(copy_context().run, run_in_worker, item) for item in items]
                pending = set(futures)
                while pending:  # on Windows, Ctrl-C does not break a wait that has no timeout
                    done, pending = wait(pending, timeout=0.2, return_when=FIRST_EXCEPTION)
                    for future in done:
                        future.result()
            finally:
                stop.set()
        return [future.result() for future in futures]
