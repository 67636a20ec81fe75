"""What both servers share, on a mock service whose calls can be held."""

import asyncio
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import MagicMock

import grpc
import pytest
import trustme
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from haggler import (
    AsyncValuationClient,
    InvalidInput,
    Listing,
    NotAllowed,
    NotPossible,
    Overloaded,
    TimedOut,
    Unavailable,
    ValuationClient,
)
from haggler.deadlines import check_deadline
from haggler.health import HealthClient
from haggler.server_settings import ServerSettings
from haggler.serving import Server, rpc
from haggler.v1 import valuation_pb2 as pb
from haggler.v1 import valuation_pb2_grpc as pb_grpc
from tests.waiting import until

TOKEN = "made-up-token-0123456789"


class Mock(pb_grpc.ValuationServiceServicer):
    def __init__(self):
        self.begun, self.finished = [], []
        self.go = threading.Event()

    @rpc
    def FindComparables(self, request):
        self.begun.append(request.item.title)
        self.go.wait(30)
        check_deadline()
        self.finished.append(request.item.title)
        return pb.FindComparablesResponse()


@contextmanager
def running(*, held=False, threads=1, **settings):
    mock = Mock()
    if not held:
        mock.go.set()
    server = Server(0, threads=threads, settings=ServerSettings(metrics_port=0, **settings))
    with server.start("haggler.v1.ValuationService", pb_grpc.add_ValuationServiceServicer_to_server, mock):
        try:
            yield server, mock
        finally:
            mock.go.set()


def ask(address, title="lamp", **access):
    with ValuationClient(address, **access) as client:
        return client.comparables(Listing(title))


def metrics(server):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{server.metrics_address}/metrics") as page:
        return page.read().decode()


def holds(server, calls):
    until(lambda: f"haggler_calls_in_flight {calls}.0" in metrics(server))


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    blobs = {
        "ca": authority.cert_pem,
        "cert": issued.cert_chain_pems[0],
        "key": issued.private_key_pem,
        "other ca": trustme.CA().cert_pem,
        "other key": authority.private_key_pem,
    }
    for name, blob in blobs.items():
        blob.write_to_path(folder / name)
    return {name: folder / name for name in blobs}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "example.invalid"])
@pytest.mark.parametrize("token", ["", "short"])
def test_only_loopback_is_served_without_a_good_token(host, token):
    with pytest.raises(InvalidInput, match="needs a token"):
        ServerSettings(host=host, token=token)


def test_a_call_needs_the_token_and_a_health_check_does_not():
    with running(token=TOKEN) as (server, mock), HealthClient(server.address) as health:
        health.check()
        with pytest.raises(NotAllowed, match="needs a token"):
            ask(server.address)
        with pytest.raises(NotAllowed, match="refused the token"):
            ask(server.address, token=TOKEN[:-1])
        assert mock.begun == []
        assert ask(server.address, token=TOKEN) == []
        assert 'code="UNAUTHENTICATED",method="FindComparables"} 2.0' in metrics(server)


@pytest.mark.parametrize("token", ["", TOKEN])
def test_reflection_needs_the_token_if_there_is_one(token):
    with running(token=token) as (server, _), grpc.insecure_channel(server.address) as channel:
        services = ProtoReflectionDescriptorDatabase(channel).get_services
        if token:
            with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
                services()
        else:
            assert "haggler.v1.ValuationService" in services()


def test_a_client_sends_no_token_that_it_was_not_given(monkeypatch):
    monkeypatch.setenv("HAGGLER_TOKEN", TOKEN)
    with running(token=TOKEN) as (server, _), pytest.raises(NotAllowed, match="needs a token"):
        ask(server.address)


def test_a_token_does_not_leave_the_machine_unencrypted_unasked():
    with pytest.raises(InvalidInput, match="unencrypted"):
        ValuationClient("example.invalid:50051", token=TOKEN)


def test_a_token_that_cannot_be_a_header_is_refused_and_not_quoted():
    with pytest.raises(InvalidInput, match="ASCII") as refusal:
        ValuationClient("127.0.0.1:0", token="secret\nx: y")
    assert "secret" not in str(refusal.value)


