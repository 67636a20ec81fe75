import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haggler import Listing
from indexer.masking import mask_money
from indexer.new_price import stated_new_price
from indexer.terms import extract_terms

IN_TITLES = [
    "${}",
    "£ {:,}",
    "{}€",
    "{} obo",
    "asking {}",
    "{} takes it",
    "price: {:,}",
    "{}.00",
    "only {}!",
    "{} EUR",
]
IN_DESCRIPTIONS = [*IN_TITLES, "{}", "{} and it's yours", "hablo espanol {}", "{}obo", "paid $900, want ${}"]


def same_terms(first, second):
    one, other = extract_terms(first), extract_terms(second)
    return np.array_equal(one.keys, other.keys) and (one.words, one.new_price) == (
        other.words,
        other.new_price,
    )


@given(st.integers(10, 99_999), st.sampled_from(IN_TITLES))
def test_a_price_in_the_title_leaves_no_trace(price, form):
    assert same_terms(*(Listing(f"Trek FX 3 bike {form.format(amount)}") for amount in (price, 3 * price)))


@given(st.integers(10, 99_999), st.sampled_from(IN_DESCRIPTIONS))
def test_a_price_in_the_description_leaves_no_trace(price, form):
    assert same_terms(
        *(Listing("Bike", f"Rides well. {form.format(amount)}\nThanks") for amount in (price, 3 * price))
    )


def test_a_price_among_the_attributes_leaves_no_trace():
    assert same_terms(*(Listing("Bike", attributes={"List price": amount}) for amount in (450, 1350)))


@pytest.mark.parametrize(
    "title",
    ["iPhone 6s 128 GB", "Rickenbacker 330/12", "Honda Civic - 2008", "Civic, only 80k miles", "Audi RS4"],
)
def test_numbers_that_are_not_money_stay(title):
    assert mask_money(title) == title


@given(st.text())
def test_any_text_has_terms(text):
    assert len(extract_terms(Listing(f"x{text}", text, attributes={"note": text})).keys) > 0


def test_close_mileages_share_more_terms_than_distant_ones():
    def terms(miles):
        return set(extract_terms(Listing("Car", f"Has {miles} miles")).keys.tolist())

    assert len(terms("80,000") & terms("85k")) > len(terms("80,000") & terms("8,000"))


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("i paid $1,200 for it, asking $500", 1200),
        ("asking $500. rrp £899.99", 899),
        ("$400 when new", 400),
        ("bought it last year for $250", 250),
        ("asking $500 obo", None),
        ("was $600, now $500", None),
        ("our retail price is $5995", None),
        ("water paid $1550 per month", None),
        ("$50 new in box", None),
    ],
)
def test_only_a_price_when_new_is_read(text, price):
    assert stated_new_price(text) == price
