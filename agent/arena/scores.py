"""Sums up matches, with 95% intervals from resampling whole scenarios, the same ones for every player."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agent.arena.play import Match
from haggler.negotiation import Role

POOL = "all"
_RESAMPLES = 1000

MEASURES: dict[str, Callable[[Match], float | None]] = {
    "deals": lambda match: match.price is not None,
    # A seller's revenue is 0 without a deal. What a buyer pays is averaged over its deals.
    "price": lambda match: match.price or (0.0 if match.role == "seller" else None),
    "surplus": lambda match: match.surplus,
    "offered": lambda match: match.offered,
    "turns": lambda match: len(match.turns),
    "overruled": lambda match: (
        sum(bool(turn.overruled) for turn in match.turns)
        / max(sum(turn.speaker == "agent" for turn in match.turns), 1)
    ),
}


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float


class Scores:
    """Keeps running sums only, so its size does not grow with the transcripts."""

    def __init__(self, scenarios: int) -> None:
        self._sums: dict[tuple[str, ...], NDArray[np.float64]] = defaultdict(lambda: np.zeros((2, scenarios)))
        self.violations: dict[tuple[Role, str], int] = defaultdict(int)
        drawn = np.random.default_rng(0).multinomial(scenarios, np.full(scenarios, 1 / scenarios), _RESAMPLES)
        self._weights = np.vstack([np.ones(scenarios), drawn])  # the first row is the sample itself

    def add(self, match: Match) -> None:
        self.violations[match.role, match.player] += match.violations
        for name, measure in MEASURES.items():
            if (value := measure(match)) is not None:
                for opponent in (match.opponent, POOL):
                    self._sums[name, match.role, match.player, opponent][:, match.scenario] += (value, 1)

    def mean(self, measure: str, role: Role, player: str, opponent: str = POOL) -> Estimate:
        return _estimate(self._means(measure, role, player, opponent))

    def ratio(self, role: Role, player: str, baseline: str) -> Estimate:
        """One player's surplus share over another's, on paired scenarios."""
        with np.errstate(all="ignore"):
            return _estimate(
                self._means("surplus", role, player, POOL) / self._means("surplus", role, baseline, POOL)
            )

    def _means(self, *key: str) -> NDArray[np.float64]:
        total, count = self._sums[key] @ self._weights.T
        with np.errstate(all="ignore"):
            return total / count


def _estimate(means: NDArray[np.float64]) -> Estimate:
    finite = means[np.isfinite(means)]
    low, high = np.quantile(finite, [0.025, 0.975]) if len(finite) else (np.nan, np.nan)
    return Estimate(float(means[0]), float(low), float(high))