def test_tls_serves_those_who_trust_the_certificate(pems):
    async def ask_async(address):
        async with AsyncValuationClient(address, token=TOKEN, tls=pems["ca"]) as client:
            return await client.comparables(Listing("async"))

    with running(token=TOKEN, tls_cert=pems["cert"], tls_key=pems["key"]) as (server, mock):
        ask(server.address, "blocking", token=TOKEN, tls=pems["ca"])
        asyncio.run(ask_async(server.address))
        for tls in (None, True, pems["other ca"]):
            with pytest.raises(Unavailable, match="TLS"):
                ask(server.address, token=TOKEN, tls=tls)
        assert mock.begun == ["blocking", "async"]


@pytest.mark.parametrize(
    ("cert", "key", "message"),
    [("cert", "other key", "not the key of"), ("key", "cert", "holds no private key"), ("cert", "", "both")],
)
def test_wrong_tls_files_are_named(pems, cert, key, message):
    with pytest.raises(InvalidInput, match=message):
        Server(0, threads=1, settings=ServerSettings(tls_cert=pems[cert], tls_key=pems.get(key)))


def test_a_port_in_use_is_named():
    with running() as (server, _), pytest.raises(NotPossible, match=f"port {server.port}: it is in use"):
        Server(server.port, threads=1)


def test_a_full_queue_refuses_while_health_checks_pass():
    with ThreadPoolExecutor(3) as pool, running(held=True, max_calls=3) as (server, mock):
        admitted = [pool.submit(ask, server.address) for _ in range(3)]
        holds(server, 3)
        with pytest.raises(Overloaded, match="overloaded"):
            ask(server.address)
        with HealthClient(server.address) as health:
            health.check()
        mock.go.set()
        assert [call.result() for call in admitted] == [[], [], []]
        holds(server, 0)
        assert ask(server.address) == []
        assert 'code="RESOURCE_EXHAUSTED",method="FindComparables"} 1.0' in metrics(server)


def test_the_default_queue_holds_64_clients():
    with ThreadPoolExecutor(64) as pool, running(held=True) as (server, mock):
        calls = [pool.submit(ask, server.address) for _ in range(64)]
        holds(server, 64)
        mock.go.set()
        assert [call.result() for call in calls] == [[]] * 64


def test_a_call_that_expires_in_the_queue_is_never_begun():
    with ThreadPoolExecutor(1) as pool, running(held=True) as (server, mock):
        pool.submit(ask, server.address, "patient")
        until(lambda: mock.begun)
        with pytest.raises(TimedOut):
            ask(server.address, "hurried", timeout=0.5)
        time.sleep(0.1)  # the server's copy of a deadline is rounded up
        mock.go.set()
        holds(server, 0)
        assert mock.begun == ["patient"]
        assert 'code="DEADLINE_EXCEEDED",method="FindComparables"} 1.0' in metrics(server)


def test_work_stops_when_its_deadline_passes():
    with running(held=True) as (server, mock):
        with pytest.raises(TimedOut):
            ask(server.address, timeout=0.5)
        time.sleep(0.1)
        mock.go.set()
        holds(server, 0)
        assert (mock.begun, mock.finished) == (["lamp"], [])


def test_a_call_that_a_stopping_server_drops_can_be_tried_again():
    with running() as (server, _), ValuationClient(server.address) as client:
        client._stub.FindComparables = dropped = MagicMock(side_effect=grpc.RpcError())
        dropped.side_effect.code = lambda: grpc.StatusCode.CANCELLED
        with pytest.raises(Unavailable, match="closed before it answered"):
            client.comparables(Listing("lamp"))


def test_stopping_finishes_the_queue_and_takes_no_more():
    def is_closed():
        try:
            with HealthClient(server.address) as health:
                health.check()
        except Unavailable:
            return True

    with ThreadPoolExecutor(3) as pool, running(held=True) as (server, mock):
        calls = [pool.submit(ask, server.address) for _ in range(2)]
        holds(server, 2)
        stopping = pool.submit(server.stop)
        until(is_closed)
        assert not stopping.done()
        mock.go.set()
        assert [call.result() for call in calls] == [[], []]
        stopping.result()
