"""A session file of each format version, as that version wrote it, still opens. Its items are made up."""

import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from agent.server import serve
from agent.store import FORMAT
from haggler import NegotiationClient

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=range(1, FORMAT + 1))
def old(request, tmp_path):
    path = Path(shutil.copy(FIXTURES / f"sessions-v{request.param}.db", tmp_path))
    with serve(path, None, idle_seconds=float("inf")) as server, NegotiationClient(server.address) as client:
        yield client


def test_its_sessions_read_as_they_were_written(old):
    assert [(one.id, one.role, one.status, one.price, one.limit, one.backend) for one in old.sessions()] == [
        ("open", "seller", "open", 450, 380, "planner"),
        ("deal", "seller", "deal", Decimal("39.50"), 30, "rule"),
        ("paused", "buyer", "open", 240, 400, "planner"),
        ("ended", "seller", "no_deal", 450, 380, "planner"),
    ]
    info = old.session("open").info()
    assert (info.notes, info.valuation.market_value) == ("Pickup on weekends.", 470)
    assert [(turn.speaker, turn.price) for turn in info.turns] == [("other", 300), ("agent", 450)]


def test_its_sessions_go_on(old):
    session = old.session("open")
    assert session.say("would you take 300?", id="first").text.startswith(
        "Hi there. Sorry, $300 is too far off"
    )
    assert len(session.transcript()) == 2
    assert old.session(session.guest_token).offer(450).status == "deal"
    assert old.session("paused").resume().heard_price == 430
    old.release("lamp-1")
    assert old.session("deal").info().status == "no_deal"
