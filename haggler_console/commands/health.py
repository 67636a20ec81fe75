"""`haggler health`: asks a service whether it is serving, for health checks and scripts."""

from typing import Any

import click

from haggler_console.service_options import tls_options


@click.command()
@click.argument("address", metavar="HOST:PORT|URL")
@click.option(
    "--timeout", type=click.FloatRange(0, 3600, min_open=True), default=3.0, help="Seconds to wait."
)
@tls_options
def health(address: str, timeout: float, access: dict[str, Any]) -> None:
    """Exit with 0 if the service is serving. Name the gateway by its URL."""
    if address.startswith(("http://", "https://")):
        from haggler_console.web.health import check_gateway

        check_gateway(address, timeout, access["tls"])
    else:
        from haggler.health import HealthClient

        with HealthClient(address, timeout=timeout, **access) as client:
            client.check()
    click.echo(f"{address} is serving.")
