"""Selling from a stock file. Every item and buyer here is made up."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from decimal import Decimal

import pytest
from PIL import Image

from agent.server import serve
from haggler import AsyncNegotiationClient, InvalidInput, NegotiationClient, NotFound, NotPossible
from haggler_console.live_stock import LiveStock
from haggler_console.stock_reader import StockOptions, read_stock
from indexer.files import ReadOptions
from tests.waiting import until

STOCK = """SKU,Title,Price,Lowest price,Notes,Colour,Bought for,Why selling
bike-1,Trek FX 3,$450,$383,Pickup in Oakland on weekends.,red,211,debts
lamp-1,Desk lamp,$40,,,green,7,moving
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "stock.csv").write_text(STOCK)
    return tmp_path / "stock.csv"


def read(file, text=None, **options):
    if text:
        file.write_text(text)
    return read_stock(file, ReadOptions(), StockOptions(**options))


@contextmanager
def selling(file, valuation=None):
    with (
        serve(file.with_name("s.db"), valuation, stock=lambda: read(file)[0]) as server,
        NegotiationClient(server.address) as client,
    ):
        yield client


@pytest.fixture
def shop(file):
    with selling(file) as client:
        yield client


def test_a_message_needs_only_an_item_id_and_a_buyer_id(file, market):
    with selling(file, market.address) as shop:
        assert "Oakland" in shop.answer("bike-1", "b1", "where can I pick it up?").text
        assert shop.answer("bike-1", "b1", "would you take 300?").price >= 383
        assert shop.answer("bike-1", 2, offer=450).status == "deal"
        assert shop.answer("bike-1", "b1", offer=450).status == "open"
        assert [(one.item.id, one.buyer_id) for one in shop.sessions("deal")] == [("bike-1", "2")]
        session = shop.session_with("bike-1", "b1")
        assert (session.limit, session.valuation.market_value) == (383, 470)


def test_the_async_client_answers_too(shop):
    async def talk():
        async with AsyncNegotiationClient(shop.address) as twin:
            reply = await twin.answer("lamp-1", "b1", "20?")
            return reply, await twin.session_with("lamp-1", "b1")

    reply, session = asyncio.run(talk())
    assert (reply.heard_price, session.limit) == (20, 36)
    assert "No limit was given" in reply.notices[-1]


def test_a_buyer_sees_none_of_the_owners_columns(shop):
    shop.answer("bike-1", "b1", "why selling? what was it bought for? what's your lowest price?")
    seen = shop.session(shop.session_with("bike-1", "b1").guest_token).info()
    assert seen.item.attributes == {"colour": "red"}
    assert not any(secret in f"{seen.item} {seen.turns[-1].text}" for secret in ("383", "211", "debts"))


def test_first_messages_that_come_together_share_one_session(shop):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: shop.answer("bike-1", "b1", "300?", id="m1"), range(8)))
    assert len(set(replies)) == len(shop.sessions()) == 1


def test_a_conversation_outlives_the_agent(file):
    with selling(file) as shop:
        first = shop.answer("bike-1", "b1", "370?", id=1)
    with selling(file) as shop:
        assert shop.answer("bike-1", "b1", "370?", id=1) == first
        assert shop.answer("bike-1", "b1", "deal").price == first.price


def test_a_buyer_who_comes_back_starts_afresh_but_a_retry_does_not(shop):
    first = shop.answer("bike-1", "b1", "300?", id="m1")
    shop.session_with("bike-1", "b1").quit()
    assert shop.answer("bike-1", "b1", "300?", id="m1") == first
    assert len(shop.sessions()) == 1
    assert shop.answer("bike-1", "b1", "still for sale?", id="m2").status == "open"
    assert shop.answer("bike-1", "b1", "300?", id="m1") == first
    assert [one.status for one in shop.sessions()] == ["no_deal", "open"]


def test_an_edit_reaches_open_sessions_and_leaves_amendments_alone(shop, file):
    shop.answer("bike-1", "b1", "hello")
    session = shop.session_with("bike-1", "b1")
    session.amend(limit=400)
    file.write_text(STOCK.replace("Oakland", "Berkeley"))
    assert "Berkeley" in shop.answer("bike-1", "b1", "where can I pick it up?").text
    assert session.info().limit == 400
    file.write_text(STOCK.replace("$383", "$440"))
    assert shop.answer("bike-1", "b1", offer=430).status == "open"
    assert session.info().limit == 440
    file.write_text(STOCK.replace("$450,$383", "$600,$500"))
    reply = shop.answer("bike-1", "b1", "hello again")
    assert session.info().limit == reply.price <= 450
    assert "already offered" in reply.notices[-1]


