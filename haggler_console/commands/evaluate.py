"""`haggler evaluate`: measures a part of Haggler."""

import click

from haggler_console.commands.evaluate_reading import reading


@click.group(commands=[reading])
def evaluate() -> None:
    """Measure valuations, or how messages are read."""
