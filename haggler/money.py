"""Exact money: a `Decimal` and an ISO 4217 code in Python, whole minor units on the wire.

An empty code means "the market's own currency", and is counted in hundredths.
"""

from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from functools import cache

from haggler import limits
from haggler.errors import InvalidInput

Amount = Decimal | int | float | str


@cache
def decimals(currency: str) -> int:
    """How many digits follow the point: 2 for USD, 0 for JPY. Refuses an unknown code."""
    if not currency:
        return 2
    from babel import numbers  # its tables take longer to load than the rest of this package

    if not numbers.is_currency(currency):
        raise InvalidInput(f"{currency[:20]!r} is not an ISO 4217 currency code, such as USD or EUR")
    return numbers.get_currency_precision(currency)


@cache
def symbol(currency: str) -> str:
    """What people write before an amount: "$", "£", or the code and a space."""
    if not currency:
        return ""
    from babel import numbers

    sign = numbers.get_currency_symbol(currency, "en_US")
    return f"{sign} " if sign[-1].isalpha() else sign


def to_amount(value: Amount, currency: str = "", name: str = "price") -> Decimal:
    """Checks a caller's number, and rounds it to the currency's minor unit."""
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        raise InvalidInput(f"the {name} must be a number, not {str(value)[:40]!r}") from None
    if not amount.is_finite():
        raise InvalidInput(f"the {name} must be a finite number, not {value}")
    if amount < 0:
        raise InvalidInput(f"the {name} cannot be negative ({value})")
    if amount > limits.AMOUNT:
        raise InvalidInput(f"the {name} is over the limit of {limits.AMOUNT:,}")
    return from_minor(to_minor(amount, currency), currency)


def to_minor(amount: Decimal, currency: str) -> int:
    return int(amount.scaleb(decimals(currency)).to_integral_value(ROUND_HALF_UP))


def from_minor(units: int, currency: str) -> Decimal:
    """A whole amount comes back without its zero cents, so it prints as people write it."""
    digits = decimals(currency)
    whole, rest = divmod(units, 10**digits)
    return Decimal(units).scaleb(-digits) if rest else Decimal(whole)


def format_money(amount: Decimal, currency: str) -> str:
    """As a person would write it: "$1,200", "£19.50"."""
    digits = 0 if amount == amount.to_integral_value() else decimals(currency)
    return f"{symbol(currency)}{amount:,.{digits}f}"
