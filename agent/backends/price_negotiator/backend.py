"""The entry point. Listing the back ends imports this module, so torch is imported only when one is made."""

import os
from pathlib import Path

from agent.backend import Move
from agent.reading.message import Heard
from agent.state import State

SHIPPED = Path(__file__).parent / "weights" / "model.safetensors"
WEIGHTS_VARIABLE = "HAGGLER_PRICE_NEGOTIATOR_WEIGHTS"


class PriceNegotiator:
    """A neural model that haggles as people do, in its own words, and aims to close near the valuation."""

    wants_readout = True

    def __init__(self, weights: Path | None = None) -> None:
        from agent.backends.price_negotiator.model import Model
        from agent.backends.price_negotiator.negotiator import Negotiator

        self._negotiator = Negotiator(
            Model.load(weights or Path(os.environ.get(WEIGHTS_VARIABLE) or SHIPPED))
        )

    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        return self._negotiator.propose(state, heard)
