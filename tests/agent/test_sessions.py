import asyncio
import re
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing, contextmanager
from dataclasses import replace

import pytest

from agent.backend import Move
from agent.server import serve
from haggler import (
    AsyncNegotiationClient,
    InvalidInput,
    Listing,
    NegotiationClient,
    NotAllowed,
    NotFound,
    NotPossible,
)


@contextmanager
def agent(path, **options):
    with serve(path, None, **options) as server, NegotiationClient(server.address) as client:
        yield client


def test_a_negotiation_from_start_to_pickup(client, bike):
    session = client.start(bike, role="seller", limit=380, backend="planner", notes="Pickup on Saturday.")
    assert session.open() == session.open()
    reply = session.say("would you take 300?")
    assert (reply.heard_price, reply.status) == (300, "open")
    assert reply.reason
    deal = session.say("sounds good")
    assert (deal.act, deal.price, deal.heard_price, deal.status) == ("accept", reply.price, None, "deal")
    assert session.say("when can I pick it up?").text == "Pickup on Saturday."
    with pytest.raises(NotPossible, match="no new offer"):
        session.say("actually, would you take 200?")
    with pytest.raises(NotPossible, match="no new offer"):
        session.offer(200)
    assert len(session.transcript()) == 7


def test_formal_acts(client, bike):
    session = client.start(bike, "seller", 380)
    assert session.offer(100).status == session.reject().status == "open"
    with pytest.raises(NotPossible, match="standing price is"):
        session.accept(100)
    assert session.accept().status == "deal"
    assert client.start(bike, "seller", 380).quit().status == "no_deal"
    with pytest.raises(NotPossible, match="no standing price"):
        client.start(bike, "buyer", 380).accept()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"limit": 451}, r"limit \(\$451\) cannot be above the asking price"),
        ({"limit": 380, "target": 300}, "beyond the seller's limit"),
        ({"limit": -1}, "negative"),
        ({"backend": "oracle"}, "no back end 'oracle'; choose from .*planner"),
        ({"stance": "rude"}, "stance must be one of"),
        ({"notes": "x" * 20_001}, "the limit is 20,000"),
    ],
)
def test_a_bad_start_names_its_cause(client, bike, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        client.start(bike, "seller", **options)


def test_a_bad_message_changes_nothing(client, bike):
    session = client.start(bike, "seller", 380)
    for text in (" ", "x" * 4001):
        with pytest.raises(InvalidInput):
            session.say(text)
    assert session.transcript() == ()


@pytest.mark.parametrize(("role", "limit"), [("seller", 380), ("buyer", 400)])
def test_a_missing_limit_is_derived_and_reported(client, bike, role, limit):
    session = client.start(bike, role)
    assert session.limit == limit
    assert f"${limit}" in session.notices[0]


def test_a_seller_with_no_asking_price_asks_the_market_value(client):
    assert client.start(Listing("Trek FX 3"), "seller", 300).open().price == 470


def test_a_slow_valuation_is_given_up_within_the_callers_deadline(client, market, bike):
    market.awake.clear()
    client.timeout = 1.5  # shorter than the agent's own wait
    session = client.start(bike, "seller", 380)
    assert session.valuation is None
    assert "No valuation" in session.say("300?").notices[0]


def test_retry_does_not_concede_twice(client, bike):
    session = client.start(bike, "seller", 300, id="s1")
    assert client.start(bike, "seller", 300, id="s1").guest_token == session.guest_token
    assert session.say("250?", id="t1") == session.say("250?", id="t1")
    assert len(session.transcript()) == 2
    with pytest.raises(InvalidInput, match="already used"):
        session.say("260?", id="t1")
    with pytest.raises(InvalidInput, match="started differently"):
        client.start(bike, "seller", 310, id="s1")


def test_concurrent_turns_are_ordered(client, bike):
    session = client.start(bike, "seller", 400)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: session.say("any scratches?", id=str(n % 8)), range(16)))
    assert [turn.speaker for turn in session.transcript()] == ["other", "agent"] * 8


def test_one_item_never_sells_twice(client, bike):
    item = replace(bike, id="bike-1")
    sessions = [client.start(item, "seller", 380) for _ in range(8)]
    for session in sessions:
        session.open()
    with ThreadPoolExecutor(8) as pool:
        statuses = [reply.status for reply in pool.map(lambda one: one.say("I'll take it"), sessions)]
    assert statuses.count("deal") == 1
    winner, loser = sessions[statuses.index("deal")], sessions[statuses.index("open")]
    assert "sold to someone else" in loser.transcript()[-1].text

    client.release("bike-1")
    assert winner.info().status == "no_deal"
    assert "available again" in loser.transcript()[-1].text
    assert loser.say("I'll take it").status == "deal"
    loser.delete()
    assert client.start(item, "seller", 380).accept().status == "open"
    with pytest.raises(NotFound):
        client.release("bike-2")


def test_the_guest_can_talk_but_reads_nothing_of_the_owners(client, bike):
    session = client.start(bike, "seller", 383, notes="Never below 383.", id="secret-id")
    guest = client.session(session.guest_token)
    owners = session.say("300? has it been in a crash?", id="t")
    assert owners.reason and owners.unanswered
    seen = repr(
        [
            guest.say("300? has it been in a crash?", id="t"),
            guest.say("320?"),
            replace(guest.info(), turns=[replace(turn, time=0) for turn in guest.transcript()]),
        ]
    )
    assert not re.search("383|secret-id|Their limit|market_value", seen)
    for call in (
        guest.pause,
        guest.resume,
        guest.delete,
        guest.open,
        guest.amend,
        lambda: guest.intervene("1"),
    ):
        with pytest.raises(NotAllowed):
            call()


