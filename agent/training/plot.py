"""Draws each stage's losses."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from agent.training.stages import Epoch

_LOSSES = {
    "language": "Cross-entropy for each word",
    "heads": "Weighted cross-entropy, act + ratio",
    "self-play": "Negative reward",
    "fine-tuning": "Cross-entropy for each token",
}


def plot(histories: Mapping[str, Sequence[Epoch]], path: Path) -> None:
    shown = {name: history for name, history in histories.items() if history}
    figure = Figure(figsize=(3.6 * len(shown), 3), layout="constrained")
    for axes, (name, history) in zip(
        figure.subplots(1, len(shown), squeeze=False)[0], shown.items(), strict=True
    ):
        epochs = range(1, len(history) + 1)
        axes.plot(epochs, [one.training for one in history], ".-", label="training")
        axes.plot(epochs, [one.validation for one in history], ".-", label="validation")
        axes.set(title=name.capitalize(), xlabel="Epoch", ylabel=_LOSSES.get(name, "Squared Bellman error"))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=100)
