"""What a back end is given: the owner's brief, and the dialogue so far, folded into where the prices stand."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from agent.reading.prices import Table
from haggler.listing import Listing
from haggler.money import format_money
from haggler.negotiation import Role, Stance, Status, Turn, opposite
from haggler.valuation import Valuation


@dataclass(frozen=True)
class Brief:
    """A mandate with its gaps filled. A seller's item always has an asking price here."""

    item: Listing
    role: Role
    limit: Decimal
    target: Decimal | None = None
    notes: str = ""
    stance: Stance = "balanced"
    seed: int = 0
    valuation: Valuation | None = None

    @property
    def sign(self) -> int:
        """Times a price, this makes more always better for the owner."""
        return 1 if self.role == "seller" else -1

    @property
    def scale(self) -> Decimal:
        """About what the item costs."""
        return self.item.price or self.limit

    @property
    def trusted_valuation(self) -> Valuation | None:
        return self.valuation if self.valuation and self.valuation.confidence != "low" else None

    def gain(self, price: Decimal, over: Decimal | None = None) -> Decimal:
        """How much better `price` is for the owner than `over`, or than the limit."""
        return self.sign * (price - (self.limit if over is None else over))

    def best(self, *prices: Decimal | None) -> Decimal:
        return max((price for price in prices if price is not None), key=self.gain)

    def worst(self, *prices: Decimal | None) -> Decimal:
        return min((price for price in prices if price is not None), key=self.gain)

    def money(self, amount: Decimal) -> str:
        return format_money(amount, self.item.currency)


@dataclass(frozen=True)
class Round:
    """One answer to the owner's side's price: a price of theirs, or a refusal that names none."""

    own: Decimal | None
    theirs: Decimal | None
    final: bool = False


@dataclass(frozen=True)
class State:
    """`own` is the standing price of the owner's side, and the agreed price once there is a deal.

    The asking price stands for the seller until the seller names another.
    """

    brief: Brief
    own: Decimal | None = None
    theirs: Decimal | None = None
    own_terms: tuple[str, ...] = ()
    their_terms: tuple[str, ...] = ()
    status: Status = "open"
    turns: tuple[Turn, ...] = ()
    rounds: tuple[Round, ...] = ()

    @staticmethod
    def of(brief: Brief, turns: Iterable[Turn] = ()) -> "State":
        asking = brief.item.price
        state = State(brief, own=asking) if brief.role == "seller" else State(brief, theirs=asking)
        for turn in turns:
            state = state.after(turn)
        return state

    def after(self, turn: Turn) -> "State":
        state = replace(self, turns=(*self.turns, turn))
        if self.status != "open":
            return state
        if turn.act == "quit":
            return replace(state, status="no_deal")
        if turn.speaker != "other":
            if turn.price is None:
                return state
            status: Status = "deal" if turn.act == "accept" else "open"
            return replace(state, own=turn.price, own_terms=turn.terms, status=status)
        if turn.price is not None:
            state = replace(state, theirs=turn.price, their_terms=turn.terms)
        if turn.price is not None or turn.act == "reject":
            state = replace(state, rounds=(*self.rounds, Round(self.own, turn.price, turn.final)))
        return state

    def said(self, *, own: bool) -> list[Turn]:
        return [turn for turn in self.turns if (turn.speaker != "other") == own]

    def table(self, *, own: bool = False) -> Table:
        """What the next message is read against: the other party's, or the owner's own."""
        brief = self.brief
        listener = self.said(own=not own)[-1:]
        fresh = bool(listener) and listener[0].price is not None
        pressed = fresh and (
            listener[0].act in ("concede", "offer") or bool(self.rounds) or listener[0].text.endswith("?")
        )
        if own:
            return Table(brief.role, brief.item, brief.scale, self.own, self.theirs, fresh, pressed)
        return Table(opposite(brief.role), brief.item, brief.scale, self.theirs, self.own, fresh, pressed)
