"""One budget of cores, shared by nested loops and by BLAS.

The work is in BLAS and in Numba kernels, which release the interpreter lock, so threads use
every core without copying data or starting processes. BLAS is held to one thread meanwhile:
nothing is oversubscribed, and sums are rounded alike on any number of cores.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from threading import Condition, Event, Lock, main_thread
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from overtone import notes, progress

Item = TypeVar("Item")
Output = TypeVar("Output")

_MOST_THREADS = 2**16  # no limit in effect: nested loops must not wait for each other's threads
_SLAB, _MOST_SLABS = 2**19, 8  # in cells
_MOST_BARS = 4  # with more jobs at once, only their count is shown

_cores: ContextVar[int | None] = ContextVar("cores", default=None)
_spare: ContextVar["_SpareCores | None"] = ContextVar("spare", default=None)


@cache
def _all_cores() -> int:
    from joblib import cpu_count  # which knows of containers' limits

    return cpu_count()


@cache
def _threads_of(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MOST_THREADS, "overtone")


def _threads() -> ThreadPoolExecutor:
    """They are kept, since starting one takes as long as a short item. A fork gets its own."""
    return _threads_of(os.getpid())


def cores() -> int:
    """How many cores the calling code may use."""
    return _cores.get() or _all_cores()


@cache
def _libraries(has_scipy: bool) -> ThreadpoolController:
    """Finding them is slow. SciPy brings a BLAS of its own, and predicting does not load it."""
    return ThreadpoolController()


class _OneBlasThread:
    """BLAS's thread count is global, so it is set by the first user and restored by the last."""

    def __init__(self) -> None:
        self.lock, self.users = Lock(), 0
        if sys.platform != "win32":  # In a fork, a lock that another thread held is never released.
            os.register_at_fork(
                before=self.lock.acquire,
                after_in_parent=self.lock.release,
                after_in_child=self.lock.release,
            )

    def libraries(self) -> ThreadpoolController:
        return _libraries("scipy.linalg" in sys.modules)

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit = self.libraries().limit(limits=1)
                self._let_go()
            self.users += 1

    def __exit__(self, *exception: Any) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.restore_original_limits()
                self._let_go()

    def _let_go(self) -> None:
        """threadpoolctl ignores every other thread until this one has left a `with` block."""
        with self.libraries().limit(limits=None):
            pass


one_blas_thread = _OneBlasThread()


@contextmanager
def limited(jobs: int | None) -> Iterator[None]:
    """Work inside this block uses at most `jobs` cores. None or −1 leaves the budget as it is."""
    with one_blas_thread, progress.holding(_cores, jobs if jobs and jobs > 0 else _cores.get()):
        yield


class _SpareCores:
    """Those that no loop is using. One item of a loop runs on its caller's, so none can starve."""

    def __init__(self, count: int) -> None:
        self.count, self.changed = count, Condition()

    @contextmanager
    def turn(self, running: list[None]) -> Iterator[None]:
        """Waits for a core. `running` has an entry for each of the loop's items that has one."""
        with self.changed:
            self.changed.wait_for(lambda: self.count or not running)
            self.count -= bool(running)
            running.append(None)
        try:
            yield
        finally:
            with self.changed:
                running.pop()
                self.count += bool(running)
                self.changed.notify_all()


@contextmanager
def idle() -> Iterator[None]:
    """This block only waits, so another job may have its core."""
    spare = _spare.get() or _SpareCores(0)
    with spare.changed:
        spare.count += 1
        spare.changed.notify_all()
    try:
        yield
    finally:
        with spare.changed:
            spare.changed.wait_for(lambda: spare.count)
            spare.count -= 1


def overlap(
    work: Callable[[Item], Output], items: Sequence[Item], label: str | None, most: int
) -> list[Output]:
    """`spread` for jobs that have loops of their own, which take cores as those fall free.

    Results, notes and the first failure come in order, as from a plain loop.
    """
    workers = min(len(items), most)
    if workers < 2 or not main_thread().is_alive():  # no pool can start once it has ended
        return spread(work, items, label, 1)
    spare, stop = _spare.get() or _SpareCores(cores() - 1), Event()
    running: list[None] = []
    told: dict[int, list[str]] = {}

    def run(place: int) -> Output:
        _spare.set(spare)
        bars = progress.watched_by(None) if workers > _MOST_BARS else nullcontext()
        with spare.turn(running), progress.stopped_by(stop), bars:
            progress.checkpoint()
            with notes.collected_notes(quiet=True) as told[place]:
                result = work(items[place])
        advance(1)
        return result

    results = []
    with progress.task(label, len(items)) as advance, one_blas_thread:
        pool = ThreadPoolExecutor(workers)
        try:
            futures = [pool.submit(copy_context().run, run, place) for place in range(len(items))]
            for place, future in enumerate(futures):
                while not wait([future], timeout=0.2).done:
                    progress.checkpoint()
                for text in told.get(place, ()):
                    notes.pass_on(text)
                results.append(future.result())
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return results


def spread(
    work: Callable[[Item], Output],
    items: Sequence[Item],
    label: str | None = None,
    most: int | None = None,
) -> list[Output]:
    """`work` on each item, in order, up to `most` at once. A failure or Ctrl-C stops the rest."""
    workers = max(1, min(cores(), len(items), most or len(items)))
    with progress.task(label, len(items)) as advance:

        def run(item: Item) -> Output:
            progress.checkpoint()
            result = work(item)
            advance(1)
            return result

        if workers == 1:
            return [run(item) for item in items]
        with one_blas_thread:
            return _on_threads(run, items, workers)


def slabs(lines: int, length: int, multiple: int = 1) -> list[slice]:
    """Runs of a matrix's lines. Cores have no say in them, so sums are always rounded alike."""
    units = lines // multiple
    count = max(1, min(lines * length // _SLAB // 2 * 2, _MOST_SLABS, units))
    starts = [units * at // count * multiple for at in range(count + 1)]
    return [slice(*ends) for ends in pairwise(starts)]


def summed(work: Callable[[slice], Any], parts: list[slice]) -> Any:
    """The sum of `work` on each slab."""
    return work(parts[0]) if len(parts) == 1 else sum(spread(work, parts))


def _on_threads(
    work: Callable[[Item], Output], items: Sequence[Item], workers: int
) -> list[Output]:
    """The caller is one of the workers, and each takes the next item as it falls free."""
    share, stop, spare = cores() // workers, Event(), _spare.get()
    waiting, running = iter(list(enumerate(items))), list[None]()
    results, failures = dict[int, Output](), list[BaseException]()

    def take_items() -> None:
        _cores.set(share)
        try:
            for place, item in waiting:
                with spare.turn(running) if spare else nullcontext(), progress.stopped_by(stop):
                    results[place] = copy_context().run(work, item)
        except BaseException as error:
            failures.append(error)
            stop.set()

    helpers = []
    try:
        with suppress(RuntimeError):  # Pools shut when the main thread ends. The caller does all.
            for _ in range(workers - 1):
                helpers.append(_threads().submit(copy_context().run, take_items))
        copy_context().run(take_items)
        _finish(helpers)
    finally:
        stop.set()
        _finish(helpers)
    if failures:
        raise failures[0]
    return [results[place] for place in range(len(items))]


def _finish(futures: Iterable[Future[Any]]) -> None:
    """Waits for those that have begun, and drops the others."""
    pending = {future for future in futures if not (future.done() or future.cancel())}
    while pending:  # on Windows, Ctrl-C does not break a wait that has no timeout
        pending = wait(pending, timeout=0.2).not_done
