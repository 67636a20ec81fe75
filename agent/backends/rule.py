"""The rule-based baseline of He et al. 2018."""

from decimal import Decimal

from agent import guard
from agent.backend import Move
from agent.reading.message import Heard
from agent.state import State
from haggler.money import to_amount

_OPENING = Decimal("0.8")  # of a buyer's target
_GOOD_ENOUGH = Decimal("0.7")  # of the way from the limit to the target


class Rule:
    """The baseline: gives up half of the gap each time, and makes a final call at its limit."""

    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        brief, own, theirs = state.brief, state.own, state.theirs
        most = brief.best(brief.limit, brief.scale) if brief.role == "buyer" else brief.limit
        # With no target, a buyer's is the one that puts its limit midway to the asking price.
        usual = (
            brief.scale
            if brief.role == "seller"
            else min(max(2 * most - brief.scale, most * 2 / 3), most * 9 / 10)
        )
        target = usual if brief.target is None else brief.target
        if offered := guard.acceptable(state, heard):
            good = brief.gain(offered.price) >= _GOOD_ENOUGH * brief.gain(target)
            if good or guard.binding(state, heard) or (heard and heard.act == "offer"):
                return [Move("accept", offered.price, reason="Their price is good enough.")]
        if own is None:
            return [
                Move(
                    "concede",
                    brief.best(_whole(target * _OPENING, state), theirs),
                    reason="Opens at 0.8 of the target.",
                )
            ]
        if heard is None or heard.price is None or theirs is None or brief.gain(theirs, own) >= 0:
            unclear = heard is not None and "unclear" in heard.cues
            return [
                Move("negotiate", None if unclear else own, reason="There is no counter-offer to answer.")
            ]
        if own == brief.limit and state.said(own=True)[-1:] and state.said(own=True)[-1].act == "offer":
            return [Move("quit", reason="They turned down the final call.")]
        halfway = _whole((own + theirs) / 2, state)
        if brief.gain(halfway) <= 0 and brief.gain(theirs) <= 0:
            return [Move("offer", brief.limit, reason="A final call at the limit.")]
        if offered and not 0 < brief.gain(halfway, theirs) < brief.gain(own, theirs):
            return [Move("accept", offered.price, reason="The gap is too small to split.")]
        return [Move("concede", halfway, reason="Gives up half of the gap.")]


def _whole(price: Decimal, state: State) -> Decimal:
    return to_amount(round(price) if state.brief.scale >= 20 else price, state.brief.item.currency)
