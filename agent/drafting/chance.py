"""The random draws of the learnt back ends."""

import zlib

import torch
from torch import Tensor

from agent.state import State


def seeded(state: State) -> torch.Generator:
    """The same turn of the same session always comes out the same."""
    return torch.Generator().manual_seed(zlib.crc32(f"{state.brief.seed} {len(state.turns)}".encode()))


def draw_words(logits: Tensor, floor: float, generator: torch.Generator) -> list[int]:
    """One word for each row. A word less likely than `floor` times the likeliest is never drawn."""
    chances = logits.softmax(-1)
    chances = chances.where(chances >= floor * chances.amax(-1, keepdim=True), 0).cumsum(-1)
    points = torch.rand(len(logits), 1, generator=generator) * chances[:, -1:]
    return torch.searchsorted(chances, points, right=True).clamp_max(logits.shape[1] - 1).flatten().tolist()
