"""The `haggler` command: finds the subcommand, and turns an error into one line and an exit code."""

import importlib
import io
import os
import sys

import click

# The module of each name in `haggler_console.commands` defines a click command of that name.
_COMMANDS = (
    "demo",
    "index",
    "value",
    "serve",
    "market",
    "agent",
    "chat",
    "web",
    "up",
    "health",
    "arena",
    "evaluate",
    "train",
    "data",
)

_QUIET = {  # libraries that would otherwise print between Haggler's own lines
    "GRPC_VERBOSITY": "NONE",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command = getattr(importlib.import_module(f"haggler_console.commands.{cmd_name}"), cmd_name)
        _read_environment(command)
        return command


def _read_environment(command: click.Command) -> None:
    """Lets HAGGLER_SOME_FLAG stand for --some-flag."""
    for option in command.params:
        if isinstance(option, click.Option) and not option.envvar:
            option.envvar = "HAGGLER_" + max(option.opts, key=len).lstrip("-").replace("-", "_").upper()
    for subcommand in getattr(command, "commands", {}).values():
        _read_environment(subcommand)


@click.group(cls=_Commands, context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.version_option(package_name="haggler")
def haggler() -> None:
    """Values second-hand items from comparable listings, and haggles over them.

    Any flag can be set in the environment: HAGGLER_MARKET for --market.
    """


def main() -> None:
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's encoding lacks most characters
        sys.stdout.reconfigure(errors="replace")
    from haggler.errors import HagglerError  # after the above: gRPC reads its setting on import

    try:
        sys.exit(haggler(prog_name="haggler", standalone_mode=False))
    except click.Abort:
        sys.exit(130)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except HagglerError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(str(error), 1)


def _fail(message: str, code: int) -> None:
    click.echo(f"haggler: {' '.join(message.split())}", err=True)
    sys.exit(code)
