"""Samples the decoder's words, for many drafts at once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch

from agent.backends.price_negotiator.model import Model
from agent.backends.price_negotiator.network import Context
from agent.drafting.assignment import GREETINGS, Assignment
from agent.drafting.chance import draw_words
from agent.drafting.tokens import ANSWER, END, MESSAGE_TOKENS, PRICE, SPECIAL_AND_ACTS

_FLOOR = 0.03  # a higher one makes the sentences sounder, and less varied


@dataclass(frozen=True)
class Prompt:
    """A draft begins with `start`, and cannot end before it has a price if it `needs_price`."""

    start: Sequence[str]
    banned: Collection[str] = ()
    needs_price: bool = False
    may_be_empty: bool = False

    @staticmethod
    def of(assignment: Assignment) -> "Prompt":
        act, asked = assignment.move.act, assignment.heard and assignment.heard.questions
        banned = {*SPECIAL_AND_ACTS} - {END, *assignment.fillings} | ({"?"} if act == "accept" else set())
        return Prompt(
            [f"<{assignment.state.brief.role}>", f"<{act}>", *([ANSWER] if asked else [])],
            [*banned, *(() if assignment.may_greet else GREETINGS)],
            assignment.needs_price,
            may_be_empty=bool(assignment.answer),
        )


def sample(
    model: Model, context: Context, prompts: Sequence[Prompt], generator: torch.Generator
) -> list[list[str] | None]:
    """The words after each prompt's start, or None for a draft that ran on too long."""
    vocabulary, device = model.vocabulary, model.language.device
    end, starts = vocabulary[END], [vocabulary.ids(prompt.start) for prompt in prompts]
    banned = torch.zeros(len(prompts), len(vocabulary.words), dtype=torch.bool)
    for row, prompt in enumerate(prompts):
        banned[row, vocabulary.ids(prompt.banned)] = True
    banned = banned[:, : vocabulary.spoken]
    drafts: list[list[str]] = [[] for _ in prompts]
    rows, last, carried = list(range(len(prompts))), [start[0] for start in starts], []  # type: ignore[var-annotated]
    for place in range(1, MESSAGE_TOKENS):
        logits = model.language.step(context, torch.tensor(last, device=device), carried).cpu()
        banned[:, end] = torch.tensor([not _may_end(drafts[row], prompts[row]) for row in rows])
        last = draw_words(logits.masked_fill(banned, -torch.inf), _FLOOR, generator)
        for number, row in enumerate(rows):
            if place < len(starts[row]):
                last[number] = starts[row][place]
            elif last[number] != end:
                drafts[row].append(vocabulary.words[last[number]])
        going = [number for number, word in enumerate(last) if word != end]
        if len(going) < len(rows):
            rows, last = [rows[number] for number in going], [last[number] for number in going]
            if not rows:
                break
            context, banned, carried = context.rows(going), banned[going], [part[going] for part in carried]
    return [None if row in rows else draft for row, draft in enumerate(drafts)]


def _may_end(draft: list[str], prompt: Prompt) -> bool:
    return PRICE in draft if prompt.needs_price else bool(draft) or prompt.may_be_empty
