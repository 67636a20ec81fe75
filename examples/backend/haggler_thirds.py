"""A back end in a package of its own. The agent words its moves, and the guard checks them."""

from collections.abc import Iterator

from agent import guard
from agent.backend import Move
from agent.reading.message import Heard
from agent.rounding import rounded
from agent.state import State


class Thirds:
    """Answers each offer by giving up a third of the room that it has left."""

    def propose(self, state: State, heard: Heard | None) -> Iterator[Move]:
        brief, own = state.brief, state.own
        if own is None:  # a buyer that has yet to name a price
            first = brief.best(brief.limit, state.theirs) * 2 / 3
            price = rounded(first, brief.scale, brief.item.currency, up=False)
            yield Move("concede", price, reason="Opens a third under the most that it would pay.")
            return
        wanted = own - (own - brief.limit) / 3
        price = rounded(wanted, brief.scale, brief.item.currency, up=brief.role == "seller")
        offer = guard.acceptable(state, heard)
        if offer and (brief.gain(offer.price, price) >= 0 or price == own):
            yield Move("accept", offer.price, reason="Another step would gain nothing.")
        if heard and heard.price is not None:
            yield Move("concede", price, reason="Gives up a third of the room left.")
        if len(state.rounds) > 8:
            yield Move("quit", reason="There is no room left, and they have not come near.")
        yield Move("negotiate", own, reason="Holds.")  # the first move that the guard allows is played
