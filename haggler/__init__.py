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
from haggler.valuation import Comparable, Filter, MarketInfo, Readout, Valuation
from haggler.valuation_client import AsyncValuationClient, ValuationClient

__all__ = [
    "AsyncValuationClient",
    "Comparable",
    "Filter",
    "HagglerError",
    "InvalidInput",
    "Listing",
    "MarketInfo",
    "NotAllowed",
    "NotFound",
    "NotPossible",
    "Overloaded",
    "Readout",
    "TimedOut",
    "Unavailable",
    "Valuation",
    "ValuationClient",
    "format_money",
]
