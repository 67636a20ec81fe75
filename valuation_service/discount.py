"""The discount net: where haggling will probably end, given the market value and the asking price."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from haggler.valuation import Basis
from indexer.arrays import Arrays
from valuation_service.matching import Array

SHIPPED = Path(__file__).parent / "weights" / "discount"
INPUTS = 2
HIDDEN = 8


@dataclass(frozen=True)
class DiscountNet(Arrays):
    """OVE's last stage. Like the matching network, torch trains it and numpy serves it."""

    first: Array
    first_bias: Array
    last: Array
    last_bias: Array
    by_reach: Array
    by_habits: Array
    markup: Array  # taken off the gap, when the net learnt from asking prices and the value is a sold price

    def forward(self, xp: Any, gap: Array, above: Array, habits: Array) -> Array:
        """Log of deal price over asking price.

        `gap` is the log of asking price over market value, and `above` the range's reach above the value.
        `habits` are the evidence's.
        """
        gap = gap - self.markup
        # Weights of one sign: asking more never makes the discount smaller.
        hidden = xp.tanh(xp.stack([gap, xp.tanh(gap / above)], -1) @ abs(self.first) + self.first_bias)
        learnt = (
            self.last_bias
            + self.by_reach * xp.tanh(above)
            + habits @ self.by_habits
            - hidden @ abs(self.last)
        )
        # Set by hand, because deals at such prices are too rare to learn from: over double the value a buyer
        # gets a further 7% off, and far beyond the range a higher asking price hardly raises the deal.
        overpriced = 0.035 * (1 + xp.tanh((gap - 0.85) / 0.24)) + 0.8 * (gap - 0.9 - 1.5 * above).clip(min=0)
        return learnt - overpriced

    def deal(self, gap: float | None, above: float, habits: np.ndarray, basis: Basis) -> float:
        """Log of deal price over market value. With no asking price, a typical one is assumed."""
        if gap is None and basis == "sold":
            return 0.0
        gap = gap or 0.0
        return gap + float(self.forward(np, np.float64(gap), np.float64(above), habits))
