import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from itertools import count
from types import SimpleNamespace

import pytest

from haggler import TimedOut, Unavailable
from haggler.deadlines import current_call
from indexer.batching import Batcher
from indexer.steps import in_steps
from tests.waiting import until


def crowd(work, jobs, call=lambda batcher, job: batcher([job])):
    """The jobs queue up behind a busy lane. Gives each one's future, and the batches that were run after it."""
    batches, begun, go = [], threading.Event(), threading.Event()

    def run(batch):
        if None in batch:
            begun.set()
            go.wait(30)
            return batch
        batches.append(sorted(batch))
        return work(batch)

    batcher = Batcher(run, size=8)
    with ThreadPoolExecutor(len(jobs) + 1) as pool:
        pool.submit(batcher, [None, None])
        begun.wait(30)
        futures = [pool.submit(call, batcher, job) for job in jobs]
        until(lambda: len(batcher._queue) == len(jobs))
        go.set()
    return futures, batches


def test_callers_who_wait_share_a_batch():
    futures, batches = crowd(lambda batch: [2 * job for job in batch], range(10))
    assert [future.result() for future in futures] == [[2 * job] for job in range(10)]
    assert list(map(len, batches)) == [8, 2]


def test_one_callers_fault_fails_no_other():
    (bad, good), _ = crowd(lambda batch: [1 / job for job in batch], [0, 4])
    assert isinstance(bad.exception(), ZeroDivisionError)
    assert good.result() == [0.25]


def test_a_failed_batch_reaches_its_caller():
    for jobs in ([0], [0, 4]):
        with pytest.raises(ZeroDivisionError):
            Batcher(lambda batch: [1 / job for job in batch], size=8)(jobs)


def test_a_store_that_is_down_is_not_asked_again_for_each():
    def down(batch):
        raise Unavailable("down")

    futures, batches = crowd(down, [1, 2])
    assert [type(future.exception()) for future in futures] == [Unavailable] * 2
    assert batches == [[1, 2]]


def test_a_job_whose_deadline_passed_in_the_queue_is_not_run():
    def call(batcher, seconds):
        current_call.set(SimpleNamespace(is_active=lambda: True, time_remaining=lambda: seconds))
        return batcher([seconds])

    (late, timely), batches = crowd(list, [0, 5], call)
    assert isinstance(late.exception(), TimedOut)
    assert (timely.result(), batches) == ([5], [[5]])


def test_no_more_of_a_call_in_steps_is_run_once_its_deadline_has_passed():
    done = []

    def call():
        current_call.set(SimpleNamespace(is_active=lambda: True, time_remaining=lambda: not done))
        list(in_steps(Batcher(lambda batch: done.extend(batch) or batch, size=2), range(20), 2, 1))

    with pytest.raises(TimedOut):
        Context().run(call)
    assert done == [0, 1]


@pytest.mark.parametrize("lanes", [1, 3])
def test_every_caller_gets_its_own_results_in_order(lanes):
    batcher = Batcher(lambda batch: [-job for job in batch], size=4, lanes=lanes)
    calls = [range(100 * number, 100 * number + number % 11) for number in range(300)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(batcher, calls)) == [[-job for job in jobs] for jobs in calls]


def test_steps_come_in_order_and_read_only_a_little_ahead():
    endless = count()
    steps = in_steps(sum, endless, size=2, threads=2)
    assert [next(steps) for _ in range(3)] == [1, 5, 9]
    assert next(endless) < 20
