from threading import Event

import pytest

from overtone import parallel, progress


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
