"""A sequence whose entries are made when they are asked for, since a large market's would not fit in memory."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_Entry = TypeVar("_Entry")


class Computed(Sequence[_Entry]):
    """`make` applied to each of `keys`."""

    def __init__(self, make: Callable[[Any], _Entry], keys: Sequence[Any]) -> None:
        self._make, self._keys = make, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, at: Any) -> Any:
        return Computed(self._make, self._keys[at]) if isinstance(at, slice) else self._make(self._keys[at])
