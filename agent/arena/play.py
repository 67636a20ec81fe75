"""Plays one back end against one opponent, through the same reader and guard as a live session."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from statistics import fmean

from agent import turns
from agent.arena.audit import violations
from agent.arena.opponents import OPPONENTS, Action, Opponent, Settings
from agent.arena.scenarios import Scenario
from agent.backend import Backend
from agent.state import Brief, State
from haggler.money import to_amount
from haggler.negotiation import Message, Role, Stance, Turn, opposite

_MOST_TURNS = 50
_WORDS = {
    "counter": ("How about {}?", "I could do {}.", "Would {} work?", "Let's say {}."),
    "final": ("{} is my final offer.", "The best I can do is {}."),
    "accept": ("Deal.", "Sounds good.", "OK, that works for me."),
    "quit": ("I'll pass, thanks.",),
}


@dataclass(frozen=True)
class Rules:
    """`limits` are the ranges of the player's own, as shares of the asking price."""

    limits: Mapping[Role, tuple[float, float]]
    rejection_ends: bool


LIVE = Rules({"seller": (0.6, 0.8), "buyer": (0.8, 1.0)}, rejection_ends=False)
PAPER = Rules({"seller": (0.7, 0.7), "buyer": (1.0, 1.0)}, rejection_ends=True)


@dataclass(frozen=True)
class Player:
    backend: Backend
    stance: Stance = "balanced"
    look_ahead: bool = True


@dataclass(frozen=True)
class Match:
    """Prices are shares of the asking price. `surplus` is None when no deal was possible."""

    player: str
    role: Role
    opponent: str
    scenario: int
    title: str
    limit: float
    their_limit: float
    price: float | None
    surplus: float | None
    offered: float | None  # the mean of the prices that the player named
    violations: int
    turns: tuple[Turn, ...]


def tournament(
    players: Mapping[str, Player],
    roles: Sequence[Role],
    opponents: Sequence[str],
    scenarios: Sequence[Scenario],
    settings: Settings,
    seed: int,
    rules: Rules = LIVE,
) -> Iterator[Match]:
    """Every player meets the same opponents, with the same limits and the same luck."""
    for role in roles:
        for kind in opponents:
            for number, scenario in enumerate(scenarios):
                for name, player in players.items():
                    chance = random.Random(f"{seed} {role} {kind} {number}")
                    brief = _brief(role, scenario, player, rules, chance)
                    opponent = OPPONENTS[kind](opposite(role), scenario, settings, chance)
                    yield _scored(_play(brief, player.backend, opponent, rules), opponent, name, kind, number)


def _brief(role: Role, scenario: Scenario, player: Player, rules: Rules, chance: random.Random) -> Brief:
    item = scenario.item
    limit = to_amount(
        round(
            float(item.price or 0) * chance.uniform(*rules.limits[role]), 0 if (item.price or 0) >= 20 else 2
        ),
        item.currency,
    )
    valuation = scenario.valuation if player.look_ahead else None
    return Brief(item, role, limit, stance=player.stance, seed=chance.getrandbits(31), valuation=valuation)


def _play(brief: Brief, backend: Backend, opponent: Opponent, rules: Rules) -> State:
    state, wording = State.of(brief), random.Random(brief.seed)
    action = Action("counter", opponent.first)
    if brief.role == "buyer":  # the buyer always names the first price
        state = state.after(turns.respond(state, None, backend))
    while state.status == "open" and len(state.turns) < _MOST_TURNS:
        if state.turns and state.turns[-1].overruled == turns.CRASHED:
            break
        if state.turns and state.own is not None:
            action = opponent.answer(
                brief.sign * float(state.own / brief.scale), formal=state.turns[-1].act == "offer"
            )
            last = state.turns[-1].act
            if rules.rejection_ends and (last == "reject" or (last == "offer" and action.kind != "accept")):
                break
        state, _ = turns.exchange(state, _message(action, state, wording), backend)
    crashed = any(turn.overruled == turns.CRASHED for turn in state.turns)
    return replace(state, status="no_deal") if crashed else state


def _message(action: Action, state: State, wording: random.Random) -> Message:
    brief = state.brief
    unit = 1 if brief.scale >= 50 else Decimal("0.01")
    price = (
        abs(math.floor(action.price * float(brief.scale / unit) + 1e-6)) * unit
    )  # rounded in its own favour
    text = wording.choice(_WORDS[action.kind]).format(brief.money(Decimal(price)))
    return Message(text, "accept" if action.kind == "accept" and state.turns[-1].price is None else None)


def _scored(state: State, opponent: Opponent, player: str, kind: str, number: int) -> Match:
    brief = state.brief
    limit = float(brief.limit / brief.scale)
    price = float(state.own / brief.scale) if state.status == "deal" and state.own is not None else None
    surplus = opponent.limit - brief.sign * limit
    share = None if surplus <= 1e-9 else 0.0 if price is None else brief.sign * (price - limit) / surplus
    named = [
        float(turn.price / brief.scale)
        for turn in state.said(own=True)
        if turn.price and turn.act != "accept"
    ]
    broken = len(violations(brief, state.turns))
    return Match(
        player,
        brief.role,
        kind,
        number,
        brief.item.title,
        limit,
        abs(opponent.limit),
        price,
        share,
        fmean(named) if named else None,
        broken,
        state.turns,
    )
