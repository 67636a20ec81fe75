import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haggler import Listing
from indexer.records import Identities, Record, plain_link, read_records, write_records
from indexer.screening import is_wanted_post


@given(
    st.text(min_size=1).filter(str.strip), st.text(), st.decimals(1, 10**6, places=2), st.none() | st.dates()
)
def test_records_are_read_as_written(tmp_path_factory, title, description, price, date):
    item = Listing(
        title, description, price=price, currency="EUR", date=date, id="a", attributes={"size": "M"}
    )
    records = [Record(item, price, ("digest",), datetime.date(2026, 1, 2)), Record(item)]
    path = tmp_path_factory.getbasetemp() / "records.jsonl"
    write_records(path, records)
    assert list(read_records(path)) == records


def test_tracking_does_not_change_a_link():
    assert plain_link("https://www.example.com/ad/7/?utm_source=x&ref=search#top") == plain_link(
        "http://example.com/ad/7"
    )
    assert plain_link("https://example.com/ad?id=7") != plain_link("https://example.com/ad?id=8")


def test_equal_adverts_are_one_listing_and_equal_sales_are_two():
    identify, item = Identities(), Listing("Lamp", price=20)
    assert identify(item, None) == identify(item, None)
    assert identify(item, Decimal(18)) != identify(item, Decimal(18))


@pytest.mark.parametrize(
    "title", ["WANTED: old cameras", "Records wanted", "WTB Pixel 7", "Looking to buy a van"]
)
def test_wanted_posts_are_found(title):
    assert is_wanted_post(title)


@pytest.mark.parametrize(
    "title", ["Need for Speed Most Wanted", "Unwanted gift", "ISO 400 film", "Looking for a home?"]
)
def test_adverts_are_not_taken_for_wanted_posts(title):
    assert not is_wanted_post(title)
