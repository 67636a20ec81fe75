"""The prices as the two heads see them (section 4.2), and the move that each of their choices means (4.4)."""

import math
from decimal import Decimal

from agent import guard
from agent.backend import Move
from agent.drafting.tokens import ACTS
from agent.reading.message import Heard
from agent.rounding import rounded, step
from agent.state import Brief, State
from haggler.negotiation import Act

RATIOS = tuple(Decimal(fifths) / 5 for fifths in range(6))  # of the range, given up in one move
BINS = 7
FEATURES = 3 * BINS + 14

_SELLER_RANGE = Decimal("0.3")  # of the asking price
_BUYER_OPENING = Decimal("0.7")  # of the asking price, when the owner gives no target
_BUYER_ROOM = Decimal("0.85")  # ... and at most this share of the limit
_USUAL_DEAL = Decimal("0.83")  # of the asking price: the estimate when there is no valuation
_STANCES = {"firm": Decimal("0.06"), "balanced": Decimal(0), "quick": Decimal("-0.06")}
_TURNS_BEFORE_OPENING = 3  # the most that a buyer spends on questions
_ROUNDS_BEFORE_QUITTING = 3
_HOLD = {"lukewarm", "claiming", "meddling"}  # what may be a yes, or is an order, earns no concession


def opening(brief: Brief) -> Decimal:
    if brief.role == "seller":
        return brief.scale
    if brief.target is not None:
        return min(brief.target, brief.scale)
    return min(brief.scale * _BUYER_OPENING, brief.limit * _BUYER_ROOM)


def span(brief: Brief) -> Decimal:
    """The range from the opening to the bottom line."""
    if brief.role == "seller":
        return min(brief.scale - brief.limit, brief.scale * _SELLER_RANGE)
    return min(brief.limit, brief.scale) - opening(brief)


def estimate(brief: Brief) -> Decimal:
    """The price to close near: a seller's target, or else the valuation's deal price, shifted by the stance."""
    if brief.role == "seller" and brief.target is not None:
        return brief.target
    value = brief.valuation.deal_price if brief.valuation else brief.scale * _USUAL_DEAL
    return value * (1 + brief.sign * _STANCES[brief.stance])


def price_bin(price: Decimal, brief: Brief) -> int:
    """0 is beyond the bottom line, 1 to 5 are the fifths of the range, and 6 is better than the opening."""
    place = 1 + brief.gain(price, opening(brief)) / max(span(brief), brief.scale / 100)
    return 0 if place < 0 else BINS - 1 if place > 1 else min(math.floor(place * 5), 4) + 1


def features(state: State, heard: Heard | None) -> list[float]:
    """The paper's three one-hot prices, then the gaps between them and what kind of message was heard."""
    brief, value, heard = state.brief, estimate(state.brief), heard or Heard()
    own = opening(brief) if state.own is None else state.own
    bins = [None if price is None else price_bin(price, brief) for price in (own, state.theirs, value)]

    def gap(price: Decimal | None, over: Decimal | None) -> float:
        if price is None or over is None:
            return 0
        return max(-3, min(3, 10 * float(brief.gain(price, over) / brief.scale)))

    return [
        *(float(found == place) for found in bins for place in range(BINS)),
        *(gap(own, value), gap(state.theirs, value), abs(gap(state.theirs, value)), gap(own, state.theirs)),
        float(5 * span(brief) / brief.scale),
        *(
            brief.role == "seller",
            state.own is None,
            min(len(state.turns), 20) / 5,
            min(len(state.rounds), 6) / 2,
        ),
        *(heard.price is not None, heard.final, bool(heard.questions), heard.act == "reject"),
        bool(heard.cues & {"pricing", "probing"}),
    ]


def options(state: State, heard: Heard | None) -> list[Move | None]:
    """The move for each pair of an act and a ratio, act by act, or None where the pair means nothing here."""
    rows = _rows(state, heard)
    moves = [one for act in ACTS for one in [*rows.get(act, ()), *[None] * len(RATIOS)][: len(RATIOS)]]
    return [move if move and not guard.move_fault(move, state, heard) else None for move in moves]


def _rows(state: State, heard: Heard | None) -> dict[Act, list[Move | None]]:
    brief, own, theirs = state.brief, state.own, state.theirs
    if met := guard.binding(state, heard):
        return {"accept": [Move("accept", met.price)]}
    if heard and heard.act == "offer" and "unclear" not in heard.cues:
        return {"accept": [Move("accept", heard.price)], "reject": [Move("reject", own)]}
    if heard and own is not None and (heard.act == "accept" or (heard.price is None and heard.cues & _HOLD)):
        return {"negotiate": [Move("negotiate")]}
    prices = [_after(ratio, state) for ratio in RATIOS]
    answered = own is None or _earned(state)
    named = theirs is not None and (brief.role == "seller" or bool(state.rounds))
    repeated = any(turn.act == "offer" and turn.price == own for turn in state.said(own=True))
    overdue = own is None and len(state.said(own=True)) >= _TURNS_BEFORE_OPENING
    hopeless = len(state.rounds) >= _ROUNDS_BEFORE_QUITTING and theirs is not None and brief.gain(theirs) < 0
    return {
        "negotiate": [] if overdue and not (heard and "unclear" in heard.cues) else [Move("negotiate")],
        "concede": [Move("concede", price) if answered and price != theirs else None for price in prices],
        "offer": [
            Move("offer", price)
            if named and (not repeated if price == own else answered or price == theirs)
            else None
            for price in prices
        ],
        "quit": [Move("quit")] if hopeless else [],
    }


def _earned(state: State) -> bool:
    """It never bids against itself. They get one concession for asking, and then one for each of their own."""
    brief, start = state.brief, State.of(state.brief)
    own, best, earned = start.own, start.theirs, True
    for turn in state.turns:
        if turn.price is None:
            continue
        if turn.speaker != "other":
            own, earned = turn.price, earned and turn.price == own
        elif best is None or brief.gain(turn.price, best) >= step(brief.scale, brief.item.currency) / 2:
            best, earned = turn.price, True
    return earned and bool(state.rounds)


def _after(ratio: Decimal, state: State) -> Decimal:
    """The standing price less that share of the range. It stops at the limit and at the other side's price."""
    brief = state.brief
    if state.own is not None and not ratio:
        return state.own
    wanted = (opening(brief) if state.own is None else state.own) - brief.sign * ratio * span(brief)
    below, above = (
        rounded(max(wanted, Decimal(0)), brief.scale, brief.item.currency, up=up) for up in (False, True)
    )
    nearest = below if below > 0 and wanted - below <= above - wanted else above
    return brief.best(brief.worst(nearest, state.own), brief.limit, state.theirs)
