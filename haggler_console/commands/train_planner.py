"""`haggler train planner`: fits how people haggle, for the planner's prior and the arena's human-like opponent."""

from pathlib import Path
from typing import Any

import click

from haggler_console.service_options import client_options
from haggler_console.terminal import out
from haggler_console.training_options import valuation_option


@click.command()
@click.argument("dialogues", type=click.Path(path_type=Path))
@valuation_option
@click.option(
    "--out",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="habits.json",
    help="The shipped one is agent/habits.json.",
)
@client_options
def planner(dialogues: Path, valuation: str, path: Path, access: dict[str, Any]) -> None:
    """Fit the planner's prior to DIALOGUES, a file in CoCoA's format."""
    from agent.training.habits import fit_habits
    from haggler import Valuation, ValuationClient
    from haggler.dialogues import read_dialogues

    talks = read_dialogues(dialogues)
    items = {talk.item.id: talk.item for talk in talks}
    with ValuationClient(valuation, **access) as client:
        results = zip(items, client.value_many(items.values()), strict=True)
    deal_prices = {id: result.deal_price for id, result in results if isinstance(result, Valuation)}
    path.write_text(fit_habits(talks, deal_prices))
    out.print(f"Fitted {len(talks):,} dialogues about {len(deal_prices):,} valued items, and wrote {path}.")
