"""Dynamic batching: the jobs that arrive while the work is busy go through it together."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from haggler.deadlines import check_deadline
from haggler.errors import HagglerError, TimedOut

_Job = TypeVar("_Job")
_Done = TypeVar("_Done")


@dataclass(frozen=True)
class _Ticket:
    job: Any
    caller: Context = field(default_factory=copy_context)
    result: Future[Any] = field(default_factory=Future)


class Batcher(Generic[_Job, _Done]):
    """Whenever one of the `lanes` is free, it runs the oldest `size` jobs. A lone caller runs its own."""

    def __init__(self, run: Callable[[Sequence[_Job]], Iterable[_Done]], size: int, lanes: int = 1) -> None:
        self._run, self._size = run, size
        self._lanes = ThreadPoolExecutor(lanes, "batch")
        self._queue: deque[_Ticket] = deque()
        self._queueing = threading.Lock()
        self._callers = 0

    def __call__(self, jobs: Sequence[_Job]) -> list[_Done]:
        with self._queueing:
            self._callers += 1
            alone = self._callers == 1 and len(jobs) == 1
        try:
            return list(self._run(jobs)) if alone else self._through_queue(jobs)
        finally:
            with self._queueing:
                self._callers -= 1

    def _through_queue(self, jobs: Sequence[_Job]) -> list[_Done]:
        tickets = [_Ticket(job) for job in jobs]
        with self._queueing:
            self._queue.extend(tickets)
        for _ in range(0, len(tickets), self._size):
            self._lanes.submit(self._run_next_batch)
        return [ticket.result.result() for ticket in tickets]

    def _run_next_batch(self) -> None:
        with self._queueing:
            batch = [self._queue.popleft() for _ in range(min(self._size, len(self._queue)))]
        if awaited := list(filter(_is_awaited, batch)):
            self._run_batch(awaited)

    def _run_batch(self, batch: Sequence[_Ticket]) -> None:
        try:
            results = list(self._run([ticket.job for ticket in batch]))
        except BaseException as error:  # a panic in a Rust library is no `Exception`
            for ticket in batch:
                if len(batch) == 1 or isinstance(error, HagglerError):
                    ticket.result.set_exception(error)
                else:  # what nobody foresaw in one caller's job must not fail the others
                    self._run_batch([ticket])
        else:
            for ticket, result in zip(batch, results, strict=True):
                ticket.result.set_result(result)


def _is_awaited(ticket: _Ticket) -> bool:
    try:
        ticket.caller.run(check_deadline)
    except TimedOut as error:
        ticket.result.set_exception(error)
    return not ticket.result.done()
