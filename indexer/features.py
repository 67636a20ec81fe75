"""The one featuriser, for fitting and for serving: a listing's terms and embedding become its features.

Its `Vocabulary` is learnt from the market without looking at prices: how rare each term is, and the
directions in which the embeddings vary most.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import chain

import numpy as np

from indexer.arrays import Arrays
from indexer.encoders.encoders import Embedding, TextEncoder
from indexer.terms import BUCKET_BITS, Block, Terms

# Where each embedding lies in `Features.dense`. A market without photos has no PHOTO part.
TITLE, WORDS, PHOTO = slice(0, 192), slice(192, 320), slice(320, 512)

# A sketch holds the heaviest terms of three blocks at fixed places, so that many compare in one step.
SKETCH = {Block.TITLE_WORDS: slice(0, 32), Block.ALL_WORDS: slice(32, 96), Block.ATTRIBUTES: slice(96, 120)}
SKETCH_SIZE = 120

_BUCKET_MASK = 2**BUCKET_BITS - 1
_SAMPLE = 20_000  # listings, for the projections
_ROWS_A_MOVE = 10_000
# Words weigh more the rarer they are. Numbers and fields do not: a common year is no less telling.
_BY_RARITY = np.isin(
    np.arange(len(Block)),
    [
        Block.TITLE_WORDS,
        Block.TITLE_CHARACTERS,
        Block.ALL_WORDS,
        Block.DESCRIPTION_WORDS,
        Block.OPENING_WORDS,
    ],
)


@dataclass(frozen=True)
class Features:
    columns: np.ndarray  # each term's place in the vocabulary; 0 for a term that the market lacks
    weights: np.ndarray  # unit length within each block of words
    blocks: np.ndarray
    dense: np.ndarray
    sketch_terms: np.ndarray
    sketch_weights: np.ndarray
    title_vector: np.ndarray  # in the text encoder's own space
    described: bool
    pictured: bool
    new_price: float | None


@dataclass(frozen=True)
class Profiles:
    """The `Features` that listings are compared by, with a row for each listing."""

    dense: np.ndarray
    sketch_terms: np.ndarray
    sketch_weights: np.ndarray
    title_vector: np.ndarray
    described: np.ndarray
    pictured: np.ndarray

    @classmethod
    def of(cls, features: Sequence[Features]) -> "Profiles":
        first, count = features[0], len(features)
        arrays = {}
        for name in (field.name for field in fields(cls)):
            like = np.asarray(getattr(first, name), np.float16 if name == "title_vector" else None)
            arrays[name] = np.empty((count, *like.shape), like.dtype)
        for row, one in enumerate(features):
            for name, array in arrays.items():
                array[row] = getattr(one, name)
        return cls(**arrays)

    def __getitem__(self, rows: int | slice) -> "Profiles":
        return Profiles(*(array[rows] for array in vars(self).values()))

    def keeping(self, rows: Sequence[int]) -> "Profiles":
        """Moves these rows, which ascend, to the front: a copy would double a large market's memory."""
        for array in vars(self).values():
            for start in range(0, len(rows), _ROWS_A_MOVE):
                step = rows[start : start + _ROWS_A_MOVE]
                array[start : start + len(step)] = array[step]
        return self[: len(rows)]


@dataclass(frozen=True)
class Vocabulary(Arrays):
    buckets: np.ndarray  # those that occur in the market; column i + 1 is buckets[i]
    rarity: np.ndarray  # the inverse document frequency of each column
    token_rarity: np.ndarray  # the same, of each of the text encoder's tokens
    title_axes: np.ndarray
    word_axes: np.ndarray
    photo_axes: np.ndarray
    photo_mean: np.ndarray


class Featuriser:
    def __init__(self, vocabulary: Vocabulary, encoder: TextEncoder) -> None:
        self.vocabulary = vocabulary
        self._words = _WordPool(encoder)
        self._columns = np.zeros(2**BUCKET_BITS, np.int32)
        self._columns[vocabulary.buckets] = np.arange(1, len(vocabulary.buckets) + 1)

    def __call__(self, terms: Terms, embedding: Embedding) -> Features:
        return self.with_embedding(self.of_terms(terms), embedding)

    def of_terms(self, terms: Terms) -> Features:
        """The part that can be made while the encoders run."""
        vocabulary = self.vocabulary
        blocks, buckets = terms.keys >> BUCKET_BITS, terms.keys & _BUCKET_MASK
        columns, worded = self._columns[buckets], _BY_RARITY[blocks]
        weights = np.where(worded, (1 + np.log(terms.counts)) * vocabulary.rarity[columns], terms.counts)
        weights /= np.where(worded, np.sqrt(np.bincount(blocks, weights * weights))[blocks], 1)

        dense = np.zeros(PHOTO.stop if len(vocabulary.photo_axes) else WORDS.stop, np.float32)
        dense[WORDS] = self._words.pool(terms, vocabulary.token_rarity) @ vocabulary.word_axes
        sketch = _sketch(blocks, buckets, weights)
        return Features(
            columns,
            weights,
            blocks.astype(np.uint8),
            dense,
            *sketch,
            dense[:0],
            terms.described,
            False,
            terms.new_price,
        )

    def with_embedding(self, features: Features, embedding: Embedding) -> Features:
        vocabulary, dense = self.vocabulary, features.dense.copy()
        dense[TITLE] = embedding.title @ vocabulary.title_axes
        pictured = embedding.photo is not None and len(vocabulary.photo_axes) > 0
        if pictured:
            dense[PHOTO] = (embedding.photo - vocabulary.photo_mean) @ vocabulary.photo_axes
        return replace(features, dense=dense, title_vector=embedding.title, pictured=pictured)


