"""The CHAI paper's Tables 1 and 3: each critic, and the language model alone, selling to the arena's buyers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import stats

from agent.arena.play import Match, Player
from agent.backends.chai.backend import language_model
from agent.backends.chai.critic import Critic, critic_path
from agent.backends.chai.language import LanguageModel
from agent.backends.chai.negotiator import Negotiator
from agent.backends.chai.situation import Prompt
from agent.state import State

BASELINE = "lm"


class _SharedDrafts:
    """The players meet each buyer on the same seed, and the model never sees a price, so many drafts recur."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._slot: Any = lru_cache(256)(lambda *key: [])

    def draft(self, state: State, prompt: Prompt, generator: torch.Generator) -> Any:
        slot = self._slot(*self._model.transcriber.passages(state), prompt, generator.initial_seed())
        if not slot:
            slot += [*self._model.draft(state, prompt, generator), generator.get_state()]
        generator.set_state(slot[2])
        return slot[0], list(slot[1])


def players(folder: Path, critics: Sequence[str] = ()) -> dict[str, Player]:
    """With no `critics` named, every one in the folder."""
    names = critics or sorted(
        path.stem.removeprefix("critic-") for path in folder.glob("critic-*.safetensors")
    )
    scorers = {name: Critic.load(critic_path(folder, name)) for name in names if name != BASELINE}
    model: Any = _SharedDrafts(language_model(folder))
    return {name: Player(Negotiator(model, one)) for name, one in (scorers | {BASELINE: None}).items()}


@dataclass(frozen=True)
class Significance:
    """The p-values of the paper's two tests: chi-squared for acceptance, and a t-test for revenue."""

    acceptance: float
    revenue: float


def significance(first: Iterable[Match], second: Iterable[Match]) -> Significance:
    revenues = [np.array([match.price or 0 for match in matches]) for matches in (first, second)]
    counts = np.array([[(one > 0).sum(), (one == 0).sum()] for one in revenues])
    acceptance = stats.chi2_contingency(counts).pvalue if counts.sum(0).all() else 1
    return Significance(float(acceptance), float(stats.ttest_ind(*revenues, equal_var=False).pvalue))
