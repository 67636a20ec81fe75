"""Finds an item's comparables: the store proposes candidates, and a finer similarity ranks them.

The item itself and its reposts are set apart, never returned.
"""

import datetime
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from haggler.listing import Listing, to_date
from haggler.valuation import Filter
from indexer.catalogue import Catalogue, code
from indexer.features import PHOTO, SKETCH, TITLE, WORDS, Features, sketch_similarities
from indexer.records import Record
from indexer.reposts import are_reposts
from indexer.store import Conditions, Point, Store, Vectors
from indexer.terms import Block, label

COMPARABLES = 32

# The ways in which two listings can be alike, and what each counts for in the ranking.
LIKENESS = {
    "title meaning": 0.35,
    "text meaning": 0.15,
    "photo": 0.3,
    "title words": 0.15,
    "all words": 0.5,
    "attributes": 0.08,
    "category": 0.15,
    "condition": 0.03,
    "recency": 0.08,
}
_WEIGHTS = np.array(list(LIKENESS.values()), np.float32)
_RECENCY_DAYS = 365
_QUERY_TERMS = 16  # the heaviest; more cost time and find nothing better
_STORED_TERMS = 40
_CATEGORY_SIZE = 15
_CROWDED = 20_000  # listings. More are then nearly as alike as the best, so the store must propose more


@dataclass(frozen=True)
class Query:
    """An item in the market's terms. A category or condition that the market lacks counts as none."""

    item: Listing
    features: Features
    category: int
    condition: int
    day: int


@dataclass(frozen=True)
class Found:
    rows: np.ndarray  # the most similar first
    similarity: np.ndarray
    likeness: np.ndarray  # [rows, LIKENESS]
    own_row: int | None  # where the market holds the item itself, or a repost of it


