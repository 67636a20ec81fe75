"""Each example, run as its README says."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agent.server import serve
from haggler import Listing, NegotiationClient, ValuationClient
from haggler.server_settings import ServerSettings
from haggler_console.supervisor import Service
from indexer.market import MarketFolder
from valuation_service.server import serve_market

ROOT = Path(__file__).parents[2]
TOKEN = "made-up-token-0123456789"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done


def agent_process(folder, *arguments, **variables):
    return closing(
        Service(["agent", "--valuation", "", "--sessions", folder / "s.db", *arguments], 0, variables)
    )


@pytest.mark.skipif(not shutil.which("npm"), reason="Node.js is not installed")
def test_the_node_client_needs_only_the_proto_files(sample_market, tmp_path):
    for folder in ("proto", "examples/node-client"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("node_modules"))
    run(
        "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", cwd=tmp_path / "examples/node-client"
    )
    guarded = ServerSettings(token=TOKEN)
    with (
        serve_market(MarketFolder(sample_market), 0, "cpu", settings=guarded) as (valuation, _),
        serve(tmp_path / "s.db", valuation.address, settings=guarded, access={"token": TOKEN}) as agent,
        ValuationClient(valuation.address, token=TOKEN) as valuer,
        NegotiationClient(agent.address, token=TOKEN) as owner,
    ):
        script = tmp_path / "examples/node-client/client.js"
        printed = run(
            "node", script, valuation.address, agent.address, env=os.environ | {"HAGGLER_TOKEN": TOKEN}
        ).stdout
        (deal,) = owner.sessions("deal")
        assert f"Market value: ${valuer.value(deal.item).market_value:.2f}" in printed
    assert f"Deal at ${deal.price:.2f}" in printed and deal.price >= 380


def test_the_inbox_is_answered_and_an_item_is_sold_once(tmp_path):
    inbox = ROOT / "examples/inbox"
    with agent_process(tmp_path, "--stock", inbox / "stock.csv") as agent:
        messages = (inbox / "messages.jsonl").read_text()
        done = run(sys.executable, inbox / "respond.py", agent.local_address(), input=messages)
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply["in_reply_to"] for reply in replies] == ["m1", "m2", "m2", "m3", "m4", "m5"]
    assert "Oakland" in replies[0]["text"] and replies[1] == replies[2]
    assert "sold to someone else" in replies[-1]["text"]
    assert len(re.findall(r"deal at \$\d+", done.stderr)) == 1
    assert "needs your answer: 'Do you have the receipt?'" in done.stderr
    assert "made-up-lamp, buyer-4: not answered" in done.stderr


def test_an_installed_back_end_shows_up_in_the_agent_and_the_arena(haggler_command, tmp_path):
    site, offline = tmp_path / "site", ("--no-index", "--no-build-isolation")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, ROOT / "examples/backend")
    with (
        agent_process(tmp_path, PYTHONPATH=str(site)) as agent,
        NegotiationClient(agent.local_address()) as client,
    ):
        assert "a third of the room" in {one.name: one.description for one in client.backends()}["thirds"]
        session = client.start(Listing("Bike", price=450, currency="USD"), "seller", 360, backend="thirds")
        assert [session.say(text).price for text in ("300?", "320?")] == [420, 400]
        assert session.say("395?").status == "deal"
    arena = ("arena", "--backend", "thirds", "--opponent", "rule", "--scenarios", "5")
    done = haggler_command(*arena, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert done.returncode == 0, done.stderr
    assert len(re.findall(r"^\W*thirds ", done.stdout, re.MULTILINE)) == 2  # a row for each role
