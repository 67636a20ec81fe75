"""A linear model of log price, which tells how much dearer one listing should be than another.

It is fitted once on the whole market and once without each fold. An item that is in the market is judged
by the fit that never saw it, so its own price cannot come back as its value.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from indexer.arrays import Arrays
from indexer.features import PHOTO, Features
from indexer.terms import Block

FOLDS = 8
WHOLE = FOLDS  # the number of the fit on the whole market
_AGE_SCALES = np.array([60, 240, 960, 3840], np.float32)  # days


class Part(IntEnum):
    """A prediction is the sum of these. Any but the first may be unknown for an item."""

    CORE = 0
    DESCRIPTION = 1
    PHOTO = 2
    ATTRIBUTES = 3
    CATEGORY = 4
    CONDITION = 5


PART_OF_BLOCK = np.zeros(len(Block), np.int64)
PART_OF_BLOCK[[Block.DESCRIPTION_WORDS, Block.OPENING_WORDS, Block.DESCRIPTION_NUMBERS]] = Part.DESCRIPTION
PART_OF_BLOCK[[Block.ATTRIBUTES, Block.CATEGORY, Block.CONDITION]] = (
    Part.ATTRIBUTES,
    Part.CATEGORY,
    Part.CONDITION,
)

# How far each block may move a log price, before any data: the square root of its prior variance.
BLOCK_SCALES = np.zeros(len(Block), np.float32)
for _block, _variance in {
    Block.TITLE_WORDS: 0.1,
    Block.TITLE_CHARACTERS: 0.08,
    Block.TITLE_NUMBERS: 0.005,
    Block.ALL_WORDS: 0.3,
    Block.DESCRIPTION_WORDS: 0.15,
    Block.OPENING_WORDS: 0.12,
    Block.DESCRIPTION_NUMBERS: 0.008,
    Block.ATTRIBUTES: 0.015,
    Block.CATEGORY: 0.5,
    Block.CONDITION: 0.05,
}.items():
    BLOCK_SCALES[_block] = _variance**0.5


def circumstances(age_days: np.ndarray, sold: np.ndarray) -> np.ndarray:
    """[listings, 5]: smooth functions of a listing's age, and whether its price was paid or only asked."""
    return np.column_stack([np.exp(-age_days[:, None] / _AGE_SCALES), sold]).astype(np.float32)


@dataclass(frozen=True)
class Regression(Arrays):
    """An axis marked "fit" has an entry for each fold left out, then WHOLE.

    Model 0 is the whole market's. Each large category has one of its own as a second opinion, since a word can
    mean one thing for a car and another for a sofa.
    """

    categories: np.ndarray  # the codes of models 1, 2, ...
    columns: np.ndarray  # the vocabulary columns that each category's model uses, sorted, end to end
    starts: np.ndarray  # [model + 1]: where each model's weights begin; model 0 has every column
    term_weights: np.ndarray  # [fit, place]
    dense_weights: np.ndarray  # [model, fit, dense features and then circumstances]
    intercepts: np.ndarray  # [model]
    last_day: np.ndarray
    folds: np.ndarray  # each listing's
    parts: np.ndarray  # [fit, listing, Part], by model 0

    def predict(
        self, features: Features, category: int, day: int, sold: bool, fit: int
    ) -> tuple[np.ndarray, float | None]:
        """The item's predicted log price, as its parts; and the prediction of its category's model, if any."""
        terms = features.weights * BLOCK_SCALES.take(features.blocks)
        dense = np.concatenate(
            [features.dense, circumstances(np.array([self.last_day - day]), np.array([sold]))[0]]
        )
        weights, by_dense = self.term_weights[fit], self.dense_weights[0, fit] * dense
        parts = np.bincount(
            PART_OF_BLOCK.take(features.blocks), weights.take(features.columns) * terms, len(Part)
        )
        parts[Part.PHOTO] = by_dense[: len(features.dense)][PHOTO].sum()
        parts[Part.CORE] += by_dense.sum() - parts[Part.PHOTO] + self.intercepts[0]

        if category not in (categories := self.categories.tolist()):
            return parts, None
        model = 1 + categories.index(category)
        start, stop = self.starts[model : model + 2]
        columns = self.columns[start - self.starts[1] : stop - self.starts[1]]
        places = columns.searchsorted(features.columns) % len(columns)
        by_terms = (weights.take(start + places) * (columns.take(places) == features.columns)) @ terms
        return parts, float(by_terms + self.dense_weights[model, fit] @ dense + self.intercepts[model])
