"""What the agent is asked, and what it answers. `negotiation.proto` describes each field."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from haggler.listing import Listing
from haggler.valuation import Valuation

Role = Literal["seller", "buyer"]
Stance = Literal["firm", "balanced", "quick"]
Act = Literal["negotiate", "concede", "offer", "accept", "reject", "quit"]
Status = Literal["open", "deal", "no_deal"]
Speaker = Literal["agent", "other", "owner"]

MESSAGE_CHARS = 4_000
NOTES_CHARS = 20_000
ID_CHARS = 200
TURNS = 1_000  # in one session, counting both sides
GUEST_PREFIX = "guest-"  # starts every guest token, and no session id


def opposite(role: Role) -> Role:
    return "buyer" if role == "seller" else "seller"


@dataclass(frozen=True)
class Mandate:
    """What the owner asks of the agent."""

    item: Listing
    role: Role
    limit: Decimal | None = None
    target: Decimal | None = None
    notes: str = ""
    backend: str = ""
    stance: Stance = "balanced"
    seed: int | None = None


@dataclass(frozen=True)
class Message:
    """Words, or a formal act: offer (with a price), accept, reject or quit."""

    text: str = ""
    act: Act | None = None
    price: Decimal | None = None


@dataclass(frozen=True)
class Turn:
    """One line of a transcript. `price` is the one proposed or agreed in this turn, if any."""

    speaker: Speaker
    text: str
    act: Act = "negotiate"
    price: Decimal | None = None
    terms: tuple[str, ...] = ()
    final: bool = False
    reason: str = ""
    unanswered: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()
    overruled: str = ""
    time: float = 0.0


@dataclass(frozen=True)
class Reply:
    """Send only `text` to the other party: `reason`, `unanswered` and `notices` are for the owner."""

    text: str
    act: Act
    price: Decimal | None
    heard_price: Decimal | None
    status: Status
    terms: tuple[str, ...] = ()
    paused: bool = False
    reason: str = ""
    unanswered: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    currency: str = ""


@dataclass(frozen=True)
class SessionInfo:
    """A session as it stands. For the other party, every field after `turns` is empty."""

    item: Listing
    role: Role
    status: Status = "open"
    price: Decimal | None = None
    terms: tuple[str, ...] = ()
    paused: bool = False
    turns: tuple[Turn, ...] = ()
    id: str = ""
    guest_token: str = ""
    limit: Decimal | None = None
    target: Decimal | None = None
    notes: str = ""
    backend: str = ""
    stance: Stance | None = None
    seed: int = 0
    valuation: Valuation | None = None
    notices: tuple[str, ...] = ()
    unanswered: tuple[str, ...] = ()
    updated: float = 0.0
    buyer_id: str = ""
    stock_marks: tuple[str, ...] = ()


@dataclass(frozen=True)
class BackendInfo:
    name: str
    description: str
    is_default: bool
