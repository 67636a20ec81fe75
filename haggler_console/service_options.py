"""The flags of a command that is a service, and of one that calls a service."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from haggler.errors import HagglerError, InvalidInput, NotAllowed
from haggler.server_settings import DEFAULTS, ServerSettings
from haggler_console.service_log import LogOptions
from haggler_console.tokens import make_token, read_token

_Command = Callable[..., Any]
_FILE = click.Path(path_type=Path)
PORT = click.IntRange(0, 65535)

_SERVER = (
    click.option(
        "--host",
        default=DEFAULTS.host,
        metavar="ADDRESS",
        help="Where to listen. All but loopback need a token.",
    ),
    click.option("--token", default="", help="What callers must send. Prefer HAGGLER_TOKEN or --token-file."),
    click.option("--token-file", type=_FILE, metavar="FILE", help="Holds the token. It is made if missing."),
    click.option("--tls-cert", type=_FILE, metavar="FILE", help="Serve TLS with this PEM certificate chain."),
    click.option("--tls-key", type=_FILE, metavar="FILE", help="That certificate's PEM private key."),
    click.option(
        "--max-calls",
        type=click.IntRange(1, 100_000),
        default=DEFAULTS.max_calls,
        help="How many calls may be running or waiting. More are refused at once.",
    ),
    click.option(
        "--drain-seconds",
        type=click.FloatRange(0, 3600),
        default=DEFAULTS.drain_seconds,
        help="How long calls may take to finish after SIGTERM.",
    ),
    click.option("--metrics-port", type=PORT, help="Serve Prometheus metrics on this port."),
    click.option(
        "--metrics-host", default=DEFAULTS.metrics_host, metavar="ADDRESS", help="Metrics need no token."
    ),
    click.option("--log-format", type=click.Choice(["text", "json"]), default="text"),
    click.option("--log-calls", is_flag=True, help="Log each call's method, status and duration."),
)


def server_options(command: _Command) -> _Command:
    """Adds a service's flags to a command, which receives them as two arguments, `settings` and `log`."""

    @functools.wraps(command)
    def with_settings(*args: Any, log_format: str, log_calls: bool, **kwargs: Any) -> Any:
        kwargs["token"] = _token(kwargs, "token", make=True)
        names = [field.name for field in dataclasses.fields(ServerSettings)]
        settings = ServerSettings(**{name: kwargs.pop(name) for name in names})
        return command(*args, settings=settings, log=LogOptions(log_format, log_calls), **kwargs)

    return _with(_SERVER, with_settings)


def client_options(command: _Command) -> _Command:
    """Adds --token, --tls and their kin. The command receives `access`, as in `Client(address, **access)`."""
    return _dialling(command, "", "the service")


def tls_options(command: _Command) -> _Command:
    """Only --tls and --tls-ca, for a call that needs no token."""
    return _dialling(command, "", "the service", token=False)


def valuation_client_options(command: _Command) -> _Command:
    """The same as --valuation-token and so on, for a command whose --token is its own."""
    return _dialling(command, "valuation-", "the valuation service")


def agent_client_options(command: _Command) -> _Command:
    """The same as --agent-token and so on. The command receives `agent_access`."""
    return _dialling(command, "agent-", "the agent", argument="agent_access")


@contextmanager
def trying_access(service: str) -> Iterator[None]:
    """Wraps a first call to "valuation" or "agent". One that is down may come back, but a wrong token stays wrong."""
    try:
        yield
    except NotAllowed as error:
        raise NotAllowed(
            f"{error}: pass its token with --{service}-token-file or --{service}-token"
        ) from None
    except InvalidInput as error:
        advice = str(error).replace("--tls", f"--{service}-tls").replace("--no-", f"--no-{service}-")
        raise InvalidInput(advice) from None
    except HagglerError:
        return


def _dialling(
    command: _Command, prefix: str, service: str, *, token: bool = True, argument: str = "access"
) -> _Command:
    name = prefix.replace("-", "_")

    @functools.wraps(command)
    def with_access(*args: Any, **kwargs: Any) -> Any:
        tls, authority = kwargs.pop(f"{name}tls"), kwargs.pop(f"{name}tls_ca")
        access = {
            "token": _token(kwargs, f"{name}token") if token else "",
            "tls": tls if tls is False else authority or tls,
        }
        return command(*args, **{argument: access}, **kwargs)

    token_flags = (
        click.option(f"--{prefix}token", default="", metavar="TOKEN", help=f"The token of {service}."),
        click.option(f"--{prefix}token-file", type=_FILE, metavar="FILE", help="A file that holds it."),
    )
    tls_flags = (
        click.option(
            f"--{prefix}tls/--no-{prefix}tls",
            default=None,
            help=f"Whether {service} uses TLS. To send a token to another machine, say which.",
        ),
        click.option(
            f"--{prefix}tls-ca", type=_FILE, metavar="FILE", help="Use TLS, and trust this certificate."
        ),
    )
    return _with(token_flags + tls_flags if token else tls_flags, with_access)


def _with(options: Sequence[Callable[[_Command], _Command]], command: _Command) -> _Command:
    for option in reversed(options):
        option(command)
    return command


def typed(name: str) -> bool:
    """Whether the running command's parameter was given on the command line."""
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def _token(given: dict[str, Any], name: str, *, make: bool = False) -> str:
    """A token comes before a token file, unless only the file was named on the command line."""
    token, file = given.pop(name), given.pop(f"{name}_file")
    if not file or (token and (typed(name) or not typed(f"{name}_file"))):
        return token
    if make:
        make_token(file)
    return read_token(file)
