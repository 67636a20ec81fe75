"""`haggler evaluate valuation`: how well a market values items whose prices are known."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from haggler.errors import InvalidInput
from haggler_console.file_options import file_options
from haggler_console.options import device_option, json_option, market_option, qdrant_options
from haggler_console.terminal import err, out
from indexer.files import ReadOptions, read_rows
from indexer.store import QdrantServer

_FILE = click.Path(path_type=Path)


@click.command()
@market_option
@click.option(
    "--heldout",
    type=_FILE,
    metavar="ITEMS",
    help="Priced items that are not in the market. Without it, a fifth of the market is held out.",
)
@click.option(
    "--dialogues",
    type=_FILE,
    metavar="DIR",
    help="A folder with train.json and test.json, for the paper's Table 1.",
)
@click.option("--plots", type=_FILE, default="evaluation", metavar="DIR", help="Where to save the two plots.")
@json_option
@file_options
@device_option
@qdrant_options
def valuation(
    market: Path,
    heldout: Path | None,
    dialogues: Path | None,
    plots: Path,
    as_json: bool,
    reading: ReadOptions,
    device: str,
    qdrant: QdrantServer,
) -> None:
    """Measure a market's valuations beside simple baselines and the paper's estimators."""
    from haggler.dialogues import agreed_prices, read_dialogues
    from haggler_console.evaluation_view import print_scores, print_table_one
    from haggler_console.progress import progress_bar
    from indexer.encoders.runners import choose_device
    from indexer.market import MarketFolder
    from valuation_service.estimator import open_estimator
    from valuation_service.evaluation import trial as trials
    from valuation_service.evaluation.comparison import compare, table_one
    from valuation_service.evaluation.plots import plot_calibration, plot_predictions

    if dialogues and dialogues.is_file():
        raise InvalidInput("--dialogues takes the folder that holds train.json and test.json")
    estimator = open_estimator(MarketFolder(market), choose_device(device), qdrant)
    priced = trials.known_prices(read_rows([heldout], reading)) if heldout else None
    splits = [
        agreed_prices(read_dialogues(dialogues / name)) for name in ("train.json", "test.json") if dialogues
    ]
    plots.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        prepared = trials.load_market(MarketFolder(market), estimator, progress)
        if priced:
            trial = trials.Trial(prepared, estimator, trials.embed_cases(priced, estimator.encoders))
        else:
            trial = trials.hold_out(prepared, estimator, progress)
        comparison, table = compare(trial, progress), None
        if splits:
            training, test = (trials.embed_cases(split, estimator.encoders) for split in splits)
            table = table_one(trials.Trial(prepared, estimator, test), training, progress)

    if as_json:
        click.echo(
            json.dumps({"items": len(trial.cases), **comparison.scores(), "table_1": table}, default=asdict)
        )
    else:
        groups = comparison.categories | comparison.confidences
        out.print(
            f"{len(trial.cases):,} held-out items, against {trial.estimator.manifest.listings:,} listings."
        )
        print_scores(
            comparison.scores(),
            {"all": len(trial.cases)} | {name: among.sum() for name, among in groups.items()},
        )
        if table:
            print_table_one(
                table, len(test), estimator.manifest.currency, text_only=not prepared.catalogue.pictured.any()
            )
    plot_predictions(comparison, plots / "predicted.png")
    plot_calibration(comparison, plots / "calibration.png")
    err.print(f"\nThe plots are {plots / 'predicted.png'} and {plots / 'calibration.png'}.", soft_wrap=True)
