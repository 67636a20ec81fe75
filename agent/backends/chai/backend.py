"""The entry points. Listing the back ends imports this module, so torch is imported only when one is made."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from agent.backend import Move
from agent.reading.message import Heard
from agent.state import State

if TYPE_CHECKING:
    from agent.backends.chai.language import LanguageModel

SHIPPED = Path(__file__).parent / "weights"
WEIGHTS_VARIABLE, CRITIC_VARIABLE = "HAGGLER_CHAI_WEIGHTS", "HAGGLER_CHAI_CRITIC"
DEFAULT_CRITIC = "cql"

_loading = threading.Lock()


class Chai:
    """GPT-2 drafts replies, and a critic learnt from people's haggling picks the one that earns the most."""

    heavy = True

    def __init__(self, weights: Path | None = None, critic: str | None = None) -> None:
        from agent.backends.chai.critic import Critic, critic_path
        from agent.backends.chai.negotiator import Negotiator

        folder = weights or Path(os.environ.get(WEIGHTS_VARIABLE) or SHIPPED)
        name = os.environ.get(CRITIC_VARIABLE) or DEFAULT_CRITIC if critic is None else critic
        scorer = Critic.load(critic_path(folder, name)) if name else None
        with _loading:
            self._negotiator = Negotiator(language_model(folder), scorer)

    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        return self._negotiator.propose(state, heard)


class Lm(Chai):
    """The language model of `chai` with no critic: a baseline, which names prices by chance."""

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__(weights, critic="")


@cache
def language_model(folder: Path) -> "LanguageModel":
    """One copy serves every critic."""
    import torch

    from agent.backends.chai.language import LanguageModel

    # A turn's operations are too small to share out, and other sessions need the cores.
    torch.set_num_threads(1)
    return LanguageModel.load(folder, torch.device("cuda" if torch.cuda.is_available() else "cpu"))
