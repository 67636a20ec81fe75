"""`haggler data`: public data sets."""

from pathlib import Path

import click

from haggler_console.terminal import out


@click.group()
def data() -> None:
    """Download public data."""


@data.command()
@click.argument("name", type=click.Choice(["craigslist"]))
@click.option(
    "--to",
    type=click.Path(path_type=Path),
    default="data",
    metavar="DIR",
    help="The data set gets a folder in here.",
)
def fetch(name: str, to: Path) -> None:
    """Download the listings and dialogues of CraigslistBargain (He et al. 2018)."""
    from haggler_console.downloads import CRAIGSLIST, fetch_all
    from haggler_console.progress import progress_bar

    with progress_bar() as progress:
        fetch_all(CRAIGSLIST, to / name, progress)
    out.print(f"Done. Next: haggler index {to / name / 'listings'} --market market", soft_wrap=True)
