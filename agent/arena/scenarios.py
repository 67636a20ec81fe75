"""The items that the arena haggles over."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from haggler import InvalidInput, Listing, Valuation, ValuationClient
from haggler.dialogues import Dialogue, agreed_prices

_USUAL_WORTH = 0.83  # of the asking price, where no people agreed on one
_MADE_UP = (
    ("Steel touring bike, 56 cm", "Good condition. New chain and tires.", 420),
    ("Oak dining table", "Seats six. One scratch on the top.", 260),
    ("Unlocked phone, 128 GB", "Works perfectly. Comes with a case.", 310),
    ("Hatchback, 2014", "Has 88,000 miles. One owner.", 7900),
    ("Bookshelf speakers", "Black. Bought 3 years ago.", 95),
    ("Desk lamp", "Brass, in working order.", 24),
)


@dataclass(frozen=True)
class Scenario:
    """`target` is the buyer's. `worth` is where people settled, and only the opponents know it.

    Both are shares of the asking price.
    """

    item: Listing
    target: float
    worth: float
    valuation: Valuation | None = None


def from_dialogues(dialogues: Sequence[Dialogue], count: int, seed: int) -> list[Scenario]:
    agreed = {item.id: price for item, price in agreed_prices(dialogues)}
    scenarios = []
    for dialogue in dialogues:
        if asking := float(dialogue.item.price or 0):
            worth = min(max(agreed.get(dialogue.item.id, _USUAL_WORTH * asking) / asking, 0.5), 1)
            scenarios.append(Scenario(dialogue.item, min(float(dialogue.buyer_target) / asking, 1), worth))
    if not scenarios:
        raise InvalidInput("no dialogue in the file has an asking price")
    return random.Random(seed).sample(scenarios, min(count, len(scenarios)))


def made_up(count: int, seed: int) -> list[Scenario]:
    chance = random.Random(seed)
    return [
        Scenario(
            Listing(title, text, price=price, currency="USD"),
            chance.choice((0.5, 0.7, 0.9)),
            chance.uniform(0.7, 0.95),
        )
        for title, text, price in chance.choices(_MADE_UP, k=count)
    ]


def valued(scenarios: Sequence[Scenario], client: ValuationClient) -> list[Scenario]:
    results = client.value_many(scenario.item for scenario in scenarios)
    return [
        replace(scenario, valuation=result if isinstance(result, Valuation) else None)
        for scenario, result in zip(scenarios, results, strict=True)
    ]
