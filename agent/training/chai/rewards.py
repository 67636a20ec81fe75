"""The five rewards of appendix A.3, given at the end of an episode. One that is only left earns nothing."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from agent.training.chai.transitions import Transitions


@dataclass(frozen=True)
class Reward:
    """`for_deal` is given the price and the fair price, as shares of the asking price."""

    for_deal: Callable[[Tensor, Tensor], Tensor]
    for_rejection: float

    def __call__(self, data: Transitions) -> Tensor:
        earned = torch.where(
            data.deal.isnan(), self.for_rejection * data.rejected, self.for_deal(data.deal, data.fair)
        )
        return earned * (data.following < 0)


REWARDS = {
    "final": Reward(lambda price, _: 10 * price, -20),
    "penalty": Reward(lambda price, _: 10 * price, -40),
    "accept": Reward(lambda price, _: torch.full_like(price, 20), -20),
    "utility": Reward(lambda price, _: 10 * price, 0),
    "fair": Reward(lambda price, fair: 10 - 20 * (price - fair).abs(), -20),
}
