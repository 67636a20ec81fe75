"""The fine-tuned language model: it reads a transcript once, and drafts and embeds utterances in the same pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from agent.backends.chai.files import load_fine_tuned
from agent.backends.chai.int8 import quantise
from agent.backends.chai.memory import Memory, Passage
from agent.backends.chai.situation import Kind, Prompt
from agent.backends.chai.transcript import Ids, Transcriber
from agent.backends.chai.tree import TRUNK, Tree, along
from agent.drafting.assignment import GREETINGS
from agent.drafting.chance import draw_words
from agent.drafting.tokens import PRICE
from agent.state import State

UTTERANCES = 5
LONGEST = 24  # tokens; a draft that runs on is dropped
CACHE_BYTES = 256 << 20

_FLOOR = 0.05


@dataclass(frozen=True)
class Utterance:
    """`embedding` is the mean of its tokens' hidden states. A formal act has no words and no embedding."""

    kind: Kind
    words: tuple[str, ...] = ()
    embedding: Tensor | None = None


@dataclass(frozen=True)
class Fork:
    """Where a turn begins. `hidden` is the state of the token before it."""

    position: int
    hidden: Tensor
    prompt: Prompt


@dataclass
class _Draft:
    fork: Fork
    banned: Tensor
    ids: list[int] = field(default_factory=list)
    hidden: list[Tensor] = field(default_factory=list)
    ended: bool = False


class LanguageModel:
    """`model` is a causal model of Transformers', and `spoken` the tokens that it may write."""

    def __init__(self, model: Any, tokenizer: Any, spoken: list[int], cache_bytes: int = CACHE_BYTES) -> None:
        self.body, self.transcriber = model.base_model, Transcriber(tokenizer)
        self.memory = Memory(cache_bytes)
        self._spoken, self._head = spoken, model.get_output_embeddings().weight[spoken].detach()
        self._numbers = {id: number for number, id in enumerate(spoken)}
        texts = [tokenizer.decode([id]).strip() for id in spoken]
        self._greetings = torch.tensor([text.lower() in GREETINGS for text in texts])
        self._acts = {id: act for act, id in self.transcriber.acts.items()}

    @staticmethod
    def load(folder: Path, device: torch.device, *, int8: bool = True) -> "LanguageModel":
        """In half precision on a GPU, and on a CPU in int8 unless told not to."""
        model, tokenizer, description = load_fine_tuned(folder)
        if device.type == "cuda":
            model = model.to(device, torch.float16)
        elif int8:
            quantise(model.base_model)
        return LanguageModel(model, tokenizer, description.spoken)

    @torch.inference_mode()
    def draft(
        self, state: State, prompt: Prompt, generator: torch.Generator
    ) -> tuple[Tensor, list[Utterance]]:
        """The state's embedding, which is the mean hidden state of its transcript, and utterances for its turn."""
        passages, cue = self.transcriber.passages(state), self.transcriber.cue(state.brief.role)
        keys = list(accumulate(passages))
        length = len(keys[-1]) + len(cue)
        tree, known = Tree(self.body, length + UTTERANCES * LONGEST), self.memory.recall(keys)
        for passage in known:
            tree.recall(passage.keys_and_values)
        start = len(keys[len(known) - 1]) if known else 0
        hidden = tree.read((keys[-1] + cue)[start:], along(TRUNK, start, length - start))
        for key, ids in zip(keys[len(known) :], passages[len(known) :], strict=True):
            first, stop = len(key) - len(ids), len(key)
            total = hidden[first - start : stop - start].float().sum(0)
            known.append(Passage(tree.keys_and_values(first, stop), total))
        self.memory.keep(keys, known)
        embedding = sum((one.hidden_sum for one in known), hidden[-len(cue) :].float().sum(0)) / length
        (utterances,) = self.write(tree, [Fork(length, hidden[-1], prompt)], generator)
        return embedding.cpu(), [one for one in utterances if one]

    def write(
        self, tree: Tree, forks: Sequence[Fork], generator: torch.Generator
    ) -> list[list[Utterance | None]]:
        """For each fork, its utterances. All of them grow together, one token a pass."""
        drafts = [_Draft(fork, self._banned(fork.prompt)) for fork in forks for _ in range(UTTERANCES)]
        going, hidden = list(enumerate(drafts)), torch.stack([draft.fork.hidden for draft in drafts])
        for place in range(LONGEST):
            banned = torch.stack([self._banned_next(draft) for _, draft in going])
            logits = (hidden @ self._head.T).float().cpu().masked_fill_(banned, -torch.inf)
            for (_, draft), number in zip(going, draw_words(logits, _FLOOR, generator), strict=True):
                id = self._spoken[number]
                draft.ended = id == self.transcriber.end or (not place and id in self._acts)
                if id != self.transcriber.end:
                    draft.ids.append(id)
            going = [(branch, draft) for branch, draft in going if not draft.ended]
            if not going or place == LONGEST - 1:
                break
            places = [(branch, one.fork.position, one.fork.position + place) for branch, one in going]
            hidden = tree.read([draft.ids[-1] for _, draft in going], places)
            for (_, draft), row in zip(going, hidden, strict=True):
                draft.hidden.append(row)
        made = [self._utterance(draft) for draft in drafts]
        return [made[start : start + UTTERANCES] for start in range(0, len(made), UTTERANCES)]

    def embed(self, tree: Tree, utterances: Sequence[tuple[int, Ids]]) -> list[Tensor]:
        """Of given utterances, each after its fork's position."""
        places = [
            place
            for n, (fork, ids) in enumerate(utterances)
            for place in along(TRUNK - 1 - n, fork, len(ids))
        ]
        hidden = tree.read([id for _, ids in utterances for id in ids], places).float().cpu()
        return [part.mean(0) for part in hidden.split([len(ids) for _, ids in utterances])]

    def _banned(self, prompt: Prompt) -> Tensor:
        """The tokens that none of a message's places may hold."""
        banned = self._greetings & (not prompt.may_greet) | (prompt.slots is None)
        for slot, id in self.transcriber.marks.items():
            banned[self._numbers[id]] = slot not in (prompt.slots or ())
        return banned

    def _banned_next(self, draft: _Draft) -> Tensor:
        prompt, banned = draft.fork.prompt, draft.banned.clone()
        if not draft.ids:
            for id, act in self._acts.items():
                banned[self._numbers[id]] = act not in prompt.acts
        priced = self.transcriber.marks[PRICE] in draft.ids
        may_end = priced if prompt.needs_price else bool(draft.ids) or prompt.may_be_empty
        banned[self._numbers[self.transcriber.end]] = not may_end
        return banned

    def _utterance(self, draft: _Draft) -> Utterance | None:
        if not draft.ended:
            return None
        if not draft.hidden:
            return Utterance(self._acts[draft.ids[0]] if draft.ids else "message")  # type: ignore[arg-type]
        words = tuple(self.transcriber.words(draft.ids))
        embedding = torch.stack(draft.hidden).float().mean(0).cpu()
        return Utterance("proposal" if PRICE in words else "message", words, embedding)
