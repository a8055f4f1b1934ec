"""Jobs on a real Dask cluster on loopback.

Workers cannot import this file, so tasks are local functions, which are pickled whole.
"""

import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from _thread import interrupt_main
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from threading import Event

import numpy as np
import pytest
from distributed import Client, Future
from sklearn.model_selection import ShuffleSplit
from support import mixtures

import overtone
from overtone import OvertoneError, parallel, progress, resources


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Loopback:
    """A scheduler and its workers, started as the docs say."""

    def __init__(self, folder):
        self.folder, self.client, self.processes, self.workers = folder, None, {}, {}
        self.address = f"tcp://127.0.0.1:{free_port()}"

    def start(self, *arguments):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        call = [sys.executable, "-m", "dask", *arguments, *local]
        process = subprocess.Popen(call, stderr=subprocess.DEVNULL)
        self.processes[process.pid] = process
        return process

    def kill(self, process):
        process.kill()
        process.wait()

    def staff(self, count):
        """Starts workers until there are `count`, and finds each one's process by its address."""
        wait_until(lambda: set(self.client.nthreads()) == set(self.living()))
        for _ in range(count - len(self.living())):
            options = ["--nthreads=1", "--no-nanny", f"--local-directory={self.folder}"]
            self.start("worker", self.address, *options)
        self.client.wait_for_workers(count, timeout=60)
        self.workers = {at: self.processes[pid] for at, pid in self.client.run(os.getpid).items()}

    def living(self):
        return [at for at, process in self.workers.items() if process.poll() is None]


