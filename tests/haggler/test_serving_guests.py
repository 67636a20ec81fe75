"""On an agent that has a token, a guest token can talk and do nothing else."""

import grpc
import pytest

from agent.server import serve
from haggler import Listing, NegotiationClient, NotAllowed, NotFound
from haggler.server_settings import ServerSettings
from haggler.v1 import negotiation_pb2 as pb

TOKEN = "made-up-token-0123456789"


@pytest.fixture
def clients(tmp_path):
    with (
        serve(tmp_path / "s.db", None, settings=ServerSettings(token=TOKEN)) as server,
        NegotiationClient(server.address, token=TOKEN) as owner,
        NegotiationClient(server.address) as stranger,
    ):
        yield owner, stranger, owner.start(Listing("Bike", price=450, currency="USD"), "seller", 383)


def test_a_guest_talks_without_the_servers_token(clients):
    owner, stranger, session = clients
    reply = stranger.session(session.guest_token).say("would you take 300?")
    assert (reply.heard_price, reply.reason, reply.notices) == (300, "", ())
    assert session.transcript()[-1].text == reply.text
    assert next(owner.watch()).id == session.id
    with pytest.raises(NotFound):
        stranger.session("guest-made-up").say("hello")


def test_a_guest_token_is_not_the_servers_token(clients):
    owner, _, session = clients
    with NegotiationClient(owner.address, token=session.guest_token) as guest, pytest.raises(NotAllowed):
        guest.sessions()


def test_every_other_call_needs_the_servers_token(clients):
    owner, _, session = clients
    service = pb.DESCRIPTOR.services_by_name["NegotiationService"]
    with grpc.insecure_channel(owner.address) as channel:
        for method in service.methods:
            credential = session.id if method.name == "Send" else session.guest_token
            fields = {"session_id": credential} if "session_id" in method.input_type.fields_by_name else {}
            request = getattr(pb, method.input_type.name)(**fields).SerializeToString()
            with pytest.raises(grpc.RpcError) as refusal:
                list(channel.unary_stream(f"/{service.full_name}/{method.name}")(request))
            assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED, method.name
    assert session.transcript() == ()
