"""`haggler demo`: the whole product in one run, leaving nothing behind."""

import tempfile
from dataclasses import replace
from pathlib import Path

import click

from haggler import Listing, ValuationClient
from haggler_console.file_options import file_options
from haggler_console.options import device_option
from haggler_console.terminal import out
from indexer.files import ReadOptions, read_rows

SAMPLE = Path(__file__).parents[1] / "sample" / "made_up_listings.csv"
_SAMPLE_ITEM = Listing(
    "Trek FX 3, 2019", "Some normal wear. New tyres and chain.", "bike", 520, currency="USD"
)


@click.command()
@click.option(
    "--listings",
    type=click.Path(path_type=Path),
    metavar="FILE_OR_FOLDER",
    help="Your own listings, in place of the made-up sample.",
)
@file_options
@device_option
def demo(listings: Path | None, reading: ReadOptions, device: str) -> None:
    """Index a sample, value an item over gRPC, and watch two agents haggle."""
    from haggler_console.indexing import run_indexer
    from haggler_console.self_play import self_play
    from haggler_console.valuation_view import print_valuation
    from indexer.encoders.runners import choose_device
    from indexer.market import MarketFolder
    from indexer.staging import EncoderChoice
    from valuation_service.fitting.indexing import Change
    from valuation_service.server import serve_market

    chosen = choose_device(device)
    with tempfile.TemporaryDirectory(prefix="haggler-demo-") as folder:
        market = MarketFolder(Path(folder))
        _heading(f"1. Indexing {listings or 'a sample of made-up listings'}")
        rows = read_rows([listings or SAMPLE], replace(reading, need_price=True))
        run_indexer(market.path, Change(rows, encoders=EncoderChoice(device=chosen)))
        item = _SAMPLE_ITEM
        if listings:  # one of the user's own, at a middling price; it is valued from the others
            records = sorted(market.records(), key=lambda record: record.price)
            middle = records[len(records) // 2]
            item = replace(middle.listing, price=middle.listing.price or middle.price)
        with serve_market(market, 0, chosen) as (server, info), ValuationClient(server.address) as client:
            _heading(f"\n2. Valuing an item over gRPC ({server.address}, device {info.device})")
            print_valuation(item, client.value(item), shown=5)
            _heading("\n3. Two agents haggle over it")
            self_play(server.address, item)


def _heading(text: str) -> None:
    out.print(text, style="bold cyan", soft_wrap=True)
