"""An agent that lives as long as one command, and how its conversations are printed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.text import Text

from agent.server import serve
from haggler import NegotiationClient, Reply, format_money
from haggler_console.terminal import out, printable


@contextmanager
def local_agent(
    valuation: str | None, access: Mapping[str, Any] | None = None
) -> Iterator[NegotiationClient]:
    """A client of an agent on a free port, whose sessions are thrown away afterwards.

    `access` is the valuation service's `token` and `tls`.
    """
    with (
        TemporaryDirectory(prefix="haggler-") as folder,
        serve(Path(folder) / "sessions.db", valuation, access=access) as server,
        NegotiationClient(server.address) as client,
    ):
        yield client


def print_line(speaker: str, text: str) -> None:
    out.print(Text.assemble((f"{speaker.capitalize() + ':':8}", "bold"), printable(text)), soft_wrap=True)


def print_aside(text: str) -> None:
    """Something that only the owner sees."""
    out.print(f"{'':8}({printable(text)})", style="dim", soft_wrap=True)


def print_outcome(reply: Reply) -> None:
    if reply.status == "deal" and reply.price is not None:
        terms = f" ({printable(', '.join(reply.terms))})" if reply.terms else ""
        out.print(f"Deal at {format_money(reply.price, reply.currency)}{terms}.", style="bold")
    else:
        out.print("No deal.", style="bold")
