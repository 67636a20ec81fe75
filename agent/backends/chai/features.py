"""A state as the critic sees it, apart from its words.

A price is a share of the asking price. A buyer's shares are mirrored, so that more is better in either role and one
critic serves both.
"""

import math
from decimal import Decimal

from agent.backends.chai.situation import furthest, standing
from agent.reading.message import Heard
from agent.state import Brief, State

OWN, THEIRS, FURTHEST = 0, 1, 2  # the columns of `prices`
DIALOGUE, LOOK_AHEAD = 12, 3  # how many features each has

USUAL = 0.85  # the mirror stands here: near where people settle
SPREAD = 0.15
_UNNAMED = 0.55  # stands for the price of a buyer who has named none


def share(price: Decimal | float, brief: Brief) -> float:
    return USUAL + brief.sign * (min(float(price) / float(brief.scale), 2) - USUAL)


def amount(share: float, brief: Brief) -> Decimal:
    return Decimal(USUAL + brief.sign * (share - USUAL)) * brief.scale


def prices(state: State) -> list[float]:
    brief = state.brief
    theirs = _UNNAMED if state.theirs is None else share(state.theirs, brief)
    return [share(standing(state), brief), theirs, share(furthest(state), brief)]


def features(state: State, heard: Heard | None) -> list[float]:
    """The role, the prices and the type of the message heard, and then the valuation's look-ahead."""
    brief, heard = state.brief, heard or Heard()
    own, theirs, _ = prices(state)
    named = [share(one.theirs, brief) for one in state.rounds if one.theirs is not None]
    dialogue = [
        brief.role == "seller",
        (own - USUAL) / SPREAD,
        (theirs - USUAL) / SPREAD,
        (own - theirs) / SPREAD,
        (named[-1] - named[-2]) / SPREAD if len(named) > 1 else 0,
        state.own is None,
        not named,
        heard.price is not None,
        heard.act == "offer" or heard.final,
        heard.act == "reject",
        min(len(state.turns), 16) / 8,
        min(len(state.rounds), 4) / 2,
    ]
    return [float(one) for one in dialogue] + _look_ahead(brief)


def _look_ahead(brief: Brief) -> list[float]:
    if not (valuation := brief.valuation) or valuation.market_value <= 0:
        return [0.0] * LOOK_AHEAD
    dearer = max(-1.5, min(1.5, math.log(valuation.market_value / brief.scale)))
    return [1.0, (share(valuation.deal_price, brief) - USUAL) / SPREAD * 3, brief.sign * dearer]
