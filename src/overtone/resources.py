"""What a job may use: cores, memory and other machines."""

import hashlib
import logging
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import psutil

from overtone import parallel, progress
from overtone.errors import OvertoneError, missing_extra
from overtone.parallel import Item, Output

_SECONDS_TO_CONNECT = 5
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_WITHOUT_WORKERS = 60  # long enough for a cluster's only worker to restart
_MOST_JOBS = 64  # at once on a cluster, each with about a dozen tasks
_BYTES_SENT_APART = 2**16


@dataclass
class _Cluster:
    address: str
    client: Any
    sent: dict[bytes, Any] = field(default_factory=dict)  # futures, by their content's hash
    sending: Lock = field(default_factory=Lock)
    turns: Iterator[int] = field(default_factory=count)  # by which tasks are dealt to workers
    workers: list[str] = field(default_factory=list)
    next_look: float = 0.0  # for workers. All jobs share one, lest they swamp the scheduler.


_cluster: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def using(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Work inside this block keeps to `jobs` cores, and sends its folds to a Dask `cluster`."""
    with ExitStack() as stack:
        stack.enter_context(parallel.limited(jobs))
        if cluster and not on_cluster():  # an outer block's connection has the data already
            stack.enter_context(_dask_silenced())
            client = stack.enter_context(_connected(cluster))
            stack.enter_context(progress.holding(_cluster, _Cluster(cluster, client)))
        yield


@contextmanager
def _dask_silenced() -> Iterator[None]:
    """Dask logs a traceback for each broken connection. One message says what they come to."""
    with suppress(ImportError):
        import distributed  # noqa: F401 (which sets its loggers' levels)
    names = [name for name in logging.root.manager.loggerDict if name.startswith("distributed")]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("`--cluster`", "cluster") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OvertoneError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "or leave out `--cluster`."
        ) from None
    try:
        client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
    except TimeoutError:
        client.close()
        raise OvertoneError(f"The cluster has no worker. Run `dask worker {address}`.") from None
    return client


def on_cluster() -> bool:
    return _cluster.get() is not None


def together(
    work: Callable[[Item], Output], items: Sequence[Item], label: str | None, memory: int
) -> list[Output]:
    """`work` on each item, in order. Each validates something, and their folds run side by side.

    `memory` is the most that one fit needs, in bytes.
    """
    cores = parallel.cores()
    if on_cluster():
        most = _MOST_JOBS
    elif cores == 1 or 2 * cores * memory > free_memory():  # a fit on each core, and its job's data
        most = 1
    else:
        most = 2 + cores // 4
    return parallel.overlap(work, items, label, most)


def scatter(
    work: Callable[[Any, Any], Any], data: Any, items: Sequence[Any], label: str | None
) -> list[Any]:
    """`work(data, item)` for each item, in order, on the cluster. `data` is sent only once."""
    from distributed import as_completed

    cluster = _cluster.get()
    assert cluster is not None
    client, places, results = cluster.client, {}, [None] * len(items)
    try:
        sent, workers = _sent(cluster, data), _workers(cluster)
        submit = partial(client.submit, partial(_on_one_core, work), sent, pure=False)
        for place, item in enumerate(items):
            # Left alone, Dask would queue every task at the one worker that has the data so far.
            worker = workers[next(cluster.turns) % len(workers)]
            places[submit(item, priority=-place, workers=worker, allow_other_workers=True)] = place
        finished = as_completed(list(places), loop=client.loop)
        with parallel.idle(), progress.task(label, len(items)) as advance:
            while not finished.is_empty():
                # Blocking on Dask would miss a request to stop, and the loss of the last worker.
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                progress.checkpoint()
                _workers(cluster)
                for future in finished.next_batch(block=False):
                    results[places[future]] = _fetched(cluster, future)
                    future.release()  # or the loss of its worker would have it computed again
                    advance(1)
    except OvertoneError:
        raise
    except Exception as error:
        raise OvertoneError(
            f"The cluster at {cluster.address} failed ({error!r}). Check that its workers and "
            "its scheduler are running, with this version of Overtone."
        ) from error
    finally:
        for future in places:
            future.release()  # which cancels those that have not started
    return results


def _sent(cluster: _Cluster, data: Any) -> Any:
    """The future of `data`. It is a task's result, which the scheduler can make again.

    Scattered data would be lost with one worker, since Dask drops the spare copies. Large arrays
    go apart, so that targets and shuffles with the same spectra share them.
    """
    import dask

    workers = _workers(cluster)
    large: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _BYTES_SENT_APART:
            return True
        large.append(buffer.raw())
        return False

    def once(make: Callable[..., Any], content: bytes | memoryview, *parts: Any) -> Any:
        key = hashlib.sha256(content).digest() + "".join(part.key for part in parts).encode()
        unwarned = {"distributed.admin.large-graph-warning-threshold": sys.maxsize}
        with cluster.sending, dask.config.set(unwarned):
            if key not in cluster.sent:
                # Fits wait for it. With no workers named, Dask would hold it until one is idle.
                first = {"priority": 1, "workers": workers, "allow_other_workers": True}
                cluster.sent[key] = cluster.client.submit(
                    make, bytes(content), *parts, pure=False, **first
                )
            return cluster.sent[key]

    rest = pickle.dumps(data, protocol=5, buffer_callback=stays_inside)
    return once(_joined, rest, *(once(bytearray, array) for array in large))


def _joined(rest: bytes, *arrays: bytearray) -> Any:
    return pickle.loads(rest, buffers=arrays)


def _fetched(cluster: _Cluster, future: Any) -> Any:
    """Its result. If that is lost on the way, Dask waits for ever for a worker to make it again."""
    outcome: Future[Any] = Future()

    def fetch() -> None:
        try:
            outcome.set_result(future.result())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=fetch, daemon=True).start()
    while not wait([outcome], _SECONDS_BETWEEN_LOOKS).done:
        progress.checkpoint()
        _workers(cluster)
    return outcome.result()


def _workers(cluster: _Cluster) -> list[str]:
    """Their addresses. With none, it waits for one, and then raises `TimeoutError`."""
    deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
    while True:
        if time.monotonic() > cluster.next_look:
            cluster.next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            cluster.workers = list(cluster.client.nthreads())
        if workers := cluster.workers:
            return workers
        if time.monotonic() > deadline:
            raise TimeoutError("no worker is left")
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        progress.checkpoint()


def _on_one_core(work: Callable[[Any, Any], Any], data: Any, item: Any) -> Any:
    """A worker's threads are its parallelism."""
    with parallel.limited(1):
        return work(data, item)


def free_memory() -> int:
    """In bytes, within the limits of a container or of `ulimit -v`."""
    limits, used = [psutil.virtual_memory().available], psutil.Process().memory_info()
    with suppress(OSError, ValueError):  # there is none, or it reads "max"
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - used.rss)
    if sys.platform == "linux" and (most := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(most - used.vms)
    return min(limits)


def fits_at_once(needed: int) -> int:
    """How many fits of this many bytes there is memory for. It refuses if that is none."""
    free = free_memory() if needed > 2**24 else sys.maxsize
    if needed > free:
        raise OvertoneError(
            f"This needs about {needed / 1e9:.1f} GB of memory, and {max(free, 0) / 1e9:.1f} GB "
            "are free. Use fewer points or samples, or a simpler method."
        )
    return free // max(needed, 1)
