"""How people haggle, as a few figures fitted to human dialogues by `haggler train planner`.

Prices are shares of the asking price. The planner's prior and the arena's human-like opponent both read these.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from haggler.negotiation import Role

SHIPPED = Path(__file__).with_name("habits.json")


@dataclass(frozen=True)
class Side:
    """One role's habits. Lists of quantiles are evenly spaced."""

    openings: list[float]  # quantiles of the first price named
    concessions: list[float]  # quantiles of the share of the gap that a counter-offer gives up
    leaving: list[float]  # the chance that talks break down after this side's first, second, ... price
    accepting: list[float]  # log-odds of agreeing: a constant, per unit of gap, and per price already named


@dataclass(frozen=True)
class Habits:
    """The agreed price is `usual`, moved by the buyer's opening and by the valuation, give or take `spread`."""

    dialogues: int
    usual: float
    usual_opening: float
    per_opening: float
    usual_value: float
    per_value: float
    spread: float
    sides: dict[Role, Side]


@cache
def load_habits(use: str, path: Path = SHIPPED) -> Habits:
    """`use` is "planner" or "arena". They are fitted on different items' dialogues."""
    fitted = json.loads(path.read_text())[use]
    return Habits(**fitted | {"sides": {role: Side(**side) for role, side in fitted["sides"].items()}})
