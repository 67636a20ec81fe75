"""Sets the calibration from the errors made on examples that the model had not seen."""

import math
from collections.abc import Sequence

import numpy as np

from valuation_service.calibration import COVERAGE, Calibration
from valuation_service.fitting.examples import Example
from valuation_service.fitting.network import Trained

_FEWEST_IN_GROUP = 150
# Support is judged against the market's own listings, but within bounds: where every title recurs, a near
# miss is still a good match, and in a jumble of unrelated things the best match may still be a poor one.
_POOR_SUPPORT = (0.07, 0.3, 0.6)  # quantile, least, most
_GOOD_SUPPORT = (0.3, 0.5, 0.8)


def calibrate(examples: Sequence[Example], trained: Trained) -> Calibration:
    errors = trained.errors
    scores = np.maximum(-errors / trained.reach[:, 0], errors / trained.reach[:, 1])
    details = np.array([example.evidence.detail for example in examples])
    whole = np.array([example.whole for example in examples])
    support = np.array([example.evidence.support for example in examples])
    groups = [
        next((group for group in (same & whole, same) if group.sum() >= _FEWEST_IN_GROUP), whole)
        for same in (details == detail for detail in range(4))
    ]

    def threshold(quantile: float, least: float, most: float) -> np.ndarray:
        return np.array([np.quantile(support[group], quantile) for group in groups]).clip(least, most)

    stretch = np.array([_conformal_quantile(scores[group]) for group in groups])
    return Calibration(stretch, threshold(*_POOR_SUPPORT), threshold(*_GOOD_SUPPORT))


def _conformal_quantile(scores: np.ndarray) -> float:
    rank = math.ceil((len(scores) + 1) * COVERAGE)
    return float(np.sort(scores)[min(rank, len(scores)) - 1])
