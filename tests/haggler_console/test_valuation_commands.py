import csv
import json
import re
import signal
import subprocess
import sys

import pytest

from haggler_console.commands.demo import SAMPLE

ITEMS = "id,title,price,photo,low\na,Kindle Paperwhite,$60,,mine\nb,,$5,,\nc,=Oak table,VB,missing.jpg,\n"


@pytest.fixture(scope="module")
def service(sample_market):
    line = [sys.executable, "-m", "haggler_console", "serve", "--market", str(sample_market), "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        yield re.search(r"127\.0\.0\.1:\d+", server.stderr.readline())[0]
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0


def assert_one_line(done, code, cause):
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (code, "", 1), done.stderr
    assert cause in done.stderr


def test_a_person_sees_the_value_the_range_and_the_comparables(haggler_command, sample_market):
    done = haggler_command(
        "value", "[red]Kindle\x1b[2J Paperwhite", "--market", sample_market, "--asking", "200"
    )
    for shown in (
        "[red]Kindle",
        "Market value",
        "80% range",
        "$200, above the market",
        "Weight",
        "https://example.com/",
    ):
        assert shown in done.stdout
    assert "\x1b" not in done.stdout


def test_the_folder_and_the_service_give_the_same_json(haggler_command, sample_market, service):
    item = ("value", "Kindle Paperwhite", "--only", "condition=good", "--json")
    local = json.loads(haggler_command(*item, "--market", sample_market).stdout)
    assert json.loads(haggler_command(*item, "--valuation", service).stdout) == local
    assert local["low"] < local["market_value"] < local["high"]
    assert {"id", "title", "price", "weight"} <= set(local["comparables"][0])


def test_a_file_gets_a_line_for_each_row_and_keeps_its_columns(haggler_command, sample_market, tmp_path):
    (tmp_path / "items.csv").write_text(ITEMS)
    done = haggler_command(
        "value",
        "--file",
        "items.csv",
        "--market",
        sample_market,
        "--json",
        "--out",
        "priced.csv",
        cwd=tmp_path,
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["id"], "error" in line, "notes" in line) for line in lines] == [
        ("a", False, False),
        ("b", True, False),
        ("c", False, True),
    ]
    assert done.returncode == 2
    with (tmp_path / "priced.csv").open(encoding="utf-8-sig") as file:
        first, _, last = csv.DictReader(file)
    assert (first["price"], first["low"], float(first["haggler_low"])) == ("$60", "mine", lines[0]["low"])
    assert not last["title"].startswith("=")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["value", " "], 2, "title is empty"),
        (["value", "Lamp", "--asking", "-5"], 2, "negative"),
        (["value", "Lamp", "--asking", "nan"], 2, "finite"),
        (["value", "Lamp", "--photo", SAMPLE], 2, "corrupt"),
        (["value", "Lamp", "--since", "June"], 2, "YYYY-MM-DD"),
        (["value", "Lamp", "--market", "nowhere"], 3, "there is no market in nowhere"),
        (["serve", "--market", "nowhere", "--port", "0"], 3, "there is no market in nowhere"),
        (["market", "remove", "a", "--market", "nowhere"], 3, "there is no market in nowhere"),
        (["index", "nothing.csv", "--market", "nowhere"], 3, "nothing.csv"),
    ],
)
def test_a_mistake_gets_one_line(
    haggler_command, sample_market, tmp_path, monkeypatch, arguments, code, cause
):
    monkeypatch.setenv("HAGGLER_MARKET", str(sample_market))
    assert_one_line(haggler_command(*arguments, cwd=tmp_path), code, cause)
    assert not list(tmp_path.iterdir())


def test_a_second_server_cannot_share_the_port(haggler_command, sample_market, service):
    assert_one_line(
        haggler_command("serve", "--market", sample_market, "--port", service.split(":")[1]), 4, "in use"
    )


def test_a_service_that_is_down_gets_one_line(haggler_command, unused_port):
    assert_one_line(
        haggler_command("value", "Lamp", "--valuation", f"127.0.0.1:{unused_port}"), 5, "cannot reach"
    )


def test_indexing_says_what_it_skipped_and_saves_it(haggler_command, tmp_path):
    (tmp_path / "ads.csv").write_text(
        SAMPLE.read_text()[:6000].rpartition("\n")[0] + "\nx,Lamp,,,,Please contact,\n"
    )
    done = haggler_command("index", "ads.csv", "--skipped", "skipped.jsonl", cwd=tmp_path)
    assert "Skipped 1: " in done.stdout
    assert "is ready" in done.stdout
    assert json.loads((tmp_path / "skipped.jsonl").read_text())["price"] == "Please contact"
    assert "USD" in haggler_command("market", "info", cwd=tmp_path).stdout


def test_a_market_is_evaluated_on_its_own_listings_and_on_dialogues(haggler_command, sample_market, tmp_path):
    def dialogue(row):
        price = int(row["price"][1:])
        item = {
            "Title": row["title"],
            "Description": [row["description"]],
            "Category": row["category"],
            "Price": price,
        }
        sides = [{"personal": {"Role": role, "Target": price}, "item": item} for role in ("buyer", "seller")]
        outcome = {"reward": 1, "offer": {"price": 0.8 * price}}
        return {
            "uuid": row["id"],
            "scenario": {"post_id": row["id"], "kbs": sides},
            "outcome": outcome,
            "events": [],
        }

    with SAMPLE.open() as file:
        made_up = list(map(dialogue, csv.DictReader(file)))
    (tmp_path / "train.json").write_text(json.dumps(made_up[:80]))
    (tmp_path / "test.json").write_text(json.dumps(made_up[80:110]))
    done = haggler_command(
        "evaluate", "valuation", "--market", sample_market, "--dialogues", ".", "--json", cwd=tmp_path
    )
    report = json.loads(done.stdout)
    errors = {method: figures["log_error"] for method, figures in report["overall"]["all"].items()}
    assert errors["Haggler market_value"]["high"] < errors["Category average"]["low"]
    table = {method: figure["value"] for method, figure in report["table_1"]["Overall"].items()}
    assert table["Constant × asking"] == pytest.approx(0, abs=0.01)
    assert table["OVE as published"] < table["Averaging"]
    assert {path.name for path in (tmp_path / "evaluation").iterdir()} == {"predicted.png", "calibration.png"}
