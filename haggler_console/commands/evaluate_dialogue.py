"""`haggler evaluate dialogue`: plays a back end against itself, and measures it against people."""

import json
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from haggler_console.options import json_option
from haggler_console.service_options import client_options
from haggler_console.terminal import counted, err, out, printable

if TYPE_CHECKING:
    from agent.evaluation.measures import Measures
    from agent.evaluation.transcripts import Transcript
    from haggler.negotiation import Role

PEOPLE = "people"
_ROWS = (
    ("Intent-BLEU", "{intent_bleu:.1f}"),
    ("BLEU", "{bleu:.1f}"),
    ("Sentence diversity", "{sentence_diversity:.3f}"),
    ("  of whole messages", "{message_diversity:.3f}"),
    ("Vocabulary diversity", "{vocabulary_diversity:.4f}"),
    ("Turns", "{turns:.1f}"),
    ("Deals", "{deals:.1%}"),
    ("Price inconsistency", "{price_inconsistency:.1%}"),
    ("  before the guard", "{unguarded_price_inconsistency:.1%}"),
    ("Offer inconsistency", "{offer_inconsistency:.1%}"),
    ("  before the guard", "{unguarded_offer_inconsistency:.1%}"),
    ("Turns changed by the guard", "{guarded_turns:.1%}"),
    ("Messages in stock phrases", "{stock_messages:.1%}"),
    ("Deal price over asking price", "{share_of_asking:.3f}"),
    ("Divergence from people's price", "${divergence:,.0f}"),
    ("  95% interval", "${divergence_low:,.0f}–{divergence_high:,.0f}"),
)


@click.command()
@click.argument("dialogues", type=click.Path(path_type=Path))
@click.option("--backend", "backends", multiple=True, default=["price-negotiator"], help="Repeat for more.")
@click.option("--valuation", metavar="HOST:PORT", help="Gives both sides their estimate.  [default: none]")
@click.option("--scenarios", "count", type=click.IntRange(1), help="Play a sample.  [default: all]")
@click.option(
    "--bias",
    "biased",
    type=click.Choice(["seller", "buyer"]),
    multiple=True,
    help="Move this role's estimate 20% in its own favour. Repeat for both.",
)
@click.option("--seed", type=int, default=0)
@click.option(
    "--transcripts",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write the dialogues played to this JSON Lines file.",
)
@json_option
@client_options
def dialogue(
    dialogues: Path,
    backends: tuple[str, ...],
    valuation: str | None,
    count: int | None,
    biased: "tuple[Role, ...]",
    seed: int,
    transcripts: Path | None,
    as_json: bool,
    access: dict[str, Any],
) -> None:
    """Measure back ends in self-play on the scenarios of DIALOGUES, a file in CoCoA's format."""
    from rich.progress import track

    from agent.backend import Backends
    from agent.evaluation.run import Evaluation
    from agent.evaluation.scenarios import playable, valuations
    from haggler import ValuationClient
    from haggler.dialogues import read_dialogues

    if biased and not valuation:
        raise click.UsageError("--bias moves the valuation's estimate, so it needs --valuation")
    if transcripts and (not transcripts.parent.is_dir() or transcripts.resolve() == dialogues.resolve()):
        raise click.UsageError(
            f"cannot write the transcripts to {transcripts}: name a new file in a folder that exists"
        )
    talks = playable(read_dialogues(dialogues))
    installed = Backends()
    players = {name: installed.get(name) for name in backends}
    scenarios = random.Random(seed).sample(talks, count) if count and count < len(talks) else talks
    valued = {}
    if valuation:
        with ValuationClient(valuation, **access) as client:
            valued = valuations(scenarios, client)
    evaluation = Evaluation(talks, valued, seed)
    played = {
        name: evaluation.play(
            backend, track(scenarios, name, console=err, transient=True, disable=not err.is_terminal), biased
        )
        for name, backend in players.items()
    }
    if transcripts:
        transcripts.write_text("".join(transcript_lines(played)))
    measured = {
        name: evaluation.measure(some)
        for name, some in ({PEOPLE: evaluation.people(scenarios)} | played).items()
    }
    if as_json:
        click.echo(
            json.dumps({name: asdict(one, dict_factory=_without_nan) for name, one in measured.items()})
        )
        return
    print_measures(measured)
    items = {one.item.id for one in scenarios}
    out.print(
        f"{counted(len(scenarios), 'scenario')} about {counted(len(items), 'item')}, {len(valued):,} of them valued."
    )
    if not valuation:
        out.print(
            "The back ends played without an estimate of each item's value: --valuation gives them one."
        )


def print_measures(measured: "Mapping[str, Measures]") -> None:
    from rich.table import Column, Table

    from agent.evaluation.measures import OVERALL

    table = Table("", *(Column(name, justify="right", overflow="fold") for name in measured), box=None)
    for label, form in _ROWS:
        cells = (form.format(**vars(one)) for one in measured.values())
        table.add_row(label, *("-" if "nan" in cell else cell for cell in cells))
    categories = {category for one in measured.values() for category in one.from_estimate}
    for category in sorted(categories, key=lambda name: (name != OVERALL, name)):
        gaps = (one.from_estimate.get(category) for one in measured.values())
        label = "Distance from the estimate" if category == OVERALL else f"  {printable(category)}"
        table.add_row(label, *("-" if gap is None else f"${gap:,.0f}" for gap in gaps))
    out.print(table)


def transcript_lines(played: "Mapping[str, Sequence[Transcript]]") -> list[str]:
    return [
        json.dumps(
            {
                "backend": name,
                "scenario": one.scenario.id,
                "title": one.scenario.item.title,
                "asking": one.asking,
                "price": one.price,
                "turns": list(map(asdict, one.lines)),
            }
        )
        + "\n"
        for name, some in played.items()
        for one in some
    ]


def _without_nan(fields: list[tuple[str, object]]) -> dict[str, object]:
    return {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in fields}
