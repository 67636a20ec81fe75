"""`haggler train price-negotiator`: trains the neural back end on human dialogues, and then by self-play."""

from pathlib import Path
from typing import Any

import click

from agent.training.price_negotiator.config import Config
from haggler_console.terminal import counted, out
from haggler_console.training_options import epoch_printer, training_options


@click.command("price-negotiator")
@training_options("price-negotiator")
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
    access: dict[str, Any],
) -> None:
    """Train the price-negotiator back end on DIALOGUES, a file in CoCoA's format.

    If it is stopped, the same command carries on from the last whole epoch.
    """
    from agent.backends.price_negotiator.backend import WEIGHTS_VARIABLE
    from agent.training.price_negotiator import run
    from agent.training.runner import PLOT
    from agent.training.stages import Paused
    from haggler import ValuationClient
    from haggler.dialogues import read_dialogues
    from haggler_console.progress import progress_bar

    talks = read_dialogues(dialogues)
    held_out = read_dialogues(validation) if validation else None
    config = Config(seed=seed, width=width, embeddings=embeddings, epochs=epochs, episodes=episodes)
    try:
        with ValuationClient(valuation, **access) as client, progress_bar() as progress:
            run.train(talks, held_out, client, folder, config, device, progress, epoch_printer(minutes))
    except Paused:
        out.print("Paused. Run the same command again to carry on.")
        return
    out.print(
        f"Trained on {dialogues} ({counted(len(talks), 'dialogue')}), and wrote {folder / run.MODEL} and "
        f"{folder / PLOT}.\nTo use the weights, set {WEIGHTS_VARIABLE}={folder / run.MODEL}",
        soft_wrap=True,
    )
