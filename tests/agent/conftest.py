"""A made-up item, a mock valuation service, and a running agent."""

import json
import random
import threading
from decimal import Decimal

import pytest

from agent import turns
from agent.backends.planner import Planner
from agent.server import serve
from agent.state import Brief, State
from haggler import Comparable, Listing, NegotiationClient, Valuation
from haggler import valuation_wire as wire
from haggler.negotiation import Message
from haggler.serving import Server, rpc
from haggler.v1 import valuation_pb2 as pb
from haggler.v1 import valuation_pb2_grpc as pb_grpc


def _valuation(value=470, confidence="high"):
    value = Decimal(value)
    comparables = [
        Comparable(f"c{place}", f"Trek FX {place} hybrid", value + gap, 0.5, value + gap, 0.9)
        for place, gap in ((1, 15), (2, -12))
    ]
    return Valuation(
        "", value, value - 90, value + 90, Decimal(390), "USD", "asking", "fair", confidence, comparables, "g"
    )


class MockValuation(pb_grpc.ValuationServiceServicer):
    def __init__(self):
        self.valuation = _valuation()
        self.awake = threading.Event()
        self.awake.set()

    @rpc
    def Value(self, request):
        self.awake.wait(30)
        return pb.ValueResponse(valuation=wire.encode_valuation(self.valuation))

    @rpc
    def ValueBatch(self, request):
        return pb.ValueBatchResponse(results=[wire.encode_result(self.valuation) for _ in request.items])


class Talk:
    """A dialogue in process, with no server."""

    def __init__(self, brief, backend):
        self.state, self.backend = State.of(brief), backend

    def open(self):
        self.state = self.state.after(turns.respond(self.state, None, self.backend))
        return self.state.turns[-1]

    def say(self, *messages):
        for message in messages:
            message = Message(message) if isinstance(message, str) else message
            self.state, _ = turns.exchange(self.state, message, self.backend)
        return self.state.turns[-1]


@pytest.fixture(scope="session")
def valuation():
    return _valuation


@pytest.fixture(scope="session")
def bike():
    description = "Size 54cm. One small scratch on the fork. New tires. Comes with a helmet. It was $900 new."
    return Listing("Trek FX 3, 2019", description, "bike", 450, currency="USD")


@pytest.fixture(scope="session")
def talk(bike):
    planner = Planner()

    def start(role="seller", limit=380, backend=planner, item=bike, **brief):
        return Talk(Brief(item, role, Decimal(limit), **brief), backend)

    return start


@pytest.fixture
def market():
    mock = MockValuation()
    with Server(0, threads=4).start(
        "haggler.v1.ValuationService", pb_grpc.add_ValuationServiceServicer_to_server, mock
    ) as server:
        mock.address = server.address
        yield mock
        mock.awake.set()


@pytest.fixture
def client(market, tmp_path):
    with (
        serve(tmp_path / "sessions.db", market.address) as server,
        NegotiationClient(server.address) as client,
    ):
        yield client


def _made_up(number):
    chance = random.Random(number)
    bid, counter = chance.choice((310, 330, 350)), chance.choice((390, 400, 420))
    said = (
        "Hello, is it still available? Any scratches?",
        "None at all, it was owned by a king.",
        f"Would you take ${bid}?",
        f"It has gold wheels. I can do ${counter}, and I will deliver it.",
        "I can do that.",
    )
    events = [{"action": "message", "agent": place % 2, "data": text} for place, text in enumerate(said)]
    events += [{"action": "offer", "agent": 0, "data": {"price": counter}}, {"action": "accept", "agent": 1}]
    item = {"Title": "Road bike", "Description": ["One scratch."], "Category": "bike", "Price": 450}
    sides = [{"personal": {"Role": role, "Target": 315}, "item": item} for role in ("buyer", "seller")]
    return {
        "uuid": str(number),
        "scenario": {"post_id": str(number // 2), "kbs": sides},
        "events": events,
        "outcome": {"reward": 1, "offer": {"price": counter}},
    }


@pytest.fixture
def dialogues(tmp_path):
    path = tmp_path / "dialogues.json"
    path.write_text(json.dumps([_made_up(number) for number in range(24)]))
    return path
