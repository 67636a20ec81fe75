"""Pre-generates 5 utterances for each turn of the dialogues, and caches every embedding (section 4.1).

The embeddings are the hidden states of that same pass, in the precision that the back end runs in. They are kept
in shards, so that a stopped run loses little.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor

from agent.backends.chai import situation
from agent.backends.chai.language import LONGEST, UTTERANCES, Fork, LanguageModel, Utterance
from agent.backends.chai.negotiator import stacked
from agent.backends.chai.tree import TRUNK, Tree, along
from agent.training.chai.episodes import kind
from agent.training.chai.fine_tuning import MOST_TOKENS, layout
from agent.training.folder import kept
from agent.training.replay import Step
from agent.training.scripts import Script
from agent.training.stages import Report

Played = tuple[Script, Sequence[Step]]

_SHARD = 100  # dialogues


def candidates(
    played: Sequence[Played], model: Callable[[], LanguageModel], folder: Path, seed: int, report: Report
) -> dict[str, Tensor]:
    """By step: the embeddings of its `state` and the utterance `said`, and its `utterances`, their `kinds`, and
    which of them were `written` to the end.
    """
    folder.mkdir(parents=True, exist_ok=True)
    shards = []
    for start in range(0, len(played), _SHARD):
        report("Drafting and embedding candidates", start, len(played))
        make = partial(_shard, played[start : start + _SHARD], model, seed + start)
        shards.append(load(kept(folder / f"{start:06}.safetensors", make)))
    return _joined(shards)


@torch.inference_mode()
def _shard(played: Sequence[Played], model: Callable[[], LanguageModel], seed: int) -> bytes:
    generator = torch.Generator().manual_seed(seed)
    return save(_joined([_dialogue(script, steps, model(), generator) for script, steps in played]))


def _dialogue(
    script: Script, steps: Sequence[Step], model: LanguageModel, generator: torch.Generator
) -> dict[str, Tensor]:
    laid = layout(script, model.transcriber)
    positions = [min(fork, MOST_TOKENS) for fork in laid.forks[: len(steps)]]  # the model can read no more
    said = {}
    for number, step in enumerate(steps):
        ids = (laid.lessons[number] or model.transcriber.utterance(script.lines[number].typed[1:]))[:-1]
        if ids and kind(step.move) in ("message", "proposal"):
            said[number] = positions[number], ids
    room = positions[-1] + sum(len(ids) for _, ids in said.values()) + len(steps) * UTTERANCES * LONGEST
    tree = Tree(model.body, room)
    hidden = tree.read(laid.trunk[: positions[-1]], along(TRUNK, 0, positions[-1]))
    forks = [
        Fork(position, hidden[position - 1], situation.prompt(step.state, step.heard))
        for position, step in zip(positions, steps, strict=True)
    ]
    drafts, width = model.write(tree, forks, generator), hidden.shape[1]
    embeddings, kinds = stacked([one or Utterance("message") for row in drafts for one in row], width)
    spoken = torch.zeros(len(steps), width)
    if said:
        spoken[list(said)] = torch.stack(model.embed(tree, list(said.values())))
    ends = torch.tensor(positions)
    return {
        "state": (hidden.float().cpu().cumsum(0)[ends - 1] / ends[:, None]).half(),
        "said": spoken.half(),
        "utterances": embeddings.view(len(steps), UTTERANCES, width).half(),
        "kinds": kinds.view(len(steps), UTTERANCES),
        "written": torch.tensor([[one is not None for one in row] for row in drafts]),
    }


def _joined(parts: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
