"""Draws each player's surplus share against each opponent."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agent.arena.fixed import FIXED
from agent.arena.scores import POOL, Scores
from haggler.negotiation import Role

_GREYS = ("#c4c4c4", "#8c8c8c", "#505050")


def plot(
    scores: Scores, players: Sequence[str], roles: Sequence[Role], opponents: Sequence[str], path: Path
) -> None:
    figure = Figure(figsize=(10, 0.8 + 2.8 * len(roles)), layout="constrained")
    columns, width = [POOL, *opponents], 0.82 / len(players)
    for axes, role in zip(figure.subplots(len(roles), squeeze=False)[:, 0], roles, strict=True):
        for place, player in enumerate(players):
            found = [scores.mean("surplus", role, player, opponent) for opponent in columns]
            errors = np.array([[one.mean - one.low, one.high - one.mean] for one in found]).T.clip(0)
            colour = _GREYS[list(FIXED).index(player)] if player in FIXED else f"C{place}"
            places = np.arange(len(columns)) + (place - (len(players) - 1) / 2) * width
            axes.bar(
                places,
                [one.mean for one in found],
                width,
                yerr=errors,
                label=player,
                color=colour,
                error_kw={"linewidth": 0.7},
            )
        axes.set_xticks(range(len(columns)), ["whole pool", *opponents])
        axes.set(title=f"As {role}", ylabel="Surplus share", ylim=(0, 1.02))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=min(len(players), 6),
        frameon=False,
    )
    figure.savefig(path, dpi=100)
