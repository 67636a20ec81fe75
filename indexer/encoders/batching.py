"""Dynamic batching: the inputs that arrive while the device is busy go through it together."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue

import numpy as np


class Batcher:
    """A lone input waits for nobody. Whichever caller gets the device runs all that is queued."""

    def __init__(self, run: Callable[[Sequence[np.ndarray]], np.ndarray], size: int) -> None:
        self._run = run
        self._size = size
        self._queue: SimpleQueue[tuple[np.ndarray, Future[np.ndarray]]] = SimpleQueue()
        self._device = threading.Lock()

    def __call__(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        futures: list[Future[np.ndarray]] = [Future() for _ in inputs]
        for job in zip(inputs, futures, strict=True):
            self._queue.put(job)
        for future in futures:
            while not future.done():
                with self._device:
                    if not future.done():
                        self._run_next_batch()
        return [future.result() for future in futures]

    def _run_next_batch(self) -> None:
        jobs = [self._queue.get() for _ in range(min(self._size, self._queue.qsize()))]
        try:
            outputs = self._run([given for given, _ in jobs])
        except Exception as error:
            for _, future in jobs:
                future.set_exception(error)
        else:
            for (_, future), output in zip(jobs, outputs, strict=True):
                future.set_result(output)
