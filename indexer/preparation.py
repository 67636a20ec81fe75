"""From a market's records and embeddings to what a model is fitted on: features, without reposts."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from haggler.errors import InvalidInput
from indexer.catalogue import Catalogue, build_catalogue
from indexer.encoders.encoders import Embedding, TextEncoder
from indexer.features import Features, Featuriser, fit_featuriser
from indexer.progress import Progress
from indexer.records import Record
from indexer.screening import is_wanted_post, repost_groups
from indexer.terms import extract_terms

FEWEST_LISTINGS = 5


@dataclass(frozen=True)
class Prepared:
    """`records`, `embeddings` and `features` follow the catalogue's rows."""

    featuriser: Featuriser
    catalogue: Catalogue
    records: Sequence[Record]
    embeddings: Sequence[Embedding]
    features: Sequence[Features]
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
    records, embeddings = [records[at] for at in for_sale], [embeddings[at] for at in for_sale]
    _check_enough(len(records))
    terms = [extract_terms(record.listing) for record in records]
    featuriser = fit_featuriser(terms, embeddings, encoder)
    features = list(map(featuriser, terms, embeddings))
    del terms

    groups = repost_groups(records, features).tolist()
    newest = {groups[at]: at for at in sorted(range(len(records)), key=lambda at: _age(records[at]))}
    kept = sorted(newest.values())
    _check_enough(len(kept))
    rows = {groups[at]: row for row, at in enumerate(kept)}
    aliases = [(record, rows[group]) for record, group in zip(records, groups, strict=True)]
    set_aside = {"a repost": len(records) - len(kept), 'a "wanted" post': wanted}
    records, features = [records[at] for at in kept], [features[at] for at in kept]
    catalogue = build_catalogue(records, features, aliases, currency)
    return Prepared(
        featuriser, catalogue, records, [embeddings[at] for at in kept], features, currency, set_aside
    )


def _age(record: Record) -> tuple[bool, datetime.date, datetime.date]:
    """Sorts last the one that should stand for its reposts: the newest with more than a token price."""
    return record.price > 1, record.listing.date or datetime.date.min, record.added or datetime.date.min


def _check_enough(listings: int) -> None:
    if listings < FEWEST_LISTINGS:
        raise InvalidInput(
            f"a market needs at least {FEWEST_LISTINGS} different priced listings, and there are {listings}"
        )
