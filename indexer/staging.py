"""The first step of indexing: rows of files join the market's records, and what is new is embedded."""

import datetime
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from haggler.errors import InvalidInput, NotPossible
from haggler.listing import Listing
from indexer.embeddings import EmbeddingFile
from indexer.encoders import DEFAULT_PHOTO_ENCODER, DEFAULT_TEXT_ENCODER
from indexer.encoders.cache import full_name, install_encoder
from indexer.encoders.encoders import PhotoEncoder, TextEncoder
from indexer.encoders.runners import Device
from indexer.encoders.spec import EncoderSpec, Kind
from indexer.files import Row
from indexer.market import MarketFolder
from indexer.progress import Progress
from indexer.records import Identities, Record

_DEFAULTS = {"text": DEFAULT_TEXT_ENCODER, "photo": DEFAULT_PHOTO_ENCODER}


@dataclass
class Report:
    """What one run did."""

    rows: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    titles_embedded: int = 0
    photos_embedded: int = 0
    skipped: list[tuple[Row, str]] = field(default_factory=list)  # with the reason
    notes: Counter[str] = field(default_factory=Counter)  # what was lost without losing a row


@dataclass(frozen=True)
class EncoderChoice:
    """An empty name means the market's own encoder, or the default for a new market."""

    text: str = ""
    photo: str = ""
    device: Device = "cpu"


def read_new_records(rows: Iterable[Row], report: Report) -> tuple[dict[str, Record], dict[str, Row]]:
    """The rows that have a title and a price, by id; and the first row in each currency."""
    records: dict[str, Record] = {}
    origins: dict[str, Row] = {}
    currencies: dict[str, Row] = {}
    identify, today = Identities(), datetime.date.today()
    for row in rows:
        report.rows += 1
        item = row.listing
        if item is None or not (item.price or row.sold_price):
            missing = "the price is zero" if item and item.price == 0 else "there is no price"
            report.skipped.append((row, row.problem or missing))
            continue
        report.notes.update(row.notes)
        if item.currency:
            currencies.setdefault(item.currency, row)
        id = identify(item, row.sold_price)
        if id in records:
            report.skipped.append((origins[id], "a later row is the same listing"))
        origins[id] = row
        records[id] = Record(item if item.id else replace(item, id=id), row.sold_price or None, added=today)
    return records, currencies


def one_currency(found: dict[str, Row], currency: str) -> str:
    """`currency` is the market's so far."""
    places = [f"{code} ({row.place})" for code, row in found.items() if code != currency]
    if currency and places:
        raise InvalidInput(f"the market is in {currency}, but there are prices in {' and '.join(places)}")
    if len(places) > 1:
        raise InvalidInput(f"a market has one currency, but there are prices in {' and '.join(places)}")
    return currency or next(iter(found), "")


def open_text_encoder(
    market: MarketFolder, embeddings: EmbeddingFile, choice: EncoderChoice, progress: Progress
) -> TextEncoder:
    _install(market, embeddings, "text", choice.text, progress)
    return TextEncoder(market.encoder("text"), choice.device)


def embed_photos(
    market: MarketFolder,
    records: dict[str, Record],
    embeddings: EmbeddingFile,
    choice: EncoderChoice,
    report: Report,
    progress: Progress,
) -> None:
    """Replaces the records' photo files with digests. A bad photo costs the photo, not the listing."""
    photos = list(dict.fromkeys(photo for record in records.values() for photo in record.listing.photos))
    if photos or choice.photo:
        _install(market, embeddings, "photo", choice.photo, progress)
    if not photos:
        return
    encoder = PhotoEncoder(market.encoder("photo"), choice.device, threads=1)
    outcomes, report.photos_embedded = embeddings.add_photos(photos, encoder, progress)
    for outcome in outcomes.values():
        if isinstance(outcome, InvalidInput):
            report.notes[
                "a photo's file cannot be read" if str(outcome).startswith("cannot") else str(outcome)
            ] += 1
    for id, record in records.items():
        digests = tuple(
            outcome for photo in record.listing.photos if isinstance(outcome := outcomes[photo], str)
        )
        records[id] = replace(record, listing=replace(record.listing, photos=()), photos=digests)


def merge(records: dict[str, Record], new: dict[str, Record], report: Report) -> None:
    """Adds and updates by id. A listing keeps its photos when the new row has none, and a sale stays a sale."""
    _check_same_things(records, new)
    for id, record in new.items():
        if (old := records.get(id)) is None:
            report.added += 1
        else:
            record = replace(record, photos=record.photos or old.photos)
            if record.sold_price:
                record = replace(record, listing=_completed(record.listing, old.listing))
            elif old.sold_price:
                record = replace(old, added=record.added)
            if replace(record, added=old.added) == old:
                report.unchanged += 1
            else:
                report.updated += 1
        records[id] = record


def _completed(sale: Listing, advert: Listing) -> Listing:
    """A row that reports a sale seldom repeats the whole advert."""
    return Listing(**vars(advert) | {name: value for name, value in vars(sale).items() if value})


def _check_same_things(records: dict[str, Record], new: dict[str, Record]) -> None:
    """Two files that each number their rows from 1 must not overwrite each other."""

    def words(record: Record) -> set[str]:
        return set(record.listing.title.casefold().split())

    shared = [(records[id], record) for id, record in new.items() if id in records]
    unlike = [
        (old, record)
        for old, record in shared
        if 2 * len(words(old) & words(record)) < min(len(words(old)), len(words(record)))
    ]
    if len(unlike) >= 3 and len(unlike) > len(shared) / 2:
        old, record = (one.listing for one in unlike[0])
        raise InvalidInput(
            f"{len(unlike):,} rows have the id of a quite different listing in the market "
            f"(id {old.id!r} is {old.title[:40]!r} there and {record.title[:40]!r} here). "
            "If the ids only number the rows, pass --column id="
        )


def _install(
    market: MarketFolder, embeddings: EmbeddingFile, kind: Kind, name: str, progress: Progress
) -> None:
    folder = market.encoder(kind)
    if folder.exists() and name and full_name(name) != (own := EncoderSpec.load(folder).name):
        if market.exists():
            raise NotPossible(
                f"the market in {market.path} was made with the {kind} encoder {own}, not {name}: "
                "index into a new folder to change it"
            )
        embeddings.forget(kind)  # all that is here is left from a run that failed
        shutil.rmtree(folder)
    if not folder.exists():
        progress(f"Preparing the {kind} encoder", 0, None)
        install_encoder(kind, full_name(name or _DEFAULTS[kind]), folder)