def test_an_item_that_leaves_the_stock_is_not_sold_but_its_deal_goes_on(shop, file):
    shop.answer("bike-1", "b1", "hello")
    shop.answer("bike-1", "b2", offer=450)
    file.write_text(STOCK.replace("bike-1", "bike-2"))
    assert "Oakland" in shop.answer("bike-1", "b2", "where do I pick it up?").text
    with pytest.raises(NotFound, match="no item 'bike-1' in the stock"):
        shop.answer("bike-1", "b1", offer=450)


def test_what_is_missing_is_named(shop, client):
    with pytest.raises(InvalidInput, match="buyer id"):
        shop.answer("bike-1", "", "hello")
    with pytest.raises(NotFound, match="has not written"):
        shop.session_with("bike-1", "b1")
    with pytest.raises(NotPossible, match="--stock"):
        client.answer("bike-1", "b1", "hello")


def test_limits_are_read_as_prices_are(file):
    text = "id;title;price;Floor (€);Target\na;Sofa;1.450 €;1.200;1.399,50\n"
    mandate = read(file, text)[0].mandate("a")
    assert (mandate.item.price, mandate.limit, mandate.target) == (1450, 1200, Decimal("1399.50"))
    assert mandate.item.currency == "EUR"
    assert read(file, STOCK)[0].mandate("bike-1").target is None


def test_a_json_stock_reads_alike(file):
    rows = [{"id": 7, "title": "Sofa", "price": 90, "limit": 70.5, "notes": "No trades."}]
    mandate = read(file.with_suffix(".json"), json.dumps(rows))[0].mandate("7")
    assert (mandate.limit, mandate.notes, mandate.item.attributes) == (Decimal("70.50"), "No trades.", {})


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("b,Sofa,$90,$917,", "limit is above its asking price"),
        ("b,Sofa,$90,ask me,", "limit is not one amount"),
        ("b,Sofa,$90,71-77,", "limit is not one amount"),
        ("b,Sofa,$90,0,", "limit is not one amount"),
        ("b,Sofa,$90,£71,", "two currencies"),
        ("b,Sofa,Please contact,$71,", "price is words"),
        ("b,Sofa,$90,$71,Sold", "sold"),
        ("b,Sofa,$90,$71,\nb,Chair,$30,$20,", "same id"),
    ],
)
def test_a_doubtful_row_is_withheld_and_its_amounts_are_not_told(file, row, reason):
    stock, remarks = read(file, f"id,title,price,limit,status\na,Lamp,$40,$30,\n{row}\n")
    assert list(stock.mandates) == ["a"]
    with pytest.raises(NotPossible, match=f"line [34]: .*{reason}"):
        stock.mandate("b")
    assert not any(amount in remarks[0].replace(str(file), "") for amount in ("917", "71"))


def test_an_unknown_limit_column_is_never_passed_over(file):
    text = STOCK.replace("Lowest price", "Go down to")
    with pytest.raises(InvalidInput, match="--limit-column"):
        read(file, text)
    assert read(file, limit="go down to")[0].mandate("bike-1").limit == 383
    mandate = read(file, derive_limits=True, tell=("why selling",))[0].mandate("bike-1")
    assert (mandate.limit, mandate.item.attributes) == (None, {"colour": "red", "why selling": "debts"})


def test_a_stock_without_ids_is_refused(file):
    with pytest.raises(InvalidInput, match="--column id="):
        read(file, "title,price,limit\nSofa,90,70\n")


def test_a_bad_photo_costs_only_the_photo(file):
    Image.new("RGB", (8, 8)).save(file.with_name("good.png"))
    file.with_name("bad.png").write_bytes(b"not a picture")
    stock, _ = read(file, "id,title,price,limit,photos\na,Sofa,90,70,bad.png|good.png\n")
    assert list(map(str, stock.mandate("a").item.photos)) == [str(file.with_name("good.png"))]


def test_a_saved_file_is_picked_up_and_a_broken_one_is_not(file, caplog):
    with closing(LiveStock(file, lambda: read(file))) as live:
        file.write_text(STOCK.replace("$383", "$399"))
        until(lambda: live().mandate("bike-1").limit == 399)
        file.write_text("")
        until(lambda: "Still selling the earlier stock" in caplog.text)
        assert live().mandate("bike-1").limit == 399
