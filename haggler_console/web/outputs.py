"""The bodies that the gateway sends, under the Python client's names. A field that is not listed never leaves."""

import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from haggler.negotiation import Act, Role, Speaker, Stance, Status
from haggler.valuation import Basis, Confidence, Verdict


class _Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Problem(_Output):
    error: str
    code: str = Field(description="The gRPC status, such as INVALID_ARGUMENT.")


class Comparable(_Output):
    id: str
    title: str
    price: float
    weight: float = Field(description="Its share of the value.")
    adjusted_price: float = Field(description="Its price, corrected for how it differs from the item.")
    similarity: float
    basis: Basis
    url: str = Field(description="As indexed. Check its scheme before you link to it.")
    category: str
    condition: str
    date: datetime.date | None
    photo: str = Field(description="For /v1/thumbnails/{photo}. Empty if it has none.")


class Valuation(_Output):
    id: str
    market_value: float = Field(description="From comparables alone, never from the asking price.")
    low: float = Field(description="The lower end of the 80% range.")
    high: float
    deal_price: float = Field(description="Where haggling will probably end.")
    currency: str
    basis: Basis
    verdict: Verdict
    confidence: Confidence
    comparables: list[Comparable]
    generation: str


class Market(_Output):
    generation: str
    listings: int
    currency: str
    basis: Basis
    categories: dict[str, int]
    text_encoder: str
    photo_encoder: str
    device: str


class Backend(_Output):
    name: str
    description: str
    is_default: bool


class PublicItem(_Output):
    title: str
    description: str
    condition: str
    price: float | None
    currency: str


class OwnItem(PublicItem):
    id: str
    category: str
    attributes: dict[str, str]
    url: str


class Turn(_Output):
    speaker: Speaker
    text: str
    act: Act
    price: float | None
    terms: list[str]
    final: bool
    reason: str
    unanswered: list[str]
    cites: list[str]
    overruled: str
    time: float


class Reply(_Output):
    """Send only `text` to the other party."""

    text: str
    act: Act
    price: float | None = Field(description="The agent's standing price, or the agreed one.")
    heard_price: float | None
    status: Status
    terms: list[str]
    paused: bool
    reason: str
    unanswered: list[str]
    notices: list[str]
    currency: str


class SessionSummary(_Output):
    id: str = Field(description="The owner's credential.")
    guest_token: str = Field(description="The other party's credential.")
    item: OwnItem
    role: Role
    status: Status
    price: float | None
    terms: list[str]
    paused: bool
    limit: float | None
    target: float | None
    notes: str
    backend: str
    stance: Stance | None
    seed: int
    notices: list[str]
    unanswered: list[str]
    updated: float
    buyer_id: str


class Session(SessionSummary):
    valuation: Valuation | None
    turns: list[Turn]


class GuestTurn(_Output):
    speaker: Literal["you", "them"]
    text: str
    time: float


class Conversation(_Output):
    """All that the other party is shown."""

    item: PublicItem
    role: Role = Field(description="The other party's own side.")
    status: Status
    price: float | None = Field(description="The price on offer to them, or the agreed one.")
    terms: list[str]
    turns: list[GuestTurn]
