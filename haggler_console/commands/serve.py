"""`haggler serve`: runs the valuation service."""

from pathlib import Path

import click

from haggler.server_settings import ServerSettings
from haggler_console.options import device_option, market_option, qdrant_options
from haggler_console.service_log import LogOptions, serve_until_signal, start_log
from haggler_console.service_options import PORT, server_options
from indexer.store import QdrantServer


@click.command()
@market_option
@click.option("--port", type=PORT, default=50051, help="0 takes any free port.")
@device_option
@qdrant_options
@server_options
def serve(
    market: Path, port: int, device: str, qdrant: QdrantServer, settings: ServerSettings, log: LogOptions
) -> None:
    """Serve valuations over gRPC."""
    from indexer.encoders.runners import PRECISION, choose_device
    from indexer.market import MarketFolder
    from valuation_service.server import serve_market

    start_log("valuation", log)
    with serve_market(MarketFolder(market), port, choose_device(device), qdrant, settings) as (server, info):
        serve_until_signal(
            server,
            f"The valuation service is listening on {server.address}: {info.listings:,} listings, "
            f"generation {info.generation}, device {info.device} ({PRECISION[info.device]}).",
        )
