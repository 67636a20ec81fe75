"""A seller's stock, and the inbox that turns (item id, buyer id, message) into a turn of the right session."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from agent.sessions import Sessions, checked_id
from haggler import InvalidInput, NotFound, NotPossible, format_money
from haggler.money import to_amount
from haggler.negotiation import Mandate, Message, Reply, SessionInfo


@dataclass(frozen=True)
class Stock:
    """By item id: what is for sale, and why each of the rest is not."""

    mandates: Mapping[str, Mandate]
    withheld: Mapping[str, str] = field(default_factory=dict)

    def mandate(self, item_id: str) -> Mandate:
        if item_id in self.withheld:
            raise NotPossible(f"the item {item_id[:80]!r} is not for sale: {self.withheld[item_id]}")
        if item_id not in self.mandates:
            raise NotFound(f"there is no item {item_id[:80]!r} in the stock")
        return self.mandates[item_id]


class Inbox:
    """`stock` gives the stock as it is now."""

    def __init__(self, sessions: Sessions, stock: Callable[[], Stock] | None) -> None:
        self._sessions, self._stock = sessions, stock

    def answer(
        self, item_id: str, buyer_id: str, decode: Callable[[str], Message], turn_id: str, seconds: float
    ) -> Reply:
        """A buyer who writes again after `no_deal` starts afresh. A deal goes on though its item has left the stock."""
        if self._stock is None:
            raise NotPossible("this agent has no stock: start it with --stock FILE")
        if not (item_id and checked_id(buyer_id, "buyer id")):
            raise InvalidInput("give both an item id and a buyer id")
        sessions = self._sessions
        with sessions.lock(f"\0{buyer_id}\0{item_id}"):
            session, answered = sessions.with_buyer(item_id, buyer_id, turn_id)
            if session is None or not (answered or session.status == "deal"):
                mandate = self._stock().mandate(item_id)
                if session is None or session.status == "no_deal":
                    decode(mandate.item.currency)  # a bad message starts nothing
                    session = sessions.start(mandate, "", seconds, buyer_id, _marks(mandate))
                elif session.stock_marks != _marks(mandate):
                    sessions.change(session.id, lambda current: _restocked(current, mandate))
            return sessions.send(session.id, decode, turn_id)

    def session(self, item_id: str, buyer_id: str) -> SessionInfo:
        session, _ = self._sessions.with_buyer(item_id, buyer_id, "")
        if session is None:
            raise NotFound(f"the buyer {buyer_id[:80]!r} has not written about the item {item_id[:80]!r}")
        return session


def _marks(mandate: Mandate) -> tuple[str, ...]:
    """They tell an edit of the stock from an owner's amendment of one session, which must stand."""
    parts = f"{mandate.limit} {mandate.target}", mandate.notes
    return tuple(hashlib.blake2b(part.encode(), digest_size=8).hexdigest() for part in parts)


def _restocked(session: SessionInfo, mandate: Mandate) -> SessionInfo:
    marks, currency = _marks(mandate), session.item.currency
    new_prices, new_notes = (old != new for old, new in zip(session.stock_marks, marks, strict=True))
    session = replace(session, stock_marks=marks, notes=mandate.notes if new_notes else session.notes)
    if not new_prices:
        return session
    assert session.limit is not None and session.price is not None
    limit = session.limit if mandate.limit is None else to_amount(mandate.limit, currency)
    if limit > session.price:
        offered = format_money(session.price, currency)
        notice = f"The stock's new limit is above the {offered} already offered, so the agent holds at that."
        limit, session = session.price, replace(session, notices=(*session.notices, notice))
    target = None if mandate.target is None else max(to_amount(mandate.target, currency), limit)
    return replace(session, limit=limit, target=target)
