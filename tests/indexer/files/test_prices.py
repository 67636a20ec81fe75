from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from haggler.errors import InvalidInput
from indexer.files import ReadOptions, prices
from indexer.files.pricing import PriceReader


@pytest.mark.parametrize(
    ("cell", "amount", "currency"),
    [
        ("$1,288", "1288", "USD"),
        ("60 € VB", "60", "EUR"),
        ("1.200 €", "1200", "EUR"),
        ("1.234,50 €", "1234.50", "EUR"),
        ("60,- €", "60", "EUR"),
        ("€ 1.250,-", "1250", "EUR"),
        ("Rp 125.000.000", "125000000", "IDR"),
        ("Rp125.000", "125000", "IDR"),
        ("Rp 1,5 jt", "1500000", "IDR"),
        ("32\xa0079 грн.", "32079", "UAH"),
        ("1 200 zł do negocjacji", "1200", "PLN"),
        ("₹ 2,60,000", "260000", "INR"),
        ("₹5.5 Lakh", "550000", "INR"),
        ("CHF 1'250.–", "1250", "CHF"),
        ("R$ 1.500", "1500", "BRL"),
        ("US $60.00", "60", "USD"),
        ("C $50", "50", "CAD"),
        ("CA$1,200", "1200", "CAD"),
        ("CA $1,200", "1200", "CAD"),
        ("$450 CAD", "450", "CAD"),
        ("£20 o.n.o.", "20", "GBP"),
        ("$1.2k OBO", "1200", "USD"),
        ("$.99", "0.99", "USD"),
        ("&pound;15", "15", "GBP"),
        ("１２００円", "1200", "JPY"),
        ("1.2505E+03", "1250.50", ""),
        ("12,5", "12.50", ""),
    ],
)
def test_prices_are_read_as_written(read_column, cell, amount, currency):
    [row] = read_column("price", cell)
    assert (row.listing.price, row.listing.currency, row.problem) == (Decimal(amount), currency, "")


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("", ""),
        ("VB", prices.WORDS),
        ("Please contact", prices.WORDS),
        ("$36.99\xa0to $39.99", prices.RANGE),
        ("20-30", prices.RANGE),
        ("from £20", prices.RANGE),
        ("$1,000$1,200", prices.SEVERAL),
        ("2 for $10", prices.SEVERAL),
        ("$299/month", prices.OTHER_WORDS),
        ("15%", prices.OTHER_WORDS),
        ("1,2,3", prices.MALFORMED),
        ("Free", prices.FREE),
        ("$0", prices.FREE),
        ("#REF!", "the price is a spreadsheet error"),
        ("$5 EUR", "the row names two currencies"),
    ],
)
def test_a_price_that_is_no_amount_leaves_the_listing_without_one(read_column, cell, problem):
    [row] = read_column("price", cell)
    assert (row.listing.title, row.listing.price, row.problem) == ("Lamp", None, problem)


@pytest.mark.parametrize("cell", ["-5", "-$5", "$-5", "−5 €", "($5.00)", "NaN", "inf", "1e400"])
def test_an_impossible_price_has_no_listing(read, cell):
    [row] = read(f"id,title,price\na7,Lamp,{cell}\n")
    assert (row.listing, row.id) == (None, "a7")
    assert "price" in row.problem


def test_three_digits_after_a_point_need_the_other_rows_or_the_flag(read_column):
    with pytest.raises(InvalidInput, match=r'listings.csv, line 3: .*"1.250".*--decimal'):
        read_column("price", "40", "1.250")
    assert read_column("price", "1.250", "12,50")[0].listing.price == 1250
    assert read_column("price", "1.250", decimal=",")[0].listing.price == 1250
    assert read_column("price", "1.250", decimal=".")[0].listing.price == Decimal("1.25")
    assert read_column("price", "1.250", "3.14159")[0].listing.price == Decimal("1.25")


def test_a_currency_with_three_decimals_is_not_assumed_to_be_in_thousands(read_column):
    with pytest.raises(InvalidInput, match="--decimal"):
        read_column("price", "1,250 TND")


def test_a_shared_sign_needs_the_currency(read_column):
    with pytest.raises(InvalidInput, match="--currency PKR"):
        read_column("price", "Rs 260,000")
    assert read_column("price", "Rs. 260,000", currency="inr")[0].listing.currency == "INR"
    assert read_column("price", "$5", currency="CAD")[0].listing.currency == "CAD"


def test_the_flag_does_not_relabel_a_price_that_names_its_currency(read_column):
    assert [row.listing.currency for row in read_column("price", "€5", "7", currency="GBP")] == ["EUR", "GBP"]


def test_a_bare_number_takes_the_currency_of_the_file_if_it_has_just_one(read_column):
    assert read_column("price", "£5", "7")[1].listing.currency == "GBP"
    assert read_column("price", "£5", "€6", "7")[2].listing.price is None


@pytest.mark.parametrize(
    ("header", "amount", "currency"),
    [
        ("Price (€)", 450, "EUR"),
        ("price_gbp", 450, "GBP"),
        ("priceCents", 4.5, ""),
        ("Price in lakhs", 45e6, ""),
    ],
)
def test_a_header_can_carry_the_currency_or_the_scale(read_column, header, amount, currency):
    [row] = read_column(header, "450")
    assert (row.listing.price, row.listing.currency) == (amount, currency)


def test_sold_moves_the_price(read_column):
    [row] = read_column("price", "$60", sold=True)
    assert (row.listing.price, row.sold_price, row.listing.currency) == (None, 60, "USD")


def test_a_sale_outlives_an_asking_price_in_words(read):
    [row] = read("Name,Asking,Final\nLamp,FREE,$40\n")
    assert (row.listing.price, row.sold_price, row.problem, len(row.notes)) == (None, 40, "", 1)


def read_price(cell, **options):
    return PriceReader([{"price": cell}], {"price": ["price"]}, ReadOptions(**options)).read(0)


@given(
    st.integers(1, 10**8),
    st.sampled_from(
        [
            ("en_US", "USD"),
            ("de_DE", "EUR"),
            ("fr_FR", "EUR"),
            ("en_IN", "INR"),
            ("de_CH", "CHF"),
            ("pt_BR", "BRL"),
        ]
    ),
    st.booleans(),
)
def test_what_a_locale_prints_reads_back(cents, where, whole):
    locale, currency = where
    amount = Decimal(cents) / (1 if whole else 100)
    text = format_currency(amount, currency, locale=locale)
    found = read_price(text.replace(",00", "") if whole and "en_" not in locale and ",00" in text else text)
    assert (found.price, found.currency) == (amount, currency)


@given(st.text("0123456789.,' -$€keE()/٣", max_size=12) | st.text(max_size=12))
def test_any_cell_is_a_positive_amount_or_none(cell):
    found = read_price(cell, decimal=".", currency="USD")
    assert found.price is None or (found.price > 0 and not found.problem)
