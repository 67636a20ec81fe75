"""Trains the discount net: on human dialogues for the weights that ship, or on a market's own sales."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from haggler.errors import InvalidInput
from haggler.listing import Listing
from haggler.valuation import Basis
from indexer.preparation import Prepared
from valuation_service.calibration import Calibration
from valuation_service.discount import HIDDEN, INPUTS, SHIPPED, DiscountNet
from valuation_service.estimator import Estimator
from valuation_service.evidence import NO_HABITS
from valuation_service.fitting.examples import Example
from valuation_service.fitting.network import Trained
from valuation_service.fitting.threads import one_thread

_FEWEST_DEALS = 50
_STEPS = 300
_SHRINKAGE = 2.0  # it fades as the deals grow; with few, the discount stays near a constant


class _Deal(NamedTuple):
    gap: float
    above: float
    habits: np.ndarray
    discount: float  # log of deal price over asking price
    importance: float = 1.0


def fit_to_market(
    market: Prepared, basis: Basis, examples: Sequence[Example], trained: Trained, calibration: Calibration
) -> DiscountNet:
    """Refitted where listings have both an asking and a sold price; otherwise the shipped net."""
    deals = []
    for example, error, reach in zip(examples, trained.errors, trained.reach, strict=True):
        discount, evidence = market.catalogue.discount[example.row], example.evidence
        if example.whole and not np.isnan(discount):
            deals.append(
                _Deal(error - discount, calibration.reach(evidence, reach)[1], evidence.habits, discount)
            )
    if len(deals) >= _FEWEST_DEALS:
        return _train(deals)
    shipped = DiscountNet.load(SHIPPED)
    if basis == "asking":
        return shipped
    return replace(shipped, markup=np.asarray(-shipped.deal(0, 0.5, NO_HABITS, "asking")))


def fit_to_dialogues(estimator: Estimator, sold: Sequence[tuple[Listing, float]]) -> DiscountNet:
    """`sold` pairs items with their agreed prices. Dear items count for more, as in the paper's L1 loss."""
    if len(sold) < _FEWEST_DEALS:
        raise InvalidInput(
            f"the dialogues have deals on {len(sold)} items; at least {_FEWEST_DEALS} are needed"
        )
    deals = []
    for item, agreed in sold:
        asking, appraisal = float(item.price or agreed), estimator.appraise(item, estimator.embed(item))
        gap = math.log(asking) - appraisal.match.value
        deals.append(_Deal(gap, appraisal.above, NO_HABITS, math.log(agreed / asking), asking**0.5))
    return _train(deals)


@one_thread()
def _train(deals: Sequence[_Deal]) -> DiscountNet:
    columns = (torch.tensor(np.array(column, np.float32)) for column in zip(*deals, strict=True))
    gaps, reaches, habits, discounts, importance = columns
    weights = {
        "first": torch.randn(INPUTS, HIDDEN, generator=torch.Generator().manual_seed(0)),
        "first_bias": torch.linspace(-1, 1, HIDDEN),
        "last": torch.full((HIDDEN,), 0.002),
        "last_bias": discounts.median(),
        "by_reach": torch.tensor(0.0),
        "by_habits": torch.zeros(len(NO_HABITS)),
    }
    net = DiscountNet(
        **{name: weight.requires_grad_() for name, weight in weights.items()}, markup=torch.tensor(0.0)
    )
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, _STEPS, cycle_momentum=False)
    shrinkage = _SHRINKAGE / len(deals) ** 0.75
    for _ in range(_STEPS):
        errors = (net.forward(torch, gaps, reaches, habits) - discounts).abs()
        loss = errors @ importance / importance.sum() + shrinkage * net.last.abs().sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return DiscountNet(**{name: weight.detach().numpy() for name, weight in vars(net).items()})