def fit_featuriser(
    terms: Sequence[Terms], embeddings: Sequence[Embedding], encoder: TextEncoder
) -> Featuriser:
    words = _WordPool(encoder)
    listings_with = np.zeros(2**BUCKET_BITS, np.int32)
    for one in terms:
        listings_with[one.keys & _BUCKET_MASK] += 1
    buckets = np.flatnonzero(listings_with).astype(np.int32)

    sample = terms[:: len(terms) // _SAMPLE + 1]
    listings_with_token = np.zeros(len(encoder.word_table), np.int32)
    for one in sample:
        listings_with_token[words.tokens(one)] += 1
    token_rarity = _rarity(listings_with_token, len(sample))

    photos = [embedding.photo for embedding in embeddings if embedding.photo is not None]
    photo_sample = np.array(photos[:: len(photos) // _SAMPLE + 1], np.float32)
    photo_mean = photo_sample.mean(axis=0) if photos else photo_sample
    vocabulary = Vocabulary(
        buckets=buckets,
        rarity=_rarity(np.append(0, listings_with[buckets]), len(terms)),
        token_rarity=token_rarity,
        title_axes=_axes(np.array([one.title for one in embeddings[:: len(terms) // _SAMPLE + 1]]), TITLE),
        word_axes=_axes(np.array([words.pool(one, token_rarity) for one in sample]), WORDS),
        photo_axes=_axes(photo_sample - photo_mean, PHOTO) if photos else photo_sample,
        photo_mean=photo_mean,
    )
    return Featuriser(vocabulary, encoder)


def sketch_similarities(terms: np.ndarray, weights: np.ndarray, to: Features | Profiles) -> np.ndarray:
    """[listings, 3]: the cosine of each sketched block, between many listings and one."""
    table = np.zeros(2**16, np.float32)
    table[to.sketch_terms.astype(np.uint16)] = to.sketch_weights
    products = table.take(terms.astype(np.uint16)) * weights
    return np.add.reduceat(products, [place.start for place in SKETCH.values()], axis=1)


class _WordPool:
    """The meaning of a whole description at no cost: the mean of its words' input embeddings."""

    def __init__(self, encoder: TextEncoder) -> None:
        self._table = encoder.word_table
        self._tokens_of = lru_cache(maxsize=2**17)(encoder.tokens)

    def tokens(self, terms: Terms) -> np.ndarray:
        return np.fromiter(chain.from_iterable(map(self._tokens_of, terms.words)), np.int64)

    def pool(self, terms: Terms, rarity: np.ndarray) -> np.ndarray:
        tokens = self.tokens(terms)
        weights = rarity[tokens] / np.arange(24, 24 + len(tokens), dtype=np.float32)  # early words count more
        total = weights @ self._table[tokens].astype(np.float32)
        return total / max(float(total @ total) ** 0.5, 1e-9)


def _sketch(blocks: np.ndarray, buckets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    terms, kept = np.zeros(SKETCH_SIZE, np.int32), np.zeros(SKETCH_SIZE, np.float32)
    starts = np.searchsorted(blocks, np.arange(len(Block) + 1)).tolist()
    for block, place in SKETCH.items():
        start, stop = starts[block], starts[block + 1]
        if start < stop:
            heaviest = start + np.argsort(-weights[start:stop], kind="stable")[: place.stop - place.start]
            filled, chosen = slice(place.start, place.start + len(heaviest)), weights[heaviest]
            terms[filled], kept[filled] = buckets[heaviest], chosen / np.sqrt(chosen @ chosen)
    return terms, kept


def _rarity(listings_with: np.ndarray, listings: int) -> np.ndarray:
    return (1 + np.log((listings + 1) / (np.maximum(listings_with, 1) + 1))).astype(np.float32)


def _axes(vectors: np.ndarray, place: slice) -> np.ndarray:
    """The projection that best keeps these vectors' dot products."""
    size = place.stop - place.start
    strongest = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :size]
    return np.ascontiguousarray(np.pad(strongest, ((0, 0), (0, size - strongest.shape[1]))), np.float32)
