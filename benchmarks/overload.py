"""Measures each service's capacity, then offers it five times as much, on loopback.

    python benchmarks/overload.py MARKET [SECONDS]

Capacity is what 16 clients get through. Under overload, calls are sent on a fixed schedule whether or not earlier
ones were answered, and each is timed from the moment that it was due.
"""

import asyncio
import itertools
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc

from haggler import Listing, NegotiationClient
from haggler import negotiation_calls as calls
from haggler.v1.valuation_pb2 import ValueRequest
from haggler.valuation_wire import encode_listing
from haggler_console.supervisor import Service
from indexer.market import MarketFolder

_CLIENTS = 16
_TIMES_CAPACITY = 5
_SESSIONS = 1_500


def main(market: Path, seconds: float) -> None:
    items = [replace(record.listing, photos=()) for record in MarketFolder(market).records()[:2000]]
    with closing(Service(["serve", "--market", str(market)], 0)) as valuation:
        requests = [ValueRequest(item=encode_listing(item)).SerializeToString() for item in items]
        asyncio.run(_measure(valuation.local_address(), "ValuationService/Value", requests, seconds))
    with (
        TemporaryDirectory() as folder,
        closing(Service(["agent", "--valuation", "", "--sessions", f"{folder}/s.db"], 0)) as agent,
        NegotiationClient(agent.local_address()) as client,
    ):
        bike = Listing("Trek FX 3", price=450, currency="USD")
        ids = [client.start(bike, "seller", 300, seed=seed).id for seed in range(_SESSIONS)]
        requests = [
            calls.send(id, calls.message(f"would you take {offer}?"), "").request.SerializeToString()
            for offer in range(250, 300, 3)
            for id in ids
        ]
        asyncio.run(_measure(client.address, "NegotiationService/Send", requests, seconds))


async def _measure(address: str, method: str, requests: Sequence[bytes], seconds: float) -> None:
    async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        send, upcoming = channel.unary_unary(f"/haggler.v1.{method}"), itertools.cycle(requests)
        times: dict[str, list[float]] = defaultdict(list)

        async def call(due: float) -> None:
            sent = send(next(upcoming), timeout=10)
            times[(await sent.code()).name].append(time.monotonic() - due)

        async def client(until: float) -> None:
            while (now := time.monotonic()) < until:
                await call(now)

        for span in (1.0, seconds / 2):  # the first round warms up
            times.clear()
            began = time.monotonic()
            await asyncio.gather(*(client(began + span) for _ in range(_CLIENTS)))
        capacity = len(times["OK"]) / (time.monotonic() - began)

        times.clear()
        rate, began = _TIMES_CAPACITY * capacity, time.monotonic()
        async with asyncio.TaskGroup() as group:
            for number in range(int(rate * seconds)):
                due = began + number / rate
                await asyncio.sleep(max(0, due - time.monotonic()))
                group.create_task(call(due))
        took = time.monotonic() - began
    print(f"{method}: capacity {capacity:.0f} calls/s; offered {rate:.0f} calls/s for {seconds:g} s")
    for code, spans in sorted(times.items()):
        p99 = sorted(spans)[int(0.99 * len(spans))]
        print(
            f"  {code}: {len(spans):,} calls, {len(spans) / took:.0f}/s, "
            f"median {statistics.median(spans) * 1000:.1f} ms, p99 {p99 * 1000:.1f} ms"
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 10.0)
