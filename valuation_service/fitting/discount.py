"""Trains the discount net: on human dialogues for the weights that ship, or on a market's own sales."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from haggler.errors import InvalidInput
from haggler.listing import Listing
from haggler.valuation import Basis
from indexer.preparation import Prepared
from valuation_service.calibration import Calibration
from valuation_service.discount import HIDDEN, INPUTS, SHIPPED, DiscountNet
from valuation_service.estimator import Estimator
from valuation_service.fitting.examples import Example
from valuation_service.fitting.network import Trained
from valuation_service.fitting.threads import one_thread

_FEWEST_DEALS = 50
_STEPS = 300
_SHRINKAGE = (
    4.0  # of the last layer; it fades as the deals grow, and with few the discount stays near a constant
)


def fit_to_market(
    market: Prepared, basis: Basis, examples: Sequence[Example], trained: Trained, calibration: Calibration
) -> DiscountNet:
    """Refitted where listings have both an asking and a sold price; otherwise the shipped net."""
    deals = []
    for example, error, reach in zip(examples, trained.errors, trained.reach, strict=True):
        record = market.records[example.row]
        if example.whole and record.sold_price and record.listing.price:
            discount = math.log(record.sold_price / record.listing.price)
            deals.append((error - discount, calibration.reach(example.evidence, reach)[1], discount, 1.0))
    if len(deals) >= _FEWEST_DEALS:
        return _train(deals)
    shipped = DiscountNet.load(SHIPPED)
    return (
        replace(shipped, markup=np.asarray(-shipped.deal(0, 0.5, "asking"))) if basis == "sold" else shipped
    )


def fit_to_dialogues(estimator: Estimator, sold: Sequence[tuple[Listing, float]]) -> DiscountNet:
    """`sold` pairs items with their agreed prices. Dear items count for more, as in the paper's L1 loss."""
    if len(sold) < _FEWEST_DEALS:
        raise InvalidInput(
            f"the dialogues have deals on {len(sold)} items; at least {_FEWEST_DEALS} are needed"
        )
    deals = []
    for item, agreed in sold:
        asking, appraisal = float(item.price or agreed), estimator.appraise(item, estimator.embed(item))
        deals.append(
            (
                math.log(asking) - appraisal.match.value,
                appraisal.above,
                math.log(agreed / asking),
                asking**0.5,
            )
        )
    return _train(deals)


@one_thread()
def _train(deals: Sequence[tuple[float, float, float, float]]) -> DiscountNet:
    """Each deal is the gap, the reach above, the log of deal price over asking price, and its importance."""
    gaps, reaches, discounts, importance = torch.tensor(deals, dtype=torch.float32).T
    weights = {
        "first": torch.randn(INPUTS, HIDDEN, generator=torch.Generator().manual_seed(0)),
        "first_bias": torch.linspace(-1, 1, HIDDEN),
        "last": torch.full((HIDDEN,), 0.002),
        "by_reach": torch.tensor(0.0),
        "last_bias": discounts.median(),
    }
    net = DiscountNet(
        **{name: weight.requires_grad_() for name, weight in weights.items()}, markup=torch.tensor(0.0)
    )
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, _STEPS, cycle_momentum=False)
    for _ in range(_STEPS):
        errors = (net.forward(torch, gaps, reaches) - discounts).abs()
        loss = (errors * importance).sum() / importance.sum() + _SHRINKAGE * net.last.abs().sum() / len(
            deals
        ) ** 0.75
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return DiscountNet(**{name: weight.detach().numpy() for name, weight in vars(net).items()})
