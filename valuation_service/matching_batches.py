"""The matching network in torch, on many items at once: for training, and for serving on a GPU."""

from collections.abc import Sequence

import numpy as np
import torch

from valuation_service.evidence import Evidence
from valuation_service.matching import Match, MatchingNetwork, mean_of_members

PADDING = -100.0  # the similarity of a comparable that is not there


def stack(evidence: Sequence[Evidence]) -> list[torch.Tensor]:
    """The arguments of `MatchingNetwork.forward`, padded to one number of comparables."""

    def padded(name: str, value: float = 0.0) -> torch.Tensor:
        arrays = [torch.from_numpy(getattr(one, name)) for one in evidence]
        return torch.nn.utils.rnn.pad_sequence(arrays, batch_first=True, padding_value=value).float()

    return [
        *map(padded, ("pair_inputs", "item_inputs", "prices", "adjustments")),
        padded("similarity", PADDING),
    ]


class HalfPrecisionMatcher:
    """A batch goes to the device once and comes back once. Products are in half precision, and prices in single."""

    def __init__(self, network: MatchingNetwork, device: str) -> None:
        self._device = device
        self._network = MatchingNetwork(
            **{name: torch.tensor(np.array(array), device=device) for name, array in vars(network).items()}
        )

    @torch.inference_mode()
    def __call__(self, evidence: Sequence[Evidence]) -> list[Match]:
        inputs = [array.to(self._device)[None] for array in stack(evidence)]
        with torch.autocast(self._device, torch.float16):
            outputs = self._network.forward(torch, *inputs)
        parts = outputs.weights.float(), outputs.adjusted.float(), outputs.reach.float()
        width = outputs.weights.shape[-1]
        weights, adjusted, reach = np.split(torch.cat(parts, -1).cpu().numpy(), [width, 2 * width], -1)
        return [
            mean_of_members(
                one, weights[:, at, : len(one.prices)], adjusted[:, at, : len(one.prices)], reach[:, at]
            )
            for at, one in enumerate(evidence)
        ]
