"""Fine-tunes the two heads by self-play with REINFORCE (section 3.9). The encoder and decoder stay as they are.

Many episodes run in step, through the same reader and guard as a live session.
"""

import copy
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean

import torch
from sacrebleu.metrics import BLEU
from torch import Tensor

from agent.backend import Move
from agent.backends.price_negotiator import pricing
from agent.backends.price_negotiator.decoding import Prompt, sample
from agent.backends.price_negotiator.model import Model
from agent.backends.price_negotiator.negotiator import Negotiator
from agent.drafting.assignment import assign, in_stock_words
from agent.evaluation.intents import intents
from agent.evaluation.scenarios import briefs
from agent.evaluation.self_play import Episode
from agent.evaluation.transcripts import of_people
from agent.reading.message import Heard
from agent.state import State
from agent.training.corpus import Corpus
from agent.training.price_negotiator.config import Config
from agent.training.stages import Stage
from haggler.dialogues import Dialogue

_REPEATS = 4  # episodes of one scenario; each one's baseline is the mean reward of the others
_SCENARIOS = 12  # in one update
_UPDATES = 25  # in one epoch
_VALIDATED = 100  # episodes
_LEARNING_RATE = 1.5e-3
_NO_DEAL = 0.25  # costs as much as a deal that misses the estimate by this share of the asking price
_UNLIKE_PEOPLE = 0.08  # the cost of an Intent-BLEU of 0
_PER_TURN = 0.003  # ... and of each turn more or less than people take on average
_TETHER = 0.001  # the weight of the KL divergence from the supervised heads, which keeps the play human


@dataclass(frozen=True)
class Rollout:
    """One row for each decision, and one cost (the negative reward) for each episode."""

    inputs: tuple[Tensor, ...]
    chosen: Tensor
    episode: Tensor
    costs: Tensor


@dataclass(frozen=True)
class _Decided:
    move: Move

    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        return [self.move]


class Judge:
    """An episode's cost, the negative of its reward, in shares of the asking price.

    The paper's is the distance from the estimate. On that alone the buyer learns to ask questions until the seller
    names the estimate, so playing unlike the people who haggled over the item costs something too.
    """

    def __init__(self, dialogues: Sequence[Dialogue]) -> None:
        self._bleu = BLEU(tokenize="none", effective_order=True)
        self._turns = fmean(len(one.events) for one in dialogues)
        self._by_item = defaultdict(list)
        for one in dialogues:
            self._by_item[one.item.id].append(one)
        self._people = cache(lambda id: [" ".join(intents(of_people(one))) for one in self._by_item[id]])

    def __call__(self, episode: Episode) -> float:
        played, brief = episode.transcript, episode.state.brief
        estimate = float(pricing.estimate(brief))
        miss = _NO_DEAL if played.price is None else abs(played.price - estimate) / played.asking
        likeness = (
            self._bleu.sentence_score(" ".join(intents(played)), self._people(brief.item.id)).score / 100
        )
        return miss + _UNLIKE_PEOPLE * (1 - likeness) + _PER_TURN * abs(len(played.lines) - self._turns)


def stage(model: Model, corpus: Corpus, config: Config) -> Stage:
    supervised = copy.deepcopy(model.policy).eval().requires_grad_(False)
    judge, fresh_judge = Judge(corpus.training.dialogues), Judge(corpus.validation.dialogues)
    updates = math.ceil(config.episodes / (_REPEATS * _SCENARIOS))
    epochs = math.ceil(updates / _UPDATES)
    batches = math.ceil(updates / max(epochs, 1))

    def training(_: int) -> Iterator[tuple[Tensor, int]]:
        model.policy.eval()  # the gradient must be that of the policy that played, so no dropout
        dialogues = corpus.training.dialogues
        for _ in range(batches):
            drawn = torch.randint(len(dialogues), (_SCENARIOS,)).repeat_interleave(_REPEATS)
            played = _roll_out(model, corpus, judge, [dialogues[number] for number in drawn.tolist()])
            costs = played.costs.view(-1, _REPEATS)
            excess = (costs - costs.mean(1, keepdim=True)).flatten() * _REPEATS / (_REPEATS - 1)
            chances = model.policy.joint(*played.inputs)
            drift = (chances.exp() * (chances - supervised.joint(*played.inputs))).sum()
            blame = (chances.gather(1, played.chosen[:, None])[:, 0] * excess[played.episode]).sum()
            surrogate = (blame + _TETHER * drift) / len(excess)
            yield surrogate - surrogate.detach() + costs.mean(), len(excess)  # its value is the mean cost

    def validation() -> float:
        torch.manual_seed(config.seed)
        dialogues = corpus.validation.dialogues
        drawn = torch.randperm(len(dialogues))[:_VALIDATED].tolist()
        return float(
            _roll_out(model, corpus, fresh_judge, [dialogues[number] for number in drawn]).costs.mean()
        )

    return Stage("self-play", model.policy, training, validation, batches, epochs, _LEARNING_RATE, None)


@torch.no_grad()
def _roll_out(model: Model, corpus: Corpus, judge: Judge, dialogues: Sequence[Dialogue]) -> Rollout:
    negotiator, device, records = Negotiator(model), model.language.device, []
    seeds = torch.randint(2**31, (len(dialogues),)).tolist()
    episodes = [
        Episode(one, briefs(one, corpus.valuations.get(one.item.id), seed))
        for one, seed in zip(dialogues, seeds, strict=True)
    ]
    while going := [number for number, episode in enumerate(episodes) if not episode.over]:
        turns = [(episodes[number].state, episodes[number].heard) for number in going]
        context = negotiator.encode([state for state, _ in turns])
        choices = negotiator.choices(context, turns)
        chosen = torch.multinomial(model.policy.joint(*choices.inputs).exp(), 1)[:, 0]
        records.append((*choices.inputs, chosen, torch.tensor(going, device=device)))
        moves = [
            move
            for options, place in zip(choices.options, chosen.tolist(), strict=True)
            if (move := options[place])
        ]
        # The encoder does not read the words of a formal act, so none are drafted.
        spoken = [row for row, move in enumerate(moves) if move.act in ("negotiate", "concede")]
        assigned = {row: one for row in spoken if (one := assign(moves[row], *turns[row]))}
        moves = [in_stock_words(move, *turn) for move, turn in zip(moves, turns, strict=True)]
        if assigned:
            prompts = list(map(Prompt.of, assigned.values()))
            drafts = sample(model, context.rows(list(assigned)), prompts, torch.default_generator)
            for (row, assignment), words in zip(assigned.items(), drafts, strict=True):
                if words is not None and assignment.is_met_by(words):
                    moves[row] = assignment.worded(words)
        for number, move in zip(going, moves, strict=True):
            episodes[number].take_turn(_Decided(move))
    *inputs, chosen, numbers = map(torch.cat, zip(*records, strict=True))
    return Rollout(tuple(inputs), chosen, numbers, torch.tensor(list(map(judge, episodes)), device=device))
