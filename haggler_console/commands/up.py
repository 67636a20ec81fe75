"""`haggler up`: the stack of docker-compose.yml as plain processes."""

import logging
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from haggler.server_settings import DEFAULTS, ServerSettings
from haggler_console.commands.demo import SAMPLE
from haggler_console.options import device_option, market_option, qdrant_options
from haggler_console.service_log import LogOptions, start_log, stop_signal
from haggler_console.service_options import PORT, server_options
from haggler_console.supervisor import HAGGLER, Service
from indexer.store import QdrantServer

_FILE = click.Path(path_type=Path)
_EVERYWHERE = {"0.0.0.0": DEFAULTS.host, "::": "::1"}  # how to reach a service that listens on these

_log = logging.getLogger(__name__)


class _Stopped(Exception):
    """A signal came."""


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("indexing", metavar="[FILE_OR_FOLDER...]", nargs=-1, type=click.UNPROCESSED)
@market_option
@click.option("--sessions", type=_FILE, default="sessions.db", help="The agent's session file.")
@click.option("--stock", type=_FILE, metavar="FILE", help="Items to sell, with their limits and notes.")
@click.option("--backend", default="planner", help="The back end of sessions that name none.")
@click.option("--currency", default="", metavar="CODE", help="The currency of prices that do not tell it.")
@click.option("--valuation-port", type=PORT, default=50051, help="0 takes any free port.")
@click.option("--agent-port", type=PORT, default=50052, help="0 takes any free port.")
@click.option("--web-port", type=PORT, default=8000, help="0 takes any free port.")
@device_option
@qdrant_options
@server_options
@click.option("--tls-name", default="localhost", help="This machine's name in the certificate.")
@click.option("--tls-ca", type=_FILE, metavar="FILE", help="The certificate's issuer, if not a public one.")
def up(
    indexing: tuple[str, ...], settings: ServerSettings, log: LogOptions, qdrant: QdrantServer, **given: Any
) -> None:
    """Index, then run the valuation service, the agent and the web page.

    Files, and any flag not listed here, go to `haggler index`. With no file, the market is served as it is; with no
    market either, a made-up sample is. A service that dies is started again. The agent's and the gateway's
    metrics are on the two ports after --metrics-port.
    """
    start_log("up", log)
    stopped = stop_signal()
    with suppress(_Stopped), ExitStack() as stack:
        unnamed = (
            click.get_current_context().get_parameter_source("market") is click.core.ParameterSource.DEFAULT
        )
        if not indexing and unnamed and not given["market"].exists():
            _log.info(
                "There is no market here, so a sample of made-up listings is served, from a temporary folder."
            )
            given["market"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="haggler-sample-"))
            indexing = (str(SAMPLE),)
        shared = _variables(
            **{
                name: given[name] for name in ("market", "sessions", "stock", "backend", "currency", "device")
            },
            **asdict(settings),
            qdrant_url=qdrant.url,
            qdrant_api_key=qdrant.api_key,
            log_format=log.format,
            log_calls=log.calls,
        )
        if indexing:
            _index(indexing, shared, stopped)

        def run(arguments: Sequence[str], port: int, variables: dict[str, str]) -> Service:
            service = stack.enter_context(closing(Service(arguments, port, shared | variables)))
            try:
                while not service.ready(0.1):
                    _go_on(stopped, 0)
            except subprocess.CalledProcessError as error:  # it has said why
                raise click.exceptions.Exit(max(error.returncode, 1)) from None
            return service

        valuation = run(["serve"], given["valuation_port"], {})
        reach = _reaching("valuation", valuation.port, settings, given)
        agent = run(["agent"], given["agent_port"], reach | _metrics(settings, 1))
        reach |= _reaching("agent", agent.port, settings, given)
        web = run(["web"], given["web_port"], reach | _metrics(settings, 2))
        page = f"{'https' if settings.tls_cert else 'http'}://{_address(web.port, settings, given)}/"
        _log.info("Haggler is up. Open %s in a browser. Ctrl-C stops it.", page)
        while True:
            _go_on(stopped, 0.25)
            for name, service in (("valuation service", valuation), ("agent", agent), ("gateway", web)):
                if service.revive():
                    _log.warning("The %s died, and is starting again.", name)


def _go_on(stopped: Callable[[float], bool], seconds: float) -> None:
    if stopped(seconds):
        raise _Stopped


def _variables(**settings: object) -> dict[str, str]:
    """Variables rather than flags, which would show a token in the process list."""
    return {
        f"HAGGLER_{name.upper()}": "" if value is None else str(value) for name, value in settings.items()
    }


def _index(arguments: Sequence[str], variables: dict[str, str], stopped: Callable[[float], bool]) -> None:
    """In a process of its own, so that torch's memory is given back."""
    with subprocess.Popen([*HAGGLER, "index", *arguments], env=os.environ | variables) as job:
        try:
            while job.poll() is None:
                _go_on(stopped, 0.1)
        finally:
            job.terminate()
    if job.returncode:
        raise click.exceptions.Exit(max(job.returncode, 1))


def _address(port: int, settings: ServerSettings, given: dict[str, Any]) -> str:
    """Where a service is reached from within this machine."""
    host = settings.host.strip("[]")
    host = given["tls_name"] if settings.tls_cert else _EVERYWHERE.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _reaching(service: str, port: int, settings: ServerSettings, given: dict[str, Any]) -> dict[str, str]:
    """The variables with which the others call "valuation" or "agent"."""
    from haggler.health import HealthClient

    secure, address = bool(settings.tls_cert), _address(port, settings, given)
    with HealthClient(address, timeout=10, tls=secure and (given["tls_ca"] or True)) as client:
        client.check()  # or a wrong --tls-name would leave every session without a valuation
    access = {"": address, "_token": settings.token, "_tls": secure, "_tls_ca": given["tls_ca"]}
    return _variables(**{service + name: value for name, value in access.items()})


def _metrics(settings: ServerSettings, place: int) -> dict[str, str]:
    return _variables(metrics_port=settings.metrics_port and settings.metrics_port + place)