def test_the_owner_takes_over_and_hands_back(client, bike):
    session = client.start(bike, "seller", 380)
    with pytest.raises(NotPossible, match="pause"):
        session.intervene("hello")
    session.pause()
    held = session.say("would you do 350?")
    assert (held.text, held.paused, held.heard_price) == ("", True, 350)
    with pytest.raises(InvalidInput, match="change the limit first"):
        session.intervene("I can do 360")
    session.amend(limit=355)
    assert session.intervene("I can do 360").price == 360
    assert session.say("ok, deal").status == "open"
    reply = session.resume()
    assert (reply.status, reply.price, reply.paused) == ("deal", 360, False)


def test_the_limit_cannot_pass_a_price_already_offered(client, bike):
    session = client.start(bike, "seller", 380, backend="rule")
    session.say("350?")
    with pytest.raises(NotPossible, match="already been offered"):
        session.amend(limit=440)


def test_amended_notes_answer_an_open_question(client, bike):
    session = client.start(bike, "seller", 380)
    session.say("Do you deliver?")
    assert client.sessions("open")[0].unanswered == ("Do you deliver?",)
    assert session.amend(notes="I can deliver in town.").unanswered == ()
    assert session.say("Do you deliver?").text == "I can deliver in town."


def test_sessions_are_listed_and_streamed_by_status(client, bike, monkeypatch):
    monkeypatch.setattr("agent.sessions._PAGE", 2)
    sessions = [client.start(bike, "seller", 380) for _ in range(5)]
    sessions[1].accept()
    assert [one.id for one in client.sessions("open")] == [sessions[n].id for n in (0, 2, 3, 4)]
    with closing(client.watch("deal")) as deals:
        assert next(deals).id == sessions[1].id
        sessions[0].say("hi")
        sessions[3].accept()
        assert next(deals).id == sessions[3].id


def test_a_deleted_session_is_unknown(client, bike):
    session = client.start(bike, "seller", 380)
    session.delete()
    with pytest.raises(NotFound, match="no session"):
        session.say("hello")


def test_an_idle_session_expires_but_keeps_its_transcript(tmp_path, bike):
    with agent(tmp_path / "s.db") as client:
        client.start(bike, "seller", 380, id="s").say("hello")
    time.sleep(0.02)
    with agent(tmp_path / "s.db", idle_seconds=0.01) as client:
        assert client.sessions("open") == []
        with pytest.raises(NotPossible, match="expired"):
            client.session("s").say("300?")
        assert len(client.session("s").transcript()) == 2


def test_suggests_a_reply_and_stores_nothing(client, bike):
    reply = client.suggest(
        bike, "Buyer: 300?\nSeller: I can do 420\nBuyer: hmm.\nhow about 340", "seller", 380
    )
    assert reply.heard_price == 340
    assert 380 < reply.price <= 420
    assert (
        client.suggest(bike, [("them", "300?"), ("me", "420"), ("them", "deal")], "seller", 380).price == 420
    )
    assert client.sessions() == []
    with pytest.raises(InvalidInput, match="start each message"):
        client.suggest(bike, "300?\n420", "seller", 380)


def test_a_slow_back_end_holds_up_no_other_session(tmp_path, bike):
    entered, finish = threading.Event(), threading.Event()

    class Slow:
        """Takes its time."""

        def propose(self, state, heard):
            entered.set()
            finish.wait(30)
            return [Move("negotiate")]

    with agent(tmp_path / "s.db", extra_backends={"slow": Slow()}) as client, ThreadPoolExecutor(1) as pool:
        assert {one.name: one.description for one in client.backends()}["slow"] == "Takes its time."
        slow = pool.submit(client.start(bike, "seller", 380, backend="slow").say, "hi")
        entered.wait(30)
        assert client.start(bike, "seller", 380).say("300?").text
        assert not slow.done()
        finish.set()


def test_the_async_client_has_the_same_calls(client, bike):
    async def haggle():
        async with AsyncNegotiationClient(client.address) as twin:
            session = await twin.start(bike, "seller", 380)
            await session.say("I'll take it")
            async with aclosing(twin.watch("deal")) as deals:
                return (await anext(deals)).price, len(await session.transcript())

    assert asyncio.run(haggle()) == (450, 2)


def test_sessions_survive_kill_9(tmp_path, market, bike):
    command = ["agent", "--port", "0", "--valuation", market.address, "--sessions", tmp_path / "s.db"]
    with subprocess.Popen(
        [sys.executable, "-m", "haggler_console", *command], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            with NegotiationClient(re.search(r"[\d.]+:\d+", process.stderr.readline())[0]) as client:
                reply = client.start(bike, "seller", 300, id="s").say("250?", id="t")
        finally:
            process.kill()
    with agent(tmp_path / "s.db") as client:
        assert client.session("s").say("250?", id="t") == reply
        assert client.session("s").say("deal").price == reply.price


def test_the_session_file_is_private_and_has_one_agent(tmp_path):
    with agent(tmp_path / "s.db"):
        assert (tmp_path / "s.db").stat().st_mode & 0o077 == 0
        with pytest.raises(NotPossible, match="another agent"), agent(tmp_path / "s.db"):
            pass


def test_a_newer_session_file_is_refused_by_name(tmp_path):
    with agent(tmp_path / "s.db"), closing(sqlite3.connect(tmp_path / "s.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(NotPossible, match=r"s\.db has format 99"), agent(tmp_path / "s.db"):
        pass


def test_another_file_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, and long enough to tell " * 9)
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE mine (x)")
    for path in (tmp_path / "notes.txt", tmp_path / "other.db"):
        before = path.read_bytes()
        with pytest.raises(InvalidInput, match="not a Haggler session file"), agent(path):
            pass
        assert path.read_bytes() == before
