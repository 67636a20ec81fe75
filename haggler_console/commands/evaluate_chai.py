"""`haggler evaluate chai`: the CHAI paper's tables of acceptance and revenue."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from haggler_console.service_options import client_options
from haggler_console.terminal import err, out

if TYPE_CHECKING:
    from agent.arena.play import Match
    from agent.arena.scores import Scores

_PAPERS_BUYERS = "rule, stingy"


@click.command()
@click.argument("dialogues", type=click.Path(path_type=Path))
@click.option(
    "--weights",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of a `haggler train chai`.  [default: the shipped weights]",
)
@click.option("--critic", "critics", multiple=True, help="Repeat for more.  [default: all in the folder]")
@click.option("--opponent", "opponents", multiple=True, help="Repeat for more.  [default: all seven]")
@click.option(
    "--scenarios", "count", type=click.IntRange(2, 20_000), default=50, help="Items for each buyer."
)
@click.option("--valuation", metavar="HOST:PORT", help="Gives the critics their look-ahead.  [default: none]")
@click.option("--seed", type=int, default=0)
@client_options
def chai(
    dialogues: Path,
    weights: Path | None,
    critics: tuple[str, ...],
    opponents: tuple[str, ...],
    count: int,
    valuation: str | None,
    seed: int,
    access: dict[str, Any],
) -> None:
    """Have each CHAI critic, and lm, sell the items of DIALOGUES, a file in CoCoA's format.

    As in the paper, a rejected offer ends the dialogue. The seller's limit is 70% of the asking price.
    """
    from dataclasses import replace

    from rich.progress import track

    from agent.arena import scenarios
    from agent.arena.opponents import POOLS, opponents_named
    from agent.arena.play import PAPER, tournament
    from agent.arena.scores import Scores
    from agent.backends.chai.backend import SHIPPED
    from agent.evaluation.chai import players
    from haggler import ValuationClient
    from haggler.dialogues import read_dialogues

    kinds, items = (
        opponents_named(opponents),
        scenarios.from_dialogues(read_dialogues(dialogues), count, seed),
    )
    if valuation:
        with ValuationClient(valuation, **access) as client:
            items = scenarios.valued(items, client)
    sellers = players(weights or SHIPPED, critics)
    played = tournament(sellers, ["seller"], kinds, items, POOLS["reported"], seed, PAPER)
    total = len(sellers) * len(kinds) * len(items)
    matches = list(track(played, "Haggling", total, console=err, transient=True, disable=not err.is_terminal))
    scores, both = Scores(len(items)), Scores(len(items))
    for match in matches:
        scores.add(match)
        if match.opponent in _PAPERS_BUYERS.split(", "):
            both.add(replace(match, opponent=_PAPERS_BUYERS))
    _print_tables(scores, both, list(sellers), kinds)
    _print_tests(scores, matches, list(sellers))
    out.print(f"{total:,} dialogues on {len(items):,} scenarios, with 95% intervals.")


def _print_tables(scores: "Scores", both: "Scores", sellers: list[str], kinds: list[str]) -> None:
    from rich.table import Table

    from agent.arena.scores import POOL
    from haggler_console.arena_report import spread

    papers = [(_PAPERS_BUYERS, both)] if set(_PAPERS_BUYERS.split(", ")) <= set(kinds) else []
    groups = [*((kind, scores) for kind in kinds), *papers, (POOL, scores)]
    table = Table("Seller", "Buyer", "Accepted", "Revenue", "Offered", "Guarded", "Broken", box=None)
    for seller in sellers:
        for kind, source in groups:
            cells = [
                spread(source.mean(name, "seller", seller, kind), 3) for name in ("deals", "price", "offered")
            ]
            if kind == POOL:
                guarded = scores.mean("overruled", "seller", seller).mean
                cells += [f"{guarded:.1%}", str(scores.violations["seller", seller])]
            table.add_row(seller, kind, *cells, style="bold" if kind == POOL else None)
    out.print(table)


def _print_tests(scores: "Scores", matches: "list[Match]", sellers: list[str]) -> None:
    from agent.evaluation.chai import BASELINE, significance

    def of(seller: str) -> "list[Match]":
        return [match for match in matches if match.player == seller]

    best = max(sellers, key=lambda name: (name != BASELINE, scores.mean("price", "seller", name).mean))
    for other in sellers:
        if other != best:
            p = significance(of(best), of(other))
            out.print(
                f"{best} against {other}: p = {p.acceptance:.2g} for acceptance, {p.revenue:.2g} for revenue."
            )
