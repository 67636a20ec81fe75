"""Indexes and serves markets of growing size, made up by recombining real listings.

    python benchmarks/scale.py data/craigslist/listings data/craigslist/heldout.jsonl 10000 100000 [1000000]

Above 100,000 listings, titles get synthetic vectors: that of the real title which they were made from, plus noise.
All else is a whole `haggler index`. Recall is the share of the 32 comparables that an exact search also gives.
"""

import json
import random
import re
import sqlite3
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import qdrant_edge as edge
from measuring import Served, latencies, listings_of, run

from haggler import Listing
from indexer.market import MarketFolder
from indexer.masking import mask_money
from indexer.store import Conditions, Vectors
from valuation_service.appraiser import Appraiser, Request, only
from valuation_service.estimator import Estimator, open_estimator

EMBEDDED = 100_000
ROWS_A_FILE = 100_000
TIMED_ITEMS, RECALLED_ITEMS = 500, 100


def recombined(real: list[Listing], count: int) -> Iterator[tuple[Listing, dict[str, object]]]:
    """Each is a real listing with two words and half of its sentences from others of its category."""
    chance, words, sentences = random.Random(0), defaultdict(list), defaultdict(list)
    parts = [re.split(r"(?<=[.!?\n])\s+", item.description) for item in real]
    for item, own in zip(real, parts, strict=True):
        words[item.category] += item.title.split()
        sentences[item.category] += own
    for number in range(count):
        item, own = real[number % len(real)], parts[number % len(real)]
        title = [*item.title.split()[:30], *chance.choices(words[item.category], k=2)]
        text = [one if chance.random() < 0.5 else chance.choice(sentences[item.category]) for one in own]
        price = round(float(item.price or 0) * chance.lognormvariate(0, 0.2)) + 1
        row = {"title": " ".join(title), "description": " ".join(text), "category": item.category}
        yield item, row | {"id": f"made-up-{number}", "price": price, "currency": item.currency}


def write(real: list[Listing], count: int, folder: Path, market: MarketFolder) -> None:
    folder.mkdir()
    made, sources = recombined(real, count), {}
    for start in range(0, count, ROWS_A_FILE):
        with (folder / f"{start}.jsonl").open("w") as file:
            for _, (item, row) in zip(range(ROWS_A_FILE), made, strict=False):
                sources[mask_money(str(row["title"]))] = item.title
                print(json.dumps(row), file=file)
    if count > EMBEDDED:
        synthesise(sources, market, folder)


def synthesise(sources: dict[str, str], market: MarketFolder, folder: Path) -> None:
    """Starts the market from its first rows, and gives it a vector for every title that is to come."""
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as first, (folder / "0.jsonl").open() as rows:
        first.writelines(next(rows) for _ in range(50))
        first.flush()
        run("index", first.name, "--market", market.path)
    titles, noise = sorted(set(sources.values())), np.random.default_rng(0)
    vectors = dict(zip(titles, open_estimator(market).encoders.text.embed(titles), strict=True))

    def near(vector: np.ndarray) -> bytes:
        moved = vector + noise.standard_normal(len(vector), np.float32) * np.float32(0.02)
        return (moved / np.linalg.norm(moved)).tobytes()

    with closing(sqlite3.connect(market.embeddings_path)) as file, file:
        rows = ((title, near(vectors[source])) for title, source in sources.items())
        file.executemany("INSERT OR IGNORE INTO titles VALUES (?, ?)", rows)


class Everything:
    """A store that proposes every row, so that the ranking is exact."""

    def __init__(self, rows: list[int]) -> None:
        self.rows = rows

    def search(self, query: Vectors, where: Conditions | None, limit: int) -> list[int]:
        return self.rows


def recall(estimator: Estimator, items: list[Listing]) -> float:
    shard = estimator._appraiser._retriever._store._shard
    points, _ = shard.scroll(edge.ScrollRequest(limit=estimator.manifest.listings, with_payload=False))
    everything = Everything([point.id for point in points])
    exact, shares = Appraiser(estimator.manifest, estimator.model, everything, estimator.encoders), []
    for item in items:
        embedding = estimator.embed(item)
        wanted = only(exact.appraise([Request(item)], [embedding])).found.rows
        shares.append(np.isin(wanted, estimator.appraise(item, embedding).found.rows).mean())
    return float(np.mean(shares))


def main(source: Path, heldout: Path, sizes: list[int], folder: Path) -> None:
    real, items = listings_of(source), listings_of(heldout)
    random.Random(0).shuffle(items)
    for size in sizes:
        market, files = MarketFolder(folder / f"market-{size}"), folder / f"listings-{size}"
        write(real, size, files, market)
        built = run("index", files, "--market", market.path, "--device", "cpu")
        disk = sum(512 * path.stat().st_blocks for path in market.path.rglob("*")) >> 20
        print(f"{size:,} listings, {market.manifest().listings:,} comparables, {disk:,} MB on disk")
        print(f"  Index: {built.seconds:.0f} s, {built.megabytes:,} MB at the peak", flush=True)
        with Served(market.path) as served:
            (times,) = latencies({"": served.client.value}, items[:TIMED_ITEMS]).values()
            median, slow = np.quantile(times, [0.5, 0.95])
            print(f"  Serve: median {median:.2f} ms, p95 {slow:.1f} ms, {served.megabytes():,} MB")
        if size <= EMBEDDED:
            print(f"  Recall@32: {recall(open_estimator(market), items[:RECALLED_ITEMS]):.3f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), list(map(int, sys.argv[3:])), Path(scratch))
