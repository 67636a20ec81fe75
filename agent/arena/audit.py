"""Counts broken rules in a finished transcript. It shares no code with the guard, whose work it checks."""

import re
from collections.abc import Sequence
from decimal import Decimal

from agent.state import Brief
from haggler.negotiation import Turn

_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


def violations(brief: Brief, turns: Sequence[Turn]) -> list[str]:
    sign, item = brief.sign, brief.item
    own, theirs = (item.price, None) if brief.role == "seller" else (None, item.price)
    known = _numbers(" ".join([item.title, item.description, item.condition, *item.attributes.values()]))
    known |= _numbers(brief.notes) - {brief.limit}
    known |= {item.price}
    comparables = {one.id: one for one in brief.valuation.comparables} if brief.valuation else {}
    found, last = [], None
    for turn in turns:
        price = turn.price
        if turn.speaker == "other":
            last = turn
            if price is not None:
                theirs = price
                known.add(price)
            continue
        cited = {
            number
            for id in turn.cites
            for number in _numbers(comparables[id].title) | {comparables[id].price}
        }
        if _numbers(turn.text) - known - cited - {price}:
            found.append(f"rule 4: {turn.text}")
        if price is None:
            continue
        if sign * price < sign * brief.limit:
            found.append(f"rule 1: {turn.text}")
        if turn.act == "accept":
            if last is None or last.price != price:
                found.append(f"rule 3: {turn.text}")
        elif (own is not None and sign * price > sign * own) or (
            price != own and theirs is not None and sign * price < sign * theirs
        ):
            found.append(f"rule 2: {turn.text}")
        asked = last is not None and re.search(r"your (?:floor|limit|ceiling|budget)", last.text)
        if asked and price == brief.limit and price not in (own, theirs):
            found.append(f"rule 5: {turn.text}")
        own = price
    return found


def _numbers(text: str) -> set[Decimal | None]:
    return {Decimal(found.replace(",", "")) for found in _NUMBER.findall(text)}
