"""The agent's commands, which share the mock valuation service."""

import json

import pytest
from click.testing import CliRunner

from agent.habits import load_habits
from haggler import InvalidInput
from haggler_console.commands.arena import arena
from haggler_console.commands.chat import chat
from haggler_console.commands.evaluate_reading import reading
from haggler_console.commands.train_planner import planner
from haggler_console.self_play import self_play


def run(command, *arguments, input=None):
    result = CliRunner().invoke(command, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def made_up_dialogues(path, count):
    def dialogue(number):
        item = {"Title": "Lamp", "Description": [], "Category": "", "Price": 100}
        prices = [("buyer", 50 + number % 20), ("seller", 95), ("buyer", 75), ("seller", 85 + number % 5)][
            : 2 + number % 3
        ]
        events = [
            {
                "action": "message",
                "agent": int(role == "seller"),
                "data": f"How about {price}?",
                "metadata": {"intent": "counter-price", "price": price},
            }
            for role, price in prices
        ]
        offer = {"price": prices[-1][1]}
        return {
            "uuid": str(number),
            "scenario": {
                "post_id": str(number),
                "kbs": [
                    {"personal": {"Role": role, "Target": 70}, "item": item} for role in ("buyer", "seller")
                ],
            },
            "events": [*events, {"action": "offer", "agent": 0, "data": offer}],
            "outcome": {"reward": int(number % 7 > 0), "offer": offer},
        }

    path.write_text(json.dumps(list(map(dialogue, range(count)))))
    return path


def test_chat_haggles_to_a_deal_and_prints_no_escapes(market):
    lines = "\x1b[2Jhello\n/offer lots\n/bribe\n/offer 100\n/accept\n"
    output = run(
        chat, "Trek FX 3", "--asking", 450, "--limit", 380, "--valuation", market.address, input=lines
    )
    assert "must be a number" in output
    assert "Deal at $450." in output
    assert "\x1b" not in output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_chat_suggests_a_reply(market, encoding):
    pasted = "Buyer: 300?\r\nSeller: I’ll do 420\r\nBuyer: I’ll take it\r\n".encode(encoding)
    output = run(
        chat, "Trek FX 3", "--asking", 450, "--valuation", market.address, "--suggest", "-", input=pasted
    )
    assert "$420" in output


def test_two_agents_reach_a_deal_over_grpc(market, bike, capsys):
    reply = self_play(market.address, bike)
    assert reply.status == "deal"
    assert 380 <= reply.price <= 400
    assert f"Deal at ${reply.price}." in capsys.readouterr().out


def test_the_arena_pairs_players_and_saves_its_results(market, tmp_path):
    output = run(
        arena,
        "--backend",
        "planner:firm",
        "--blind",
        "--scenarios",
        3,
        "--valuation",
        market.address,
        "--out",
        tmp_path,
    )
    matches = [json.loads(line) for line in (tmp_path / "transcripts.jsonl").read_text().splitlines()]
    assert {one["player"] for one in matches} == {
        "planner:firm",
        "planner:firm/blind",
        "split",
        "never-concede",
        "linear",
    }
    assert (
        len(
            {
                (
                    one["role"],
                    one["opponent"],
                    one["scenario"],
                    one["limit"],
                    one["opponent"] in ("rule", "stingy") or one["their_limit"],
                )
                for one in matches
            }
        )
        == 2 * 7 * 3
    )
    assert not any(one["violations"] for one in matches)
    assert all(0 <= (one["surplus"] or 0) <= 1 + 1e-6 for one in matches)
    assert "As buyer" in output
    assert (tmp_path / "surplus.png").read_bytes().startswith(b"\x89PNG")


def test_train_planner_writes_habits_that_load(market, tmp_path):
    dialogues = made_up_dialogues(tmp_path / "talks.json", 300)
    run(planner, dialogues, "--valuation", market.address, "--out", tmp_path / "habits.json")
    fitted = [load_habits(use, tmp_path / "habits.json") for use in ("planner", "arena")]
    assert sum(habits.dialogues for habits in fitted) == 300
    assert all(0.5 <= opening < 0.7 for opening in fitted[0].sides["buyer"].openings)
    with pytest.raises(InvalidInput, match="too few"):
        run(
            planner,
            made_up_dialogues(tmp_path / "few.json", 9),
            "--valuation",
            market.address,
            "--out",
            tmp_path / "no.json",
        )


def test_evaluate_reading_counts_agreement(tmp_path):
    assert "100.0%" in run(reading, made_up_dialogues(tmp_path / "talks.json", 6), "--disagreements")
