"""Prints the arena's tables, and saves its transcripts."""

import json
from collections.abc import Sequence
from math import isnan

from rich.table import Table

from agent.arena.fixed import FIXED
from agent.arena.play import Match
from agent.arena.scores import Estimate, Scores
from haggler.negotiation import Role
from haggler_console.terminal import out


def transcript_line(match: Match) -> str:
    turns = [
        {
            "speaker": turn.speaker,
            "text": turn.text,
            "act": turn.act,
            "price": None if turn.price is None else str(turn.price),
            "reason": turn.reason,
        }
        for turn in match.turns
    ]
    return json.dumps(vars(match) | {"turns": turns}) + "\n"


def print_scores(scores: Scores, players: Sequence[str], role: Role) -> None:
    price = "Revenue" if role == "seller" else "Paid"
    table = Table(
        f"As {role}",
        "Surplus",
        "Deals",
        price,
        "Turns",
        "Broken",
        "Guarded",
        box=None,
        pad_edge=False,
        collapse_padding=True,
    )
    for player in players:
        table.add_row(
            player,
            *(
                spread(scores.mean(measure, role, player), digits)
                for measure, digits in (("surplus", 3), ("deals", 2), ("price", 2), ("turns", 1))
            ),
            str(scores.violations[role, player]),
            f"{scores.mean('overruled', role, player).mean:.0%}",
        )
    out.print(table)
    best = max(FIXED, key=lambda name: scores.mean("surplus", role, name).mean)
    for player in players:
        if player not in FIXED:
            ratios = (
                f"{_times(scores.ratio(role, player, name))} {name}"
                for name in dict.fromkeys((best, "split"))
            )
            out.print(f"  {player}: {', '.join(ratios)}", soft_wrap=True)
        if f"{player}/blind" in players:
            out.print(
                f"  The look-ahead makes {player}'s surplus {_times(scores.ratio(role, player, f'{player}/blind'))}"
            )
    out.print()


def spread(estimate: Estimate, digits: int) -> str:
    if isnan(estimate.mean):
        return "-"
    return f"{estimate.mean:.{digits}f}±{(estimate.high - estimate.low) / 2:.{digits}f}"


def _times(ratio: Estimate) -> str:
    return f"{ratio.mean:.2f}x ({ratio.low:.2f} to {ratio.high:.2f})"
