"""The flags that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from indexer.store import QdrantServer

market_option = click.option(
    "--market", type=click.Path(path_type=Path), default="market", metavar="DIR", help="The market's folder."
)
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="Where the encoders run. auto takes a GPU when there is one.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def qdrant_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags that reach a Qdrant server. The command receives them as one argument, `qdrant`."""

    @click.option(
        "--qdrant-url",
        default="",
        metavar="URL",
        help="A Qdrant server to hold the search index. A market remembers it.",
    )
    @click.option(
        "--qdrant-api-key",
        default="",
        metavar="KEY",
        help="That server's key. Prefer HAGGLER_QDRANT_API_KEY.",
    )
    @functools.wraps(command)
    def with_qdrant(*args: Any, qdrant_url: str, qdrant_api_key: str, **kwargs: Any) -> Any:
        return command(*args, qdrant=QdrantServer(qdrant_url, qdrant_api_key), **kwargs)

    return with_qdrant