@contextmanager
def loopback(folder):
    cluster = Loopback(folder)
    try:
        cluster.scheduler = cluster.start("scheduler", f"--port={cluster.address.split(':')[-1]}")
        cluster.client = Client(cluster.address, timeout=60, set_as_default=False)
        yield cluster
    finally:
        if cluster.client:
            cluster.client.close()
        for process in cluster.processes.values():
            cluster.kill(process)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with loopback(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    """With two workers and no tasks, whatever the last test did."""
    running.staff(2)
    wait_until(
        lambda: (
            not running.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        )
    )
    return running


def on_progress(advance):
    @contextmanager
    def watcher(label, total):
        yield advance

    return progress.watched_by(watcher)


def test_one_core_two_cores_and_a_cluster_that_loses_a_worker_agree(cluster, command):
    spectra = mixtures(40, 40)
    one, two = (overtone.calibrate(spectra, "fat", cv=6, jobs=jobs) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert one.predict(spectra).equals(two.predict(spectra))
    overtone.write(spectra, "data.csv")
    call = ["compare", "data.csv", "--target=fat", "--method=pls", "--method=snv+pcr", "--json"]
    here = json.loads(command(*call).out)
    there = json.loads(command(*call, "--cluster", cluster.address).out)
    assert [row["cv"] for row in here["chains"]] == [row["cv"] for row in there["chains"]]
    victim = cluster.workers[cluster.living()[0]]
    with on_progress(lambda done: cluster.kill(victim)):
        far = overtone.calibrate(spectra, "fat", cv=6, cluster=cluster.address)
    assert len(cluster.living()) == 1
    assert far.to_dict() == one.to_dict()


def test_a_comparison_sends_its_data_once(cluster, monkeypatch):
    sizes, submit = [], Client.submit

    def measured(client, *arguments, **options):
        sizes.append(len(pickle.dumps(arguments)))
        return submit(client, *arguments, **options)

    monkeypatch.setattr(Client, "submit", measured)
    spectra = mixtures(40, 400)
    overtone.compare(spectra, "fat", methods=["pls", "snv+pcr"], cluster=cluster.address)
    assert len(sizes) > 10
    assert sum(size > spectra.values.nbytes / 2 for size in sizes) == 1


def test_targets_and_shuffles_share_their_spectra_and_agree_with_one_core(cluster, monkeypatch):
    sizes, submit = [], Client.submit

    def measured(client, *arguments, **options):
        sizes.append(len(pickle.dumps(arguments)))
        return submit(client, *arguments, **options)

    spectra = mixtures(24, 400)
    table = spectra.table.assign(lean=100 - spectra.table["fat"], week=np.arange(24) % 3)
    run = partial(
        overtone.calibrate, replace(spectra, table=table), ["fat", "lean"], method="pls(2)", cv=2
    )
    here = run(permutations=19, jobs=1)
    monkeypatch.setattr(Client, "submit", measured)
    assert run(permutations=19, cluster=cluster.address).to_dict() == here.to_dict()
    assert sum(size > spectra.values.nbytes / 2 for size in sizes) == 1


def test_repeated_splits_run_on_the_cluster_and_agree_with_one_core(cluster, monkeypatch):
    counts, scatter = [], resources.scatter

    def counted(work, data, items, label):
        counts.append(len(items))
        return scatter(work, data, items, label)

    splitter = ShuffleSplit(13, test_size=6, random_state=0)
    run = partial(overtone.calibrate, mixtures(24, 40), "fat", method="pls(2)", cv=splitter)
    monkeypatch.setattr(resources, "scatter", counted)
    assert run(cluster=cluster.address).to_dict() == run(jobs=1).to_dict()
    assert 13 in counts


@pytest.fixture
def ctrl_c_is_heard():
    """A process that was started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_is_heard")
@pytest.mark.parametrize("stop", [None, KeyboardInterrupt])
def test_the_tasks_of_all_jobs_are_ready_at_once_even_from_one_core(cluster, tmp_path, stop):
    deadline = time.time() + 120  # so that a failure ends the test

    def work(folder, item):
        while not (folder / "go").exists() and time.time() < deadline:
            time.sleep(0.02)
        return item

    def job(number):
        if number < 20:
            return resources.scatter(work, tmp_path, [number] * 3, None)
        with parallel.idle():
            wait_until(lambda: tasks() > 60)
        if stop:
            return interrupt_main()
        return (tmp_path / "go").touch()

    def tasks():
        return cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    with resources.using(1, cluster.address), pytest.raises(stop) if stop else nullcontext():
        results = resources.together(job, range(21), None, 0)
        assert results[:20] == [[number] * 3 for number in range(20)]
    (tmp_path / "go").touch()


@pytest.mark.filterwarnings("error::UserWarning")
def test_large_data_reach_every_worker_and_results_come_in_order(cluster):
    def work(data, item):
        time.sleep(0.5 if item == 0 else 0)
        return data[item], os.getpid()

    steps = []
    with resources.using(cluster=cluster.address), on_progress(steps.append):
        results = resources.scatter(work, np.arange(3e6), range(6), "Working")
    values, processes = zip(*results, strict=True)
    assert values == (0, 1, 2, 3, 4, 5)
    assert len(set(processes)) == 2
    assert steps == [1] * 6


def test_a_job_survives_the_loss_of_the_one_worker_that_holds_its_data(cluster):
    def holders():
        return [at for where in cluster.client.who_has().values() for at in where]

    def run():
        return resources.scatter(lambda data, item: data[item], data, range(4), None)

    data = np.arange(4)
    with resources.using(cluster=cluster.address):
        assert run() == [0, 1, 2, 3]
        wait_until(lambda: len(holders()) == 1)  # Dask drops the spare copy
        cluster.kill(cluster.workers[holders()[0]])
        assert run() == [0, 1, 2, 3]


def test_a_job_survives_the_loss_of_a_worker_in_its_last_task(cluster, tmp_path):
    ready, died, steps = tmp_path / "ready", tmp_path / "died", []

    def work(data, item):
        if item == 3 and not died.exists():
            while not ready.exists():
                time.sleep(0.02)
            died.touch()
            os._exit(1)
        return data[item]

    def advance(done):
        steps.append(done)
        if len(steps) == 3:  # until only the last task's worker has the data
            wait_until(lambda: sum(map(len, cluster.client.who_has().values())) == 1)
            ready.touch()

    with resources.using(cluster=cluster.address), on_progress(advance):
        assert resources.scatter(work, np.arange(4), range(4), "Working") == [0, 1, 2, 3]
    assert died.exists()


def test_a_job_survives_the_loss_of_a_result_that_it_has_not_yet_fetched(cluster):
    def advance(done):
        if len(cluster.living()) == 2:
            wait_until(lambda: not any(cluster.client.processing().values()))
            held = cluster.client.has_what()
            cluster.kill(cluster.workers[max(held, key=lambda at: len(held[at]))])

    with resources.using(cluster=cluster.address), on_progress(advance):
        results = resources.scatter(
            lambda data, item: data[item], np.arange(8), range(8), "Working"
        )
    assert (results, len(cluster.living())) == (list(range(8)), 1)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OvertoneError("Too few."), r"^Too few\.$"),
        (KeyError(7), r"cluster at .* failed \(KeyError"),
    ],
)
def test_a_refusal_passes_through_and_other_failures_name_the_cluster(cluster, error, message):
    def work(data, item):
        raise error

    with resources.using(cluster=cluster.address), pytest.raises(OvertoneError, match=message):
        resources.scatter(work, None, range(2), None)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, progress.Stopped])
def test_stopping_a_job_cancels_the_tasks_that_have_not_started(cluster, tmp_path, stop):
    signal = Event()

    def work(folder, item):
        (folder / str(item)).touch()
        time.sleep(0.2)

    def advance(done):
        if stop is KeyboardInterrupt:
            raise KeyboardInterrupt
        signal.set()

    with resources.using(cluster=cluster.address), progress.stopped_by(signal):
        with on_progress(advance), pytest.raises(stop):
            resources.scatter(work, tmp_path, range(100), "Working")
        wait_until(lambda: not any(cluster.client.processing().values()))
    assert 0 < len(list(tmp_path.iterdir())) < 50


def test_the_loss_of_every_worker_is_a_clear_error(cluster, monkeypatch):
    monkeypatch.setattr(resources, "_SECONDS_WITHOUT_WORKERS", 0.5)
    with (
        resources.using(cluster=cluster.address),
        pytest.raises(OvertoneError, match="Check that its workers"),
    ):
        resources.scatter(lambda data, item: os._exit(1), None, range(2), None)


def test_the_loss_of_the_last_worker_as_a_result_is_fetched_is_a_clear_error(cluster, monkeypatch):
    monkeypatch.setattr(resources, "_SECONDS_WITHOUT_WORKERS", 0.5)
    gather = Client.gather

    def too_late(client, *arguments, **options):
        for worker in cluster.living():
            cluster.kill(cluster.workers[worker])
        return gather(client, *arguments, **options)

    monkeypatch.setattr(Client, "gather", too_late)
    monkeypatch.setattr(Future, "result", lambda future: future.client.gather(future))
    with (
        resources.using(cluster=cluster.address),
        pytest.raises(OvertoneError, match="no worker is left"),
    ):
        resources.scatter(lambda data, item: item, None, range(1), None)


def test_the_loss_of_the_scheduler_is_one_message(tmp_path):
    script = """import sys, time, psutil
from overtone import OvertoneError, resources
resources._SECONDS_TO_CONNECT = 2
def work(scheduler, item):
    psutil.Process(scheduler).kill()
    time.sleep(60)
try:
    with resources.using(cluster=sys.argv[1]):
        resources.scatter(work, int(sys.argv[2]), range(3), None)
except OvertoneError as error:
    sys.exit(str(error))
"""
    with loopback(tmp_path) as own:
        own.staff(1)
        own.client.close()
        call = [sys.executable, "-c", script, own.address, str(own.scheduler.pid)]
        said = subprocess.run(call, capture_output=True, text=True, timeout=120, check=False).stderr
    assert said.startswith(f"The cluster at {own.address} failed"), said
    assert said.count("\n") == 1, said


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(resources, "_SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OvertoneError, match="No Dask scheduler answers"):
            overtone.calibrate(
                mixtures(), "fat", cluster=f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
            )
