"""What the valuation's benchmarks share: timing calls and commands, and running the service."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from haggler import Listing, ValuationClient
from haggler_console.supervisor import HAGGLER, Service
from indexer.files import ReadOptions, read_rows

_BLOCK = 25


class Finished(NamedTuple):
    seconds: float
    megabytes: int  # resident, at the peak


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run(*arguments: object, program: Sequence[str] = HAGGLER, **environment: str) -> Finished:
    line, started = [*program, *map(str, arguments)], time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(line, stdout=quiet, stderr=quiet, env=os.environ | environment)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return Finished(time.perf_counter() - started, usage.ru_maxrss >> 10)


def listings_of(path: Path) -> list[Listing]:
    return [row.listing for row in read_rows([path], ReadOptions()) if row.listing]


def latencies(
    valuers: dict[str, Callable[[Listing], object]], items: Sequence[Listing]
) -> dict[str, list[float]]:
    """Milliseconds. Each item is valued once by each, in alternating blocks, so none meets a warm result."""
    times: dict[str, list[float]] = {name: [] for name in valuers}
    for start in range(0, len(items), _BLOCK):
        for name, value in valuers.items():
            value(Listing("warming up", category=items[0].category))
            times[name] += [1000 * seconds(lambda: value(item)) for item in items[start : start + _BLOCK]]  # noqa: B023
    return times


def print_latencies(title: str, times: dict[str, list[float]]) -> None:
    """The last is Haggler's."""
    ordered = {name: sorted(taken) for name, taken in times.items()}
    medians = {name: taken[len(taken) // 2] for name, taken in ordered.items()}
    print(title)
    for name, taken in ordered.items():
        slow, ratio = taken[int(0.95 * len(taken))], medians[name] / list(medians.values())[-1]
        print(f"  {name}: median {medians[name]:.2f} ms, p95 {slow:.1f} ms, {ratio:.2f}x Haggler's time")


class Served(Service):
    """`haggler serve` in a process of its own, and a client of it."""

    def __init__(self, market: Path, device: str = "cpu") -> None:
        super().__init__(["serve", "--market", str(market), "--device", device], 0)
        self.client = ValuationClient(self.local_address())

    def megabytes(self) -> int:
        return psutil.Process(self.process.pid).memory_info().rss >> 20

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
