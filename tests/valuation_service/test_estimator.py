import datetime
import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from haggler import Filter, InvalidInput, Listing, NotFound
from indexer.market import MarketFolder
from valuation_service.discount import SHIPPED, DiscountNet
from valuation_service.evidence import NO_HABITS
from valuation_service.matching import MatchingNetwork

BIKE = Listing("Trek FX 3, 2019", "Some normal wear.", "bike")


def test_a_value_is_near_what_such_items_are_listed_at(estimator):
    valuation = estimator.value(BIKE)
    assert 380 < valuation.market_value < 600
    assert (len(valuation.comparables), valuation.basis, valuation.verdict) == (32, "asking", "unknown")
    assert "Trek FX" in valuation.comparables[0].title


@settings(max_examples=60)
@given(
    st.text(min_size=1).filter(str.strip), st.text(), st.text(max_size=9), st.none() | st.integers(0, 10**9)
)
def test_the_comparables_shown_make_the_figure(estimator, title, description, category, price):
    valuation = estimator.value(Listing(title, description, category, price))
    made = math.exp(sum(one.weight * math.log(one.adjusted_price) for one in valuation.comparables))
    assert sum(one.weight for one in valuation.comparables) == pytest.approx(1)
    assert made == pytest.approx(float(valuation.market_value), rel=1e-3)
    assert valuation.low < valuation.market_value < valuation.high
    assert price is None or valuation.deal_price <= price


