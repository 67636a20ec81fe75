"""`haggler web`: runs the HTTP gateway and its page."""

from functools import partial
from typing import Any

import click

from haggler import AsyncNegotiationClient, AsyncValuationClient, NegotiationClient, ValuationClient
from haggler.server_settings import ServerSettings
from haggler_console.service_log import LogOptions, serve_until_signal, start_log
from haggler_console.service_options import (
    PORT,
    agent_client_options,
    server_options,
    trying_access,
    valuation_client_options,
)


@click.command()
@click.option("--valuation", metavar="HOST:PORT", default="localhost:50051", help="The valuation service.")
@click.option("--agent", metavar="HOST:PORT", default="localhost:50052", help="The agent.")
@click.option("--port", type=PORT, default=8000, help="0 takes any free port.")
@server_options
@valuation_client_options
@agent_client_options
def web(
    valuation: str,
    agent: str,
    port: int,
    settings: ServerSettings,
    log: LogOptions,
    access: dict[str, Any],
    agent_access: dict[str, Any],
) -> None:
    """Serve the web page and the HTTP API."""
    from haggler_console.web.app import make_app
    from haggler_console.web.server import serve_gateway

    start_log("web", log)
    with trying_access("valuation"), ValuationClient(valuation, timeout=1, **access) as valuer:
        valuer.market()
    with trying_access("agent"), NegotiationClient(agent, timeout=1, **agent_access) as negotiator:
        negotiator.sessions(item_id="any")  # the lightest call that needs the token
    app = make_app(
        partial(AsyncValuationClient, valuation, **access),
        partial(AsyncNegotiationClient, agent, **agent_access),
    )
    with serve_gateway(app, port, settings) as gateway:
        greeting = f"The gateway is listening on {gateway.address}, with its page at {gateway.url}/"
        serve_until_signal(gateway, greeting)
