"""A belief about the other side's limit, patience and manner, and the expected gain of a plan under it.

The belief is a weighted crowd of imagined opponents. Each price that the real one names, and each that it turns
down, shifts weight to those who would have done the same. A plan is scored by playing it against the crowd.

Prices here are shares of the asking price, signed so that more is better for the owner: the other side's
prices rise towards its limit, and the agent's fall.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from agent.habits import Habits, Side

Array = NDArray[np.float32]
Mask = NDArray[np.bool_]

_CROWD = 2048
_PLAYED = 128  # opponents drawn from the crowd to play each plan against
_REMEMBERED = 10  # rounds; older ones add little, and a turn's time must not grow with the session


@dataclass(frozen=True)
class Prior:
    """What dialogues cannot show, since people never state their limits. Tuned on the arena's tuning pool."""

    slack: float = 0.04  # how far beyond the usual agreed price a limit lies
    width: float = 1.3  # of the human spread
    anchored: float = 0.3  # the share whose limit goes with the buyer's opening
    calling: float = 0.55  # the share who make a final offer before they leave
    closing: float = 0.65  # the share who, as they leave, take anything within their limit
    humane: float = 0.15  # the share whose patience is as in the dialogues, not even from 2 to 12 rounds
    hasty: float = 0.35  # the share who last two to four rounds
    noise: float = 0.2  # how far a step strays from its manner, as a share of the step
    bluffing: float = 0.3  # the chance that someone stays after calling a price final


