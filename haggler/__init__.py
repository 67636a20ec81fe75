"""What apps import: listings, money, errors and the clients of the two services."""

from haggler.errors import (
    HagglerError,
    InvalidInput,
    NotAllowed,
    NotFound,
    NotPossible,
    Overloaded,
    TimedOut,
    Unavailable,
)
from haggler.listing import Listing
from haggler.money import format_money
from haggler.negotiation import BackendInfo, Reply, SessionInfo, Turn
from haggler.negotiation_async import AsyncNegotiationClient, AsyncSession
from haggler.negotiation_client import NegotiationClient, Session
from haggler.valuation import Comparable, Filter, MarketInfo, Readout, Valuation
from haggler.valuation_client import AsyncValuationClient, ValuationClient

__all__ = [
    "AsyncNegotiationClient",
    "AsyncSession",
    "AsyncValuationClient",
    "BackendInfo",
    "Comparable",
    "Filter",
    "HagglerError",
    "InvalidInput",
    "Listing",
    "MarketInfo",
    "NegotiationClient",
    "NotAllowed",
    "NotFound",
    "NotPossible",
    "Overloaded",
    "Readout",
    "Reply",
    "Session",
    "SessionInfo",
    "TimedOut",
    "Turn",
    "Unavailable",
    "Valuation",
    "ValuationClient",
    "format_money",
]
