"""`haggler market`: looks at a market, and changes it in ways other than adding rows."""

import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from haggler_console.options import market_option, qdrant_options
from haggler_console.terminal import counted, out, printable

if TYPE_CHECKING:
    from indexer.editing import Edit
    from indexer.store import QdrantServer


@click.group()
def market() -> None:
    """Describe or export a market; remove, expire or mark as sold its listings."""


@market.command()
@market_option
def info(market: Path) -> None:
    """Print the market's manifest."""
    from indexer.market import MarketFolder

    for name, value in vars(MarketFolder(market).manifest()).items():
        if isinstance(value, dict):
            value = ", ".join(f"{category} ({count:,})" for category, count in value.items())
        out.print(printable(f"{name.replace('_', ' '):14} {value or 'none'}"), soft_wrap=True)


@market.command()
@click.argument("file", type=click.Path(path_type=Path))
@market_option
def export(file: Path, market: Path) -> None:
    """Write every listing to FILE: .csv, .tsv, .json, .jsonl, .parquet or .xlsx."""
    from indexer.editing import exported
    from indexer.files import write_rows
    from indexer.market import MarketFolder

    records = MarketFolder(market).records()
    write_rows(file, exported(records, MarketFolder(market).manifest().currency))
    out.print(f"Wrote {counted(len(records), 'listing')} to {file}.", soft_wrap=True)


@market.command()
@click.argument("names", metavar="ID_OR_LINK...", nargs=-1, required=True)
@market_option
@qdrant_options
def remove(names: tuple[str, ...], market: Path, qdrant: "QdrantServer") -> None:
    """Remove listings."""
    from indexer import editing

    _edit(market, qdrant, partial(editing.remove, names))


@market.command()
@click.argument("name", metavar="ID_OR_LINK")
@click.argument("price")
@click.option("--on", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="The day of the sale.")
@market_option
@qdrant_options
def sold(name: str, price: str, on: datetime.datetime | None, market: Path, qdrant: "QdrantServer") -> None:
    """Record that a listing sold for PRICE."""
    from indexer import editing

    _edit(market, qdrant, partial(editing.mark_sold, name, price, on.date() if on else None))


@market.command()
@click.option("--days", type=click.IntRange(0, 100_000), required=True, help="The greatest age to keep.")
@market_option
@qdrant_options
def expire(days: int, market: Path, qdrant: "QdrantServer") -> None:
    """Remove old listings. An undated one is as old as the last run that indexed it."""
    from indexer import editing

    _edit(market, qdrant, partial(editing.expire, datetime.date.today() - datetime.timedelta(days)))


@market.command()
@market_option
@qdrant_options
def rebuild(market: Path, qdrant: "QdrantServer") -> None:
    """Make the search index and the model again, from the listings and embeddings in the market."""
    _edit(market, qdrant, lambda records, report: None)


def _edit(market: Path, qdrant: "QdrantServer", edit: "Edit") -> None:
    from haggler_console.indexing import run_indexer
    from indexer.encoders.runners import choose_device
    from indexer.staging import EncoderChoice
    from valuation_service.fitting.indexing import Change

    run_indexer(
        market, Change(edit=edit, encoders=EncoderChoice(device=choose_device("auto")), qdrant=qdrant)
    )
