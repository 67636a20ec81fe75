"""Many continuations of one transcript in a single sequence, so that they share its keys and values.

The transcript is the trunk. A branch hangs from a fork: it sees the trunk before the fork, and itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

TRUNK = -1


@dataclass(frozen=True)
class Places:
    """For each token, its branch and its position. A branch's first position is its fork."""

    branch: Tensor
    fork: Tensor
    position: Tensor

    @staticmethod
    def of(places: Sequence[tuple[int, int, int]]) -> "Places":
        return Places(*torch.tensor(places).reshape(-1, 3).T)

    def __add__(self, later: "Places") -> "Places":
        return Places(*map(torch.cat, zip(vars(self).values(), vars(later).values(), strict=True)))

    def sees(self, others: "Places") -> Tensor:
        """[own tokens, other tokens]"""
        own = (others.branch == self.branch[:, None]) & (others.position <= self.position[:, None])
        return own | ((others.branch == TRUNK) & (others.position < self.fork[:, None]))


def along(branch: int, fork: int, count: int) -> list[tuple[int, int, int]]:
    return [(branch, fork, fork + offset) for offset in range(count)]


def attention_mask(sees: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros(sees.shape, dtype=dtype).masked_fill_(~sees, torch.finfo(dtype).min)


class _Layer(DynamicLayer):
    """Writes into room made beforehand. The stock layer copies all that it holds for each new token."""

    def __init__(self, room: int) -> None:
        super().__init__()
        self.room, self.length = room, 0
        self.held = torch.empty(0)  # [keys and values, 1, heads, room, width]

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        batch, heads, count, width = key_states.shape
        if not self.length:
            self.held = key_states.new_empty(2, batch, heads, self.room, width)
        new = slice(self.length, self.length + count)
        self.held[0, :, :, new], self.held[1, :, :, new] = key_states, value_states
        self.length += count
        return self.held[0, :, :, : self.length], self.held[1, :, :, : self.length]

    def get_seq_length(self) -> int:
        return self.length


class Tree:
    """`body` is a causal model without its head. `room` is the most tokens that it will be given."""

    def __init__(self, body: Any, room: int) -> None:
        self._body, self._places = body, Places.of([])
        self._layers = [_Layer(room) for _ in range(body.config.num_hidden_layers)]
        self._cache = Cache(layers=list(self._layers))

    def read(self, ids: Sequence[int], places: Sequence[tuple[int, int, int]]) -> Tensor:
        """The tokens' last hidden states."""
        body, new = self._body, Places.of(places)
        self._places += new
        mask = attention_mask(new.sees(self._places), body.dtype)[None, None]
        return body(
            torch.tensor([ids], device=body.device),
            cache=self._cache,
            attention_mask=mask.to(body.device),
            position_ids=new.position[None].to(body.device),
            use_cache=True,
        ).last_hidden_state[0]

    def keys_and_values(self, start: int, stop: int) -> Tensor:
        """A copy, for `recall`."""
        return torch.stack([layer.held[..., start:stop, :] for layer in self._layers])

    def recall(self, keys_and_values: Tensor) -> None:
        """Extends the trunk by a passage that another tree read at the same place."""
        self._places += Places.of(along(TRUNK, len(self._places.branch), keys_and_values.shape[-2]))
        for layer, (keys, values) in zip(self._layers, keys_and_values, strict=True):
            layer.update(keys, values)
