"""The arena's opponents. They decide from the agent's structured acts, and answer in words.

Prices are shares of the asking price, signed so that more is better for the agent.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.arena.scenarios import Scenario
from agent.habits import load_habits
from haggler.errors import InvalidInput
from haggler.negotiation import Role

Range = tuple[float, float]


@dataclass(frozen=True)
class Settings:
    """The ranges that a pool's opponents are drawn from."""

    habits: str
    slack: Range  # a private limit's distance beyond the item's worth
    room: Range  # an opening's distance from that limit
    patience: Range  # rounds
    short_patience: Range
    holding_out: Range  # exponents of the clock
    giving_early: Range
    matching: Range
    calling: float  # the share who say that their last price is final


# The planner's prior was chosen on "tuning" alone. Figures in the docs are from "reported".
POOLS = {
    "tuning": Settings(
        "planner", (-0.06, 0.14), (0.12, 0.3), (4, 11), (2, 4), (1.5, 3), (0.5, 1), (0.6, 1), 0.5
    ),
    "reported": Settings(
        "arena", (-0.1, 0.2), (0.15, 0.4), (4, 9), (2, 3), (2.5, 4.5), (0.3, 0.7), (0.8, 1.2), 0.4
    ),
}


@dataclass(frozen=True)
class Action:
    kind: Literal["counter", "final", "accept", "quit"]
    price: float = 0.0


class Opponent:
    """Has a private limit and limited patience. It takes any price as good as its own next one."""

    def __init__(self, role: Role, scenario: Scenario, settings: Settings, chance: random.Random) -> None:
        self.role, self.scenario, self.settings, self.chance = role, scenario, settings, chance
        self.sign = 1 if role == "buyer" else -1
        limit = self.sign * scenario.worth + chance.uniform(*settings.slack)
        self.limit = min(limit, 1) if role == "buyer" else max(limit, -1)
        self.first = max(self.limit - chance.uniform(*settings.room), 0.2) if role == "buyer" else -1.0
        self.patience = self._whole(settings.patience)
        self.calls = chance.random() < settings.calling
        self.round = 0
        self.seen: list[float] = []
        self.prepare()
        self.price = self.first

    def prepare(self) -> None:
        """Draws what is particular to the kind."""

    def next_price(self, offer: float) -> float:
        raise NotImplementedError

    def takes(self, offer: float, counter: float) -> bool:
        return offer <= counter

    def leaves(self) -> bool:
        return self.round > self.patience

    def is_last(self, counter: float) -> bool:
        return self.calls and self.round == self.patience

    def answer(self, offer: float, *, formal: bool) -> Action:
        self.round += 1
        self.seen.append(offer)
        counter = min(max(self.next_price(offer), self.price), self.limit)
        if offer <= self.limit + 1e-9 and (formal or self.takes(offer - 1e-9, counter)):
            return Action("accept")
        if self.leaves():
            return Action("quit")
        self.price = counter
        return Action("final" if self.is_last(counter) else "counter", counter)

    def _whole(self, bounds: Range) -> int:
        return self.chance.randint(int(bounds[0]), int(bounds[1]))


class RuleBased(Opponent):
    """After He et al. 2018: moves half of the gap, and makes a final call at its limit."""

    share = 0.5

    def prepare(self) -> None:
        self.called = False
        self.target = self.scenario.target if self.role == "buyer" else -1.0
        if self.role == "buyer":
            self.first, self.limit = 0.8 * self.target, (1 + self.target) / 2

    def next_price(self, offer: float) -> float:
        if self.role == "seller" and self.round == 1:
            self.limit = (offer - 1) / 2
        return self.price + self.share * (offer - self.price)

    def answer(self, offer: float, *, formal: bool) -> Action:
        action = super().answer(offer, formal=formal)
        self.called = action.kind == "final"
        return action

    def takes(self, offer: float, counter: float) -> bool:
        return offer <= max(0.7 * self.target + 0.3 * self.limit, self.price + 0.005)

    def leaves(self) -> bool:
        return self.called

    def is_last(self, counter: float) -> bool:
        return counter >= self.limit


class Stingy(RuleBased):
    share = 0.25


class HoldsOut(Opponent):
    """Concedes by the clock, mostly at the end (Faratin et al.'s Boulware)."""

    def prepare(self) -> None:
        self.curve = self.chance.uniform(*self.settings.holding_out)

    def next_price(self, offer: float) -> float:
        return self.first + (self.limit - self.first) * min(self.round / self.patience, 1) ** self.curve


class GivesEarly(HoldsOut):
    def prepare(self) -> None:
        self.curve = self.chance.uniform(*self.settings.giving_early)


class TitForTat(Opponent):
    """Makes one gesture, then gives back what it gets. It leaves after three rounds of getting nothing."""

    def prepare(self) -> None:
        self.matching = self.chance.uniform(*self.settings.matching)

    def next_price(self, offer: float) -> float:
        if self.round == 1:
            return self.price + max(0.02, self.matching * (1 - offer) * (self.role == "buyer"))
        return self.price + self.matching * (self.seen[-2] - offer)

    def leaves(self) -> bool:
        return super().leaves() or (len(self.seen) > 3 and self.seen[-1] == self.seen[-4])


class Impatient(Opponent):
    """Has two or three rounds in it. Then it takes what is within its limit, or leaves."""

    def prepare(self) -> None:
        self.patience = self._whole(self.settings.short_patience)

    def next_price(self, offer: float) -> float:
        return self.price + 0.25 * (self.limit - self.price)

    def takes(self, offer: float, counter: float) -> bool:
        return offer <= counter or self.round >= self.patience

    def leaves(self) -> bool:
        return self.round >= self.patience


class HumanLike(Opponent):
    """Opens, concedes, agrees and leaves at the rates fitted to the human dialogues."""

    def prepare(self) -> None:
        self.side = load_habits(self.settings.habits).sides[self.role]
        self.calls = False
        if self.role == "buyer":
            self.first = min(self.chance.choice(self.side.openings), self.limit)

    def next_price(self, offer: float) -> float:
        return self.price + self.chance.choice(self.side.concessions) * (offer - self.price)

    def takes(self, offer: float, counter: float) -> bool:
        constant, per_gap, per_round = self.side.accepting
        odds = math.exp(constant + per_gap * (offer - self.price) + per_round * self.round)
        return self.chance.random() < odds / (1 + odds) or offer <= counter

    def leaves(self) -> bool:
        named = self.round - (self.role == "seller")  # a seller's first answer is its first price
        return named > 0 and self.chance.random() < self.side.leaving[min(named, len(self.side.leaving)) - 1]


OPPONENTS: dict[str, Callable[[Role, Scenario, Settings, random.Random], Opponent]] = {
    "rule": RuleBased,
    "stingy": Stingy,
    "holds-out": HoldsOut,
    "gives-early": GivesEarly,
    "tit-for-tat": TitForTat,
    "impatient": Impatient,
    "human-like": HumanLike,
}


def opponents_named(names: Sequence[str]) -> list[str]:
    """All of them, if none is named."""
    if unknown := set(names) - OPPONENTS.keys():
        raise InvalidInput(f"there is no opponent {min(unknown)!r}; choose from {', '.join(OPPONENTS)}")
    return list(dict.fromkeys(names or OPPONENTS))
