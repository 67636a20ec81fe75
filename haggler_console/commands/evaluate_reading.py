"""`haggler evaluate reading`: how often the agent reads the price that a data set's labels give."""

from pathlib import Path

import click

from haggler_console.terminal import out, printable


@click.command()
@click.argument("dialogues", type=click.Path(path_type=Path))
@click.option(
    "--disagreements", is_flag=True, help="Print each message on which the reader and the label differ."
)
def reading(dialogues: Path, disagreements: bool) -> None:
    """Measure the price reader on DIALOGUES, a labelled file in CoCoA's format."""
    from rich.table import Table

    from agent.training.reading import NO_NUMBER, TRUSTED, UNCONFIRMED, judge
    from haggler.dialogues import read_dialogues

    judged = judge(read_dialogues(dialogues))
    rows: dict[str, tuple[str, ...]] = {group: (group,) for group in TRUSTED}
    rows["all trusted"] = TRUSTED
    rows["all trusted that hold a number"] = tuple(group for group in TRUSTED if group != NO_NUMBER)
    rows[f"untrusted: {UNCONFIRMED}"] = (UNCONFIRMED,)
    table = Table("Messages", "Count", "Agree", box=None)
    for name, groups in rows.items():
        agreed = [one.agrees for one in judged if one.group in groups]
        table.add_row(name, f"{len(agreed):,}", f"{sum(agreed) / len(agreed):.1%}" if agreed else "")
    out.print(table)
    for group in (*TRUSTED, UNCONFIRMED) if disagreements else ():
        out.print(f"\n{group}", style="bold")
        for one in judged:
            if one.group == group and not one.agrees:
                out.print(f"label {one.label}, heard {one.heard}: {printable(one.text)}", soft_wrap=True)
