"""The flags and the progress lines that the commands which train a back end share."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from haggler_console.service_options import client_options
from haggler_console.terminal import out

if TYPE_CHECKING:
    from agent.training.stages import Epoch

valuation_option = click.option(
    "--valuation",
    metavar="HOST:PORT",
    default="localhost:50051",
    help="A valuation service whose market covers the dialogues' items.",
)


def training_options(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`name` is the default folder."""
    options = (
        click.argument("dialogues", type=click.Path(path_type=Path)),
        click.option(
            "--validation",
            type=click.Path(path_type=Path),
            help="Dialogues to measure the losses on.  [default: a tenth of the items in DIALOGUES]",
        ),
        valuation_option,
        click.option(
            "--out",
            "folder",
            type=click.Path(file_okay=False, path_type=Path),
            default=name,
            help="The folder for the weights, the loss plot and the checkpoints.",
        ),
        click.option("--seed", type=click.IntRange(0, 2**32), default=0),
        click.option(
            "--device",
            type=click.Choice(["auto", "cpu", "cuda"]),
            default="auto",
            help="auto takes a GPU when there is one.",
        ),
        click.option(
            "--minutes",
            type=click.FloatRange(0),
            help="Pause at the first checkpoint after this much time.  [default: no limit]",
        ),
        client_options,
    )

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def epoch_printer(minutes: float | None) -> "Callable[[str, list[Epoch]], None]":
    """Prints each epoch's losses, and raises `Paused` once `minutes` have passed."""
    from agent.training.stages import Paused

    started = time.monotonic()

    def after_epoch(stage: str, history: "list[Epoch]") -> None:
        last = history[-1]
        out.print(
            f"{stage.capitalize()}, epoch {len(history)}: loss {last.training:.4f}, "
            f"on validation {last.validation:.4f}"
        )
        if minutes is not None and time.monotonic() - started >= 60 * minutes:
            raise Paused

    return after_epoch
