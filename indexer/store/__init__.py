"""Nearest-neighbour search over one generation's listings. It is derived from the record, and returns rows only."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Vectors:
    """What a listing is found by, or what is searched for. Both parts are compared by dot product."""

    dense: np.ndarray
    terms: list[int]
    weights: list[float]


@dataclass(frozen=True)
class Point:
    row: int
    vectors: Vectors
    tags: list[str]
    day: int | None


@dataclass(frozen=True)
class Conditions:
    """A point must have every tag, and a day within the bounds that are given."""

    tags: list[str]
    first_day: int | None = None
    last_day: int | None = None


class Store(Protocol):
    def search(self, query: Vectors, where: Conditions | None, limit: int) -> list[int]:
        """The `limit` nearest rows by the dense part, then as many by the sparse part. A row may come twice."""

    def close(self) -> None: ...


class StoreBuilder(Protocol):
    def __call__(self, points: Iterable[Point], count: int, dimension: int) -> Store:
        """Stores the points, and opens the result."""
