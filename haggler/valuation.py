"""What the valuation service is asked, and what it answers. `valuation.proto` describes each field."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

Basis = Literal["asking", "sold"]
Confidence = Literal["low", "medium", "high"]
Verdict = Literal["unknown", "below", "fair", "above"]


@dataclass(frozen=True)
class Filter:
    """Narrows the comparables. Every field that is set must match, whatever its letter case."""

    category: str = ""
    condition: str = ""
    since: datetime.date | str | None = None
    until: datetime.date | str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparable:
    id: str
    title: str
    price: Decimal
    weight: float
    adjusted_price: Decimal
    similarity: float
    basis: Basis = "asking"
    url: str = ""
    category: str = ""
    condition: str = ""
    date: datetime.date | None = None
    photo: str = ""


@dataclass(frozen=True)
class Readout:
    encoder: str
    vector: tuple[float, ...]


@dataclass(frozen=True)
class Valuation:
    id: str
    market_value: Decimal
    low: Decimal
    high: Decimal
    deal_price: Decimal
    currency: str
    basis: Basis
    verdict: Verdict
    confidence: Confidence
    comparables: Sequence[Comparable]
    generation: str
    readout: Readout | None = None


@dataclass(frozen=True)
class MarketInfo:
    generation: str
    listings: int
    currency: str
    basis: Basis
    categories: Mapping[str, int]
    text_encoder: str
    photo_encoder: str
    device: str
