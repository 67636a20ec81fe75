"""`haggler arena`: plays back ends against scripted opponents, beside three fixed strategies."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from haggler_console.service_options import client_options
from haggler_console.terminal import err, out

if TYPE_CHECKING:
    from agent.arena.play import Player
    from haggler.negotiation import Role


@click.command()
@click.option(
    "--backend",
    "backends",
    multiple=True,
    default=["planner", "rule"],
    help="NAME, or NAME:STANCE. Repeat for more.",
)
@click.option("--opponent", "opponents", multiple=True, help="Repeat for more.  [default: all seven]")
@click.option("--role", type=click.Choice(["seller", "buyer", "both"]), default="both")
@click.option(
    "--dialogues",
    type=click.Path(path_type=Path),
    help="Take the items from this file in CoCoA's format.  [default: made-up items]",
)
@click.option(
    "--scenarios",
    "count",
    type=click.IntRange(1, 20_000),
    default=50,
    help="Items for each role and opponent.",
)
@click.option("--valuation", metavar="HOST:PORT", help="Gives the back ends their look-ahead.")
@click.option("--blind", is_flag=True, help="Add a row NAME/blind for each back end, with no look-ahead.")
@click.option(
    "--pool", type=click.Choice(["reported", "tuning"]), default="reported", help="The opponents' settings."
)
@click.option("--seed", type=int, default=0)
@click.option(
    "--out",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="arena",
    help="The folder for the plot and the transcripts.",
)
@client_options
def arena(
    backends: tuple[str, ...],
    opponents: tuple[str, ...],
    role: "Role | str",
    dialogues: Path | None,
    count: int,
    valuation: str | None,
    blind: bool,
    pool: str,
    seed: int,
    folder: Path,
    access: dict[str, Any],
) -> None:
    """Score back ends against scripted opponents, on paired seeds."""
    from rich.progress import track

    from agent.arena import scenarios
    from agent.arena.opponents import POOLS, opponents_named
    from agent.arena.play import tournament
    from agent.arena.plot import plot
    from agent.arena.scores import Scores
    from haggler import ValuationClient
    from haggler.dialogues import read_dialogues
    from haggler_console.arena_report import print_scores, transcript_line

    kinds = opponents_named(opponents)
    roles: list[Role] = [one for one in ("seller", "buyer") if role in (one, "both")]
    players = _players(backends, blind_too=blind)
    items = (
        scenarios.from_dialogues(read_dialogues(dialogues), count, seed)
        if dialogues
        else scenarios.made_up(count, seed)
    )
    if valuation:
        with ValuationClient(valuation, **access) as client:
            items = scenarios.valued(items, client)

    folder.mkdir(parents=True, exist_ok=True)
    scores, total = Scores(len(items)), len(players) * len(roles) * len(kinds) * len(items)
    matches = tournament(players, roles, kinds, items, POOLS[pool], seed)
    with (folder / "transcripts.jsonl").open("w") as file:
        for match in track(
            matches, "Haggling", total, console=err, transient=True, disable=not err.is_terminal
        ):
            scores.add(match)
            file.write(transcript_line(match))
    for one in roles:
        print_scores(scores, list(players), one)
    plot(scores, list(players), roles, kinds, folder / "surplus.png")
    out.print(
        f"{total:,} dialogues on {len(items):,} {'' if dialogues else 'made-up '}scenarios, with 95% intervals."
    )
    out.print("Broken: rule violations. Guarded: turns that the guard changed.")
    out.print(f"Wrote {folder / 'surplus.png'} and {folder / 'transcripts.jsonl'}.", soft_wrap=True)


def _players(names: tuple[str, ...], *, blind_too: bool) -> "dict[str, Player]":
    from typing import get_args

    from agent.arena.fixed import FIXED
    from agent.arena.play import Player
    from agent.backend import Backends
    from haggler.negotiation import Stance

    installed, players = Backends(FIXED), {}
    stances: dict[str, Stance] = {stance: stance for stance in get_args(Stance)}
    stances[""] = "balanced"
    for name in names:
        kind, _, stance = name.partition(":")
        if stance not in stances:
            raise click.UsageError(
                f"there is no stance {stance!r}; choose from {', '.join(get_args(Stance))}"
            )
        players[name] = Player(installed.get(kind), stances[stance])
        if blind_too and kind not in ("rule", *FIXED):  # these never look at a valuation
            players[f"{name}/blind"] = Player(installed.get(kind), stances[stance], look_ahead=False)
    return players | {name: Player(strategy) for name, strategy in FIXED.items()}
