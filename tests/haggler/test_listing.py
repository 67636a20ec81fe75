from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haggler import InvalidInput, Listing, format_money
from haggler import valuation_wire as wire
from haggler.money import from_minor, to_minor


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": "  "}, "title is empty"),
        ({"title": "x" * 1001}, "the limit is 1,000"),
        ({"price": -1}, "cannot be negative"),
        ({"price": float("nan")}, "finite"),
        ({"price": float("inf")}, "finite"),
        ({"price": "cheap"}, "must be a number"),
        ({"price": 1e30}, "over the limit"),
        ({"currency": "DOLLARS"}, "ISO 4217"),
        ({"date": "yesterday"}, "YYYY-MM-DD"),
        ({"photos": [b""] * 25}, "the limit is 24"),
    ],
)
def test_a_bad_field_is_named(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        Listing(**{"title": "Lamp"} | fields)


def test_a_float_price_becomes_exact():
    assert Listing("Lamp", price=159.20000000000002).price == Decimal("159.20")


def test_money_is_written_as_people_write_it():
    assert format_money(Decimal(1200), "USD") == "$1,200"
    assert format_money(Decimal("19.5"), "GBP") == "£19.50"
    assert format_money(Decimal(260000), "PKR") == "PKR 260,000"


@given(st.integers(0, 10**14), st.sampled_from(["", "USD", "JPY", "KWD"]))
def test_minor_units_come_back_unchanged(units, currency):
    assert to_minor(from_minor(units, currency), currency) == units


@given(
    title=st.text(min_size=1).filter(str.strip),
    description=st.text(),
    price=st.decimals(0, 10**9, places=2),
    currency=st.sampled_from(["", "EUR", "JPY"]),
    attributes=st.dictionaries(st.text(max_size=9), st.text(max_size=9), max_size=3),
    date=st.none() | st.dates(),
)
def test_a_listing_crosses_the_wire_unchanged(**fields):
    item = Listing(**fields)
    assert wire.decode_listing(wire.encode_listing(item)) == item


def test_half_an_emoji_is_dropped():
    assert wire.encode_listing(Listing("Lamp \ud83d")).title.strip() == "Lamp"
