"""`haggler evaluate`: measures a part of Haggler."""

import click

from haggler_console.commands.evaluate_chai import chai
from haggler_console.commands.evaluate_dialogue import dialogue
from haggler_console.commands.evaluate_reading import reading
from haggler_console.commands.evaluate_valuation import valuation


@click.group(commands=[valuation, dialogue, chai, reading])
def evaluate() -> None:
    """Measure valuations, dialogues, or how messages are read."""
