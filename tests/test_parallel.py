import os
import subprocess
import sys
import time
from threading import Barrier, Event, get_ident

import pytest

from overtone import parallel, progress, resources
from overtone.notes import collected_notes, note


def test_results_keep_their_order_and_nested_loops_share_the_cores():
    with progress.holding(parallel._cores, 4):
        assert parallel.spread(lambda i: (i, parallel.cores()), [0, 1]) == [(0, 2), (1, 2)]
        assert parallel.spread(lambda i: parallel.cores(), range(9)) == [1] * 9


def test_a_failure_stops_the_other_workers():
    started = Event()

    def work(item):
        if item == 0:
            started.wait()
            raise KeyError(item)
        started.set()
        while True:
            progress.checkpoint()

    with progress.holding(parallel._cores, 2), pytest.raises(KeyError):
        parallel.spread(work, range(5))


def test_a_stop_signal_reaches_the_workers():
    stop = Event()
    with progress.stopped_by(stop), pytest.raises(progress.Stopped):
        parallel.spread(lambda item: stop.set(), range(1000))


def test_overlapping_jobs_keep_to_the_cores_and_a_last_job_gets_them_all():
    busy, counts, all_three = [], [], Barrier(3, timeout=30)

    def fold(is_last):
        busy.append(None)
        counts.append(len(busy))
        all_three.wait() if is_last else time.sleep(0.002)
        busy.pop()

    def job(number):
        parallel.spread(fold, [number == 7] * 6)
        return number

    with parallel.limited(3):
        assert parallel.overlap(job, range(8), None, most=5) == list(range(8))
    assert (len(counts), max(counts)) == (48, 3)


def test_overlapping_jobs_give_notes_and_the_first_failure_in_order():
    done = [Event() for _ in range(4)]

    def job(number):
        assert number == 3 or done[number + 1].wait(30)  # so they end backwards
        note(f"job {number}")
        done[number].set()
        if number >= 2:
            raise KeyError(number)

    with parallel.limited(4), collected_notes() as notes, pytest.raises(KeyError, match="2"):
        parallel.overlap(job, range(4), None, most=4)
    assert notes == ["job 0", "job 1", "job 2"]


def test_jobs_take_turns_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(resources, "free_memory", lambda: 1000)
    with parallel.limited(2):
        threads = [
            set(resources.together(lambda _: get_ident(), range(2), None, n)) for n in (1, 400)
        ]
    assert [get_ident() in own for own in threads] == [False, True]


def test_blas_is_held_and_restored_whichever_threads_come_first_and_last():
    code = """
import numpy, threadpoolctl
from concurrent.futures import ThreadPoolExecutor
from overtone.parallel import one_blas_thread as held

def say():
    print(threadpoolctl.threadpool_info()[0]["num_threads"])

with ThreadPoolExecutor(1) as other:
    say()
    other.submit(held.__enter__).result()
    say()
    held.__exit__()
    say()
    with held:
        say()
"""
    found = subprocess.check_output([sys.executable, "-c", code], env=without_thread_limits())
    first, *others = found.split()
    assert others == [b"1", first, b"1"]


def without_thread_limits():
    return {name: text for name, text in os.environ.items() if "NUM_THREADS" not in name}


def test_a_failure_of_the_callers_own_item_waits_for_the_others():
    caller, started, ended = get_ident(), Barrier(2, timeout=30), []

    def work(item):
        started.wait()
        if get_ident() == caller:
            raise KeyboardInterrupt
        time.sleep(0.05)
        ended.append(item)

    with parallel.limited(2), pytest.raises(KeyboardInterrupt):
        parallel.spread(work, range(5))
    assert len(ended) == 1


def test_loops_still_run_after_the_main_thread_has_ended():
    code = """
import threading
from overtone import parallel

def late():
    threading.main_thread().join()
    with parallel.limited(2):
        print(*parallel.spread(abs, [-1, -2]), *parallel.overlap(abs, [-3, -4], None, 2))

threading.Thread(target=late).start()
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"1 2 3 4"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_a_fork_can_work_though_another_thread_was_setting_blas():
    code = """
import os, signal, threading
from overtone.parallel import one_blas_thread as held

held.lock.acquire()
threading.Timer(0.2, held.lock.release).start()
if not os.fork():
    signal.alarm(20)
    with held:
        os._exit(0)
print(os.wait()[1])
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"0"
