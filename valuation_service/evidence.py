"""What the matching network is shown: each comparable's likeness to the item, and how its price sits."""

import math
from dataclasses import dataclass

import numpy as np

from indexer.catalogue import Catalogue
from valuation_service.regression import WHOLE, Part, Regression
from valuation_service.retrieval import LIKENESS, Found, Query

PAIR_INPUTS = len(LIKENESS) + 14
BEHIND_THE_BEST = len(LIKENESS) + 1  # the pair input that is the similarity less the greatest
ITEM_INPUTS = 19
NO_HABITS = np.zeros(7)
_USED_SHARE = 0.5  # of the price when new: only a starting point, which the network corrects


@dataclass(frozen=True)
class Evidence:
    """Prices are logarithms, counted from `anchor`: the regression's prediction for the item."""

    anchor: float
    prices: np.ndarray
    adjustments: np.ndarray  # how much dearer the regression expects the item to be than each comparable
    similarity: np.ndarray
    pair_inputs: np.ndarray  # [comparables, PAIR_INPUTS]
    item_inputs: np.ndarray  # [ITEM_INPUTS]
    support: float  # how close the nearest listings come to what the item is
    detail: int  # 0 to 3: whether the item has a description, and whether it has a photo
    habits: np.ndarray  # for the discount net: how far such items come down from their asking prices


def gather_evidence(
    query: Query, found: Found, sold: bool, catalogue: Catalogue, regression: Regression
) -> Evidence:
    """`sold` asks for the price that the item would sell at, not the price that would be asked."""
    rows, similarity, features = found.rows, found.similarity, query.features
    fit = WHOLE if found.own_row is None else int(regression.folds[found.own_row])
    nearness = np.exp(10 * (similarity - similarity[0]))
    nearness /= nearness.sum()

    # What is not known of the item is taken to be as in its comparables.
    their_parts = regression.parts[fit][rows]
    known = np.ones(len(Part), bool)
    known[1:] = (
        features.described,
        features.pictured,
        found.likeness[:, 5].any(),
        query.category,
        query.condition,
    )
    assumed = np.where(known, 0, nearness @ their_parts)
    category = query.category or int(catalogue.category[rows[0]])
    parts, by_category = regression.predict(features, category, query.day, sold, fit)
    anchor = float(parts @ known + assumed.sum())
    # Both models lack the same unknown parts, so their disagreement is taken before any is assumed.
    own_category = 0 if query.category else assumed[Part.CATEGORY]
    second_opinion = 0.0 if by_category is None else by_category - float(parts @ known + own_category)

    prices = catalogue.log_price[rows] - np.float32(anchor)
    adjustments = anchor - their_parts.sum(axis=1)
    residuals = prices + adjustments
    centre = nearness @ prices
    from_centre, residual_sizes = np.abs(prices - centre), np.abs(residuals)
    has_new_price = features.new_price is not None
    by_new_price = math.log(features.new_price * _USED_SHARE) - anchor if features.new_price else 0.0
    pair_inputs = np.array(
        [
            *found.likeness.T,
            similarity,
            similarity - similarity[0],
            prices,
            np.abs(prices),
            residuals,
            residual_sizes,
            adjustments,
            np.abs(adjustments),
            from_centre,
            np.abs(prices - second_opinion),
            np.abs(prices - by_new_price) * has_new_price,
            regression.folds[rows] == fit,  # its residual is out of sample, and so larger
            catalogue.sold[rows] != sold,
            catalogue.described[rows],
        ],
        np.float32,
    ).T
    support = float(np.sort(found.likeness[:, 0] + found.likeness[:, 3] / 2)[-3:].mean()) / 1.5
    item_inputs = np.array(
        [
            anchor,
            centre,
            np.sort(prices)[len(prices) // 2],
            nearness @ from_centre,
            nearness @ residual_sizes,
            similarity[0],
            similarity.sum() / len(rows),
            support,
            np.abs(assumed[1:] - their_parts[:, 1:]).T.dot(nearness)
            @ ~known[1:],  # how much the unknown could matter
            by_category is not None,
            second_opinion,
            has_new_price,
            by_new_price,
            sold,
            *known[1:],
        ],
        np.float32,
    )
    detail = features.described + 2 * features.pictured
    standing = (anchor - regression.intercepts[0]) / 10, parts[Part.CONDITION]
    habits = _habits(catalogue.discount[rows], nearness, standing)
    return Evidence(
        anchor, prices, adjustments, similarity, pair_inputs, item_inputs, support, detail, habits
    )


def _habits(discounts: np.ndarray, nearness: np.ndarray, standing: tuple[float, float]) -> np.ndarray:
    """The mean discount and the share sold at full price, by nearness and then plainly; the item's `standing`
    in price and in condition; and a constant, which marks that any comparable had a discount to go by.
    """
    known = ~np.isnan(discounts)
    if not known.any():
        return NO_HABITS
    signs = np.array([discounts[known].clip(-0.5, 0.1), (discounts[known] >= 0) / 4])
    return np.concatenate(
        [signs @ nearness[known] / nearness[known].sum(), signs.mean(axis=1), standing, [0.1]]
    )
