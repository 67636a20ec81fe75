"""`haggler serve`: runs the valuation service."""

import logging
from pathlib import Path

import click

from haggler_console.options import device_option, market_option, qdrant_options
from haggler_console.terminal import err
from indexer.store import QdrantServer


@click.command()
@market_option
@click.option("--port", type=click.IntRange(0, 65535), default=50051, help="0 takes any free port.")
@device_option
@qdrant_options
def serve(market: Path, port: int, device: str, qdrant: QdrantServer) -> None:
    """Serve valuations over gRPC."""
    from indexer.encoders.runners import PRECISION, choose_device
    from indexer.market import MarketFolder
    from valuation_service.server import serve_market

    logging.basicConfig(format="%(message)s")
    logging.getLogger("valuation_service").setLevel(logging.INFO)
    with serve_market(MarketFolder(market), port, choose_device(device), qdrant) as (server, info):
        err.print(
            f"The valuation service is listening on {server.address}: {info.listings:,} listings, "
            f"generation {info.generation}, device {info.device} ({PRECISION[info.device]}).",
            soft_wrap=True,
        )
        server.wait_for_signal()
