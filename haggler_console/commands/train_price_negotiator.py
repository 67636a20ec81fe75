"""`haggler train price-negotiator`: trains the neural back end on human dialogues, and then by self-play."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agent.training.price_negotiator.config import Config
from haggler_console.terminal import counted, out

if TYPE_CHECKING:
    from agent.training.price_negotiator.stages import Epoch


@click.command("price-negotiator")
@click.argument("dialogues", type=click.Path(path_type=Path))
@click.option(
    "--validation",
    type=click.Path(path_type=Path),
    help="Dialogues for early stopping.  [default: a tenth of the items in DIALOGUES]",
)
@click.option(
    "--valuation",
    metavar="HOST:PORT",
    default="localhost:50051",
    help="A valuation service whose market covers the dialogues' items.",
)
@click.option(
    "--out",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="price-negotiator",
    help="The folder for the weights, the loss plot and the checkpoints.",
)
@click.option(
    "--embeddings",
    default=Config.embeddings,
    help='A GloVe text file, a transformer whose token embeddings are used, or "random".',
)
@click.option(
    "--width", type=click.IntRange(8, 2048), default=Config.width, help="Of each LSTM and embedding."
)
@click.option(
    "--epochs", type=click.IntRange(1), default=Config.epochs, help="The most for the encoder and decoder."
)
@click.option("--episodes", type=click.IntRange(0), default=Config.episodes, help="Of self-play.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=Config.seed)
@click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="auto takes a GPU when there is one.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0),
    help="Pause after the epoch in which this much time runs out.  [default: no limit]",
)
def price_negotiator(
    dialogues: Path,
    validation: Path | None,
    valuation: str,
    folder: Path,
    embeddings: str,
    width: int,
    epochs: int,
    episodes: int,
    seed: int,
    device: str,
    minutes: float | None,
) -> None:
    """Train the price-negotiator back end on DIALOGUES, a file in CoCoA's format.

    If it is stopped, the same command carries on from the last whole epoch.
    """
    from agent.backends.price_negotiator.backend import WEIGHTS_VARIABLE
    from agent.training.price_negotiator import run
    from agent.training.price_negotiator.stages import Paused
    from haggler import ValuationClient
    from haggler.dialogues import read_dialogues
    from haggler_console.progress import progress_bar

    started = time.monotonic()

    def after_epoch(stage: str, history: "list[Epoch]") -> None:
        last = history[-1]
        out.print(
            f"{stage.capitalize()}, epoch {len(history)}: loss {last.training:.4f}, "
            f"on validation {last.validation:.4f}"
        )
        if minutes is not None and time.monotonic() - started >= 60 * minutes:
            raise Paused

    talks = read_dialogues(dialogues)
    held_out = read_dialogues(validation) if validation else None
    config = Config(seed=seed, width=width, embeddings=embeddings, epochs=epochs, episodes=episodes)
    try:
        with ValuationClient(valuation) as client, progress_bar() as progress:
            run.train(talks, held_out, client, folder, config, device, progress, after_epoch)
    except Paused:
        out.print("Paused. Run the same command again to carry on.")
        return
    out.print(
        f"Trained on {dialogues} ({counted(len(talks), 'dialogue')}), and wrote {folder / run.MODEL} and "
        f"{folder / run.PLOT}.\nTo use the weights, set {WEIGHTS_VARIABLE}={folder / run.MODEL}",
        soft_wrap=True,
    )
