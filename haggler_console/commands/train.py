"""`haggler train`: makes again the weights that ship with Haggler."""

from pathlib import Path

import click

from haggler_console.commands.train_chai import chai
from haggler_console.commands.train_planner import planner
from haggler_console.commands.train_price_negotiator import price_negotiator
from haggler_console.options import market_option
from haggler_console.terminal import out


@click.group(commands=[planner, price_negotiator, chai])
def train() -> None:
    """Train a model on human dialogues."""


@train.command()
@click.argument("dialogues", type=click.Path(path_type=Path))
@market_option
@click.option(
    "--out",
    "folder",
    type=click.Path(path_type=Path),
    required=True,
    metavar="DIR",
    help="Where to save the weights.",
)
def discount(dialogues: Path, market: Path, folder: Path) -> None:
    """Train the discount net on the prices agreed in DIALOGUES, whose items the market values."""
    from haggler.dialogues import agreed_prices, read_dialogues
    from indexer.market import MarketFolder
    from valuation_service.estimator import open_estimator
    from valuation_service.fitting.discount import fit_to_dialogues

    sold = agreed_prices(read_dialogues(dialogues))
    fit_to_dialogues(open_estimator(MarketFolder(market)), sold).save(folder)
    out.print(f"Trained on the deals over {len(sold):,} items, and saved in {folder}.", soft_wrap=True)
