"""Trains a tiny Price Negotiator on made-up dialogues through the command line, and plays it."""

import json
from dataclasses import replace

import pytest
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from agent.backends.price_negotiator.backend import WEIGHTS_VARIABLE, PriceNegotiator
from agent.evaluation.scenarios import briefs
from agent.training.price_negotiator.embeddings import read_glove, starting_embeddings
from agent.training.price_negotiator.imitation import class_weights
from agent.training.scripts import script
from haggler import InvalidInput, NotFound
from haggler.dialogues import read_dialogues
from haggler.valuation import Readout
from haggler_console.commands.evaluate_dialogue import dialogue
from haggler_console.commands.train_price_negotiator import price_negotiator


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def train(market, dialogues, tmp_path):
    market.valuation = replace(market.valuation, readout=Readout("made-up", (0.5, -0.5, 0.25)))
    glove = tmp_path / "glove.txt"
    glove.write_text("hello 1 0 0\nbike 0 1 0\ntake 0 0 1\n")
    tiny = ("--width", 16, "--epochs", 3, "--episodes", 1, "--embeddings", glove, "--device", "cpu")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield lambda name, *more: run(
        price_negotiator, dialogues, "--valuation", market.address, "--out", tmp_path / name, *tiny, *more
    )
    torch.set_num_threads(threads)


def test_a_tiny_model_trains_resumes_exactly_and_plays(train, tmp_path, dialogues, market, talk, monkeypatch):
    losses = [line for line in train("whole").splitlines() if line.startswith("Language") and "loss" in line]
    assert float(losses[-1].split()[-1]) < float(losses[0].split()[-1])
    assert (tmp_path / "whole" / "losses.png").read_bytes().startswith(b"\x89PNG")

    assert all("Paused" in train("parts", "--minutes", 0) for _ in range(5))  # into the second stage
    assert "wrote" in train("parts")
    weights = tmp_path / "whole" / "model.safetensors"
    assert (tmp_path / "parts" / "model.safetensors").read_bytes() == weights.read_bytes()
    assert (tmp_path / "whole" / "supervised.safetensors").read_bytes() != weights.read_bytes()
    with pytest.raises(InvalidInput, match="differs in its seed"):
        train("parts", "--seed", 1)

    assert talk(backend=PriceNegotiator(weights)).say("I can do $450.").act == "accept"
    monkeypatch.setenv(WEIGHTS_VARIABLE, str(weights))
    found = json.loads(run(dialogue, dialogues, "--valuation", market.address, "--scenarios", 6, "--json"))
    assert found["people"]["turns"] == 7
    assert found["price-negotiator"]["deals"] > 0
    assert found["price-negotiator"]["unguarded_price_inconsistency"] == 0


def test_training_does_not_write_over_other_weights(train, tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "model.safetensors").write_text("precious")
    with pytest.raises(InvalidInput, match="already holds"):
        train("kept")


def test_evaluation_prints_people_beside_any_back_end(dialogues, tmp_path):
    printed = run(dialogue, dialogues, "--backend", "rule", "--transcripts", tmp_path / "played.jsonl")
    assert printed.split()[:2] == ["people", "rule"]
    assert "without an estimate" in printed
    assert len((tmp_path / "played.jsonl").read_text().splitlines()) == 24
    assert "cannot write" in run(dialogue, dialogues, "--backend", "rule", "--transcripts", dialogues)


def test_the_decoder_is_taught_no_fact_promise_or_number(dialogues):
    first = read_dialogues(dialogues)[0]
    lines = script(first, briefs(first, None)).lines
    assert [(line.act, " ".join(line.sayable)) for line in lines[1:]] == [
        ("negotiate", "<answer>"),
        ("concede", "would you take <price> ?"),
        ("concede", "i can do <price> ."),
        ("offer", "i can do <price> ."),
        ("accept", "i can do <price> ."),
    ]
    assert "king" in lines[1].typed


def test_rarer_classes_weigh_more_by_the_root_of_their_frequency():
    assert class_weights(torch.tensor([0, 0, 0, 0, 1]), 3).tolist() == pytest.approx([1 / 3, 2 / 3, 0])


@given(
    st.dictionaries(
        st.text("abcé'?", min_size=1, max_size=5),
        st.lists(st.floats(-9, 9, width=32), min_size=3, max_size=3),
        min_size=1,
    ),
    st.sampled_from(["", "\ufeff", "400 3\n"]),
    st.sampled_from(["\n", " \r\n"]),
)
def test_a_glove_file_reads_back_as_written(tmp_path_factory, vectors, top, ending):
    path = tmp_path_factory.getbasetemp() / "glove.txt"
    rows = "".join(" ".join([word, *map(repr, vector)]) + ending for word, vector in vectors.items())
    path.write_bytes((top + rows).encode())
    assert {word: one.tolist() for word, one in read_glove(path, list(vectors)).items()} == vectors


@pytest.mark.parametrize("text", ["bike 1 2\nhello 1\n", "bike,1,2\n", "bike 1 2\nhello 1 nan\n"])
def test_a_file_that_is_not_glove_is_refused_by_line(tmp_path, text):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(InvalidInput, match=r"line \d is not in GloVe's format"):
        starting_embeddings(str(tmp_path / "bad.txt"), ["bike", "hello"], 4)
    with pytest.raises(NotFound, match="there is no file"):
        starting_embeddings(str(tmp_path / "absent.txt"), ["bike"], 4)
