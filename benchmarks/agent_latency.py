"""Times planner turns through gRPC, against an agent in its own process.

python benchmarks/agent_latency.py [OPEN_SESSIONS] [VALUATION_ADDRESS]
"""

import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from haggler import Listing, NegotiationClient

_TIMED_SESSIONS = 400
_MESSAGES = ("Hi, any scratches? Would you take 280?", "hmm, how about 310", "I could do 335 cash", "350?")


def main(count: int, valuation: str) -> None:
    with TemporaryDirectory() as folder:
        command = ["agent", "--port", "0", "--valuation", valuation, "--sessions", str(Path(folder) / "s.db")]
        with subprocess.Popen(
            [sys.executable, "-m", "haggler_console", *command], stderr=subprocess.PIPE, text=True
        ) as agent:
            try:
                address = re.findall(r"[\d.]+:\d+", agent.stderr.readline())[0]
                _measure(NegotiationClient(address), count)
                print(f"The agent holds {psutil.Process(agent.pid).memory_info().rss / 2**20:.0f} MB.")
            finally:
                agent.terminate()


def _measure(client: NegotiationClient, count: int) -> None:
    text = "Size 54cm. One small scratch on the fork. New tires and chain. Always kept indoors."
    item = Listing("Trek FX 3 hybrid bike", text, "bike", 450, currency="USD")
    sessions = [client.start(item, "seller", 360, seed=seed) for seed in range(count)]
    timed, times = random.Random(0).sample(sessions, min(count, _TIMED_SESSIONS)), []
    for message in _MESSAGES:
        for session in timed:
            began = time.perf_counter()
            session.say(message, id=message)
            times.append((time.perf_counter() - began) * 1000)
    print(
        f"{len(client.sessions('open')):,} sessions open, "
        f"{'with' if sessions[0].valuation else 'without'} valuations."
    )
    print(
        f"{len(times):,} turns: median {statistics.median(times):.1f} ms, p99 "
        f"{statistics.quantiles(times, n=100)[98]:.1f} ms."
    )


if __name__ == "__main__":
    main(
        int(sys.argv[1]) if len(sys.argv) > 1 else 1000,
        sys.argv[2] if len(sys.argv) > 2 else "localhost:50051",
    )
