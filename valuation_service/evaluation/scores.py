"""How close estimates come, with 95% bootstrap intervals over the items."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

_RESAMPLES = 1_000


@dataclass(frozen=True)
class Estimates:
    """One for each case; NaN where the method has none."""

    values: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float


def figure(values: np.ndarray, statistic: Callable[..., Any] = np.mean) -> Figure:
    random = np.random.default_rng(0)
    resampled = [statistic(random.choice(values, (_RESAMPLES // 10, len(values))), axis=1) for _ in range(10)]
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return Figure(float(statistic(values)), low, high)


def score(estimates: Estimates, truth: np.ndarray, among: np.ndarray) -> dict[str, Figure]:
    """The figures for the cases marked in `among`; none if the method priced none of those."""
    among = among & ~np.isnan(estimates.values)
    if not among.any():
        return {}
    truth, ratio = truth[among], estimates.values[among] / truth[among]
    figures = {
        "log_error": figure(np.abs(np.log(ratio))),
        "median_percentage_error": figure(np.abs(ratio - 1), np.median),
        "within_20_percent": figure(np.abs(ratio - 1) <= 0.2),
        "median_ratio": figure(ratio, np.median),
    }
    if estimates.low is not None and estimates.high is not None:
        low, high = estimates.low[among], estimates.high[among]
        figures |= {
            "coverage": figure((low <= truth) & (truth <= high)),
            "width": figure(high / low, np.median),
        }
    return figures
