"""Trains the two heads to choose as people did (equations 4 and 5), on the frozen encoder's states."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from agent.backend import Move
from agent.backends.price_negotiator import pricing
from agent.backends.price_negotiator.model import Model
from agent.backends.price_negotiator.network import Moment, Policy, Talk
from agent.drafting.tokens import ACTS
from agent.evaluation.scenarios import briefs
from agent.training.corpus import Corpus, Split
from agent.training.price_negotiator.config import Config
from agent.training.price_negotiator.language import BLIND
from agent.training.replay import steps
from agent.training.stages import Report, Stage, mean_loss
from haggler.errors import InvalidInput

_BATCH, _EPOCHS = 128, 12
_LEARNING_RATE = 1e-3
_PRICED = torch.tensor([ACTS.index("concede"), ACTS.index("offer")])


@dataclass(frozen=True)
class Decisions:
    inputs: tuple[Tensor, ...]  # the policy's
    acts: Tensor
    ratios: Tensor

    @property
    def priced(self) -> Tensor:
        return torch.isin(self.acts, _PRICED.to(self.acts.device))


def label(move: Move, options: list[Move | None]) -> int | None:
    """The option with the person's act and the nearest price, if there is one."""
    gaps = {
        place: abs(float(option.price or 0) - float(move.price or 0))
        for place, option in enumerate(options)
        if option and option.act == move.act
    }
    return min(gaps, key=gaps.__getitem__, default=None)


def class_weights(labels: Tensor, classes: int) -> Tensor:
    """One over the root of each class's frequency, normalised (section 4.3)."""
    counts = labels.bincount(minlength=classes)
    weights = counts.clamp(min=1).rsqrt() * (counts > 0)
    return weights / weights.sum().clamp(min=1e-9)


def stage(model: Model, corpus: Corpus, config: Config, report: Report) -> Stage:
    @cache
    def prepared() -> tuple[Decisions, Decisions, tuple[Tensor, Tensor]]:
        with torch.random.fork_rng():  # a resumed run gets here in a later epoch
            torch.manual_seed(config.seed)
            training = _decisions(model, corpus, corpus.training, report)
            validation = _decisions(model, corpus, corpus.validation, lambda *_: None)
        ratios = class_weights(training.ratios[training.priced], len(pricing.RATIOS))
        return training, validation, (class_weights(training.acts, len(ACTS)), ratios)

    return Stage(
        "heads",
        model.policy,
        lambda _: _losses(model.policy, prepared()[0], prepared()[2]),
        lambda: mean_loss(_losses(model.policy, prepared()[1], prepared()[2])),
        None,
        _EPOCHS,
        _LEARNING_RATE,
        config.patience,
    )


@torch.no_grad()
def _decisions(model: Model, corpus: Corpus, split: Split, report: Report) -> Decisions:
    talks: list[Talk] = []
    moments: list[Moment] = []
    summaries, features, allowed, labels = [], [], [], []
    for done, (dialogue, script) in enumerate(zip(split.dialogues, split.scripts, strict=True), 1):
        valuation = corpus.valuations.get(script.item)
        for turns, step in zip(
            range(len(script.lines)), steps(dialogue, briefs(dialogue, valuation)), strict=False
        ):
            options = pricing.options(step.state, step.heard)
            in_turn, open_choice = step.heard is not None or not turns, sum(map(bool, options)) > 1
            if in_turn and open_choice and (place := label(step.move, options)) is not None:
                moments.append(Moment(len(talks), turns, [0]))
                features.append(pricing.features(step.state, step.heard))
                allowed.append([option is not None for option in options])
                labels.append(place)
        readout = model.readout(None if torch.rand(()) < BLIND else valuation)
        talks.append(Talk([model.vocabulary.ids(line.typed) for line in script.lines], readout))
        if moments and (len(talks) >= _BATCH or done == len(split.scripts)):
            summaries.append(model.language.encode(talks, moments).summary)
            talks, moments = [], []
        report("Encoding the dialogues", done, len(split.scripts))
    if not labels:
        raise InvalidInput("the dialogues hold no turn that the action predictor could learn from")
    features_, allowed_, places = (
        torch.tensor(one, device=model.language.device) for one in (features, allowed, labels)
    )
    count = len(pricing.RATIOS)
    return Decisions((torch.cat(summaries), features_, allowed_), places // count, places % count)


def _losses(policy: Policy, data: Decisions, weights: tuple[Tensor, Tensor]) -> Iterator[tuple[Tensor, int]]:
    order = torch.randperm(len(data.acts)) if policy.training else torch.arange(len(data.acts))
    for rows in order.to(data.acts.device).chunk(math.ceil(len(order) / _BATCH)):
        acts, ratios = policy(*(part[rows] for part in data.inputs))
        priced = data.priced[rows]
        given_act = ratios[range(len(rows)), data.acts[rows]]
        yield (
            _weighted(acts, data.acts[rows], weights[0])
            + _weighted(given_act[priced], data.ratios[rows][priced], weights[1]),
            len(rows),
        )


def _weighted(log_chances: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return functional.nll_loss(log_chances, labels, weights, reduction="sum") / weights[labels].sum().clamp(
        min=1e-9
    )
