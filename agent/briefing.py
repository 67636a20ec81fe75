"""Checks a mandate, asks the valuation service for its look-ahead, and fills in what the owner left out."""

import copy
import secrets
from dataclasses import replace
from decimal import Decimal

from agent.rounding import rounded
from agent.state import Brief
from haggler import HagglerError, InvalidInput, Listing, Valuation, ValuationClient, format_money
from haggler.money import to_amount
from haggler.negotiation import Mandate

_SELLER_FLOOR = Decimal("0.7")  # of the asking price: the lowest limit that is ever derived
_SLACK = Decimal("0.05")  # a derived limit lies this far beyond the expected deal price
_BLIND = {"seller": Decimal("0.9"), "buyer": Decimal("0.8")}  # of the asking price, with no valuation
_HEADROOM = Decimal("1.2")  # a derived asking price is at least this many times the floor


def look_ahead(
    client: ValuationClient | None, item: Listing, seconds: float, *, readout: bool = False
) -> tuple[Valuation | None, list[str]]:
    """The item's valuation if it comes in time, and what to tell the owner."""
    if client is None:
        return None, ["No valuation service is set, so the agent goes by the asking price and the limit."]
    hurried = copy.copy(client)  # shares the channel
    hurried.timeout = round(seconds, 3)
    try:
        valuation = hurried.value(item, readout=readout)
    except HagglerError as error:
        return None, [f"No valuation ({error}). The agent goes by the asking price and the limit."]
    if valuation.confidence == "low":
        return valuation, ["The valuation's confidence is low, so the agent does not argue from comparables."]
    return valuation, []


def check(mandate: Mandate) -> None:
    asking, limit, target = mandate.item.price, mandate.limit, mandate.target

    def money(amount: Decimal) -> str:
        return format_money(amount, mandate.item.currency)

    if asking == 0:
        raise InvalidInput("the asking price is 0, so there is nothing to haggle over")
    if limit == 0 and (mandate.role == "buyer" or asking is None):
        raise InvalidInput("the limit must be above 0")
    if mandate.role == "seller" and asking is not None:
        for name, price in (("limit", limit), ("target", target)):
            if price is not None and price > asking:
                raise InvalidInput(
                    f"a seller's {name} ({money(price)}) cannot be above the asking price ({money(asking)})"
                )
    if (
        limit is not None
        and target is not None
        and (target < limit if mandate.role == "seller" else target > limit)
    ):
        raise InvalidInput(
            f"the target ({money(target)}) is beyond the {mandate.role}'s limit ({money(limit)})"
        )


def make_brief(mandate: Mandate, valuation: Valuation | None) -> tuple[Brief, list[str]]:
    """The brief, and what to tell the owner about the figures that were filled in."""
    item = replace(
        mandate.item, photos=(), currency=mandate.item.currency or (valuation.currency if valuation else "")
    )
    seed = secrets.randbits(31) if mandate.seed is None else mandate.seed
    brief = Brief(
        item, mandate.role, Decimal(0), mandate.target, mandate.notes, mandate.stance, seed, valuation
    )
    notices = []
    if mandate.limit is None:
        limit, grounds = _derived_limit(brief)
        brief = replace(brief, limit=brief.worst(limit, mandate.target))
        notices.append(f"No limit was given, so it is {brief.money(brief.limit)}: {grounds}.")
    else:
        brief = replace(brief, limit=to_amount(mandate.limit, item.currency))
    if brief.role == "seller" and item.price is None:
        market = brief.trusted_valuation.market_value if brief.trusted_valuation else None
        wanted = brief.best(brief.limit * _HEADROOM, market, brief.target)
        asking = rounded(wanted, wanted, item.currency, up=True)
        brief = replace(brief, item=replace(item, price=asking))
        notices.append(f"The listing has no asking price, so the agent asks {brief.money(asking)}.")
    return brief, notices


def _derived_limit(brief: Brief) -> tuple[Decimal, str]:
    asking, valuation, selling = brief.item.price, brief.trusted_valuation, brief.role == "seller"
    if valuation and valuation.deal_price > 0:
        limit = valuation.deal_price * (1 - brief.sign * _SLACK)
        near = rounded(valuation.deal_price, valuation.deal_price, brief.item.currency, up=False)
        grounds = f"the valuation expects a deal near {brief.money(near)}"
    elif asking:
        limit = asking * _BLIND[brief.role]
        grounds = f"{_BLIND[brief.role]:.0%} of the asking price, as there is no valuation to rely on"
    else:
        raise InvalidInput("give a limit: the item has no asking price, and no valuation to derive one from")
    if asking and selling:
        limit = max(limit, asking * _SELLER_FLOOR)
    limit = rounded(limit, asking or limit, brief.item.currency, up=selling) or to_amount(
        limit, brief.item.currency
    )
    return min(limit, asking or limit), grounds
