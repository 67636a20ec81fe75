"""Reads human haggling in CoCoA's JSON format (He et al. 2018), for training and evaluation."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import fmean
from typing import Any

from haggler.errors import InvalidInput, NotFound
from haggler.listing import Listing
from haggler.money import to_amount

_PLAUSIBLE = (0.2, 1.5)  # of the asking price; agreed prices outside it are typos


@dataclass(frozen=True)
class Event:
    """`action` is message, offer, accept, reject or quit. Some files label messages by rule, with errors."""

    role: str
    action: str
    text: str = ""
    price: float | None = None  # a formal offer's
    labelled_intent: str | None = None
    labelled_price: float | None = None


@dataclass(frozen=True)
class Dialogue:
    """`listings` holds the item as each role saw it, under the post's id. The buyer often saw less."""

    id: str
    listings: Mapping[str, Listing]
    buyer_target: Decimal
    events: tuple[Event, ...]
    agreed_price: float | None

    @property
    def item(self) -> Listing:
        return self.listings["seller"]

    @property
    def plausible_price(self) -> float | None:
        """The agreed price, unless there was no deal or it is a typo."""
        asking = float(self.item.price or 0)
        if self.agreed_price and _PLAUSIBLE[0] * asking <= self.agreed_price <= _PLAUSIBLE[1] * asking:
            return self.agreed_price
        return None


def read_dialogues(path: Path) -> list[Dialogue]:
    if not path.is_file():
        raise NotFound(f"there is no file {path}")
    try:
        return [_dialogue(raw) for raw in json.loads(path.read_bytes())]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not a file of dialogues in CoCoA's format ({error!r:.100})") from None


def agreed_prices(dialogues: Iterable[Dialogue]) -> list[tuple[Listing, float]]:
    """Each item that was sold, with the mean of its agreed prices."""
    items: dict[str, Listing] = {}
    prices = defaultdict(list)
    for dialogue in dialogues:
        if price := dialogue.plausible_price:
            items.setdefault(dialogue.item.id, dialogue.item)
            prices[dialogue.item.id].append(price)
    return [(item, fmean(prices[id])) for id, item in items.items()]


def _dialogue(raw: dict[str, Any]) -> Dialogue:
    scenario = raw["scenario"]
    roles = [side["personal"]["Role"] for side in scenario["kbs"]]
    sides = dict(zip(roles, scenario["kbs"], strict=True))
    outcome = raw.get("outcome") or {}
    return Dialogue(
        id=raw["uuid"],
        listings={role: _listing(side["item"], scenario["post_id"]) for role, side in sides.items()},
        buyer_target=to_amount(sides["buyer"]["personal"]["Target"]),
        events=tuple(_event(event, roles[event["agent"]]) for event in raw["events"]),
        agreed_price=(outcome.get("offer") or {}).get("price") if outcome.get("reward") == 1 else None,
    )


def _listing(item: dict[str, Any], post_id: str) -> Listing:
    description = "\n".join(item["Description"])
    return Listing(item["Title"], description, item["Category"], item["Price"], currency="USD", id=post_id)


def _event(event: dict[str, Any], role: str) -> Event:
    action, data, labels = event["action"], event.get("data"), event.get("metadata") or {}
    return Event(
        role=role,
        action=action,
        text=data if action == "message" and data else "",
        price=data.get("price") if action == "offer" and data else None,
        labelled_intent=labels.get("intent"),
        labelled_price=labels.get("price"),
    )
