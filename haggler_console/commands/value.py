"""`haggler value`: values one item or a file of them, from a market's folder or through a running service."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from haggler import Filter, InvalidInput, Listing, ValuationClient
from haggler_console.file_options import file_options
from haggler_console.options import device_option, json_option, market_option, qdrant_options
from haggler_console.service_options import client_options
from indexer.files import ReadOptions, check_writable, read_rows
from indexer.store import QdrantServer


@click.command()
@click.argument("title", required=False)
@market_option
@click.option("--valuation", metavar="HOST:PORT", help="Ask a running service, and not a market's folder.")
@click.option("--description", default="", help="The listing's text.")
@click.option("--category", default="", help="The item's category, as the market names them.")
@click.option("--condition", default="", help="The item's condition, as the market names them.")
@click.option("--attribute", multiple=True, metavar="NAME=VALUE", help="Such as odometer=36000. Repeatable.")
@click.option(
    "--photo", multiple=True, type=click.Path(path_type=Path), help="A JPEG, PNG or WebP file. Repeatable."
)
@click.option("--asking", metavar="PRICE", help="The asking price, as a plain number.")
@click.option(
    "--only",
    multiple=True,
    metavar="NAME=VALUE",
    help="Use only comparables with this category, condition or attribute. Repeatable.",
)
@click.option("--since", metavar="YYYY-MM-DD", help="Use only comparables from this day on.")
@click.option("--until", metavar="YYYY-MM-DD", help="Use only comparables up to this day.")
@click.option("--comparables", type=click.IntRange(0), default=10, help="How many of the 32 to show.")
@json_option
@click.option(
    "--file", type=click.Path(path_type=Path), metavar="ITEMS", help="Value every row of this file."
)
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="Save the file's rows with their values."
)
@file_options
@device_option
@qdrant_options
@client_options
def value(
    title: str | None, file: Path | None, out: Path | None, as_json: bool, reading: ReadOptions, **given: Any
) -> None:
    """Value an item, or a file of items."""
    if (title is None) == (file is None):
        raise InvalidInput('give either a title, as in: haggler value "Trek FX 3", or --file ITEMS')
    only = _pairs(given["only"], "--only")
    where = Filter(only.pop("category", ""), only.pop("condition", ""), given["since"], given["until"], only)
    valuer = _valuer(given["market"], given["valuation"], given["device"], given["qdrant"], given["access"])
    if file:
        from haggler_console.file_valuing import report, value_rows

        for flag in ("description", "category", "condition", "attribute", "photo", "asking"):
            if given[flag]:
                raise InvalidInput(f"--{flag} describes one item: with --file, put it in a column")
        if out:
            check_writable(out)
        with valuer as source:
            value_many = partial(source.value_many, where=None if where == Filter() else where)
            report(value_rows(read_rows([file], reading), value_many), as_json, out)
        return

    from haggler_console.valuation_view import print_valuation, to_json, valuation_fields

    if out:
        raise InvalidInput("--out saves the rows of a --file; for one item, use --json")
    item = Listing(
        title or "",
        given["description"],
        given["category"],
        given["asking"],
        currency=reading.currency,
        photos=given["photo"],
        condition=given["condition"],
        attributes=_pairs(given["attribute"], "--attribute"),
    )
    with valuer as source:
        valuation = source.value(item, where=None if where == Filter() else where)
    if as_json:
        click.echo(to_json(valuation_fields(valuation)))
    else:
        print_valuation(item, valuation, given["comparables"])


@contextmanager
def _valuer(
    market: Path, address: str | None, device: str, qdrant: QdrantServer, access: dict[str, Any]
) -> Iterator[Any]:
    """A client or an estimator: both have `value` and `value_many`."""
    if address:
        with ValuationClient(address, **access) as client:
            yield client
        return
    from indexer.encoders.runners import choose_device
    from indexer.market import MarketFolder
    from valuation_service.estimator import open_estimator

    yield open_estimator(MarketFolder(market), choose_device(device), qdrant)


def _pairs(pairs: Sequence[str], flag: str) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InvalidInput(f"{flag} takes NAME=VALUE, not {pair!r}")
    return {name.strip().lower(): text for name, _, text in (pair.partition("=") for pair in pairs)}
