"""One turn: encode the dialogue, choose an act and a ratio, and have the decoder draft the words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from agent.backend import Move
from agent.backends.price_negotiator import pricing
from agent.backends.price_negotiator.decoding import Prompt, sample
from agent.backends.price_negotiator.model import Model
from agent.backends.price_negotiator.network import Context, Moment, Talk
from agent.drafting import tokens
from agent.drafting.assignment import assign, in_stock_words
from agent.drafting.chance import seeded
from agent.reading.message import Heard
from agent.state import State

_REMEMBERED = 24  # turns; the training dialogues are seldom longer
_DRAFTS, _ATTEMPTS = 8, 2  # written at once; and how often, before the agent's stock phrases are used


@dataclass(frozen=True)
class Choices:
    """What the policy is given, for each of several turns, and the move that each of its outputs stands for."""

    inputs: tuple[Tensor, Tensor, Tensor]
    options: list[list[Move | None]]


class Negotiator:
    """With `checks` off, the decoder's first draft goes to the guard as it is."""

    def __init__(self, model: Model, *, checks: bool = True) -> None:
        self.model, self._checks = model, checks

    @torch.inference_mode()
    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        generator = seeded(state)
        context = self.encode([state])
        move = self.decide(self.choices(context, [(state, heard)]), state, generator)
        assignment = assign(move, state, heard)
        for _ in range(_ATTEMPTS if assignment else 0):
            assert assignment
            drafts = sample(
                self.model, context.rows([0] * _DRAFTS), [Prompt.of(assignment)] * _DRAFTS, generator
            )
            for words in sorted((one for one in drafts if one is not None), key=_fullness, reverse=True):
                if not self._checks or assignment.is_met_by(words):
                    return [assignment.worded(words)]
        return [in_stock_words(move, state, heard)]

    def encode(self, states: Sequence[State]) -> Context:
        ids = self.model.vocabulary.ids
        talks = [
            Talk(list(map(ids, self.history(state))), self.model.readout(state.brief.valuation))
            for state in states
        ]
        moments = [
            Moment(number, len(talk.turns), ids(tokens.listing_tokens(state.brief.item)))
            for number, (talk, state) in enumerate(zip(talks, states, strict=True))
        ]
        return self.model.language.encode(talks, moments)

    def history(self, state: State) -> list[list[str]]:
        return tokens.history_tokens(state, _REMEMBERED)

    def choices(self, context: Context, turns: Sequence[tuple[State, Heard | None]]) -> Choices:
        device = self.model.language.device
        options = [pricing.options(*turn) for turn in turns]
        features = torch.tensor([pricing.features(*turn) for turn in turns], device=device)
        allowed = torch.tensor([[move is not None for move in moves] for moves in options], device=device)
        return Choices((context.summary, features, allowed), options)

    def decide(self, choices: Choices, state: State, generator: torch.Generator) -> Move:
        chances = self.model.policy.joint(*choices.inputs)[0].exp().cpu()
        place = int(torch.multinomial(chances, 1, generator=generator))
        move, brief = choices.options[0][place], state.brief
        assert move is not None
        act, ratio = divmod(place, len(pricing.RATIOS))
        reason = (
            f"Aiming near {brief.money(round(pricing.estimate(brief), 0 if brief.scale >= 20 else 2))}, "
            f"the model gave {move.act} a chance of {chances.view(len(tokens.ACTS), -1)[act].sum():.0%}"
        )
        step = f", and a step of up to {pricing.RATIOS[ratio]:.0%} of its range" if ratio else ""
        return replace(move, reason=f"{reason}{step}.")


def _fullness(words: list[str]) -> float:
    """Tokens to a sentence. Left alone, the decoder favours "Hi." and "Great!"."""
    return len(words) / max(sum(word in ".!?" for word in words), 1)
