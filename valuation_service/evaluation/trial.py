"""A trial: a market, and items of known price that it does not hold."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from haggler.errors import HagglerError, InvalidInput
from haggler.listing import Listing
from indexer.embeddings import EmbeddingFile
from indexer.encoders.encoders import Embedding, Encoders
from indexer.features import Features
from indexer.files import Row
from indexer.market import MarketFolder
from indexer.preparation import Prepared, prepare
from indexer.progress import Progress
from indexer.records import Record
from indexer.store.edge import build_shard
from indexer.terms import extract_terms
from valuation_service.estimator import Estimator
from valuation_service.fitting.model import fit_model
from valuation_service.fitting.placeholders import suspicious

_HELD_OUT_SHARE = 0.2
_MOST_HELD_OUT = 2_000


@dataclass(frozen=True)
class Case:
    item: Listing
    embedding: Embedding
    price: float  # the truth


@dataclass(frozen=True)
class Trial:
    market: Prepared
    estimator: Estimator
    cases: Sequence[Case]

    def features(self, cases: Sequence[Case]) -> list[Features]:
        return [self.market.featuriser(extract_terms(case.item), case.embedding) for case in cases]


def load_market(folder: MarketFolder, estimator: Estimator, progress: Progress) -> Prepared:
    records = folder.records()
    with closing(EmbeddingFile(folder.embeddings_path)) as embeddings:
        vectors = list(embeddings.read(records))
    return prepare(records, vectors, estimator.encoders.text, estimator.manifest.currency, progress)


def embed_cases(priced: Sequence[tuple[Listing, float]], encoders: Encoders) -> list[Case]:
    cases = []
    for (item, price), embedding in zip(priced, encoders.embed([item for item, _ in priced]), strict=True):
        if isinstance(embedding, HagglerError):
            raise InvalidInput(f"{item.title[:60]!r}: {embedding}")
        cases.append(Case(item, embedding, price))
    return cases


def known_prices(rows: Iterable[Row]) -> list[tuple[Listing, float]]:
    """A row's truth is its `true_price`, else its sold price, else its asking price, which is then hidden."""
    priced = []
    for row in rows:
        if row.listing and (truth := row.true_price or row.sold_price):
            priced.append((row.listing, float(truth)))
        elif row.listing and row.listing.price:
            priced.append((replace(row.listing, price=None), float(row.listing.price)))
    if not priced:
        raise InvalidInput("no held-out row has both a title and a price")
    return priced


def hold_out(market: Prepared, estimator: Estimator, progress: Progress) -> Trial:
    """Takes the newest fifth of the listings out (a random fifth, if undated), and refits on the rest."""
    order = np.random.default_rng(0).permutation(len(market.records))
    order = order[np.argsort(-market.catalogue.day[order], kind="stable")]
    order = order[~suspicious(market.records)[order]]
    held = sorted(order[: min(max(int(_HELD_OUT_SHARE * len(order)), 1), _MOST_HELD_OUT)].tolist())
    kept = np.setdiff1d(np.arange(len(market.records)), held).tolist()
    cases = [
        Case(_unanswered(market.records[row]), market.embeddings[row], float(market.records[row].price))
        for row in held
    ]
    return _refit(
        [market.records[row] for row in kept],
        [market.embeddings[row] for row in kept],
        cases,
        estimator,
        progress,
    )


def without_photos(trial: Trial, progress: Progress) -> Trial:
    embeddings = [Embedding(embedding.title) for embedding in trial.market.embeddings]
    cases = [replace(case, embedding=Embedding(case.embedding.title)) for case in trial.cases]
    return _refit(trial.market.records, embeddings, cases, trial.estimator, progress)


def _unanswered(record: Record) -> Listing:
    return record.listing if record.sold_price else replace(record.listing, price=None)


def _refit(
    records: Sequence[Record],
    embeddings: Sequence[Embedding],
    cases: Sequence[Case],
    like: Estimator,
    progress: Progress,
) -> Trial:
    market = prepare(records, embeddings, like.encoders.text, like.manifest.currency, progress)
    with tempfile.TemporaryDirectory(prefix="haggler-trial-") as folder:
        fitted = fit_model(market, partial(build_shard, Path(folder, "shard")), progress)
    manifest = replace(like.manifest, basis=fitted.basis, listings=fitted.listings)
    return Trial(market, Estimator(manifest, fitted.model, fitted.store, like.encoders), cases)
