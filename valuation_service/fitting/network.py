"""Trains the matching network's members side by side. Each leaves out a share of the examples and predicts it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import smooth_l1_loss

from indexer.progress import Progress
from valuation_service.calibration import COVERAGE
from valuation_service.evidence import ITEM_INPUTS, PAIR_INPUTS
from valuation_service.fitting.examples import Example
from valuation_service.fitting.threads import one_thread
from valuation_service.matching import EMBEDDING, HIDDEN, HOPS, MatchingNetwork
from valuation_service.matching_batches import PADDING, stack

_MEMBERS = 4
_BATCH = 96
_EPOCHS = 10
_MOST_STEPS = 400
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.2
_FEWEST_EXAMPLES = 200  # with fewer, the untrained network (similarity weights, full adjustment) does better


@dataclass(frozen=True)
class Trained:
    """`errors` and `reach` are each example's, from the member that did not train on it."""

    network: MatchingNetwork
    errors: np.ndarray
    reach: np.ndarray


@one_thread()
def train_network(examples: Sequence[Example], progress: Progress) -> Trained:
    inputs = stack([example.evidence for example in examples])
    targets = torch.tensor([example.target for example in examples], dtype=torch.float32)
    left_out = torch.tensor([example.row % _MEMBERS for example in examples])
    random = torch.Generator().manual_seed(0)
    fixed, weights = _standardisation(inputs, targets), _initial_weights(random)
    network = MatchingNetwork(**fixed, **weights)

    shares = [(left_out != member).float() for member in range(_MEMBERS)]
    steps = min(_EPOCHS * len(examples) // _BATCH, _MOST_STEPS) if len(examples) >= _FEWEST_EXAMPLES else 0
    if steps:
        draws = torch.multinomial(torch.stack(shares), steps * _BATCH, replacement=True, generator=random)
        _descend(network, list(weights.values()), inputs, targets, draws.split(_BATCH, dim=1), progress)

    errors, reach = torch.zeros(len(examples)), torch.zeros(len(examples), 2)
    with torch.no_grad():
        for batch in torch.arange(len(examples)).split(512):
            outputs = network.forward(torch, *(array[batch][None] for array in inputs))
            unseen = left_out[batch], torch.arange(len(batch))
            errors[batch], reach[batch] = targets[batch] - outputs.value[unseen], outputs.reach[unseen]
    arrays = {name: tensor.detach().numpy() for name, tensor in vars(network).items()}
    return Trained(MatchingNetwork(**arrays), errors.numpy(), reach.numpy())


def _descend(
    network: MatchingNetwork,
    weights: list[torch.Tensor],
    inputs: Sequence[torch.Tensor],
    targets: torch.Tensor,
    batches: Sequence[torch.Tensor],
    progress: Progress,
) -> None:
    optimiser = torch.optim.AdamW(weights, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, len(batches), cycle_momentum=False
    )
    tail, unit = (1 - COVERAGE) / 2, float(network.typical_reach)
    for number, batch in enumerate(batches):
        progress("Training the matching network", number, len(batches))
        outputs = network.forward(torch, *(array[batch] for array in inputs))
        price_loss = smooth_l1_loss(outputs.value, targets[batch], beta=0.1 * unit)
        errors = (targets[batch] - outputs.value).detach()
        beyond = torch.stack([-errors, errors], -1) - outputs.reach
        range_loss = torch.maximum(beyond * (1 - tail), -beyond * tail).mean()  # the pinball loss of each end
        optimiser.zero_grad()
        (price_loss + range_loss).backward()
        optimiser.step()
        schedule.step()


def _standardisation(inputs: Sequence[torch.Tensor], targets: torch.Tensor) -> dict[str, torch.Tensor]:
    pairs, items = inputs[0][inputs[-1] > PADDING], inputs[1]

    def scale(values: torch.Tensor) -> torch.Tensor:
        spread = values.std(0, correction=0)
        return torch.where(spread > 1e-4, spread + 0.02, torch.inf)  # what never varied is ignored

    return {
        "pair_mean": pairs.mean(0),
        "pair_scale": scale(pairs),
        "item_mean": items.mean(0),
        "item_scale": scale(items),
        "typical_reach": targets.abs().quantile(COVERAGE).clamp(min=0.02),
    }


def _initial_weights(random: torch.Generator) -> dict[str, torch.Tensor]:
    """The last layers start at zero, so an untrained network weighs by similarity and adjusts in full."""

    def layer(inputs: int, outputs: int, gain: float) -> torch.Tensor:
        return (
            torch.randn(_MEMBERS, inputs, outputs, generator=random) * gain / inputs**0.5
        ).requires_grad_()

    embedded = (HOPS + 1) * EMBEDDING + 1
    return {
        "pair_in": layer(PAIR_INPUTS, HIDDEN, 0.5),
        "item_in": layer(ITEM_INPUTS, HIDDEN, 0.3),
        "bias_in": layer(1, HIDDEN, 0.1),
        "embed": layer(HIDDEN, embedded, 0),
        "embed_bias": layer(1, embedded, 0),
        "start": layer(ITEM_INPUTS, EMBEDDING, 0.5),
        "reach_in": layer(ITEM_INPUTS, EMBEDDING, 0.5),
        "reach_out": layer(EMBEDDING, 2, 0),
        "reach_bias": layer(1, 2, 0),
    }
