"""Replays a human dialogue as moves that an agent could have made, each with the state that it was made in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from agent import turns
from agent.backend import Move
from agent.evaluation.scenarios import Briefs
from agent.reading.message import Heard
from agent.state import State
from haggler.dialogues import Dialogue, Event
from haggler.money import to_amount
from haggler.negotiation import MESSAGE_CHARS, Act, Message, Role, Turn, opposite

_MOST_EVENTS = 40
_PLAUSIBLE = (Decimal("0.2"), Decimal("1.5"))  # of the asking price


@dataclass(frozen=True)
class Step:
    """`heard` is None for the first turn, and for one that follows the speaker's own."""

    state: State
    heard: Heard | None
    move: Move

    @property
    def turn(self) -> Turn:
        return Turn("agent", self.move.text or "", self.move.act, self.move.price)


def steps(dialogue: Dialogue, briefs: Briefs) -> Iterator[Step]:
    """People agree in words, chat, and then press Offer and Accept. An agent must close as soon as its price
    is met, so taking the other side's price counts as the offer, and the acceptance follows at once.
    """
    states = {role: State.of(brief) for role, brief in briefs.items()}
    last: tuple[Role, Heard] | None = None
    events = [event for event in dialogue.events if event.text.strip() or event.action != "message"]
    for place, event in enumerate(events[:_MOST_EVENTS]):
        role: Role = "seller" if event.role == "seller" else "buyer"
        other = opposite(role)
        move, heard = _move(event, states[role], states[other], dialogue.agreed_price)
        step = Step(states[role], last[1] if last and last[0] == role else None, move)
        yield step
        if event.action in ("accept", "reject", "quit"):
            return
        states[role] = states[role].after(step.turn)
        states[other] = states[other].after(replace(step.turn, speaker="other", act=heard.act))
        last = other, heard
        if move.act == "offer" and move.price == step.state.theirs and dialogue.agreed_price:
            closing = (one.text for one in events[place + 1 :] if f"{move.price}" in one.text)
            yield Step(states[other], heard, Move("accept", move.price, next(closing, move.text)))
            return


def _move(event: Event, speaker: State, listener: State, agreed: float | None) -> tuple[Move, Heard]:
    """What the speaker did, and what the listener made of it."""
    if event.action in ("accept", "reject", "quit"):
        act: Act = event.action  # type: ignore[assignment]
        return Move(act, speaker.theirs if act == "accept" else None), Heard(act=act)
    if event.action == "offer":
        price = _plausible(event.price, speaker) or speaker.own or speaker.theirs
        return Move("offer", price), Heard(act="offer", price=price)
    text = event.text[:MESSAGE_CHARS]
    _, heard = turns.listen(listener, Message(text))
    price = speaker.theirs if heard.act == "accept" else _plausible(heard.price, speaker)
    if price is not None and price == speaker.theirs and float(price) == agreed:
        return Move("offer", price, text), replace(heard, act="offer", price=price)
    if heard.act in ("accept", "quit"):  # the talk went on, so it was neither
        price, heard = None, replace(heard, act="negotiate")
    act = "negotiate" if price in (None, speaker.own) else "concede"
    return Move(act, price, text), replace(heard, price=price)


def _plausible(price: Decimal | float | None, state: State) -> Decimal | None:
    low, high = (share * state.brief.scale for share in _PLAUSIBLE)
    return to_amount(price) if isinstance(price, Decimal | float | int) and low <= price <= high else None
