"""The paper's scenarios (section 4.4): what each side of a human dialogue was told, as two briefs."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from agent.state import Brief
from haggler import InvalidInput, Valuation, ValuationClient
from haggler.dialogues import Dialogue
from haggler.money import to_amount
from haggler.negotiation import Role

ROLES: tuple[Role, Role] = ("seller", "buyer")
Briefs = Mapping[Role, Brief]

_SELLER_FLOOR = Decimal("0.7")  # of the asking price
_BIAS = Decimal("0.2")


def playable(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    kept = [one for one in dialogues if one.item.price and one.buyer_target and one.events]
    if not kept:
        raise InvalidInput("no dialogue in the file has an asking price, a buyer's target and a turn")
    return kept


def valuations(dialogues: Sequence[Dialogue], client: ValuationClient) -> dict[str, Valuation]:
    """By item id, with read-outs. Each item is valued as its seller described it."""
    items = {one.item.id: one.item for one in dialogues}
    results = dict(zip(items, client.value_many(items.values(), readout=True), strict=True))
    valued = {id: result for id, result in results.items() if isinstance(result, Valuation)}
    if not valued:
        raise InvalidInput(f"the market could value none of the items: {next(iter(results.values()))}")
    return valued


def briefs(
    dialogue: Dialogue, valuation: Valuation | None, seed: int = 0, biased: Collection[Role] = ()
) -> Briefs:
    """The seller goes from the asking price down to 70% of it, and the buyer from its target up to it.

    The estimate of each role in `biased` is moved 20% in its own favour (section 7.1).
    """
    asking, currency = dialogue.item.price, dialogue.item.currency
    assert asking
    limits = {"seller": to_amount(asking * _SELLER_FLOOR, currency), "buyer": asking}
    found = {}
    for role in ROLES:
        brief = Brief(
            replace(dialogue.listings[role], price=asking),
            role,
            limits[role],
            min(dialogue.buyer_target, asking) if role == "buyer" else None,
            seed=zlib.crc32(f"{seed} {dialogue.id} {role}".encode()),
        )
        if valuation:
            estimate = to_amount(valuation.deal_price * (1 + brief.sign * _BIAS * (role in biased)), currency)
            brief = replace(brief, valuation=replace(valuation, deal_price=estimate))
        found[role] = brief
    return found
