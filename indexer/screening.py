"""Finds the listings that are no evidence of a price: "wanted" posts, and all but the newest of a repost.

Placeholder prices take a model to tell from cheap items, so the regression finds those.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from indexer.features import SKETCH, Profiles, sketch_similarities
from indexer.records import Record
from indexer.reposts import are_reposts
from indexer.terms import Block

_WANTED = re.compile(
    r"^\W*(?:wtb|iso:|suche|in search of|(?:i |we )?(?:want(?:ing)?|looking|would like) to buy|(?:i|we) buy|buying)\b"
    r"|^\W*wanted\b(?!\W*(?:dead or alive|poster|dvd|blu.?ray))"
    r"|(?<!most )(?<!always )(?<!ever )(?<!longer )(?<!not )(?<!much )\bwanted\s*(?:$|[-:!,/|*(]|with\b|for cash\b)"
    r"|\bwanted\b.*\b(?:paid|cash buyer|will collect|any condition|none refused)\b",
    re.IGNORECASE,
)
_BANDS = 6


def is_wanted_post(title: str) -> bool:
    return _WANTED.search(title) is not None


def repost_groups(records: Sequence[Record], profiles: Profiles) -> np.ndarray:
    """A group number for each listing. Sales are never grouped: each one happened."""
    unsold = np.array([not record.sold_price for record in records])
    adverts = np.flatnonzero(unsold & (profiles.described | profiles.pictured))
    pairs = [
        (first, second)
        for first, second in _likely_pairs(adverts, profiles)
        if _is_repost(profiles[first], profiles[second : second + 1])
    ]
    firsts, seconds = np.array(pairs, np.int64).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs)), (firsts, seconds)), shape=(len(records), len(records)))
    return connected_components(links, directed=False)[1]


def _likely_pairs(rows: np.ndarray, profiles: Profiles) -> set[tuple[int, int]]:
    """Min-hashing, so that the work grows with the listings and not with their pairs."""
    if not len(rows):
        return set()
    terms = profiles.sketch_terms[rows, SKETCH[Block.ALL_WORDS]].view(np.uint32)
    terms = np.where(terms > 0, terms, terms[:, :1])  # an empty place repeats the heaviest term
    multipliers = np.random.default_rng(0).integers(2**31, size=(_BANDS, 3), dtype=np.uint32) * 2 + 1
    pairs: set[tuple[int, int]] = set()
    for band in multipliers:
        signature = np.zeros(len(terms), np.uint64)
        for at, multiplier in enumerate(band):
            signature += (terms * multiplier).min(axis=1).astype(np.uint64) << 16 * at
        order = np.argsort(signature, kind="stable")
        for gap in (1, 2):
            alike = signature[order[gap:]] == signature[order[:-gap]]
            pairs.update(
                zip(rows[order[:-gap][alike]].tolist(), rows[order[gap:][alike]].tolist(), strict=True)
            )
    return pairs


def _is_repost(first: Profiles, second: Profiles) -> bool:
    similarities = sketch_similarities(second.sketch_terms, second.sketch_weights, first)
    return bool(are_reposts(first, second.dense, similarities, second.described)[0])
