"""Keeps what the model made of each passage, so that a turn reads only what is new. Capped in bytes."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Passage:
    keys_and_values: Tensor
    hidden_sum: Tensor

    @property
    def bytes(self) -> int:
        return self.keys_and_values.nbytes + self.hidden_sum.nbytes


class Memory:
    """A passage is found by all the tokens up to its end. The least recently used are forgotten first."""

    def __init__(self, most_bytes: int) -> None:
        self._most, self.bytes = most_bytes, 0
        self._passages: OrderedDict[tuple[int, ...], Passage] = OrderedDict()
        self._lock = threading.Lock()

    def recall(self, keys: Sequence[tuple[int, ...]]) -> list[Passage]:
        """The passages from the first, as far as they are all held."""
        found = []
        with self._lock:
            for key in keys:
                if key not in self._passages:
                    break
                found.append(self._passages[key])
        return found

    def keep(self, keys: Sequence[tuple[int, ...]], passages: Sequence[Passage]) -> None:
        with self._lock:
            # Last to first: a passage is of no use once the one before it is forgotten.
            for key, passage in reversed(list(zip(keys, passages, strict=True))):
                if key not in self._passages:
                    self._passages[key] = passage
                    self.bytes += passage.bytes
                self._passages.move_to_end(key)
            while self.bytes > self._most:
                self.bytes -= self._passages.popitem(last=False)[1].bytes
