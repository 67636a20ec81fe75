"""Turns the network's doubt into an 80% range, a confidence and a verdict."""

from dataclasses import dataclass

import numpy as np

from haggler.valuation import Confidence, Verdict
from indexer.arrays import Arrays
from valuation_service.evidence import Evidence

COVERAGE = 0.8

# The middle half of a Laplace distribution, which the errors follow closely, is this share of its middle 80%.
_FAIR_SHARE = 0.43
_LEAST_REACH = 0.02  # in a market where everything costs the same, a range still has some width
_WIDE = np.log(20)  # high over low
_NARROW = np.log(2.5)


@dataclass(frozen=True)
class Calibration(Arrays):
    """Each array has one entry for each `Evidence.detail`, taken from listings that the model had not seen."""

    stretch: np.ndarray  # the conformal factor on the network's reach
    poor_support: np.ndarray
    good_support: np.ndarray

    def reach(self, evidence: Evidence, reach: np.ndarray) -> tuple[float, float]:
        """How far, in log price, the range extends below and above the value."""
        reach, count = reach * self.stretch[evidence.detail], len(evidence.prices)
        if count < 8:  # as a strict filter leaves it
            reach = reach * (1 + 1 / count) ** 0.5
        if self._is_unfamiliar(evidence):  # the network never learnt how wrong it is about such an item
            ends = np.quantile(evidence.prices, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
            reach = np.maximum(reach, (ends[1] - ends[0]) / 2)
        below, above = reach.clip(min=_LEAST_REACH).tolist()
        return below, above

    def confidence(self, evidence: Evidence, below: float, above: float) -> Confidence:
        comparables, width = len(evidence.prices), below + above
        if self._is_unfamiliar(evidence) or width > _WIDE or comparables < 3:
            return "low"
        if evidence.support >= self.good_support[evidence.detail] and width <= _NARROW and comparables >= 8:
            return "high"
        return "medium"

    def _is_unfamiliar(self, evidence: Evidence) -> bool:
        return bool(evidence.support < self.poor_support[evidence.detail])


def verdict(gap: float | None, below: float, above: float, confidence: Confidence) -> Verdict:
    """`gap` is the log of asking price over value. Fair is the middle half of what such items go for."""
    if gap is None or confidence == "low":
        return "unknown"
    if gap < -_FAIR_SHARE * below:
        return "below"
    return "above" if gap > _FAIR_SHARE * above else "fair"
