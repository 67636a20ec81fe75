"""Times the Price Negotiator's turns in self-play on one thread: reading, the networks, the checks and the guard.

python benchmarks/price_negotiator_latency.py DIALOGUES_JSON [VALUATION_ADDRESS]
"""

import statistics
import sys
import time
from pathlib import Path

import psutil
import torch

from agent.backends.price_negotiator.backend import PriceNegotiator
from agent.evaluation.scenarios import briefs, playable, valuations
from agent.evaluation.self_play import Episode
from haggler import ValuationClient
from haggler.dialogues import read_dialogues

_SCENARIOS = 150


def main(path: Path, address: str) -> None:
    torch.set_num_threads(1)
    scenarios, backend, times = playable(read_dialogues(path))[:_SCENARIOS], PriceNegotiator(), []
    with ValuationClient(address) as client:
        valued = valuations(scenarios, client)
    for scenario in scenarios:
        episode = Episode(scenario, briefs(scenario, valued.get(scenario.item.id)))
        while not episode.over:
            began = time.perf_counter()
            episode.take_turn(backend)
            times.append((time.perf_counter() - began) * 1000)
    print(
        f"{len(times):,} turns: median {statistics.median(times):.1f} ms, "
        f"p99 {statistics.quantiles(times, n=100)[98]:.1f} ms. "
        f"The process holds {psutil.Process().memory_info().rss / 2**20:.0f} MB."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "localhost:50051")
