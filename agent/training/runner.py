"""Runs the stages of one training run, and keeps the plot of their losses up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from agent.training import stages
from agent.training.plot import plot
from agent.training.stages import Epoch, Report, Stage

PLOT = "losses.png"


@dataclass(frozen=True)
class Runner:
    folder: Path
    seed: int
    report: Report
    after_epoch: Callable[[str, list[Epoch]], None]
    _histories: dict[str, list[Epoch]] = field(default_factory=dict)

    def __call__(self, stage: Stage) -> None:
        self._histories[stage.name] = stages.run(stage, self.folder, self.seed, self.report, self._after)

    def _after(self, name: str, history: list[Epoch]) -> None:
        plot(self._histories | {name: history}, self.folder / PLOT)
        self.after_epoch(name, history)
