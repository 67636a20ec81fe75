"""Fits the regression: robust ridge, for all folds at once, by conjugate gradients. Time grows linearly."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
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
    WHOLE,
    Part,
    Regression,
    circumstances,
)

_NOISE = 0.15  # the variance of a log price about the model, on the scale of BLOCK_SCALES
_DENSE_VARIANCES = ((TITLE, 0.05), (WORDS, 0.14), (PHOTO, 0.18))
_CIRCUMSTANCE_VARIANCE = 0.05
_HALF_LIFE_DAYS = 1_000
_OUTLIER = 2.5  # a residual of this many median residuals halves a listing's weight
_STEPS = (30, 20, 30)  # of conjugate gradients; outliers lose weight between the rounds


@dataclass(frozen=True)
class _Design:
    """The matrix of features, as its sparse and its dense columns."""

    terms: torch.Tensor
    terms_transposed: torch.Tensor
    dense: torch.Tensor

    def kernel(self, duals: torch.Tensor) -> torch.Tensor:
        return self.terms @ (self.terms_transposed @ duals) + self.dense @ (self.dense.T @ duals)


def fit_regression(market: Prepared, progress: Progress) -> tuple[Regression, np.ndarray]:
    """The regression, and which listings' prices are placeholders."""
    catalogue = market.catalogue
    age = catalogue.day.max() - catalogue.day
    terms, parts_of_terms = _term_matrix(market.features, len(market.featuriser.vocabulary.rarity))
    scales = np.full(catalogue.dense.shape[1] + 5, _CIRCUMSTANCE_VARIANCE**0.5, np.float32)
    for part, variance in _DENSE_VARIANCES:
        scales[: catalogue.dense.shape[1]][part] = variance**0.5
    dense = np.hstack([catalogue.dense, circumstances(age, catalogue.sold)]) * scales
    design = _Design(_tensor(terms), _tensor(terms.T.tocsr()), torch.from_numpy(dense))

    folds = np.array([crc32(record.listing.id.encode()) % FOLDS for record in market.records], np.int8)
    doubtful = suspicious(market.records)
    intercept = np.median(catalogue.log_price[~doubtful])
    target = torch.from_numpy(catalogue.log_price - intercept)[:, None]
    seen = torch.from_numpy(folds[:, None] != np.arange(FOLDS + 1)).float()
    recency = 0.5 ** (age / _HALF_LIFE_DAYS)
    trust = torch.from_numpy(np.where(doubtful, 0.01, 0.1 + 0.9 * recency)).float()[:, None]

    duals, weights = torch.zeros_like(seen), trust
    for number, steps in enumerate(_STEPS):
        progress("Fitting the regression", number, len(_STEPS))
        duals = _solve(design, target, seen, _NOISE / weights, duals, steps)
        residuals = target - design.kernel(duals)
        typical = residuals[:, WHOLE].abs().median().clamp(min=1e-3)
        weights = trust / (1 + (residuals / (_OUTLIER * typical)) ** 2)  # each fit by its own residuals alone

    term_weights, dense_weights = (design.terms_transposed @ duals).numpy(), (design.dense.T @ duals).numpy()
    term_weights = term_weights.astype(np.float16)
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


def _solve(
    design: _Design,
    target: torch.Tensor,
    seen: torch.Tensor,
    noise: torch.Tensor,
    start: torch.Tensor,
    steps: int,
) -> torch.Tensor:
    """(kernel + noise) duals = target, on the listings that each fit sees. A column is a fit."""

    def apply(vectors: torch.Tensor) -> torch.Tensor:
        return seen * (design.kernel(vectors) + noise * vectors)

    scaling = 1 / (noise + 0.5)  # about the diagonal, less the few directions that all listings share
    duals, residual = start.clone(), seen * target - apply(start)
    direction = scaling * residual
    size = (residual * direction).sum(0)
    for _ in range(steps):
        applied = apply(direction)
        length = size / (direction * applied).sum(0).clamp(min=1e-20)
        duals += length * direction
        residual -= length * applied
        size, earlier = (residual * scaling * residual).sum(0), size
        direction = scaling * residual + size / earlier.clamp(min=1e-20) * direction
    return duals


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
