"""Fits the regression: the whole market's model and each large category's, with and without each fold."""

from zlib import crc32

import numpy as np
from scipy import sparse

from indexer.features import PHOTO, TITLE, WORDS
from indexer.preparation import Prepared
from indexer.progress import Progress
from valuation_service.fitting.placeholders import placeholders, suspicious
from valuation_service.fitting.ridge import robust_ridge
from valuation_service.regression import BLOCK_SCALES, FOLDS, PART_OF_BLOCK, Part, Regression, circumstances

_DENSE_VARIANCES = ((TITLE, 0.05), (WORDS, 0.14), (PHOTO, 0.18))
_CIRCUMSTANCE_VARIANCE = 0.05
_HALF_LIFE_DAYS = 1_000
_LARGE_CATEGORY = 150  # listings
_MOST_CATEGORIES = 32
_ROWS_A_STEP = 10_000


def fit_regression(market: Prepared, progress: Progress) -> tuple[Regression, np.ndarray]:
    """The regression, and which listings' prices are placeholders."""
    catalogue, width = market.catalogue, market.catalogue.dense.shape[1]
    age = catalogue.day.max() - catalogue.day
    studied = market.studied
    terms, _, dense = _design(market, studied)
    scales = np.full(dense.shape[1], _CIRCUMSTANCE_VARIANCE**0.5, np.float32)
    for part, variance in _DENSE_VARIANCES:
        scales[:width][part] = variance**0.5

    folds = np.array([crc32(record.listing.id.encode()) % FOLDS for record in market.records], np.int8)
    doubtful = suspicious(market.records)
    trust = np.where(doubtful, 0.01, 0.1 + 0.9 * 0.5 ** (age / _HALF_LIFE_DAYS))
    trust = trust[studied, None] * (folds[studied, None] != np.arange(FOLDS + 1))

    codes, prices = catalogue.category[studied], catalogue.log_price[studied]
    categories = _large_categories(codes)
    columns, term_weights, dense_weights, intercepts = [np.zeros(0, np.int32)], [], [], []
    for model, category in enumerate([None, *categories]):
        progress("Fitting the regression", model, 1 + len(categories))
        rows, own_terms = np.s_[:] if category is None else np.flatnonzero(codes == category), terms
        if category is not None:
            own_terms = terms[rows]
            used, places = np.unique(own_terms.indices, return_inverse=True)
            own_terms = sparse.csr_array((own_terms.data, places.astype(np.int32), own_terms.indptr))
            columns.append(used.astype(np.int32))
        intercepts.append(np.median(prices[rows]))
        target = prices[rows] - intercepts[-1]
        by_term, by_dense = robust_ridge(own_terms, dense[rows] * scales, target, trust[rows])
        term_weights.append(by_term.astype(np.float16))
        dense_weights.append(by_dense * scales)

    parts = _parts(market, term_weights[0], dense_weights[0], intercepts[0], progress)
    regression = Regression(
        categories=categories,
        columns=np.concatenate(columns),
        starts=np.cumsum([0, *(weights.shape[1] for weights in term_weights)]),
        term_weights=np.ascontiguousarray(np.hstack(term_weights)),
        dense_weights=np.array(dense_weights),
        intercepts=np.array(intercepts),
        last_day=np.asarray(catalogue.day.max()),
        folds=folds,
        parts=parts,
    )
    unseen_errors = catalogue.log_price - parts[folds, np.arange(len(folds))].sum(axis=1)
    return regression, placeholders(doubtful, unseen_errors)


def _large_categories(codes: np.ndarray) -> np.ndarray:
    """Not one that is nearly the whole market: its model would say nothing new."""
    categories, counts = np.unique(codes, return_counts=True)
    large = (categories != 0) & (counts >= _LARGE_CATEGORY) & (counts < 0.9 * len(codes))
    return categories[large][np.argsort(-counts[large], kind="stable")][:_MOST_CATEGORIES]


def _design(market: Prepared, rows: np.ndarray) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """The rows' terms, the block of each stored term, and their dense features and circumstances."""
    catalogue, features = market.catalogue, [market.features[row] for row in rows.tolist()]
    blocks = np.concatenate([one.blocks for one in features])
    values = np.concatenate([one.weights for one in features], dtype=np.float32) * BLOCK_SCALES[blocks]
    starts = np.cumsum([0, *(len(one.columns) for one in features)], dtype=np.int32)
    places = np.concatenate([one.columns for one in features])
    terms = sparse.csr_array((values, places, starts), (len(rows), len(market.featuriser.vocabulary.rarity)))
    settings = circumstances(catalogue.day.max() - catalogue.day[rows], catalogue.sold[rows])
    return terms, blocks, np.hstack([catalogue.dense[rows], settings])


def _parts(
    market: Prepared, by_term: np.ndarray, by_dense: np.ndarray, intercept: float, progress: Progress
) -> np.ndarray:
    """[fit, listing, Part]: every listing's prediction by the whole market's model."""
    count, width = market.catalogue.dense.shape
    parts, weights = np.zeros((FOLDS + 1, count, len(Part)), np.float32), by_term.T.astype(np.float32, "C")
    for start in range(0, count, _ROWS_A_STEP):
        progress("Applying the regression", start, count)
        step = parts[:, start : start + _ROWS_A_STEP]
        terms, blocks, dense = _design(market, start + np.arange(step.shape[1]))
        for part in np.unique(PART_OF_BLOCK):
            values = terms.data * np.equal(PART_OF_BLOCK, part)[blocks]
            step[..., part] = (
                sparse.csr_array((values, terms.indices, terms.indptr), terms.shape) @ weights
            ).T
        step[..., Part.PHOTO] = by_dense[:, :width][:, PHOTO] @ dense[:, :width][:, PHOTO].T
        step[..., Part.CORE] += by_dense @ dense.T - step[..., Part.PHOTO] + intercept
    return parts
