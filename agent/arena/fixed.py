"""The three fixed strategies that every back end is shown against.

To be worth beating, each opens as the planner does with no valuation, and takes a final offer within its limit.
"""

from dataclasses import replace
from decimal import Decimal

from agent import guard
from agent.backend import Backend, Move
from agent.backends.planner import opening
from agent.reading.message import Heard
from agent.state import State
from haggler.money import to_amount

_LINEAR_ROUNDS = 6
_CLOSE_ENOUGH = Decimal("0.01")  # of the asking price


class _Fixed:
    def next_price(self, state: State, own: Decimal, theirs: Decimal) -> Decimal:
        raise NotImplementedError

    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        brief, own, theirs = state.brief, state.own, state.theirs
        if met := guard.binding(state, heard):
            return [Move("accept", met.price, reason="They met the standing price.")]
        if own is None:
            return [opening(replace(state, brief=replace(brief, valuation=None)))]
        if heard is None or heard.price is None or theirs is None:
            return [Move("negotiate", own, reason="There is no counter-offer to answer.")]
        wanted = to_amount(self.next_price(state, own, theirs), brief.item.currency)
        price = brief.worst(own, brief.best(wanted, brief.limit))
        offered = guard.acceptable(state, heard)
        if offered and (heard.final or brief.gain(price, theirs) <= _CLOSE_ENOUGH * brief.scale):
            return [
                Move("accept", offered.price, reason="Their price is final, or as good as the next step.")
            ]
        return [Move("negotiate" if price == own else "concede", price, reason="The strategy's next step.")]


class SplitTheDifference(_Fixed):
    """Always proposes the midpoint of the two prices."""

    def next_price(self, state: State, own: Decimal, theirs: Decimal) -> Decimal:
        return (own + theirs) / 2


class NeverConcede(_Fixed):
    """Never moves from its first price."""

    def next_price(self, state: State, own: Decimal, theirs: Decimal) -> Decimal:
        return own


class Linear(_Fixed):
    """Concedes in six equal steps to its limit."""

    def next_price(self, state: State, own: Decimal, theirs: Decimal) -> Decimal:
        left = _LINEAR_ROUNDS - sum(one.own is not None for one in state.rounds) + 1
        return own + (state.brief.limit - own) / max(left, 1)


FIXED: dict[str, Backend] = {
    "split": SplitTheDifference(),
    "never-concede": NeverConcede(),
    "linear": Linear(),
}
