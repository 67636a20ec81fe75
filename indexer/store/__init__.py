"""Nearest-neighbour search over one generation's listings. It is derived from the record, and returns rows only."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np

GRAPH_LINKS = 16  # HNSW's m
GRAPH_BUILD_BREADTH = 64
GRAPH_SEARCH_BREADTH = 128


@dataclass(frozen=True)
class QdrantServer:
    """With no `url`, the store is Qdrant Edge."""

    url: str = ""
    api_key: str = field(default="", repr=False)
    shards: int = 1
    replicas: int = 1

    def or_at(self, url: str) -> "QdrantServer":
        """The market's own `url` applies unless another was given."""
        return replace(self, url=self.url or url)


@dataclass(frozen=True)
class Vectors:
    """What a listing is found by, or what is searched for. Both parts are compared by dot product."""

    dense: "np.ndarray"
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


class StoreBuilder(Protocol):
    def __call__(self, points: Iterable[Point], count: int, dimension: int) -> Store:
        """Stores the points, and opens the result."""
