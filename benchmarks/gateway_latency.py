"""Times the same valuations through gRPC and through the gateway, turn about, one at a time.

python benchmarks/gateway_latency.py [VALUATION_ADDRESS] [ITEMS_FILE]
"""

import http.client
import json
import statistics
import sys
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from haggler import Listing, ValuationClient
from haggler_console.commands.demo import SAMPLE
from haggler_console.supervisor import Service
from indexer.files import ReadOptions, read_rows

_WARM_UP = 100
_TIMED = 1000


def main(valuation: str, file: Path) -> None:
    rows = read_rows([file], ReadOptions(open_photos=False))
    items = [(row.listing.title, row.listing.description) for row in rows if row.listing]
    with (
        closing(
            Service(["web", "--valuation", valuation, "--agent", valuation], 0)
        ) as gateway,  # no turn is taken
        closing(http.client.HTTPConnection(gateway.local_address())) as connection,
        ValuationClient(valuation) as client,
    ):

        def by_grpc(title: str, description: str) -> float:
            return float(client.value(Listing(title, description)).market_value)

        def by_http(title: str, description: str) -> float:
            body = json.dumps({"title": title, "description": description}).encode()
            connection.request("POST", "/v1/value", body, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())["market_value"]

        times: dict[str, list[float]] = {"gRPC": [], "HTTP": []}
        ways = [("gRPC", by_grpc), ("HTTP", by_http)]
        for item in islice(cycle(items), _WARM_UP + _TIMED):
            values = set()
            ways.reverse()  # the second call finds the service's caches warm
            for name, way in ways:
                began = time.perf_counter()
                values.add(way(*item))
                times[name].append((time.perf_counter() - began) * 1000)
            assert len(values) == 1, values
    medians = {name: statistics.median(taken[_WARM_UP:]) for name, taken in times.items()}
    for name, taken in times.items():
        print(
            f"{name}: median {medians[name]:.2f} ms, p99 {statistics.quantiles(taken[_WARM_UP:], n=100)[98]:.2f} ms"
        )
    print(
        f"The gateway adds {medians['HTTP'] - medians['gRPC']:.2f} ms at the median, over {_TIMED:,} valuations."
    )


if __name__ == "__main__":
    main(
        sys.argv[1] if len(sys.argv) > 1 else "localhost:50051",
        Path(sys.argv[2]) if len(sys.argv) > 2 else SAMPLE,
    )
