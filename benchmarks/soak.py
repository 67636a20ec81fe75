"""Keeps both services under load while the market is indexed again and the agent is killed, on loopback.

    python benchmarks/soak.py MARKET [SECONDS]

It works on a copy of MARKET. Of 64 clients that never pause, half ask for valuations and half haggle. The agent gets
SIGKILL three times under load, and once more before every acknowledged turn is looked for in its transcript. The
exit code is 1 if a turn is lost or doubled, a call fails, or a service's memory grows.
"""

import csv
import random
import secrets
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import psutil

from haggler import HagglerError, NegotiationClient, Unavailable, ValuationClient
from haggler_console.supervisor import HAGGLER, Service
from indexer.market import MarketFolder

_CLIENTS = 64
_KILLS = (0.1, 0.25, 0.4)  # shares of the run; the agent's last life is long, so that a leak would show
_OFFERS = (0.55, 0.62, 0.68, 0.74)  # shares of the asking price
_RETRY_SECONDS = 60
_MOST_GROWTH = 1.1

_Result = TypeVar("_Result")


class Soak:
    def __init__(self, market: Path, valuer: ValuationClient, agent: NegotiationClient) -> None:
        self.market, self.valuer, self.agent = market, valuer, agent
        listings = (replace(record.listing, photos=(), id="") for record in MarketFolder(market).records())
        self.items = [item for item in listings if item.price and item.price >= 20]
        self.over = threading.Event()
        self.generations: list[str] = []  # of each valuation
        self.acknowledged: dict[str, list[str]] = {}  # by session: each message, then its reply
        self.failures: list[str] = []
        self.kills = 0

    def value(self, seed: int) -> None:
        chance = random.Random(seed)
        while not self.over.is_set():
            try:
                self.generations.append(sys.intern(self.valuer.value(chance.choice(self.items)).generation))
            except HagglerError as error:
                self.failures.append(f"a valuation failed: {error}")

    def haggle(self, seed: int) -> None:
        chance = random.Random(seed)
        while not self.over.is_set():
            item, id = chance.choice(self.items), secrets.token_hex(8)
            try:
                session = self._surely(
                    partial(self.agent.start, item, "seller", int(item.price) * 0.7, id=id)
                )
                said = self.acknowledged[id] = []
                if session.valuation is None:
                    self.failures.append(f"a session got no valuation: {session.notices[0]}")
                for share in _OFFERS:
                    message = f"would you take {int(int(item.price) * share)}?"
                    reply = self._surely(partial(session.say, message, id=str(share)))
                    said += message, reply.text
                    if reply.status != "open":
                        break
            except HagglerError as error:
                self.failures.append(f"a turn failed: {error}")

    def index(self) -> None:
        """Changes the prices of twenty made-up listings, again and again. It finishes the run that it is in."""
        file, chance = self.market.parent / "changes.csv", random.Random(0)
        currency = MarketFolder(self.market).manifest().currency
        while not self.over.is_set():
            with file.open("w", newline="") as changes:
                rows = (
                    (f"soak-{n}", f"Made-up lamp {n}", chance.randint(20, 90), currency) for n in range(20)
                )
                csv.writer(changes).writerows([("id", "title", "price", "currency"), *rows])
            command = [*HAGGLER, "index", str(file), "--market", str(self.market)]
            if (job := subprocess.run(command, capture_output=True, text=True, timeout=600)).returncode:
                self.failures.append(f"indexing failed: {job.stderr.strip()}")
                return

    def audit(self) -> None:
        for id, said in self.acknowledged.items():
            kept = self._surely(lambda id=id: self.agent.session(id).transcript())
            if [turn.text for turn in kept] != said:
                self.failures.append("a transcript differs from what was acknowledged")

    def _surely(self, call: Callable[[], _Result]) -> _Result:
        """Sends the call again, with the same id, while the agent is down. A refusal or a timeout is a failure."""
        until = time.monotonic() + _RETRY_SECONDS
        while True:
            try:
                return call()
            except Unavailable as error:
                if type(error) is not Unavailable or time.monotonic() > until:
                    raise
                time.sleep(0.25)


