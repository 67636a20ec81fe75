"""The matching network, which weighs and adjusts the comparables.

It is written once, in the operations that numpy and torch share: torch trains it, and numpy serves it.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from indexer.arrays import Arrays
from valuation_service.evidence import BEHIND_THE_BEST, Evidence

HOPS = 3
EMBEDDING = 8
HIDDEN = 32
_INPUT_BOUND = 6.0  # standard deviations: an item unlike any seen in training must not run away
_SIMILARITY_PRIOR = 6.0  # before any training, weights fall with similarity at this rate

Array = Any  # numpy's or torch's


class Outputs(NamedTuple):
    """Each begins with the axes [member, item]. Prices are logarithms, counted from the evidence's anchor."""

    weights: Array
    adjusted: Array
    value: Array
    reach: Array  # [..., 2]: how far the range extends below and above the value


@dataclass(frozen=True)
class Match:
    weights: np.ndarray
    adjusted: np.ndarray  # log prices
    value: float  # their weighted mean
    reach: np.ndarray


@dataclass(frozen=True)
class MatchingNetwork(Arrays):
    """OVE, equations 2 and 3: three attention hops over four multimodal embeddings.

    A comparable is embedded by how it relates to the item in text, photo, attributes, date and price, so a
    few hundred listings suffice to train it. The first axis of each weight is the member of an ensemble.
    """

    pair_mean: Array
    pair_scale: Array
    item_mean: Array
    item_scale: Array
    typical_reach: Array
    pair_in: Array
    item_in: Array
    bias_in: Array
    embed: Array  # to the four embeddings, and to the share of the adjustment that is applied
    embed_bias: Array
    start: Array
    reach_in: Array
    reach_out: Array
    reach_bias: Array

    def forward(
        self, xp: Any, pairs: Array, items: Array, prices: Array, adjustments: Array, similarity: Array
    ) -> Outputs:
        """`xp` is numpy or torch. Inputs begin with [member or 1, item]. Padding has a similarity far below 0."""
        pairs = (pairs - self.pair_mean) / self.pair_scale
        # A strict filter can leave comparables far less alike than any in training, which it cannot judge.
        prior = _SIMILARITY_PRIOR * similarity + (pairs[..., BEHIND_THE_BEST] + _INPUT_BOUND).clip(max=0)
        pairs = pairs.clip(-_INPUT_BOUND, _INPUT_BOUND)
        items = ((items - self.item_mean) / self.item_scale).clip(-_INPUT_BOUND, _INPUT_BOUND)
        shape = (len(self.embed), *prices.shape[1:], -1)
        hidden = (pairs.reshape(len(pairs), -1, pairs.shape[-1]) @ self.pair_in).reshape(shape)
        hidden = (hidden + (items @ self.item_in + self.bias_in)[:, :, None]).clip(min=0)
        embedded = (hidden.reshape(len(hidden), -1, HIDDEN) @ self.embed + self.embed_bias).reshape(shape)
        memories = [embedded[..., at : at + EMBEDDING] for at in range(0, (HOPS + 1) * EMBEDDING, EMBEDDING)]

        state = items @ self.start
        for hop in range(HOPS):
            scores = (memories[hop] * state[:, :, None]).sum(-1) / EMBEDDING**0.5 + prior
            weights = xp.exp(scores - xp.amax(scores, -1)[..., None])
            weights = weights / weights.sum(-1)[..., None]
            state = state + (weights[..., None] * memories[hop + 1]).sum(-2)

        adjusted = prices + (1 + xp.tanh(embedded[..., -1])) * adjustments
        doubt = xp.tanh(items @ self.reach_in + state) @ self.reach_out + self.reach_bias
        return Outputs(weights, adjusted, (weights * adjusted).sum(-1), self.typical_reach * xp.exp(doubt))

    def match(self, evidence: Evidence) -> Match:
        inputs = (
            evidence.pair_inputs,
            evidence.item_inputs,
            evidence.prices,
            evidence.adjustments,
            evidence.similarity,
        )
        outputs = self.forward(np, *(array[None, None] for array in inputs))
        return mean_of_members(evidence, outputs.weights[:, 0], outputs.adjusted[:, 0], outputs.reach[:, 0])


def mean_of_members(
    evidence: Evidence, weights: np.ndarray, adjusted: np.ndarray, reach: np.ndarray
) -> Match:
    """One item's outputs, by member, as one weight and one adjusted price for each comparable."""
    each = weights.astype(np.float64) + 1e-12
    total = each.sum(0)
    adjusted = evidence.anchor + (each * adjusted).sum(0) / total
    weights = total / total.sum()
    return Match(weights, adjusted, float(weights @ adjusted), reach.sum(0) / len(each))
