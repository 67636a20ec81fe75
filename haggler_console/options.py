"""The flags that several commands share."""

from pathlib import Path

import click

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
