"""A valuation for a person to read, and as JSON for a program."""

import datetime
import json
from collections.abc import Mapping
from decimal import Decimal

from rich import box
from rich.table import Table

from haggler import Listing, Valuation, format_money
from haggler_console.terminal import out, printable

_VERDICTS = {
    "below": "below the market",
    "fair": "fair",
    "above": "above the market",
    "unknown": "too little evidence to judge",
}


def valuation_fields(valuation: Valuation) -> dict[str, object]:
    """Under the names that `Valuation` and `Comparable` have in Python."""
    fields = vars(valuation) | {"comparables": [vars(comparable) for comparable in valuation.comparables]}
    del fields["readout"]
    return fields


def to_json(fields: Mapping[str, object]) -> str:
    return json.dumps(fields, default=_plain)


def _plain(value: Decimal | datetime.date) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value.isoformat()


def about(amount: Decimal, currency: str) -> str:
    """An estimate, without the cents that it cannot vouch for."""
    return format_money(amount.to_integral_value() if amount >= 10 else amount, currency)


def print_valuation(item: Listing, valuation: Valuation, shown: int) -> None:
    currency = valuation.currency
    facts = Table.grid(padding=(0, 2))
    facts.add_row(
        "Market value", f"{about(valuation.market_value, currency)}, a typical {valuation.basis} price"
    )
    facts.add_row("80% range", f"{about(valuation.low, currency)} to {about(valuation.high, currency)}")
    warning = ": the market says little about this item" if valuation.confidence == "low" else ""
    facts.add_row("Confidence", valuation.confidence + warning)
    if item.price is not None:
        facts.add_row("Asking price", f"{format_money(item.price, currency)}, {_VERDICTS[valuation.verdict]}")
    facts.add_row("Likely deal", about(valuation.deal_price, currency))
    out.print(printable(item.title), style="bold")
    out.print(facts)
    if shown:
        out.print()
        _print_comparables(valuation, shown)


def _print_comparables(valuation: Valuation, shown: int) -> None:
    comparables, rest = valuation.comparables[:shown], valuation.comparables[shown:]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("Weight", "Price", "Adjusted"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Comparable", overflow="fold")
    for one in comparables:
        details = ", ".join(
            filter(None, (one.condition, str(one.date or ""), one.basis * (one.basis != valuation.basis)))
        )
        about_it = [one.title + (f" ({details})" if details else ""), *([one.url] if one.url else [])]
        prices = format_money(one.price, valuation.currency), about(one.adjusted_price, valuation.currency)
        table.add_row(f"{one.weight:.1%}", *prices, "\n".join(map(printable, about_it)))
    out.print(table)
    if rest:
        weight = sum(one.weight for one in rest)
        out.print(f"{len(rest)} more have {weight:.0%} of the weight.", style="dim")
    out.print("Adjusted: the price, corrected for how the listing differs from your item.", style="dim")
