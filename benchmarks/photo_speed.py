"""Times indexing with photos, and valuing with a 12-megapixel one, beside stock with the same vision model.

    python benchmarks/photo_speed.py data/gumtree/listings.csv data/gumtree/heldout.jsonl

The large photos are held-out ones, enlarged and given a camera's grain, so that their JPEGs are of a phone's size.
"""

import io
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from baselines import StockWithPhotos
from measuring import Served, latencies, listings_of, print_latencies, run, seconds
from PIL import Image

TIMED_ITEMS = 25
SIZE = 4032, 3024


def enlarged(photo: Path, grain: np.ndarray) -> bytes:
    pixels, data = np.asarray(Image.open(photo).convert("RGB").resize(SIZE)), io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(data, "JPEG", quality=90)
    return data.getvalue()


def main(source: Path, heldout: Path, market: Path) -> None:
    listings, stock = listings_of(source), StockWithPhotos()
    slow = seconds(lambda: stock.index(listings))
    took = run("index", source, "--market", market, "--device", "cpu").seconds
    print(
        f"Indexing {len(listings):,} listings: stock {slow:.1f} s, Haggler {took:.1f} s, {slow / took:.1f}x"
    )

    grain = np.random.default_rng(0).normal(0, 4, (*SIZE[::-1], 1)).astype(np.int16)
    pictured = [item for item in listings_of(heldout) if item.photos][:TIMED_ITEMS]
    items = [replace(item, photos=enlarged(item.photos[0], grain)) for item in pictured]
    megabytes = statistics.median(len(item.photos[0]) for item in items) / 1e6
    with Served(market) as served:
        times = latencies({"stock": stock.value, "Haggler, gRPC": served.client.value}, items)
    print_latencies(f"One valuation with a photo of {megabytes:.1f} MB", times)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch, "market"))
