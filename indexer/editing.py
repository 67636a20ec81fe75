"""Changes to a market's records other than adding rows. Each is made under the indexer's lock."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from haggler.errors import InvalidInput, NotFound
from haggler.money import Amount, to_amount
from indexer.records import Record, plain_link
from indexer.staging import Report

Edit = Callable[[dict[str, Record], Report], None]


def remove(names: Sequence[str], records: dict[str, Record], report: Report) -> None:
    """`names` are ids or links. If one is unknown, nothing is removed."""
    for id in set(_ids(names, records)):
        del records[id]
        report.removed += 1


def mark_sold(
    name: str, price: Amount, day: datetime.date | None, records: dict[str, Record], report: Report
) -> None:
    """With no `day`, a dated listing is sold today, and an undated one stays undated."""
    (id,) = _ids([name], records)
    item = records[id].listing
    if not (sold_price := to_amount(price, item.currency)):
        raise InvalidInput("the sold price must be above 0")
    day = day or (item.date and datetime.date.today())
    records[id] = replace(records[id], listing=replace(item, date=day), sold_price=sold_price)
    report.updated += 1


def expire(before: datetime.date, records: dict[str, Record], report: Report) -> None:
    """An undated listing is as old as the last run that indexed it."""
    old = [id for id, record in records.items() if (record.listing.date or record.added or before) < before]
    remove(old, records, report)


def exported(records: Sequence[Record], currency: str) -> Iterator[Mapping[str, object]]:
    """Rows that index again as the same listings, less their photos."""
    for record in records:
        fields = {name: value for name, value in vars(record.listing).items() if name != "photos"}
        yield {"id": record.listing.id, **fields, "currency": currency, "sold_price": record.sold_price}


def _ids(names: Sequence[str], records: Mapping[str, Record]) -> list[str]:
    by_link = {plain_link(record.listing.url): id for id, record in records.items() if record.listing.url}
    ids = [name if name in records else by_link.get(plain_link(name), "") for name in names]
    if unknown := [name for name, id in zip(names, ids, strict=True) if not id]:
        raise NotFound(
            f"the market has no listing with the id or link {unknown[0]!r}, so nothing was changed"
        )
    return ids
