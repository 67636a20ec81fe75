"""Long work in steps, several at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import TypeVar

_Job = TypeVar("_Job")
_Done = TypeVar("_Done")


def in_steps(
    work: Callable[[Sequence[_Job]], _Done], jobs: Iterable[_Job], size: int, threads: int
) -> Iterator[_Done]:
    """Each step's result, in order. It runs only a little ahead, so memory is bounded and stopping is quick."""
    pending: deque[Future[_Done]] = deque()
    jobs, pool = iter(jobs), ThreadPoolExecutor(threads)
    try:
        while step := list(islice(jobs, size)):
            pending.append(pool.submit(copy_context().run, work, step))  # with the caller's deadline
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
