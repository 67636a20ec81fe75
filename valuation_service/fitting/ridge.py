"""Fits the regression: robust ridge, for all folds at once, by conjugate gradients. Time grows linearly."""

import warnings
from collections.abc import Sequence
from zlib import crc32

import numpy as np
import torch
from scipy import sparse

from indexer.features import PHOTO, TITLE, WORDS, Features
from indexer.preparation import Prepared
from indexer.progress import Progress
from valuation_service.fitting.placeholders import placeholders, suspicious
from valuation_service.regression import (
    BLOCK_SCALES,
    FOLDS,
    PART_OF_BLOCK,
    Part,
    Regression,
    circumstances,
)

_NOISE = 0.45  # the variance of a log price about the model, on the scale of BLOCK_SCALES
_DENSE_VARIANCES = ((TITLE, 0.05), (WORDS, 0.14), (PHOTO, 0.18))
_CIRCUMSTANCE_VARIANCE = 0.05
_HALF_LIFE_DAYS = 1_000
_OUTLIER = 2.5  # a residual of this many median residuals halves a listing's weight
_STEPS = (12, 10, 18)  # of conjugate gradients; outliers lose weight between the rounds


class _Design:
    """The matrix of features: its sparse columns, then its dense ones."""

    def __init__(self, terms: sparse.csr_array, dense: np.ndarray) -> None:
        self._terms, self._transposed, self._dense = (
            _tensor(terms),
            _tensor(terms.T.tocsr()),
            torch.from_numpy(dense),
        )
        self.split = terms.shape[1]
        squares = np.append(
            np.bincount(terms.indices, terms.data**2, self.split), np.einsum("ij,ij->j", dense, dense)
        )
        self.column_squares = torch.from_numpy(squares).float()[:, None]

    def times(self, weights: torch.Tensor) -> torch.Tensor:
        return self._terms @ weights[: self.split] + self._dense @ weights[self.split :]

    def transposed_times(self, values: torch.Tensor) -> torch.Tensor:
        return torch.cat([self._transposed @ values, self._dense.T @ values])


def fit_regression(market: Prepared, progress: Progress) -> tuple[Regression, np.ndarray]:
    """The regression, and which listings' prices are placeholders."""
    catalogue = market.catalogue
    age = catalogue.day.max() - catalogue.day
    terms, parts_of_terms = _term_matrix(market.features, len(market.featuriser.vocabulary.rarity))
    scales = np.full(catalogue.dense.shape[1] + 5, _CIRCUMSTANCE_VARIANCE**0.5, np.float32)
    for part, variance in _DENSE_VARIANCES:
        scales[: catalogue.dense.shape[1]][part] = variance**0.5
    dense = np.hstack([catalogue.dense, circumstances(age, catalogue.sold)]) * scales
    design = _Design(terms, dense)

    folds = np.array([crc32(record.listing.id.encode()) % FOLDS for record in market.records], np.int8)
    doubtful = suspicious(market.records)
    intercept = np.median(catalogue.log_price[~doubtful])
    target = torch.from_numpy(catalogue.log_price - intercept)[:, None]
    seen = torch.from_numpy(folds[:, None] != np.arange(FOLDS + 1)).float()
    recency = 0.5 ** (age / _HALF_LIFE_DAYS)
    trust = torch.from_numpy(np.where(doubtful, 0.01, 0.1 + 0.9 * recency)).float()[:, None]

    weights = torch.zeros(len(design.column_squares), FOLDS + 1)
    residuals, importance = target.repeat(1, FOLDS + 1), trust
    for number, steps in enumerate(_STEPS):
        progress("Fitting the regression", number, len(_STEPS))
        _improve(weights, residuals, design, seen * importance / _NOISE, steps)
        typical = residuals[seen > 0].abs().median().clamp(min=1e-3)
        importance = trust / (
            1 + (residuals / (_OUTLIER * typical)) ** 2
        )  # each fit by its own residuals alone

    term_weights, dense_weights = weights[: design.split].half().numpy(), weights[design.split :].numpy()
    parts = _term_parts(terms, parts_of_terms, term_weights.astype(np.float32))
    in_photo = np.zeros(len(scales), bool)
    in_photo[: catalogue.dense.shape[1]][PHOTO] = True
    parts[..., Part.CORE] += (dense @ (dense_weights * ~in_photo[:, None])).T + intercept
    parts[..., Part.PHOTO] = (dense @ (dense_weights * in_photo[:, None])).T
    dense_weights = np.ascontiguousarray((dense_weights * scales[:, None]).T)
    regression = Regression(
        term_weights=np.ascontiguousarray(term_weights.T),
        dense_weights=dense_weights[:, :-5],
        circumstance_weights=dense_weights[:, -5:],
        intercept=np.asarray(intercept),
        last_day=np.asarray(catalogue.day.max()),
        folds=folds,
        parts=parts,
    )
    unseen_errors = catalogue.log_price - parts[folds, np.arange(len(folds))].sum(axis=1)
    return regression, placeholders(doubtful, unseen_errors)


def _improve(
    weights: torch.Tensor, residuals: torch.Tensor, design: _Design, precision: torch.Tensor, steps: int
) -> None:
    """Lowers sum(precision * residuals²) + sum(weights²), changing the first two in place. A column is a fit."""
    # A softened Jacobi preconditioner: in full it would slow the many rare terms to hasten the few common ones.
    scaling = 1 / (1 + design.column_squares / (10 * _NOISE))
    gradient = design.transposed_times(precision * residuals) - weights
    direction = scaling * gradient
    size = (gradient * direction).sum(0)
    for _ in range(steps):
        change = design.times(direction)
        curvature = design.transposed_times(precision * change).add_(direction)
        length = size / (direction * curvature).sum(0).clamp(min=1e-20)
        weights.addcmul_(length, direction)
        residuals.addcmul_(-length, change)
        scaled = scaling * gradient.addcmul_(-length, curvature)
        size, earlier = (gradient * scaled).sum(0), size
        direction = scaled.addcmul_(size / earlier.clamp(min=1e-20), direction)


def _term_matrix(features: Sequence[Features], columns: int) -> tuple[sparse.csr_array, np.ndarray]:
    """[listings, columns], and the part that each stored entry belongs to."""
    blocks = np.concatenate([one.blocks for one in features])
    values = np.concatenate([one.weights for one in features], dtype=np.float32) * BLOCK_SCALES[blocks]
    starts = np.cumsum([0, *(len(one.columns) for one in features)], dtype=np.int32)
    places = np.concatenate([one.columns for one in features])
    return sparse.csr_array((values, places, starts), (len(features), columns)), PART_OF_BLOCK.astype(
        np.uint8
    )[blocks]


def _term_parts(terms: sparse.csr_array, parts_of_terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    parts = np.zeros((FOLDS + 1, terms.shape[0], len(Part)), np.float32)
    for part in np.unique(PART_OF_BLOCK):
        only = sparse.csr_array(
            (terms.data * (parts_of_terms == part), terms.indices, terms.indptr), terms.shape
        )
        parts[..., part] = (only @ weights).T
    return parts


def _tensor(matrix: sparse.csr_array) -> torch.Tensor:
    """torch multiplies on all cores, where scipy uses one."""
    arrays = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
    with warnings.catch_warnings(action="ignore"):  # "sparse CSR support is in beta"
        return torch.sparse_csr_tensor(*arrays, matrix.shape, check_invariants=False)
