"""What may be done in a turn: the paper's action space (section 3.2), for either role."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, get_args

from agent import guard
from agent.backend import Move
from agent.drafting import tokens
from agent.drafting.assignment import Assignment, quoted_answer
from agent.reading.message import Heard
from agent.state import State

# The paper's message types. A "proposal" is a message that names the speaker's price.
Kind = Literal["message", "proposal", "offer", "accept", "reject", "quit"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_MOST_CONCEDED = Decimal("0.3")  # in one move: the paper draws from 70 to 100% of the last price
_LOWEST_OPENING = Decimal("0.5")  # a buyer's, as a share of the asking price
_TURNS_BEFORE_OPENING = 2  # the most that a buyer spends on questions
_ROUNDS_BEFORE_QUITTING = 3


@dataclass(frozen=True)
class Prompt:
    """What the model may write: one of the formal `acts`, or a message if it has `slots` to fill (even none)."""

    acts: frozenset[Kind]
    slots: frozenset[str] | None = None
    needs_price: bool = False
    may_be_empty: bool = False
    may_greet: bool = False


def prompt(state: State, heard: Heard | None) -> Prompt:
    """An offer that is formal, or is called final, can only be accepted or rejected, as in the paper."""
    if guard.binding(state, heard):
        return Prompt(frozenset({"accept"}))
    takeable = guard.acceptable(state, heard)
    if takeable and heard and (heard.act == "offer" or heard.final):
        return Prompt(frozenset({"accept", "reject"}))
    brief = state.brief
    hopeless = len(state.rounds) >= _ROUNDS_BEFORE_QUITTING and brief.gain(state.theirs or brief.limit) < 0
    possible: dict[Kind, object] = {"accept": takeable, "offer": state.rounds, "quit": hopeless}
    talk = Assignment(Move("negotiate"), state, heard, quoted_answer(state, heard))
    overdue = state.own is None and len(state.said(own=True)) >= _TURNS_BEFORE_OPENING
    return Prompt(
        frozenset(act for act, allowed in possible.items() if allowed),
        frozenset({tokens.PRICE, *talk.fillings}),
        needs_price=talk.needs_price or overdue or (state.own is None and bool(state.rounds)),
        may_be_empty=bool(talk.answer),
        may_greet=talk.may_greet,
    )


def standing(state: State) -> Decimal:
    """The owner's last price, or the boldest that a buyer may open with."""
    brief = state.brief
    return (
        min(brief.scale * _LOWEST_OPENING, brief.limit * Decimal("0.85")) if state.own is None else state.own
    )


def furthest(state: State) -> Decimal:
    """The far end of the prices that are drawn. Beyond it, the guard would drop them."""
    brief, own = state.brief, standing(state)
    step = _MOST_CONCEDED * (own if brief.role == "seller" else brief.scale)
    return brief.worst(own, brief.best(own - brief.sign * step, brief.limit, state.theirs))
