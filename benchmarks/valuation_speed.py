"""Times indexing and valuing beside the stock and tuned baselines, in one run, on a CPU.

    python benchmarks/valuation_speed.py data/craigslist/listings data/craigslist/heldout.jsonl

Haggler is timed as whole commands and through gRPC; the baselines in process, with their imports and model
loading left out. Each item is valued once by each, in alternating blocks, so none meets a warm result.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from baselines import Stock, Tuned

from haggler import Listing, ValuationClient
from indexer.files import ReadOptions, read_rows

HAGGLER = [sys.executable, "-m", "haggler_console"]
TIMED_ITEMS = 300
BLOCK = 25


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(*arguments: object, **environment: str) -> float:
    line = [*HAGGLER, *map(str, arguments)]
    return seconds(
        lambda: subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)
    )


def listings_of(path: Path) -> list[Listing]:
    return [row.listing for row in read_rows([path], ReadOptions()) if row.listing]


def latencies(
    valuers: dict[str, Callable[[Listing], object]], items: Sequence[Listing]
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in valuers}
    for start in range(0, len(items), BLOCK):
        for name, value in valuers.items():
            value(Listing("warming up", category=items[0].category))
            times[name] += [1000 * seconds(lambda: value(item)) for item in items[start : start + BLOCK]]  # noqa: B023
    return times


def main(source: Path, heldout: Path, folder: Path) -> None:
    listings, items, market = listings_of(source), listings_of(heldout), folder / "market"
    stock, vectors = Stock(), []
    stock_index = seconds(lambda: vectors.append(stock.index(listings)))
    tuned = Tuned(listings, vectors[0])
    print(f"Indexing {len(listings):,} listings: stock {stock_index:.1f} s")
    index = ("index", source, "--device", "cpu", "--market")
    for name, took in {
        "haggler index, exporting the encoder": command(
            *index, folder / "first", HAGGLER_CACHE=str(folder / "cache")
        ),
        "haggler index": command(*index, market),
    }.items():
        print(f"  {name}: {took:.1f} s, {stock_index / took:.1f}x stock")

    serve = [*HAGGLER, "serve", "--market", str(market), "--port", "0", "--device", "cpu"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            client = ValuationClient(re.search(r"127\.0\.0\.1:\d+", server.stderr.readline())[0])
            sample = [items[at] for at in np.random.default_rng(0).permutation(len(items))[:TIMED_ITEMS]]
            times = latencies(
                {"stock": stock.value, "tuned": tuned.value, "Haggler, gRPC": client.value}, sample
            )
            print(f"One valuation, {len(sample)} held-out items")
            for name, taken in times.items():
                median, slow = np.quantile(taken, [0.5, 0.95])
                ratio = median / np.median(times["Haggler, gRPC"])
                print(f"  {name}: median {median:.2f} ms, p95 {slow:.1f} ms, {ratio:.2f}x Haggler's time")
            print(f"Valuations a second, {len(items):,} items")
            with ThreadPoolExecutor(32) as pool:
                for name, took in {
                    "tuned, one at a time": seconds(lambda: list(map(tuned.value, items))),
                    "Haggler, gRPC, 32 clients": seconds(lambda: list(pool.map(client.value, items))),
                    "Haggler, gRPC, value_many": seconds(lambda: client.value_many(items)),
                    "haggler value --file, from cold": command(
                        "value", "--file", heldout, "--market", market, "--json"
                    ),
                }.items():
                    print(f"  {name}: {len(items) / took:.0f}")
            print(f"The service's memory: {psutil.Process(server.pid).memory_info().rss / 2**20:.0f} MB")
        finally:
            server.terminate()
    print(f"haggler value TITLE, from cold: {command('value', items[0].title, '--market', market):.2f} s")
    print(f"haggler --help: {command('--help'):.2f} s")
    tuned.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
