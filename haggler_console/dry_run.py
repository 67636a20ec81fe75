"""Shows how files would be read, without indexing them."""

import dataclasses
import statistics
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from rich.table import Table

from haggler.money import format_money
from haggler_console.terminal import out, printable
from indexer.files import ReadOptions, Row
from indexer.files.layout import Layout
from indexer.files.photos import LINKS
from indexer.files.reader import read_files

_SHOWN = 5


def show_reading(paths: Sequence[Path], options: ReadOptions) -> None:
    """For each file: its columns, its first listings, and what would be skipped. Nothing is downloaded."""
    currencies: set[str] = set()
    for file in read_files(paths, dataclasses.replace(options, download_photos=False, need_price=True)):
        rows = list(file.rows())
        usable = [row for row in rows if not _reason_to_skip(row)]
        _say(f"{file.path}: {file.table.format}", "bold")
        _show_columns(file.layout)
        _show_listings(usable[:_SHOWN])
        _say(f"{len(usable):,} of {len(rows):,} rows can be indexed.")
        _show_prices(usable)
        _show_counts("Skipped", [(why, row) for row in rows if (why := _reason_to_skip(row))])
        notes = [(note, row) for row in usable for note in row.notes]
        _show_counts("Kept", [pair for pair in notes if not (options.download_photos and pair[0] == LINKS)])
        out.print()
        currencies.update(row.listing.currency for row in usable if row.listing and row.listing.currency)
    if len(currencies) > 1:
        _say(f"A market has one currency, and these prices are in {' and '.join(sorted(currencies))}.")
    _say("Nothing was indexed. --column FIELD=HEADER and --ignore-column HEADER change what is read.")


def _say(text: str, style: str = "") -> None:
    out.print(printable(text), style=style, soft_wrap=True)


def _price(row: Row) -> Decimal | None:
    return row.sold_price or (row.listing.price if row.listing else None)


def _reason_to_skip(row: Row) -> str:
    return row.problem or ("" if _price(row) else "the price is blank")


def _show_columns(layout: Layout) -> None:
    lines = [("title", " + ".join(layout.title_parts))] if layout.title_parts else []
    lines += [(field, ", ".join(headers)) for field, headers in layout.fields.items()]
    if layout.attributes:
        lines.append(("attributes", ", ".join(layout.attributes)))
    for why in dict.fromkeys(layout.unused.values()):
        headers = [header for header, reason in layout.unused.items() if reason == why]
        lines.append(("not read", f"{', '.join(headers)} ({why})"))
    for field, headers_text in lines:
        _say(f"  {field:<12} {headers_text}")


def _show_listings(rows: Sequence[Row]) -> None:
    lines = [_cells(row) for row in rows]
    names = [name for name in (lines[0] if lines else ()) if any(line[name] for line in lines)]
    table = Table(box=None, padding=(0, 0, 0, 2))
    for name in names:
        table.add_column(
            name, no_wrap=name != "title", justify="right" if name in ("asking", "sold") else "left"
        )
    for line in lines:
        table.add_row(*(printable(line[name]) for name in names))
    out.print("", table, "", sep="\n")


def _cells(row: Row) -> dict[str, str]:
    listing = row.listing
    assert listing
    return {
        row.unit: str(row.number),
        "title": listing.title if len(listing.title) <= 60 else f"{listing.title[:59]}…",
        "asking": format_money(listing.price, listing.currency) if listing.price else "",
        "sold": format_money(row.sold_price, listing.currency) if row.sold_price else "",
        "date": str(listing.date or ""),
        "photos": str(len(listing.photos) or ""),
    }


def _show_prices(rows: Sequence[Row]) -> None:
    """A misread decimal mark shows at once in the lowest or the highest price."""
    groups: dict[tuple[str, str], list[Decimal]] = {}
    for row in rows:
        if row.listing and (price := _price(row)):
            groups.setdefault(("Sold" if row.sold_price else "Asking", row.listing.currency), []).append(
                price
            )
    for (kind, currency), prices in groups.items():
        low, middle, high = (
            format_money(pick(prices), currency) for pick in (min, statistics.median_low, max)
        )
        _say(f"{kind} prices, in {currency or 'no named currency'}: {low} to {high}, median {middle}.")


def _show_counts(verb: str, reasons: Sequence[tuple[str, Row]]) -> None:
    first = dict(reversed(reasons))
    for reason, count in Counter(reason for reason, _ in reasons).most_common():
        _say(f"{verb} {count:,}, first at {first[reason].unit} {first[reason].number}: {reason}")
