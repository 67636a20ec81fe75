"""`haggler agent`: runs the agent's gRPC server."""

from contextlib import closing, nullcontext
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from haggler import ValuationClient
from haggler.server_settings import ServerSettings
from haggler_console.file_options import file_options
from haggler_console.service_log import LogOptions, serve_until_signal, start_log
from haggler_console.service_options import PORT, server_options, trying_access, valuation_client_options
from indexer.files import ReadOptions

if TYPE_CHECKING:
    from haggler_console.live_stock import LiveStock

_NOT_FOR_STOCK = ("sold", "as_of")


@click.command()
@click.option("--valuation", metavar="HOST:PORT", default="localhost:50051", help="The valuation service.")
@click.option("--port", type=PORT, default=50052, help="0 takes any free port.")
@click.option(
    "--sessions",
    type=click.Path(path_type=Path),
    default="sessions.db",
    help="The session file. It is made if it is missing.",
)
@click.option("--backend", default="planner", help="The back end of sessions that name none.")
@click.option(
    "--idle-hours",
    type=click.FloatRange(0, min_open=True),
    default=168.0,
    help="An open session expires after this long without a turn.",
)
@click.option(
    "--valuation-timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=2.0,
    help="Seconds to wait for a valuation before going on without one.",
)
@click.option(
    "--stock",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Items to sell, with their limits and notes.",
)
@click.option("--limit-column", default="", metavar="HEADER", help="The stock's column of limits.")
@click.option("--target-column", default="", metavar="HEADER", help="Its column of prices to take at once.")
@click.option(
    "--notes-column", default="", metavar="HEADER", help="Its column of what may be told and promised."
)
@click.option(
    "--tell-column",
    multiple=True,
    metavar="HEADER",
    help="Another column that buyers may be told. Repeatable.",
)
@click.option("--derive-limits", is_flag=True, help="The stock has no limits: take them from valuations.")
@file_options
@server_options
@valuation_client_options
def agent(
    valuation: str,
    sessions: Path,
    stock: Path | None,
    reading: ReadOptions,
    settings: ServerSettings,
    log: LogOptions,
    access: dict[str, Any],
    **given: Any,
) -> None:
    """Serve the agent, which haggles as buyer or seller."""
    from agent.server import serve

    start_log("agent", log)
    if valuation:
        with trying_access("valuation"), ValuationClient(valuation, timeout=1, **access) as client:
            client.market()
    live = _live_stock(stock, reading, given) if stock else None
    with (
        closing(live) if live else nullcontext(),
        serve(
            sessions,
            valuation,
            given["port"],
            backend=given["backend"],
            idle_seconds=given["idle_hours"] * 3600,
            valuation_seconds=given["valuation_timeout"],
            stock=live,
            settings=settings,
            access=access,
        ) as server,
    ):
        greeting = f"The agent is listening on {server.address}, with its sessions in {sessions}."
        serve_until_signal(server, greeting, live.report if live else None)


def _live_stock(path: Path, reading: ReadOptions, given: dict[str, Any]) -> "LiveStock":
    from haggler_console.live_stock import LiveStock
    from haggler_console.stock_reader import StockOptions, read_stock

    headers = {name: given[f"{name}_column"] for name in ("limit", "target", "notes", "tell")}
    options = StockOptions(**headers, derive_limits=given["derive_limits"])
    return LiveStock(path, partial(read_stock, path, reading, options))


def _aim_at_stock(command: click.Command) -> None:
    """HAGGLER_COLUMN and its kin describe the listings, which the same environment may index."""
    command.params = [option for option in command.params if option.name not in _NOT_FOR_STOCK]
    for option in command.params:
        if option.name in {field.name for field in fields(ReadOptions)}:
            general = str(option.envvar)
            own = general.replace("HAGGLER_", "HAGGLER_STOCK_")
            option.envvar = [own, general] if option.name == "currency" else own


_aim_at_stock(agent)
