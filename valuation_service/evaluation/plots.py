"""Draws a comparison: predicted against true, and whether the ranges are honest."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from valuation_service.calibration import COVERAGE
from valuation_service.evaluation.comparison import HAGGLER, Comparison
from valuation_service.evaluation.scores import figure

_COLOURS = {"high": "#0072b2", "medium": "#999999", "low": "#d55e00"}
_BINS = 6


def plot_predictions(comparison: Comparison, path: Path) -> None:
    canvas = Figure(figsize=(5.5, 5.5), layout="constrained")
    axes = canvas.subplots()
    truth, values = comparison.truth, comparison.estimates[HAGGLER].values
    for level, among in comparison.confidences.items():
        axes.scatter(
            truth[among], values[among], s=9, alpha=0.6, color=_COLOURS[level], linewidths=0, label=level
        )
    ends = min(truth.min(), values.min()) * 0.8, max(truth.max(), values.max()) * 1.25
    axes.plot(ends, ends, color="black", linewidth=0.8)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel="True price", ylabel="Market value")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_title(f"Predicted against true, {len(truth):,} held-out items")
    axes.legend(title="Confidence", markerscale=2)
    canvas.savefig(path, dpi=130)


def plot_calibration(comparison: Comparison, path: Path) -> None:
    """An honest range covers 80% whether it is narrow or wide, and whether the item is cheap or dear."""
    truth, estimates = comparison.truth, comparison.estimates[HAGGLER]
    assert estimates.low is not None and estimates.high is not None
    covered = (estimates.low <= truth) & (truth <= estimates.high)
    canvas = Figure(figsize=(9, 4), layout="constrained")
    panels = (
        ("Width of the range, high ÷ low", estimates.high / estimates.low, "{:.1f}×"),
        ("Market value", estimates.values, "{:,.0f}"),
    )
    for axes, (name, key, form) in zip(canvas.subplots(1, 2, sharey=True), panels, strict=True):
        bins = np.array_split(np.argsort(key), min(_BINS, len(key)))
        shares = [figure(covered[rows]) for rows in bins]
        spans = np.abs([[share.value - share.low, share.high - share.value] for share in shares]).T
        axes.errorbar(
            range(len(bins)),
            [share.value for share in shares],
            spans,
            fmt="o",
            color=_COLOURS["high"],
            capsize=3,
        )
        axes.set_xticks(range(len(bins)), [form.format(np.median(key[rows])) for rows in bins])
        axes.axhline(COVERAGE, color="black", linewidth=0.8)
        axes.set(xlabel=f"{name} (median of each group)", ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.suptitle("Share of true prices inside the 80% range, with 95% intervals")
    canvas.savefig(path, dpi=130)
