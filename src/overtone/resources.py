"""What a job may use: cores, memory and other machines."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import joblib
import psutil

from overtone import context, parallel, progress
from overtone.errors import OvertoneError

_SECONDS_TO_CONNECT = 5


@dataclass
class _Cluster:
    address: str
    client: Any
    sent: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # by id: the data, its future


_cluster: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def using(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Work inside this block keeps to `jobs` cores, and sends its folds to a Dask `cluster`."""
    with ExitStack() as stack:
        stack.enter_context(parallel.limited(jobs))
        if cluster:
            client = stack.enter_context(_connected(cluster))
            stack.enter_context(context.holding(_cluster, _Cluster(cluster, client)))
        yield


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise OvertoneError(
            '`--cluster` needs Dask. In the clone, run: pip install ".[cluster]"'
        ) from None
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


def scatter(
    work: Callable[[Any, Any], Any], data: Any, items: Sequence[Any], label: str | None
) -> list[Any]:
    """`work(data, item)` for each item, on the cluster. Each worker is sent `data` only once."""
    cluster = _cluster.get()
    assert cluster is not None
    if id(data) not in cluster.sent:
        # Every worker holds a copy, so the loss of one loses nothing but its running tasks.
        cluster.sent[id(data)] = data, cluster.client.scatter([data], broadcast=True, hash=False)[0]
    calls = [joblib.delayed(_on_one_core)(work, cluster.sent[id(data)][1], item) for item in items]
    results = []
    with (
        joblib.parallel_config("dask", client=cluster.client) as config,
        progress.task(label, len(items)) as advance,
    ):
        # Left to count the workers' threads, joblib would run here if it found only one.
        config["backend"].effective_n_jobs = lambda asked: len(items) + 1
        run = joblib.Parallel(-1, batch_size=1, pre_dispatch="all", return_as="generator")
        try:
            for result in run(calls):
                results.append(result)
                advance(1)
        except OvertoneError:
            raise
        except Exception as error:
            raise OvertoneError(
                f"The cluster at {cluster.address} failed ({error!r}). Check that its workers are "
                "running, with this version of Overtone."
            ) from error
    return results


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
