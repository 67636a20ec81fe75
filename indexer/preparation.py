"""From a market's records and embeddings to what a model is fitted on: features, without reposts."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from haggler.errors import InvalidInput
from indexer.catalogue import Catalogue, build_catalogue
from indexer.computed import Computed
from indexer.encoders.encoders import Embedding, TextEncoder
from indexer.features import Features, Featuriser, Profiles, fit_featuriser
from indexer.progress import Progress
from indexer.records import Record
from indexer.screening import is_wanted_post, repost_groups
from indexer.terms import extract_terms

FEWEST_LISTINGS = 5
MOST_STUDIED = 100_000  # listings, for the vocabulary and the regression; all the others are comparables too


@dataclass(frozen=True)
class Prepared:
    """`records`, `embeddings` and `features` follow the catalogue's rows."""

    featuriser: Featuriser
    catalogue: Catalogue
    records: Sequence[Record]
    embeddings: Sequence[Embedding]
    features: Sequence[Features]
    studied: np.ndarray  # the rows whose features are in memory; the others' are made again when asked for
    currency: str
    set_aside: dict[str, int]  # how many listings, by reason


def prepare(
    records: Sequence[Record],
    embeddings: Sequence[Embedding],
    encoder: TextEncoder,
    currency: str,
    progress: Progress,
) -> Prepared:
    progress("Reading words and numbers", 0, None)
    for_sale = [
        at for at, one in enumerate(records) if one.sold_price or not is_wanted_post(one.listing.title)
    ]
    wanted = len(records) - len(for_sale)
    records, embeddings = [records[at] for at in for_sale], Computed(embeddings.__getitem__, for_sale)
    _check_enough(len(records))
    featuriser, studied = _study(records, embeddings, encoder)

    def features(at: int) -> Features:
        return studied.get(at) or featuriser(extract_terms(records[at].listing), embeddings[at])

    profiles = Profiles.of(Computed(features, range(len(records))))
    groups = repost_groups(records, profiles).tolist()
    newest = {groups[at]: at for at in sorted(range(len(records)), key=lambda at: _age(records[at]))}
    kept = sorted(newest.values())
    _check_enough(len(kept))
    rows = {groups[at]: row for row, at in enumerate(kept)}
    aliases = [(record, rows[group]) for record, group in zip(records, groups, strict=True)]
    set_aside = {"a repost": len(records) - len(kept), 'a "wanted" post': wanted}
    kept_records = [records[at] for at in kept]
    return Prepared(
        featuriser,
        build_catalogue(kept_records, profiles.keeping(kept), aliases, currency),
        kept_records,
        Computed(embeddings.__getitem__, kept),
        Computed(features, kept),
        np.flatnonzero([at in studied for at in kept]),
        currency,
        set_aside,
    )


def _study(
    records: Sequence[Record], embeddings: Sequence[Embedding], encoder: TextEncoder
) -> tuple[Featuriser, dict[int, Features]]:
    """Fits the featuriser on listings from all through the market, and returns their features by place."""
    places = sorted(np.random.default_rng(0).permutation(len(records))[:MOST_STUDIED].tolist())
    terms, vectors = [extract_terms(records[at].listing) for at in places], [embeddings[at] for at in places]
    featuriser = fit_featuriser(terms, vectors, encoder)
    return featuriser, {at: featuriser(terms.pop(), vectors.pop()) for at in reversed(places)}


def _age(record: Record) -> tuple[bool, datetime.date, datetime.date]:
    """Sorts last the one that should stand for its reposts: the newest with more than a token price."""
    return record.price > 1, record.listing.date or datetime.date.min, record.added or datetime.date.min


def _check_enough(listings: int) -> None:
    if listings < FEWEST_LISTINGS:
        raise InvalidInput(
            f"a market needs at least {FEWEST_LISTINGS} different priced listings, and there are {listings}"
        )