@dataclass(frozen=True)
class Crowd:
    """One imagined opponent at each index."""

    luck: Array  # its limit's distance from the expected one, in spreads
    anchored: Array
    patience: Array  # in rounds
    timed: Array  # 1 if it concedes by the clock, reaching its limit as its patience ends
    curve: Array  # the clock's exponent: above 1 holds out, below 1 gives early
    gap_share: Array  # of the gap, given up each round
    left_share: Array  # of the way to its limit, given up each round
    matching: Array  # of the agent's last concession, given back
    drift: Array  # of its whole range, given up each round regardless
    easy: Array  # how far from its next price towards its limit it will accept
    noise: Array
    calls: Mask
    closes: Mask

    def subset(self, chosen: NDArray[np.intp]) -> "Crowd":
        return Crowd(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def answer(
        self,
        limit: Array,
        first: float,
        last: Array | float,
        number: int,
        price: Array | float,
        cut: Array | float,
    ) -> tuple[Array, Mask, Mask]:
        """Each opponent's next price, whether it accepts `price` instead, and whether it calls its own final."""
        before, now = (np.minimum(done / self.patience, 1) ** self.curve for done in (number - 1, number))
        left = np.maximum(limit - last, 0)
        by_clock = self.timed * (now - before + 1e-6) / (1 - before + 1e-6)
        step = (
            left * (by_clock + self.left_share)
            + self.gap_share * (price - last)
            + self.matching * cut
            + self.drift * (limit - first)
        )
        counter = last + np.clip(step, 0, left)
        tired = number >= self.patience
        ease = np.where(tired & self.closes, np.float32(1), self.easy)
        accepts = price <= counter + ease * (limit - counter) + 1e-4
        return counter, accepts, self.calls & (tired | (counter >= limit - 1e-4))


def imagine(side: Side, prior: Prior) -> Crowd:
    """Five manners in equal parts: as in the dialogues, by the gap, by the clock, tit for tat, and fading."""
    random = np.random.default_rng(0)

    def uniform(low: float = 0.0, high: float = 1.0) -> NDArray[np.float64]:
        return random.uniform(low, high, _CROWD)

    human, by_gap, by_clock, in_kind, fading = (np.arange(_CROWD) % 5 == manner for manner in range(5))
    staying = np.cumprod(1 - np.array(side.leaving + side.leaving[-1:] * 10))
    usual_patience = 1 + (uniform()[:, None] < staying).sum(axis=1)
    patience = np.where(uniform() < prior.humane, usual_patience, random.integers(2, 13, _CROWD))
    columns = (
        random.standard_t(5, _CROWD),
        uniform() < prior.anchored,
        np.where(uniform() < prior.hasty, random.integers(2, 5, _CROWD), patience),
        by_clock,
        np.exp(uniform(np.log(0.3), np.log(5))),
        human * random.choice(side.concessions, _CROWD) + by_gap * uniform(0, 0.55),
        fading * uniform(0.1, 0.5),
        in_kind * uniform(0.4, 1.3),
        in_kind * uniform(-0.1, 0.15).clip(0),
        uniform(-0.7, 1.3).clip(0, 1),
        np.where(human, 0.6, prior.noise),
    )
    numbers = [column.astype(np.float32) for column in columns]
    return Crowd(*numbers, calls=uniform() < prior.calling, closes=uniform() < prior.closing)  # type: ignore[arg-type, misc]


@dataclass(frozen=True)
class Evidence:
    """The haggling so far. Each round is the agent's price, their answer, and whether they called it final."""

    sign: int
    first: float  # their first price
    own_first: float
    rounds: Sequence[tuple[float, float, bool]]
    final: bool  # they have just called their price final
    value: float | None  # the valuation's deal price, unsigned

    @property
    def last(self) -> float:
        return self.rounds[-1][1] if self.rounds else self.first


class Belief:
    def __init__(self, crowd: Crowd, habits: Habits, prior: Prior, evidence: Evidence) -> None:
        limit = _limits(crowd, habits, prior, evidence)
        shown = max([evidence.first, *(theirs for _, theirs, _ in evidence.rounds)])
        weight = np.exp(np.minimum(limit - shown, 0).astype(np.float64) / 0.01) + 1e-30
        limit = np.maximum(limit, np.float32(shown))
        own, last = evidence.own_first, evidence.first
        for number, (price, theirs, final) in enumerate(evidence.rounds, 1):
            if number > len(evidence.rounds) - _REMEMBERED:
                counter, accepts, calls = crowd.answer(
                    limit, evidence.first, last, number, price, max(own - price, 0)
                )
                counter = np.where(calls & final & crowd.closes, limit, counter)  # some leap to their limit
                error = 0.007 + crowd.noise * (counter - last)
                weight *= (1 + ((theirs - counter) / error) ** 2 / 3) ** -2 / error
                weight *= np.where(accepts, 0.04, 1) * np.where(number > crowd.patience, 0.03, 1)
                weight *= np.where(calls, 1 if final else 0.15, 0.05 if final else 1)
            own, last = price, theirs
        cumulative = np.cumsum(weight)
        chosen = np.searchsorted(cumulative, (np.arange(_PLAYED) + 0.5) / _PLAYED * cumulative[-1])
        self._crowd, self._limit = crowd.subset(chosen), limit[chosen]
        self._evidence, self._prior = evidence, prior

    @property
    def limit(self) -> float:
        return float(np.median(self._limit))

    @property
    def rounds_left(self) -> int:
        return (
            0
            if self._evidence.final
            else max(int(np.median(self._crowd.patience)) - len(self._evidence.rounds), 0)
        )

    def worth(self, price: Array | float, floor: float, bonus: float) -> Array:
        """A deal's worth against each opponent: the share of the surplus, and `bonus` for any deal at all."""
        surplus = np.maximum(self._limit - floor, 0.03)
        return (price >= floor - 1e-6) * (bonus + (price - floor) / surplus)

    def expected(self, plans: Array, standing: float, floor: float, bonus: float, haste: float) -> Array:
        """The expected worth of each next price. Each round's delay costs `haste`.

        `plans` is [next price, way of going on, round], and each price is credited with its best way.
        """
        evidence, crowd, horizon = self._evidence, self._crowd, plans.shape[2] - 1
        going = np.ones((*plans.shape[:2], _PLAYED), np.float32)  # the chance that talks are on, discounted
        total = np.zeros_like(going)
        last: Array | float = evidence.last
        before: Array | float = standing
        for ahead in range(horizon):
            number, price = len(evidence.rounds) + ahead + 1, plans[:, :, ahead, None]
            last, accepts, calls = crowd.answer(
                self._limit, evidence.first, last, number, price, before - price
            )
            total += going * accepts * self.worth(price, floor, bonus)
            going *= ~accepts & (number <= crowd.patience)
            if ahead == 0 and evidence.final:
                going *= self._prior.bluffing
            taken = calls | (last >= plans[:, :, ahead + 1, None]) | (ahead == horizon - 1)
            total += going * taken * self.worth(last, floor, bonus)
            going *= ~(taken & (last >= floor)) * np.float32(1 - haste)
            before = price
        return total.mean(axis=2).max(axis=1) * (1 - haste)


def _limits(crowd: Crowd, habits: Habits, prior: Prior, evidence: Evidence) -> Array:
    opening = evidence.first if evidence.sign > 0 else -evidence.own_first  # the buyer's, whoever that is
    expected = habits.usual + crowd.anchored * habits.per_opening * (opening - habits.usual_opening)
    if evidence.value is not None:
        expected = expected + habits.per_value * (min(max(evidence.value, 0.5), 1.0) - habits.usual_value)
    limit = evidence.sign * expected + prior.slack + prior.width * habits.spread * crowd.luck
    return (np.minimum(limit, 1) if evidence.sign > 0 else np.maximum(limit, -1)).astype(np.float32)
