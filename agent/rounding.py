"""Prices as people name them: 425 and not 423.17."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from haggler.money import decimals, to_amount


def step(scale: Decimal, currency: str) -> Decimal:
    """The smallest move worth making on an item that costs about `scale`: 0.5 to 2.5% of it, or a coin."""
    if scale < 40:
        coin = Decimal(1) if scale >= 12 else Decimal("0.5") if scale >= 4 else Decimal("0.1")
        return max(coin, Decimal(1).scaleb(-decimals(currency)))
    most = scale / 40
    unit = Decimal(10) ** most.adjusted()
    return unit * 5 if unit * 5 <= most else unit


def rounded(price: Decimal, scale: Decimal, currency: str, *, up: bool) -> Decimal:
    size = step(scale, currency)
    return to_amount((price / size).to_integral_value(ROUND_CEILING if up else ROUND_FLOOR) * size, currency)