class Retriever:
    def __init__(self, catalogue: Catalogue, store: Store) -> None:
        self._catalogue = catalogue
        self._store = store
        self._categories = set(np.unique(catalogue.category).tolist())
        self._conditions = set(np.unique(catalogue.condition).tolist())
        self._first_day, self._last_day = int(catalogue.day.min()), int(catalogue.day.max())

    def query(self, item: Listing, features: Features, where: Filter | None = None) -> Query:
        category, condition = code(item.category), code(item.condition)
        date = item.date or (where and to_date(where.until)) or datetime.date.max
        return Query(
            item,
            features,
            category if category in self._categories else 0,
            condition if condition in self._conditions else 0,
            min(max(date.toordinal(), self._first_day), self._last_day),
        )

    def find(self, query: Query, where: Filter | None = None, count: int = COMPARABLES) -> Found:
        catalogue, vectors = self._catalogue, _search_vectors(query)
        breadth = 3 * count if len(catalogue) > _CROWDED else count + count // 2
        named = catalogue.rows_named(query.item)
        unfiltered = self._store.search(vectors, None, breadth)  # finds the item itself, whatever the filter
        allowed = self._store.search(vectors, _conditions(where), breadth) if where else unfiltered
        rows = np.array(sorted({*named, *unfiltered, *allowed}), np.int64)

        dense = catalogue.dense[rows]
        sketched = sketch_similarities(
            catalogue.sketch_terms[rows], catalogue.sketch_weights[rows], query.features
        )
        own = are_reposts(query.features, dense, sketched, catalogue.described[rows]) & ~catalogue.sold[rows]
        wanted = np.isin(rows, allowed) if where else np.ones(len(rows), bool)
        own_row = None
        for row in named:
            at = rows.searchsorted(row)
            wanted[at] = row in allowed
            if sketched[at, 0] > 0.2:  # two files may use one id for different things
                own[at], own_row = True, row
        if own_row is None and own.any():
            own_row = int(rows[np.argmax(own * sketched[:, 1])])

        likeness, most = self._likeness(query, rows, dense, sketched)
        similarity = likeness @ _WEIGHTS / most
        best = np.argsort(-similarity, kind="stable")
        best = best[(wanted & ~own)[best]][:count]
        return Found(rows[best], similarity[best], likeness[best], own_row)

    def _likeness(
        self, query: Query, rows: np.ndarray, dense: np.ndarray, sketched: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """[rows, LIKENESS], and the score of a listing that is alike in every way known of the item."""
        catalogue, features = self._catalogue, query.features
        likeness = np.zeros((len(rows), len(LIKENESS)), np.float32)
        for column, part in enumerate((TITLE, WORDS, PHOTO) if features.pictured else (TITLE, WORDS)):
            likeness[:, column] = dense[:, part] @ features.dense[part]
        likeness[:, 3:6] = sketched
        if query.category:
            likeness[:, 6] = catalogue.category[rows] == query.category
        if query.condition:
            likeness[:, 7] = catalogue.condition[rows] == query.condition
        if query.day:
            likeness[:, 8] = np.exp(-np.abs(catalogue.day[rows] - query.day) / _RECENCY_DAYS)
        known = [
            1,
            1,
            features.pictured,
            1,
            1,
            sketched[:, 2].any(),
            query.category,
            query.condition,
            query.day,
        ]
        return likeness, sum(weight for weight, has in zip(LIKENESS.values(), known, strict=True) if has)


def store_point(row: int, record: Record, catalogue: Catalogue, last_day: int) -> Point:
    item = record.listing
    recency = np.exp((catalogue.day[row] - last_day) / _RECENCY_DAYS)
    dense = np.concatenate([catalogue.dense[row], _direction(int(catalogue.category[row])), [recency / 3]])
    terms = _heaviest_words(catalogue.sketch_terms[row], catalogue.sketch_weights[row], _STORED_TERMS)
    tags = _tags(Filter(item.category, item.condition, attributes=item.attributes))
    return Point(row, Vectors(dense, *terms), tags, item.date.toordinal() if item.date else None)


def store_dimension(catalogue: Catalogue) -> int:
    return catalogue.dense.shape[1] + _CATEGORY_SIZE + 1


def _search_vectors(query: Query) -> Vectors:
    """Scaled so that a dot product with a stored vector is the dense part of the ranking."""
    features = query.features
    recency = 3 * LIKENESS["recency"] if query.day else 0
    dense = np.concatenate([features.dense, _direction(query.category) * 4 * LIKENESS["category"], [recency]])
    dense[TITLE] *= LIKENESS["title meaning"]
    dense[WORDS] *= LIKENESS["text meaning"]
    dense[PHOTO.start : len(features.dense)] *= LIKENESS["photo"]
    return Vectors(dense, *_heaviest_words(features.sketch_terms, features.sketch_weights, _QUERY_TERMS))


def _heaviest_words(terms: np.ndarray, weights: np.ndarray, count: int) -> tuple[list[int], list[float]]:
    place = SKETCH[Block.ALL_WORDS]
    pairs = zip(terms[place][:count].tolist(), weights[place][:count].tolist(), strict=True)
    heaviest = sorted(pair for pair in pairs if pair[1])
    return [term for term, _ in heaviest], [weight for _, weight in heaviest]


@lru_cache(maxsize=4096)
def _direction(category: int) -> np.ndarray:
    """The code's bits as a vector of length 1/2, nearly at right angles to that of any other category."""
    signs = (category >> np.arange(_CATEGORY_SIZE) & 1) - 0.5
    return signs / _CATEGORY_SIZE**0.5 * bool(category)


def _tags(where: Filter) -> list[str]:
    fields = {"category": where.category, "condition": where.condition}
    attributes = {f"attribute {label(name)}": value for name, value in where.attributes.items()}
    return [f"{name}\n{label(str(value))}" for name, value in (fields | attributes).items() if value]


def _conditions(where: Filter) -> Conditions:
    since, until = to_date(where.since), to_date(where.until)
    return Conditions(
        _tags(where), since.toordinal() if since else None, until.toordinal() if until else None
    )