def main(source: Path, seconds: float) -> int:
    token = secrets.token_hex(16)
    variables = {"HAGGLER_TOKEN": token, "HAGGLER_VALUATION_TOKEN": token, "HAGGLER_HOST": "127.0.0.1"}
    if MarketFolder(source).manifest().qdrant_url:
        sys.exit("Give a market with an embedded store: a copy of this one would drop its collection.")
    with TemporaryDirectory(prefix="haggler-soak-") as folder:
        market = shutil.copytree(source, Path(folder, "market"))
        with closing(Service(["serve", "--market", str(market)], 0, variables)) as valuation:
            arguments = [
                "agent",
                "--valuation",
                valuation.local_address(),
                "--sessions",
                f"{folder}/sessions.db",
            ]
            with (
                closing(Service(arguments, 0, variables)) as agent,
                ValuationClient(valuation.local_address(), token=token) as valuer,
                NegotiationClient(agent.local_address(), token=token) as negotiator,
            ):
                soak = Soak(market, valuer, negotiator)
                memory = _run(soak, valuation, agent, seconds)
                _kill(agent)
                soak.audit()
    return _report(soak, memory, seconds)


def _run(soak: Soak, valuation: Service, agent: Service, seconds: float) -> dict[str, list[float]]:
    """Each service's resident megabytes, twice a second: the agent's since its last restart."""
    memory: dict[str, list[float]] = {"valuation service": [], "agent": []}
    began, sessions = time.monotonic(), 0
    with ThreadPoolExecutor(_CLIENTS + 1) as pool:
        jobs = [pool.submit(soak.haggle if seed % 2 else soak.value, seed) for seed in range(_CLIENTS)]
        jobs.append(pool.submit(soak.index))
        try:
            while (done := (time.monotonic() - began) / seconds) < 1:
                busy = len(soak.acknowledged) > sessions + _CLIENTS // 2  # some session has had all its turns
                if busy and soak.kills < len(_KILLS) and done > _KILLS[soak.kills]:
                    memory["agent"].clear()
                    _kill(agent)
                    soak.kills, sessions = soak.kills + 1, len(soak.acknowledged)
                for samples, service in zip(memory.values(), (valuation, agent), strict=True):
                    samples.append(psutil.Process(service.process.pid).memory_info().rss / 2**20)
                time.sleep(0.5)
        finally:
            soak.over.set()
    for job in jobs:
        job.result()
    return memory


def _kill(service: Service) -> None:
    service.process.kill()
    while not service.revive():
        time.sleep(0.05)
    service.local_address()


def _report(soak: Soak, memory: dict[str, list[float]], seconds: float) -> int:
    turns = sum(map(len, soak.acknowledged.values())) // 2
    print(f"{_CLIENTS} clients for {seconds:g} s, with the agent killed {soak.kills} times under load.")
    print(f"{len(soak.generations):,} valuations, from {len(set(soak.generations))} generations.")
    print(f"{turns:,} turns acknowledged in {len(soak.acknowledged):,} sessions.")
    if len(set(soak.generations)) < 2 or not soak.kills:
        soak.failures.append("the run was too short for both a new generation and a kill")
    for name, samples in memory.items():
        if len(samples) < 5:
            soak.failures.append(f"the {name}'s memory was sampled too seldom: run for longer")
            continue
        fifths = [
            statistics.median(samples[n * len(samples) // 5 : (n + 1) * len(samples) // 5]) for n in range(5)
        ]
        print(f"The {name}'s memory, by fifths: {', '.join(f'{size:.0f}' for size in fifths)} MB.")
        if fifths[-1] > _MOST_GROWTH * fifths[1]:  # the first fifth fills caches
            soak.failures.append(f"the {name}'s memory grew")
    for failure, count in Counter(soak.failures).most_common(10):
        print(f"FAILED, {count:,} times: {failure}")
    if not soak.failures:
        print("No turn was lost or doubled, no call failed, and memory is flat.")
    return int(bool(soak.failures))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), max(10.0, float(sys.argv[2])) if len(sys.argv) > 2 else 300.0))
