import asyncio
import json
import shutil
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from haggler import AsyncValuationClient, Filter, InvalidInput, Listing, Unavailable, ValuationClient
from haggler.v1 import valuation_pb2 as pb
from haggler.v1.valuation_pb2_grpc import ValuationServiceStub
from indexer.market import MarketFolder
from tests.waiting import until
from valuation_service.live import LiveMarket
from valuation_service.server import serve_market

ITEMS = [
    Listing(title, price=100, id=title) for title in ("Oak table", "iPhone 12 64GB", "Trek bike", "Kindle")
]


@pytest.fixture(scope="module")
def address(sample_market):
    with serve_market(MarketFolder(sample_market), 0, "cpu") as (server, _):
        yield server.address


@pytest.fixture
def client(address):
    with ValuationClient(address) as client:
        yield client


@pytest.fixture
def stub(address):
    with grpc.insecure_channel(address) as channel:
        yield ValuationServiceStub(channel)


def test_an_item_gets_one_value_alone_in_a_batch_and_under_load(client, estimator):
    alone = [client.value(item) for item in ITEMS]
    assert alone == [estimator.value(item) for item in ITEMS]
    assert client.value_many(ITEMS * 70) == alone * 70  # more than one call holds
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(client.value, ITEMS * 20)) == alone * 20


def test_the_async_client_is_the_blocking_ones_twin(client, address):
    async def ask():
        async with AsyncValuationClient(address) as twin:
            return await asyncio.gather(
                twin.value(ITEMS[0]), twin.value_many(ITEMS), twin.comparables(ITEMS[0]), twin.market()
            )

    assert asyncio.run(ask()) == [
        client.value(ITEMS[0]),
        client.value_many(ITEMS),
        client.comparables(ITEMS[0]),
        client.market(),
    ]


def test_a_bad_item_does_not_fail_its_batch(client, tmp_path):
    bad = [Listing("Lamp", photos=[b"not a photo"]), Listing("Lamp", photos=[tmp_path / "missing.jpg"])]
    results = client.value_many([ITEMS[0], *bad, ITEMS[1]])
    assert [results[0].id, results[3].id] == [ITEMS[0].id, ITEMS[1].id]
    assert [type(result) for result in results[1:3]] == [InvalidInput, InvalidInput]


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (pb.Listing(), "title is empty"),
        (pb.Listing(title="Lamp", price=pb.Money(minor_units=-5)), "negative"),
        (pb.Listing(title="Lamp", price=pb.Money(currency="EUR")), "market is in USD"),
        (pb.Listing(title="Lamp", date="soon"), "YYYY-MM-DD"),
        (pb.Listing(title="Lamp", photos=[b"lamp.jpg"]), "corrupt"),
    ],
)
def test_bad_input_is_an_invalid_argument(stub, item, cause):
    with pytest.raises(grpc.RpcError) as caught:
        stub.Value(pb.ValueRequest(item=item))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in caught.value.details()
    assert cause in stub.ValueBatch(pb.ValueBatchRequest(items=[item])).results[0].error.message


def test_an_oversized_batch_is_refused(stub):
    with pytest.raises(grpc.RpcError, match="the limit is 1,000"):
        stub.ValueBatch(pb.ValueBatchRequest(items=[pb.Listing(title="x")] * 1001))


def test_comparables_come_most_similar_first(client):
    found = client.comparables(ITEMS[1], limit=50)
    assert len(found) == 50
    assert [one.similarity for one in found] == sorted((one.similarity for one in found), reverse=True)
    assert client.comparables(ITEMS[1], where=Filter(category="boats")) == []


def test_the_market_is_described_and_named_in_replies(client):
    info = client.market()
    assert (info.device, info.currency, sum(info.categories.values())) == ("cpu", "USD", info.listings)
    assert client.value(ITEMS[0]).generation == info.generation


def test_health_is_reported(address):
    with grpc.insecure_channel(address) as channel:
        request = health_pb2.HealthCheckRequest(service="haggler.v1.ValuationService")
        assert (
            health_pb2_grpc.HealthStub(channel).Check(request).status
            == health_pb2.HealthCheckResponse.SERVING
        )


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_grpcurl_needs_no_proto_file(address):
    line = [
        "grpcurl",
        "-plaintext",
        "-d",
        '{"item": {"title": "Kindle"}}',
        address,
        "haggler.v1.ValuationService/Value",
    ]
    valuation = json.loads(subprocess.check_output(line))["valuation"]
    assert valuation["low"]["currency"] == "USD" and len(valuation["comparables"]) == 32


def test_a_service_that_is_down_is_named(unused_port):
    with pytest.raises(Unavailable, match=f"cannot reach the valuation service at 127.0.0.1:{unused_port}"):
        ValuationClient(f"127.0.0.1:{unused_port}").value(ITEMS[0])


def test_a_new_generation_is_picked_up_with_no_failed_request(market, index):
    seen, done = set(), threading.Event()
    with (
        serve_market(market, 0, "cpu") as (server, first),
        ValuationClient(server.address) as client,
        ThreadPoolExecutor() as pool,
    ):

        def keep_asking():
            while not done.wait(0.02):
                seen.add(client.value(ITEMS[0]).generation)

        asker = pool.submit(keep_asking)
        try:
            second = index([{"title": "Kayak", "price": 600}], market)[0].manifest
            deadline = time.monotonic() + 30
            while second.generation not in seen and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            done.set()
        asker.result()
    assert seen == {first.generation, second.generation}


def test_an_old_generation_is_let_go_once_its_last_request_ends(market, index):
    with closing(LiveMarket(market, "cpu", None)) as live:
        held, old = live.estimator, weakref.ref(live.estimator)
        index([{"title": "Kayak", "price": 600}], market)
        until(lambda: live.estimator is not old())
        assert held.value(ITEMS[0]).generation != live.estimator.value(ITEMS[0]).generation
        del held
        until(lambda: old() is None)


def test_serving_on_a_cpu_imports_no_training_library(sample_market):
    script = f"""
import pathlib, sys, haggler, indexer.market, valuation_service.server as service
with service.serve_market(indexer.market.MarketFolder(pathlib.Path({str(sample_market)!r})), 0, "cpu") as (server, _):
    haggler.ValuationClient(server.address).value(haggler.Listing("Lamp"))
print(sorted({{"torch", "sklearn", "transformers"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
