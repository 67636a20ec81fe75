"""Robust ridge regression for several overlapping subsets at once, by conjugate gradients, in linear time."""

import warnings

import numpy as np
import torch
from scipy import sparse

_NOISE = 0.45  # the variance of a target about the model, where a weight's prior variance is 1
_OUTLIER = 2.5  # a residual of this many median residuals halves a row's importance
_STEPS = (12, 10, 18)  # of conjugate gradients; outliers lose importance between the rounds


def robust_ridge(
    terms: sparse.csr_array, dense: np.ndarray, target: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights [fit, column] of the sparse and of the dense columns. `trust` [row, fit] is 0 for a row left out."""
    design, trusted = _Design(terms, dense), torch.from_numpy(trust).float()
    weights = torch.zeros(len(design.column_squares), trust.shape[1])
    residuals, importance = torch.from_numpy(target).float()[:, None].repeat(1, trust.shape[1]), trusted
    for steps in _STEPS:
        _improve(weights, residuals, design, importance / _NOISE, steps)
        typical = residuals[trusted > 0].abs().median().clamp(min=1e-3)
        importance = trusted / (
            1 + (residuals / (_OUTLIER * typical)) ** 2
        )  # each fit by its own residuals alone
    return weights[: design.split].T.numpy(), weights[design.split :].T.numpy()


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


def _tensor(matrix: sparse.csr_array) -> torch.Tensor:
    """torch multiplies on all cores, where scipy uses one."""
    starts, columns, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
    with warnings.catch_warnings(action="ignore"):  # "sparse CSR support is in beta"
        return torch.sparse_csr_tensor(starts, columns, values, matrix.shape, check_invariants=False)
