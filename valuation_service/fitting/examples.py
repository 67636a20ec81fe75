"""Training examples: listings of the market, each valued from the others just as a request would be."""

from dataclasses import dataclass, replace

import numpy as np

from haggler.listing import Listing
from indexer.encoders.encoders import Embedding
from indexer.features import Features
from indexer.preparation import Prepared
from indexer.progress import Progress
from indexer.terms import extract_terms
from valuation_service.evidence import Evidence, gather_evidence
from valuation_service.regression import Regression
from valuation_service.retrieval import Retriever

_WHOLE = 8_000  # listings as they are
_STRIPPED = 1_500  # listings with parts left out, since callers often give less than a market's files do


@dataclass(frozen=True)
class Example:
    row: int
    evidence: Evidence
    target: float  # the listing's log price, counted from the anchor
    whole: bool


def make_examples(
    market: Prepared, rows: np.ndarray, retriever: Retriever, regression: Regression, progress: Progress
) -> list[Example]:
    """The newest listings are taken: they have few later ones to peek at, as a new item has none."""
    catalogue, random = market.catalogue, np.random.default_rng(0)
    rows = random.permutation(rows)
    rows = rows[np.argsort(-catalogue.day[rows], kind="stable")][:_WHOLE]
    chosen = [(row, True) for row in rows.tolist()] + [
        (row, False) for row in random.permutation(rows)[:_STRIPPED].tolist()
    ]
    examples = []
    for number, (row, whole) in enumerate(chosen):
        if number % 100 == 0:
            progress("Finding each listing's comparables", number, len(chosen))
        item, features = market.records[row].listing, market.features[row]
        if not whole:
            item, features = _strip(market, row, random.random(3) < (0.25, 0.3, 0.4))
        query = retriever.query(item, features)
        found = retriever.find(query)
        if not len(found.rows):
            continue
        evidence = gather_evidence(
            query, replace(found, own_row=row), catalogue.sold[row], catalogue, regression
        )
        examples.append(Example(row, evidence, catalogue.log_price[row] - evidence.anchor, whole))
    return examples


def _strip(market: Prepared, row: int, keeps: np.ndarray) -> tuple[Listing, Features]:
    description, photo, category = keeps
    item, embedding = market.records[row].listing, market.embeddings[row]
    item = Listing(
        item.title,
        item.description * bool(description),
        item.category * bool(category),
        date=item.date,
        id=item.id,
    )
    return item, market.featuriser(extract_terms(item), embedding if photo else Embedding(embedding.title))
