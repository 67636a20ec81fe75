"""The two learned estimators of "Show, Price and Negotiate", as published, to compare against.

They read this market's encoders where the paper read GloVe and ResNet-152. The paper's sizes, dropout, batch
and optimiser are kept; training stops when a tenth of the items, held back, stops improving.
"""

import copy
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from indexer.catalogue import code
from indexer.features import PHOTO, TITLE, WORDS
from valuation_service.evaluation.baselines import nearest
from valuation_service.evaluation.trial import Case, Trial
from valuation_service.fitting.threads import one_thread
from valuation_service.matching import HOPS

_SIZE = 300
_DROPOUT = 0.3
_BATCH = 128
_MOST_EPOCHS = 340
_PATIENCE = 8
_MOST_ITEMS = 10_000
_CATEGORY_PLACES = 61


class AttentionEstimator(nn.Module):
    """AVE: attends over the item's own title, text, photo and category. It sees no comparable."""

    def __init__(self, width: int, typical_log_price: float) -> None:
        super().__init__()
        self.parts = [TITLE, WORDS, *([PHOTO] if width > PHOTO.stop else []), slice(-_CATEGORY_PLACES, None)]
        self.embed = nn.ModuleList(nn.Linear(len(range(width)[part]), _SIZE) for part in self.parts)
        self.attend = nn.Linear(_SIZE, 1)
        self.price = nn.Sequential(
            nn.Dropout(_DROPOUT), nn.Linear(_SIZE, _SIZE), nn.ReLU(), nn.Linear(_SIZE, 1)
        )
        self.typical_log_price = typical_log_price

    def forward(self, items: Tensor) -> Tensor:
        embedded = torch.stack(
            [embed(4 * items[:, part]).relu() for embed, part in zip(self.embed, self.parts, strict=True)], 1
        )
        summary = (self.attend(embedded).softmax(1) * embedded).sum(1)
        return (self.price(summary)[:, 0] + self.typical_log_price).exp()


class PublishedEstimator(nn.Module):
    """OVE, equations 1 to 3: weights from content alone, times the listing prices, through one linear layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleList(nn.Linear(width, _SIZE, bias=False) for _ in range(HOPS + 1))
        self.dropout = nn.Dropout(_DROPOUT)
        self.discount = nn.Linear(1, 1)
        nn.init.constant_(self.discount.weight, 0.9)

    def forward(self, items: Tensor, comparables: Tensor, prices: Tensor) -> Tensor:
        state = self.embeddings[0](items)
        for hop in range(HOPS):
            # The embeddings are linear, so each is applied once to the state or the sum, not to all 32.
            query = self.dropout(state) @ self.embeddings[hop].get_parameter("weight")
            weights = (comparables @ query[:, :, None]).softmax(1)
            state = state + self.embeddings[hop + 1]((weights * comparables).sum(1))
        return self.discount((weights[:, :, 0] * prices).sum(1, keepdim=True))[:, 0]


def attention_estimates(trial: Trial, training: Sequence[Case], cases: Sequence[Case]) -> np.ndarray:
    training = training[:: len(training) // _MOST_ITEMS + 1]
    inputs, prices = _contents(trial, training), torch.tensor([case.price for case in training])
    torch.manual_seed(0)
    network = AttentionEstimator(inputs.shape[1], float(prices.log().median()))
    _train(network, [inputs], prices, lambda estimate, price: (estimate / price).log().abs())
    return network(_contents(trial, cases)).numpy()


def published_estimates(
    trial: Trial, training: Sequence[Case], cases: Sequence[Case]
) -> tuple[np.ndarray, np.ndarray]:
    """OVE's estimates; and O-KNN's on the same comparables, times the share that OVE's discount net keeps."""
    catalogue = trial.market.catalogue
    market = _with_category(catalogue.dense, catalogue.category)

    def inputs(of: Sequence[Case]) -> list[Tensor]:
        rows = nearest(trial, of, by_price=True)
        return [_contents(trial, of), market[rows], torch.from_numpy(np.exp(catalogue.log_price[rows]))]

    torch.manual_seed(0)
    network = PublishedEstimator(market.shape[1])
    _train(
        network,
        inputs(training),
        torch.tensor([case.price for case in training]),
        lambda estimate, price: (estimate - price).abs(),
    )
    items, comparables, prices = inputs(cases)
    return network(items, comparables, prices).numpy(), (network.discount.weight[0] * prices.mean(1)).numpy()


def _contents(trial: Trial, cases: Sequence[Case]) -> Tensor:
    dense = np.array([features.dense for features in trial.features(cases)])
    return _with_category(dense, np.array([code(case.item.category) for case in cases]))


def _with_category(dense: np.ndarray, categories: np.ndarray) -> Tensor:
    return torch.from_numpy(
        np.hstack([dense, np.eye(_CATEGORY_PLACES, dtype=np.float32)[categories % _CATEGORY_PLACES]])
    )


@one_thread()
def _train(
    network: nn.Module, inputs: list[Tensor], prices: Tensor, loss: Callable[[Tensor, Tensor], Tensor]
) -> None:
    def error(rows: Tensor) -> Tensor:
        return loss(network(*(array[rows] for array in inputs)), prices[rows]).mean()

    order = torch.randperm(len(prices))
    held, rest = order.tensor_split([max(len(order) // 10, 1)])
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    best, best_epoch, best_state = float("inf"), 0, network.state_dict()
    for epoch in range(_MOST_EPOCHS):
        if epoch == 20:
            optimiser.param_groups[0]["lr"] = 1e-4
        network.train()
        for batch in rest[torch.randperm(len(rest))].split(_BATCH):
            optimiser.zero_grad()
            error(batch).backward()
            optimiser.step()
        network.eval()
        if (score := error(held).item()) < best:
            best, best_epoch, best_state = score, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch > _PATIENCE:
            break
    network.load_state_dict(best_state)
    network.requires_grad_(False)
