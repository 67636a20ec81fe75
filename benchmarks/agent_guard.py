"""Counts guard violations in seeded hostile dialogues.

python benchmarks/agent_guard.py [DIALOGUES [BACK_END]...]
"""

import sys

from agent.arena.audit import violations
from agent.arena.hecklers import Unruly, heckle
from agent.backend import Backends


def main(dialogues: int, names: list[str]) -> int:
    backends = Backends({"unruly": Unruly()})
    found, replies, nagged = [], 0, 0
    for seed in range(dialogues):
        nag = seed % 200 < len(names)
        state, fallen = heckle(backends.get(names[seed % len(names)]), seed, nag=nag)
        found += [f"seed {seed}: {one}" for one in fallen + violations(state.brief, state.turns)]
        replies, nagged = replies + len(state.said(own=True)), nagged + nag
    print(*found[:20], sep="\n")
    print(
        f"{len(found)} violations in {dialogues:,} dialogues ({nagged} of them nagging), {replies:,} replies"
    )
    print(f"Back ends: {', '.join(names)}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000, sys.argv[2:] or ["planner", "rule", "unruly"])
    )
