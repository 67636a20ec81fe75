"""Times indexing and valuing beside the stock and tuned baselines, in one run, on a CPU.

    python benchmarks/valuation_speed.py data/craigslist/listings data/craigslist/heldout.jsonl

Haggler is timed as whole commands and through gRPC; the baselines in process, with their imports and model
loading left out. Nothing caches a result.
"""

import json
import random
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from baselines import Stock, Tuned
from measuring import Served, latencies, listings_of, print_latencies, run, seconds

from haggler import Listing
from indexer.encoders.runners import CORES

TIMED_ITEMS = 500


def as_file(items: list[Listing], path: Path) -> Path:
    fields = ("id", "title", "description", "category", "price", "currency")
    rows = ({name: getattr(item, name) for name in fields} for item in items)
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    return path


def indexing(source: Path, listings: list[Listing], market: Path, stock: float) -> None:
    def index(files: Path, into: Path, **environment: str) -> float:
        return run("index", files, "--device", "cpu", "--market", into, **environment).seconds

    changed = [
        Listing(f"{item.title} (reduced)", item.description, item.category, item.price, id=item.id)
        for item in listings[::100]
    ]
    edited = {item.id: item for item in listings + changed}
    first, cache = market.with_name("first"), str(market.with_name("cache"))
    print(f"Indexing {len(listings):,} listings: stock {stock:.1f} s")
    for name, took in {
        "haggler index, exporting the encoder": index(source, first, HAGGLER_CACHE=cache),
        "haggler index": index(source, market, HAGGLER_CACHE=cache),
        "again, with 1% changed": index(as_file(list(edited.values()), market.with_name("all.jsonl")), first),
    }.items():
        print(f"  {name}: {took:.1f} s, {stock / took:.1f}x stock")


def throughput(tuned: Tuned, served: Served, items: list[Listing], market: Path) -> None:
    rates = {}
    for size in (1, 4, 16, 64):
        for workers in sorted({1, CORES}):
            value_many = tuned.in_batches(size, workers)
            rates[size, workers] = len(items) / seconds(lambda: value_many(items))  # noqa: B023
    size, workers = max(rates, key=rates.__getitem__)
    best = rates[size, workers]
    print(f"Valuations a second: tuned {best:.0f}, at its best with batches of {size} on {workers} threads")

    def file_rate(rows: list[Listing]) -> float:
        path = as_file(rows, market.with_name("items.jsonl"))
        return len(rows) / run("value", "--file", path, "--market", market, "--json").seconds

    with ThreadPoolExecutor(32) as pool:
        for name, rate in {
            "gRPC, 32 clients": len(items) / seconds(lambda: list(pool.map(served.client.value, items))),
            "gRPC, value_many": len(items) / seconds(lambda: served.client.value_many(items)),
            f"haggler value --file, {len(items):,} rows from cold": file_rate(items),
            f"haggler value --file, {10 * len(items):,} rows from cold": file_rate(10 * items),
        }.items():
            print(f"  {name}: {rate:.0f}, {rate / best:.2f}x tuned")


def from_cold(title: str, market: Path) -> None:
    def median(*arguments: object, **options: list[str]) -> float:
        return statistics.median(run(*arguments, **options).seconds for _ in range(3))

    python = [sys.executable, "-c"]
    slow = median("import sentence_transformers", program=python)
    print(f"From cold: import sentence_transformers {slow:.2f} s")
    for name, took in {
        "haggler --help": median("--help"),
        "import haggler": median("import haggler", program=python),
        "haggler value TITLE": median("value", title, "--market", market),
    }.items():
        print(f"  {name}: {took:.2f} s, 1/{slow / took:.0f} of that")


def main(source: Path, heldout: Path, market: Path) -> None:
    listings, items = listings_of(source), listings_of(heldout)
    random.Random(0).shuffle(items)
    stock, vectors = Stock(), []
    indexing(source, listings, market, seconds(lambda: vectors.append(stock.index(listings))))
    tuned = Tuned(listings, vectors[0])
    with Served(market) as served:
        valuers = {"stock": stock.value, "tuned": tuned.value, "Haggler, gRPC": served.client.value}
        print_latencies("One valuation", latencies(valuers, items[:TIMED_ITEMS]))
        throughput(tuned, served, items, market)
        print(f"The service's memory: {served.megabytes()} MB")
    tuned.close()
    from_cold(items[0].title, market)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch, "market"))