def test_the_asking_price_moves_the_verdict_and_the_deal_but_not_the_value(estimator):
    def asking(price):
        return estimator.value(
            replace(BIKE, title=f"{BIKE.title} ${price}", description=f"Some wear. {price} obo", price=price)
        )

    value = int(asking(1).market_value)
    cheap, fair, dear = asking(value // 2), asking(value), asking(3 * value)
    assert cheap.market_value == fair.market_value == dear.market_value
    assert [one.verdict for one in (cheap, fair, dear)] == ["below", "fair", "above"]
    assert fair.deal_price < dear.deal_price < 29 * fair.deal_price / 10


@given(st.floats(-3, 6), st.floats(0.01, 1), st.floats(0.05, 2))
def test_asking_more_never_shrinks_the_discount(gap, more, above):
    net = DiscountNet.load(SHIPPED)
    assert (
        net.deal(gap + more, above, NO_HABITS, "asking") - more
        <= net.deal(gap, above, NO_HABITS, "asking") + 1e-9
    )


def test_what_the_market_lacks_gets_low_confidence_and_no_verdict(estimator):
    valuation = estimator.value(Listing("Sourdough starter", price=5))
    assert (valuation.confidence, valuation.verdict) == ("low", "unknown")


def test_an_unknown_category_counts_as_none(estimator):
    assert estimator.value(replace(BIKE, category="Fahrräder")) == estimator.value(replace(BIKE, category=""))


@pytest.mark.parametrize("known_by", [{}, {"id": "", "description": ""}, {"id": "", "url": ""}])
def test_an_item_in_the_market_is_not_its_own_comparable(estimator, sample_market, known_by):
    for record in MarketFolder(sample_market).records()[:20]:
        comparables = estimator.value(replace(record.listing, **known_by)).comparables
        assert record.listing.id not in [one.id for one in comparables]


def test_an_items_own_price_does_not_come_back_through_the_regression(index, sample_rows):
    odd = {
        "id": "odd",
        "title": "Zorblax quux bike",
        "description": "Plugh xyzzy frobnitz.",
        "category": "bike",
    }
    estimator, _ = index([*sample_rows, odd | {"price": "$4000"}])
    assert estimator.value(Listing(**odd)).market_value < 1000


def test_filters_narrow_the_comparables(estimator):
    found = estimator.value(BIKE, Filter(category="BIKE", condition="Like New")).comparables
    assert {(one.category, one.condition) for one in found} == {("bike", "like new")}
    with pytest.raises(NotFound, match="matches the filter"):
        estimator.value(BIKE, Filter(attributes={"colour": "plaid"}))


def test_another_currency_is_refused(estimator):
    with pytest.raises(InvalidInput, match="priced in EUR, but the market is in USD"):
        estimator.value(Listing("Bike", price=5, currency="EUR"))


def test_torch_and_numpy_run_the_same_network(estimator):
    evidence, network = estimator.appraise(BIKE, estimator.embed(BIKE)).evidence, estimator.model.network
    inputs = (
        evidence.pair_inputs,
        evidence.item_inputs,
        evidence.prices,
        evidence.adjustments,
        evidence.similarity,
    )
    in_torch = MatchingNetwork(**{name: torch.tensor(array) for name, array in vars(network).items()})
    values = in_torch.forward(torch, *(torch.tensor(array).float()[None, None] for array in inputs)).value
    assert evidence.anchor + float(values.mean()) == pytest.approx(network.match(evidence).value, abs=1e-4)


def test_a_market_of_twenty_listings_works(index, sample_rows):
    phones = [row for row in sample_rows if row["category"] == "phone"][:20]
    valuation = index(phones)[0].value(Listing("iPhone 13 128GB"))
    assert 200 < valuation.market_value < 500
    assert valuation.low < valuation.market_value < valuation.high


def test_a_market_where_everything_costs_the_same_works(index):
    estimator, _ = index([{"title": f"Paperback {name}", "price": "£1"} for name in "abcdefgh"])
    assert estimator.value(Listing("Paperback z")).market_value == 1


def test_reposts_placeholders_and_wanted_posts_do_not_distort(index, sample_rows, tmp_path):
    repost = {
        "title": "2019 Trek FX 3 hybrid bike",
        "description": "My beloved commuter, red bell, fresh grips, must see.",
    }
    noise = [repost | {"id": f"again-{n}", "price": "$1500", "category": "bike"} for n in range(25)]
    for n, price in enumerate(["$1", "$123456"] * 6):
        noise.append(
            {"id": f"token-{n}", "title": f"Trek FX 3 2019 no. {n}", "price": price, "category": "bike"}
        )
        noise.append(
            {
                "id": f"wanted-{n}",
                "title": f"WANTED: Trek FX 3, 2019 ({n})",
                "price": "$90",
                "category": "bike",
            }
        )
    valuation = index(sample_rows + noise)[0].value(BIKE)
    assert [one.id[:5] for one in valuation.comparables if not one.id.startswith("made-up")] in (
        [],
        ["again"],
    )
    posted_once = index(sample_rows + noise[:1], MarketFolder(tmp_path / "once"))[0].value(BIKE)
    assert float(valuation.market_value) == pytest.approx(float(posted_once.market_value), rel=0.15)


def test_sales_give_sold_prices_by_date_and_condition_and_refit_the_discount(index):
    chance, rows = random.Random(0), []
    for day in range(0, 720, 2):
        for name, base in (("Tin whistle", 20), ("Steel drum", 300)):
            condition, share = chance.choice([("Mint", 1.2), ("Fair", 0.8)])
            sold = base * share * 2 ** (day / 720) * chance.uniform(0.97, 1.03)
            date = datetime.date(2024, 1, 1) + datetime.timedelta(day)
            rows.append(
                {
                    "title": name,
                    "condition": condition,
                    "date": date,
                    "asking": round(sold / 0.6),
                    "sold_price": round(sold),
                }
            )
    estimator, _ = index(rows)
    mint = estimator.value(Listing("Steel drum", condition="Mint", price=1200))
    assert (mint.basis, mint.confidence, estimator.manifest.listings) == ("sold", "high", len(rows))
    assert float(mint.market_value) == pytest.approx(720, rel=0.08)
    assert float(mint.deal_price) == pytest.approx(720, rel=0.05)
    assert float(estimator.value(Listing("Steel drum", condition="Fair")).market_value) == pytest.approx(
        480, rel=0.08
    )
    early = estimator.value(Listing("Steel drum", condition="Mint"), Filter(until="2024-03-01"))
    assert max(one.date for one in early.comparables) <= datetime.date(2024, 3, 1)
    assert float(early.market_value) == pytest.approx(400, rel=0.12)


def test_the_readout_lies_in_the_text_encoders_space(estimator):
    readout = estimator.value(BIKE, readout=True).readout
    assert readout.encoder == estimator.manifest.text_encoder
    assert 1.4 < np.dot(readout.vector, estimator.embed(BIKE).title) <= 2
