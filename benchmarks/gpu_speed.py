"""Times indexing and valuing on the GPU and on the CPU, beside stock on each. It uses no network.

    python benchmarks/gpu_speed.py LISTINGS HELDOUT TEXT_ENCODER_FOLDER [PHOTO_ENCODER_FOLDER]

`hf download sentence-transformers/all-MiniLM-L6-v2 --local-dir FOLDER` makes such a folder. Stock reads no photos.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"

import torch
from baselines import Stock
from measuring import Served, latencies, listings_of, print_latencies, run, seconds

TIMED_ITEMS = 200


def measure(device: str, source: Path, heldout: Path, encoders: list[str], market: Path) -> None:
    listings, items, stock = listings_of(source), listings_of(heldout), Stock(encoders[0], device)
    flags = [f"--{kind}-encoder={folder}" for kind, folder in zip(("text", "photo"), encoders, strict=False)]
    took = run("index", source, "--market", market, "--device", device, *flags).seconds
    print(f"Indexing: stock {seconds(lambda: stock.index(listings)):.1f} s, Haggler {took:.1f} s")
    with Served(market, device) as served, ThreadPoolExecutor(32) as pool:
        valuers = {"stock": stock.value, "Haggler, gRPC": served.client.value}
        print_latencies("One valuation", latencies(valuers, items[:TIMED_ITEMS]))
        together = len(items) / seconds(lambda: list(pool.map(served.client.value, items)))
        batched = len(items) / seconds(lambda: served.client.value_many(items))
        print(f"Valuations a second: {together:.0f} from 32 clients, {batched:.0f} with value_many")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for device in ["cuda"] * torch.cuda.is_available() + ["cpu"]:
            print(torch.cuda.get_device_name() if device == "cuda" else "CPU")
            measure(device, Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:], Path(scratch, device))
