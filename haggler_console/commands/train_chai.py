"""`haggler train chai`: fine-tunes the language model, drafts candidates, and fits the critics."""

from pathlib import Path
from typing import Any

import click

from agent.training.chai.config import Config
from haggler_console.terminal import counted, out
from haggler_console.training_options import epoch_printer, training_options


@click.command()
@training_options("chai")
@click.option(
    "--base", default=Config.base, help="A causal language model, by its name on the hub or its folder."
)
@click.option("--rank", type=click.IntRange(1, 256), default=Config.rank, help="Of the LoRA adapter.")
@click.option("--epochs", type=click.IntRange(1), default=Config.epochs, help="Of fine-tuning.")
@click.option(
    "--ablations", is_flag=True, help="Also fit a critic for each other reward, and one with no look-ahead."
)
def chai(
    dialogues: Path,
    validation: Path | None,
    valuation: str,
    folder: Path,
    seed: int,
    device: str,
    minutes: float | None,
    access: dict[str, Any],
    base: str,
    rank: int,
    epochs: int,
    ablations: bool,
) -> None:
    """Train the chai and lm back ends on DIALOGUES, a file in CoCoA's format.

    If it is stopped, the same command carries on from the last checkpoint.
    """
    from agent.backends.chai.backend import WEIGHTS_VARIABLE
    from agent.training.chai.q_learning import ABLATIONS, VARIANTS
    from agent.training.chai.run import train
    from agent.training.stages import Paused
    from haggler import ValuationClient
    from haggler.dialogues import read_dialogues
    from haggler_console.progress import progress_bar

    talks = read_dialogues(dialogues)
    held_out = read_dialogues(validation) if validation else None
    config, variants = Config(seed, base, rank, epochs), VARIANTS + ABLATIONS * ablations
    try:
        with ValuationClient(valuation, **access) as client, progress_bar() as progress:
            train(talks, held_out, client, folder, config, variants, device, progress, epoch_printer(minutes))
    except Paused:
        out.print("Paused. Run the same command again to carry on.")
        return
    out.print(
        f"Trained on {dialogues} ({counted(len(talks), 'dialogue')}), and wrote the adapter and the critics "
        f"{', '.join(one.name for one in variants)} to {folder}.\nTo use them, set {WEIGHTS_VARIABLE}={folder}",
        soft_wrap=True,
    )
