from collections import Counter

import pytest

from indexer.files import ReadOptions, read_rows


@pytest.mark.parametrize(
    ("name", "options", "priced", "currency"),
    [
        ("craigslist/listings", {}, 8439, "USD"),
        ("gumtree/listings.csv", {}, 3801, "GBP"),
        ("reverb/sales.csv", {}, 30341, "USD"),
        ("exports/craigslist_books.csv", {}, 96, "USD"),
        ("exports/ebay_sold_converse.csv", {"sold": True}, 45, "USD"),
        ("exports/facebook_cars.json", {}, 24, "USD"),
        ("exports/kleinanzeigen_boots.csv", {}, 52, "EUR"),
        ("exports/olx_id_bom.csv", {"columns": {"title": "Type"}}, 100, "IDR"),
        ("exports/olx_pk.jl", {"currency": "PKR"}, 101, "PKR"),
        ("exports/olx_ua_cp1251.csv", {"encoding": "cp1251"}, 86, "UAH"),
    ],
)
def test_public_files_are_read(real_data, name, options, priced, currency):
    rows = read_rows([real_data / name], ReadOptions(**options))
    assert Counter(row.listing.currency for row in rows if row.listing.price or row.sold_price) == {
        currency: priced
    }


@pytest.mark.parametrize("market", ["craigslist", "gumtree", "reverb"])
def test_the_answer_never_reaches_the_listing(real_data, market):
    for row in read_rows([real_data / market / "heldout.jsonl"], ReadOptions()):
        assert row.true_price
        assert float(row.listing.price or 0) == row.values.get("asking_price", 0)
        assert row.listing.attributes.keys() <= row.values.get("attributes", {}).keys()
