"""A seller's file to a `Stock`. It is read as listings are, and then for its limits, targets and notes.

The file is private, so of its other columns only those known to describe the item can reach a buyer.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from agent import briefing
from agent.stock import Stock
from haggler import InvalidInput, NotFound
from haggler.listing import Photo, photo_bytes, to_text
from haggler.negotiation import NOTES_CHARS, Mandate
from indexer.files import ReadOptions, Row, cells
from indexer.files.headers import attribute_name, key
from indexer.files.prices import parse_price
from indexer.files.reader import ListingFile, read_files
from indexer.photos import decode_photo


def _names(text: str) -> frozenset[str]:
    return frozenset(map(key, text.split(",")))


_OWN_COLUMNS = {
    "limit": _names(
        """limit, limit price, price limit, floor, floor price, price floor, min, min price, minimum, minimum price,
        min offer, minimum offer, lowest, lowest price, reserve, reserve price, bottom line, walk away"""
    ),
    "target": _names("target, target price"),
    "notes": _names("notes, note, seller notes, owner notes, agent notes"),
}
_ABOUT_THE_ITEM = _names(
    """brand, make, manufacturer, model, trim, year, size, frame size, color, colour, material, dimensions, width,
    height, depth, length, weight, mileage, odometer, fuel, transmission, storage, capacity, memory"""
)
_GONE = _names("sold, sold out, out of stock, reserved, withdrawn")


@dataclass(frozen=True)
class StockOptions:
    """The headers of the owner's own columns, where they are not the usual ones."""

    limit: str = ""
    target: str = ""
    notes: str = ""
    tell: tuple[str, ...] = ()
    derive_limits: bool = False


def read_stock(path: Path, reading: ReadOptions, options: StockOptions) -> tuple[Stock, list[str]]:
    """The stock, and what to tell its owner. No remark or reason holds an amount, since they are logged."""
    if not path.is_file():
        raise NotFound(f"there is no stock file {path}")
    headers = _open(path, reading).columns.names
    if not headers:
        raise InvalidInput(f"{path} has no rows")
    own = {field: _own_column(field, getattr(options, field), headers, path) for field in _OWN_COLUMNS}
    if not own["limit"] and not options.derive_limits:
        raise InvalidInput(
            f"{path}: no column is known to be the limit (the headers are {', '.join(headers)[:300]}): "
            "pass --limit-column HEADER, or --derive-limits to take limits from valuations"
        )
    told = _ABOUT_THE_ITEM | {attribute_name(_named(header, headers, path)) for header in options.tell}
    reading = replace(reading, ignore=(*reading.ignore, *filter(None, own.values())), need_price=True)

    def open_with(header: str) -> ListingFile:
        """`true_price` is read as prices are, in the row's currency, and is never part of the listing."""
        return _open(path, replace(reading, columns={**reading.columns, "true_price": header}))

    file = open_with(own["limit"])
    if "id" not in file.layout.fields:
        raise InvalidInput(f"{path}: no column is known to hold each item's own id: pass --column id=HEADER")
    rows = list(file.rows())
    targets = list(open_with(own["target"]).rows()) if own["target"] else rows
    copies = Counter(row.id for row in rows)
    mandates, withheld, remarks = {}, {}, []
    for row, with_target in zip(rows, targets, strict=True):
        try:
            if row.id and copies[row.id] > 1:
                raise InvalidInput("another row has the same id")
            mandates[row.id] = mandate = _mandate(row, with_target, own, told)
            if row.listing and len(mandate.item.photos) < len(row.listing.photos):
                remarks.append(f"{row.place}: a photo cannot be read, and is left out")
        except InvalidInput as error:
            withheld[row.id] = f"{row.place}: {error}"
            remarks.append(f"{row.place} is left out: {error}")
    if not mandates:
        raise InvalidInput(f"no item is for sale; {remarks[0]}")
    if private := [header for header, name in file.layout.attributes.items() if name not in told]:
        remarks.append(f"Kept from buyers, unless named with --tell-column: {', '.join(private)[:300]}")
    return Stock(mandates, withheld), remarks


def _open(path: Path, reading: ReadOptions) -> ListingFile:
    return next(read_files([path], reading))


def _named(header: str, headers: Sequence[str], path: Path) -> str:
    for name in sorted(headers, key=lambda name: name != header):
        if key(name) == key(header):
            return name
    raise InvalidInput(f'{path}: there is no column "{header}"; the headers are {", ".join(headers)[:300]}')


def _own_column(field: str, chosen: str, headers: Sequence[str], path: Path) -> str:
    if chosen:
        return _named(chosen, headers, path)
    found = [name for name in headers if key(name.partition("(")[0]) in _OWN_COLUMNS[field]]
    if len(found) > 1:
        raise InvalidInput(
            f'{path}: both "{found[0]}" and "{found[1]}" could be the {field}: pass --{field}-column HEADER'
        )
    return found[0] if found else ""


def _mandate(row: Row, with_target: Row, own: dict[str, str], told: frozenset[str]) -> Mandate:
    if row.listing is None or row.problem:
        raise InvalidInput(row.problem)
    if not row.id:
        raise InvalidInput("it has no id")
    values = cells.flatten(row.values)
    said = {key(header): key(cells.to_line(cell)) for header, cell in values.items()}
    if row.sold_price or said.get("status") in _GONE or said.get("sold") in ("yes", "y", "true", "x"):
        raise InvalidInput("it is marked as sold or reserved")
    if said.get("role") == "buyer":
        raise InvalidInput("its role is buyer, and a stock is for selling")
    limit = _amount(row, values.get(own["limit"]), "limit")
    target = _amount(with_target, values.get(own["target"]), "target") if own["target"] else None
    item = replace(
        row.listing,
        attributes={name: text for name, text in row.listing.attributes.items() if name in told},
        photos=tuple(filter(_opens, row.listing.photos)),
    )
    notes = to_text(cells.to_text(values.get(own["notes"])), "notes", NOTES_CHARS)
    mandate = Mandate(item, "seller", limit, target, notes)
    try:
        briefing.check(mandate)
    except InvalidInput:  # its own message has the amounts
        raise InvalidInput(
            "its limit must be at most its target, and both at most its asking price"
            if target
            else "its limit is above its asking price"
        ) from None
    return mandate


def _amount(row: Row, cell: object, name: str) -> Decimal | None:
    written = parse_price(cell)
    if row.true_price is None and (written.amount or written.problem):
        raise InvalidInput(f"its {name} is not one amount above 0")
    return row.true_price


def _opens(photo: Photo) -> bool:
    try:
        decode_photo(photo_bytes(photo), 0)
    except InvalidInput:
        return False
    return True
