"""`haggler index`: files of listings to a market that is ready to serve."""

from dataclasses import replace
from pathlib import Path

import click

from haggler_console.file_options import file_options
from haggler_console.options import device_option, market_option, qdrant_options
from indexer.encoders import DEFAULT_PHOTO_ENCODER, DEFAULT_TEXT_ENCODER
from indexer.files import ReadOptions, check_writable, read_rows
from indexer.store import QdrantServer


@click.command()
@click.argument(
    "sources", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@market_option
@click.option("--dry-run", is_flag=True, help="Show how the files would be read, and change nothing.")
@click.option(
    "--skipped",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save the skipped rows, with the reasons.",
)
@file_options
@click.option(
    "--text-encoder",
    default="",
    metavar="NAME",
    help=f"A sentence-transformers model, by name or folder.  [default: {DEFAULT_TEXT_ENCODER}]",
)
@click.option(
    "--photo-encoder",
    default="",
    metavar="NAME",
    help=f"A transformers vision model, by name or folder, or a torchvision ResNet such as "
    f"resnet152.  [default: {DEFAULT_PHOTO_ENCODER}]",
)
@device_option
@qdrant_options
@click.option("--shards", type=click.IntRange(1), default=1, help="Of the collection on a Qdrant server.")
@click.option("--replicas", type=click.IntRange(1), default=1, help="Of each of those shards.")
def index(
    sources: tuple[Path, ...],
    market: Path,
    dry_run: bool,
    skipped: Path | None,
    reading: ReadOptions,
    text_encoder: str,
    photo_encoder: str,
    device: str,
    qdrant: QdrantServer,
    shards: int,
    replicas: int,
) -> None:
    """Add listings to a market, and fit its model.

    A market that exists keeps its listings: new rows are added, and rows with a known id or link update theirs.
    """
    reading = replace(reading, need_price=True)
    if skipped:
        check_writable(skipped)
    if dry_run:
        from haggler_console.dry_run import show_reading

        show_reading(sources, reading)
        return
    from haggler_console.indexing import run_indexer
    from indexer.encoders.runners import choose_device
    from indexer.staging import EncoderChoice
    from valuation_service.fitting.indexing import Change

    choice = EncoderChoice(text_encoder, photo_encoder, choose_device(device))
    run_indexer(
        market,
        Change(read_rows(sources, reading), None, choice, replace(qdrant, shards=shards, replicas=replicas)),
        skipped,
    )
