"""One turn (section 4.2): 5 utterances by 5 prices, scored by the critic, and drawn by softmax."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import torch
from torch import Tensor

from agent import guard
from agent.backend import Move
from agent.backends.chai import features, situation
from agent.backends.chai.critic import PRICES, Critic, uniform_prices
from agent.backends.chai.language import LanguageModel, Utterance
from agent.backends.chai.situation import KINDS, Prompt
from agent.drafting.assignment import Assignment, in_stock_words, is_unlearnt, quoted_answer
from agent.drafting.chance import seeded
from agent.reading.message import Heard
from agent.rounding import rounded
from agent.state import State

# Of the softmax. Half a point of Q is 5% of the asking price, so at 1 the draw is nearly blind.
TEMPERATURE = 0.05


class Negotiator:
    """With no critic, every candidate is as likely as any other: that is the paper's language-model baseline."""

    def __init__(self, model: LanguageModel, critic: Critic | None, temperature: float = TEMPERATURE) -> None:
        self._model, self._critic, self._temperature = model, critic, temperature

    @torch.inference_mode()
    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        if met := guard.binding(state, heard):
            return [Move("accept", met.price, reason="They met the standing price.")]
        if heard and heard.price is None and is_unlearnt(state, heard):
            hold = Move("negotiate", reason="The model has learnt no answer to this, so the agent holds.")
            return [in_stock_words(hold, state, heard)]
        generator, prompt = seeded(state), situation.prompt(state, heard)
        embedding, utterances = self._model.draft(state, prompt, generator)
        drafted = len(utterances)
        utterances += added(prompt)
        shares, values = self._score(state, heard, embedding, utterances, generator)
        chances = values / self._temperature
        if self._critic is None:
            chances[drafted:] -= 100  # the baseline is given these only when all its own are dropped
        # The first of a Gumbel-perturbed order to pass the guard is a softmax draw among all that pass it.
        noise = -torch.empty(chances.shape).exponential_(generator=generator).log()
        answer = quoted_answer(state, heard)
        for place in (chances + noise).flatten().argsort(descending=True).tolist():
            row, column = divmod(place, PRICES)
            price = _price(float(shares[column]), state)
            if move := _move(utterances[row], price, state, heard, answer):
                return [replace(move, reason=self._reason(values, row, column))]
        return [in_stock_words(Move("negotiate", reason="No candidate passed the guard."), state, heard)]

    def _score(
        self,
        state: State,
        heard: Heard | None,
        embedding: Tensor,
        utterances: Sequence[Utterance],
        generator: torch.Generator,
    ) -> tuple[Tensor, Tensor]:
        """The prices drawn, and the value of each utterance at each."""
        critic, prices = self._critic, torch.tensor([features.prices(state)])
        if critic is None:
            return uniform_prices(prices, generator)[0], torch.zeros(len(utterances), PRICES)
        states = critic.states(embedding[None], torch.tensor([features.features(state, heard)]), prices)
        shares = critic.draw_prices(states, generator)
        embeddings, kinds = stacked(utterances, len(embedding))
        return shares[0], critic.q(states, critic.of_utterance(embeddings)[None], kinds[None], shares)[0]

    def _reason(self, values: Tensor, row: int, column: int) -> str:
        if self._critic is None:
            return "The language model wrote this, and any price in it was drawn by chance."
        return (
            f"The critic scored this {values[row, column]:.1f}, among {values.numel()} candidates from "
            f"{values.min():.1f} to {values.max():.1f}. A deal scores about 8."
        )


def added(prompt: Prompt) -> list[Utterance]:
    """Candidates that do not hang on the luck of five draws: to accept, and a price in the agent's own words."""
    accept = [Utterance("accept")] if "accept" in prompt.acts else []
    return accept + ([] if prompt.slots is None else [Utterance("proposal")])


def stacked(utterances: Sequence[Utterance], width: int) -> tuple[Tensor, Tensor]:
    embeddings = [torch.zeros(width) if one.embedding is None else one.embedding for one in utterances]
    return torch.stack(embeddings), torch.tensor([KINDS.index(one.kind) for one in utterances])


def _price(share: float, state: State) -> Decimal:
    brief = state.brief
    price = rounded(
        features.amount(share, brief), brief.scale, brief.item.currency, up=brief.role == "seller"
    )
    return brief.best(brief.worst(price, state.own), brief.limit) or brief.limit


def _move(
    utterance: Utterance, price: Decimal, state: State, heard: Heard | None, answer: str
) -> Move | None:
    """The candidate as a move, or None if it breaks a rule or its words do not say what it means."""
    kind = utterance.kind
    if kind == "accept":
        move = Move("accept", proposal.price if (proposal := guard.acceptable(state, heard)) else None)
    elif kind == "proposal":
        move = Move("negotiate" if price == state.own else "concede", price)
    elif kind == "message":
        move = Move("negotiate")
    else:
        move = Move(kind, {"offer": price, "reject": state.own}.get(kind))
    if guard.move_fault(move, state, heard):
        return None
    if is_unlearnt(state, heard) or not (utterance.words or kind == "message"):
        return in_stock_words(move, state, heard)
    assignment, words = Assignment(move, state, heard, answer), list(utterance.words)
    return assignment.worded(words) if assignment.is_met_by(words) else None
