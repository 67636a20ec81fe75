"""The baseline and the ablations of the Price Negotiator, from the folder of a `haggler train price-negotiator`.

python benchmarks/price_negotiator_ablations.py baseline RUN TRAIN_JSON VALIDATION_JSON
python benchmarks/price_negotiator_ablations.py play RUN TEST_JSON [--row NAME]... [--valuation HOST:PORT]
"""

import random
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import click
import torch

from agent.backend import Move
from agent.backends.price_negotiator import pricing
from agent.backends.price_negotiator.decoding import Prompt, sample
from agent.backends.price_negotiator.model import Model
from agent.backends.price_negotiator.negotiator import Choices, Negotiator
from agent.drafting import tokens
from agent.drafting.assignment import quoted_answer
from agent.drafting.chance import seeded
from agent.evaluation.run import Evaluation
from agent.evaluation.scenarios import ROLES, playable, valuations
from agent.rounding import rounded
from agent.training import corpus, stages
from agent.training.price_negotiator import language
from agent.training.price_negotiator.config import Config
from agent.training.price_negotiator.run import MODEL, SUPERVISED
from haggler import ValuationClient
from haggler.dialogues import read_dialogues
from haggler_console.commands.evaluate_dialogue import print_measures

BASELINE = "baseline.safetensors"
_BASELINE_EPOCHS = 2
_SCENARIOS = 200


class EndToEnd(Negotiator):
    """No heads: the decoder writes the act, and writes each price as a word. `blind` withholds the read-out."""

    def __init__(self, model: Model, *, blind: bool) -> None:
        super().__init__(replace(model, encoder="") if blind else model)

    def history(self, state):
        history = super().history(state)
        turns = state.turns[len(state.turns) - len(history) :]
        shares = (None if turn.price is None else float(turn.price / state.brief.scale) for turn in turns)
        return list(map(language.with_shares, history, shares))

    @torch.inference_mode()
    def propose(self, state, heard):
        brief = state.brief
        prompt = Prompt([f"<{brief.role}>"], [tokens.PAD, tokens.UNKNOWN, tokens.NUMBER, tokens.PRICE])
        first, *words = sample(self.model, self.encode([state]), [prompt], seeded(state))[0] or [
            "<negotiate>"
        ]
        prices = {word: _amount(language.SHARES[word], state) for word in words if word in language.SHARES}
        price, act = next(iter(prices.values()), None), first.strip("<>")
        if act in ("offer", "accept", "reject", "quit"):
            return [Move(act, state.theirs if act == "accept" else price)]
        amounts = prices | {tokens.THEIRS: state.theirs, tokens.ASKING: brief.item.price}
        fillings = {slot: brief.money(amount) for slot, amount in amounts.items() if amount is not None}
        text = tokens.spell([word for word in words if word != tokens.ANSWER], fillings)
        text = f"{quoted_answer(state, heard) if tokens.ANSWER in words else ''} {text}".strip()
        return [Move("negotiate" if price in (None, state.own) else "concede", price, text or None)]


def _amount(share, state):
    asking = state.brief.scale
    return asking if share == 1 else rounded(asking * Decimal(str(share)), asking, "USD", up=False)


class FixedStep(Negotiator):
    """No price adjuster: a buyer opens at its target, and every later step is 20% of the range."""

    def choices(self, context, turns):
        found, count = super().choices(context, turns), len(pricing.RATIOS)
        allowed = found.inputs[2].view(len(tokens.ACTS), count)
        step = 0 if turns[0][0].own is None else 1
        nearest = (torch.arange(count) - step).abs().where(allowed, count).argmin(1, keepdim=True)
        return Choices(
            (*found.inputs[:2], (allowed & (torch.arange(count) == nearest)).view(1, -1)), found.options
        )


ROWS = {
    "hred": lambda run: EndToEnd(Model.load(run / BASELINE), blind=True),
    "no-predictor": lambda run: EndToEnd(Model.load(run / BASELINE), blind=False),
    "no-adjuster": lambda run: FixedStep(Model.load(run / SUPERVISED)),
    "no-rl": lambda run: Negotiator(Model.load(run / SUPERVISED)),
    "no-checks": lambda run: Negotiator(Model.load(run / MODEL), checks=False),
    **dict.fromkeys(
        ("full", "biased-seller", "biased-buyer"), lambda run: Negotiator(Model.load(run / MODEL))
    ),
}

_path = click.Path(exists=True, path_type=Path)


@click.group()
def main():
    torch.set_num_threads(1)


@main.command()
@click.argument("run", type=_path)
@click.argument("training", type=_path)
@click.argument("validation", type=_path)
def baseline(run, training, validation):
    """Fine-tune the run's encoder and decoder to write acts and prices themselves. It resumes if stopped."""
    parts = corpus.split(read_dialogues(training), read_dialogues(validation))
    with ValuationClient("localhost:50051") as unused:  # the run has kept its valuations
        data = corpus.prepare(*parts, unused, run, lambda *_: None)
    trained = Model.load(run / SUPERVISED)
    config = Config(
        width=trained.language.embedding.embedding_dim, epochs=_BASELINE_EPOCHS, prices_as_words=True
    )
    stage, network, vocabulary = language.stage(data, config, torch.device("cpu"))

    def begin():
        rows = trained.vocabulary.ids(
            tokens.PRICE if word in language.SHARES else word for word in vocabulary.words
        )
        weights = trained.language.state_dict()
        weights["embedding.weight"] = weights["embedding.weight"][rows]
        weights["word_bias"] = weights["word_bias"][rows[: vocabulary.spoken]]
        network.load_state_dict(weights)

    stage = replace(stage, name="baseline", begin=begin)
    stages.run(stage, run, config.seed, lambda *_: None, lambda _, history: print(history[-1], flush=True))
    Model(vocabulary, network, trained.policy, trained.encoder).save(run / BASELINE)


@main.command()
@click.argument("run", type=_path)
@click.argument("dialogues", type=_path)
@click.option("--row", "rows", type=click.Choice(list(ROWS)), multiple=True, default=list(ROWS))
@click.option("--valuation", default="localhost:50051")
def play(run, dialogues, rows, valuation):
    """Measure each row as `haggler evaluate dialogue --scenarios 200` would."""
    talks = playable(read_dialogues(dialogues))
    with ValuationClient(valuation) as client:
        evaluation = Evaluation(talks, valuations(talks, client))
    scenarios, measured = random.Random(0).sample(talks, min(_SCENARIOS, len(talks))), {}
    for row in rows:
        biased = [role for role in ROLES if row == f"biased-{role}"]
        measured[row] = evaluation.measure(evaluation.play(ROWS[row](run), scenarios, biased))
    print_measures(measured)


if __name__ == "__main__":
    main()
