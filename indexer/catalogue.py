"""The listings that can be comparables, as arrays with one row each, read without loading the market."""

import datetime
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np

from haggler.listing import Listing
from haggler.money import to_minor
from indexer.arrays import Arrays
from indexer.features import Profiles
from indexer.records import Record, plain_link
from indexer.terms import label


@dataclass(frozen=True)
class Catalogue(Arrays):
    log_price: np.ndarray
    sold: np.ndarray
    discount: np.ndarray  # log of sold price over asking price; NaN without both
    day: np.ndarray  # ordinals; an undated listing has the market's median, and an undated market zeros
    category: np.ndarray  # see `code`
    condition: np.ndarray
    described: np.ndarray
    pictured: np.ndarray
    dense: np.ndarray
    sketch_terms: np.ndarray
    sketch_weights: np.ndarray
    title_vectors: np.ndarray
    name_hashes: np.ndarray  # sorted; of each listing's id and link, and those of its reposts
    name_rows: np.ndarray
    card_bytes: np.ndarray  # JSON arrays, end to end
    card_starts: np.ndarray

    def __len__(self) -> int:
        return len(self.log_price)

    def cards(self, rows: np.ndarray) -> list[list[Any]]:
        """For each row: id, title, price in minor units, link, category, condition, date, first photo's digest."""
        data = self.card_bytes.data
        places = zip(self.card_starts[rows].tolist(), self.card_starts[rows + 1].tolist(), strict=True)
        return json.loads(b"[%b]" % b",".join([data[start:stop] for start, stop in places]))

    def rows_named(self, item: Listing) -> list[int]:
        """The rows that have the item's id or link."""
        rows = []
        for name in _name_hashes(item, with_link=True):
            at = self.name_hashes.searchsorted(name)
            if at < len(self.name_hashes) and self.name_hashes[at] == name:
                rows.append(int(self.name_rows[at]))
        return rows


def code(text: str) -> int:
    """A category or condition as a number; 0 for none."""
    return crc32(label(text).encode())


def build_catalogue(
    records: Sequence[Record],
    profiles: Profiles,
    aliases: Iterable[tuple[Record, int]],
    currency: str,
) -> Catalogue:
    """`aliases` pairs every record, reposts too, with the row that stands for it."""
    days = np.array(
        [record.listing.date.toordinal() if record.listing.date else 0 for record in records], np.int32
    )
    if days.any():
        days[days == 0] = np.median(days[days > 0])
    names = sorted(
        (name, row)
        for record, row in aliases
        for name in _name_hashes(record.listing, with_link=not record.sold_price)
    )
    cards = [_card(record, currency) for record in records]
    return Catalogue(
        log_price=np.log([float(record.price) for record in records]).astype(np.float32),
        sold=np.array([record.sold_price is not None for record in records]),
        discount=np.log([_share_of_asking(record) for record in records]).astype(np.float32),
        day=days,
        category=np.array([code(record.listing.category) for record in records], np.uint32),
        condition=np.array([code(record.listing.condition) for record in records], np.uint32),
        described=profiles.described,
        pictured=profiles.pictured,
        dense=profiles.dense,
        sketch_terms=profiles.sketch_terms,
        sketch_weights=profiles.sketch_weights,
        title_vectors=profiles.title_vector,
        name_hashes=np.array([name for name, _ in names], np.int64),
        name_rows=np.array([row for _, row in names], np.int32),
        card_bytes=np.frombuffer(b"".join(cards), np.uint8),
        card_starts=np.cumsum([0, *map(len, cards)]),
    )


def _share_of_asking(record: Record) -> float:
    return (
        float(record.sold_price / record.listing.price)
        if record.sold_price and record.listing.price
        else np.nan
    )


def _name_hashes(item: Listing, with_link: bool) -> list[int]:
    names = [f"id {item.id}"] if item.id else []
    if with_link and item.url:
        names.append(f"link {plain_link(item.url)}")
    return [int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True) for name in names]


def _card(record: Record, currency: str) -> bytes:
    item = record.listing
    date = item.date and datetime.date.isoformat(item.date)
    card = [
        item.id,
        item.title,
        to_minor(record.price, currency),
        item.url,
        item.category,
        item.condition,
        date,
    ]
    return json.dumps([*card, record.photos[0] if record.photos else ""], ensure_ascii=False).encode()
