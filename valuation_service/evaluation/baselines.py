"""Simple ways to price the items of a trial. Each returns one price a case."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress
from statistics import median

import numpy as np
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from haggler.listing import Listing
from indexer.masking import mask_money
from indexer.terms import label
from valuation_service.evaluation.trial import Case, Trial
from valuation_service.fitting.placeholders import suspicious
from valuation_service.retrieval import COMPARABLES


def by_category(
    known: Sequence[tuple[Listing, float]], cases: Sequence[Case], centre: Callable[[list[float]], float]
) -> np.ndarray:
    prices = defaultdict(list)
    for item, price in known:
        prices[label(item.category)].append(price)
    centres = {category: centre(group) for category, group in prices.items()}
    overall = centre([price for _, price in known])
    return np.array([centres.get(label(case.item.category), overall) for case in cases])


def nearest(trial: Trial, cases: Sequence[Case], by_price: bool = False) -> np.ndarray:
    """[cases, 32] rows of the market, by the paper's similarity: the cosines of text and photo features.

    With `by_price`, as published, likeness of the asking prices counts as much again.
    """
    catalogue = trial.market.catalogue
    rows = []
    for case, features in zip(cases, trial.features(cases), strict=True):
        scores = catalogue.dense @ features.dense / (features.dense @ features.dense)
        if by_price and case.item.price:
            scores += np.exp(
                -np.abs(catalogue.log_price - np.log(float(case.item.price)))
            )  # 1 - |p - q| / max(p, q)
        scores[catalogue.rows_named(case.item)] = -np.inf
        count = min(COMPARABLES, len(scores) - 1)
        rows.append(np.argpartition(-scores, count)[:count])
    return np.array(rows)


def mean_of_nearest(trial: Trial, rows: np.ndarray) -> np.ndarray:
    """The paper's O-KNN."""
    return np.exp(trial.market.catalogue.log_price[rows]).mean(axis=1)


def tfidf_ridge(trial: Trial) -> np.ndarray:
    """Words of the title, the description and the fields, each a block. It is spared the token prices."""
    records = list(compress(trial.market.records, ~suspicious(trial.market.records)))
    items = [record.listing for record in records] + [case.item for case in trial.cases]
    texts = (
        [mask_money(item.title) for item in items],
        [mask_money(f"{item.title}\n{item.description}") for item in items],
        [" ".join([item.category, item.condition, *item.attributes.values()]) for item in items],
    )
    known, unknown = [], []
    for block in texts:
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|^$")
        known.append(words.fit_transform(block[: len(records)]))
        unknown.append(words.transform(block[len(records) :]))
    ridge = Ridge(alpha=0.5).fit(hstack(known), np.log([float(record.price) for record in records]))
    return np.exp(ridge.predict(hstack(unknown)))


def last_sales(trial: Trial) -> np.ndarray:
    """The median of the last ten sales under the same title; of all sales, for a title that never sold."""
    sales = defaultdict(list)
    for row in np.argsort(trial.market.catalogue.day, kind="stable").tolist():
        if (record := trial.market.records[row]).sold_price:
            sales[label(record.listing.title)].append(float(record.price))
    overall = median(price for prices in sales.values() for price in prices)
    return np.array([median(sales.get(label(case.item.title), [overall])[-10:]) for case in trial.cases])


def share_of_asking(deals: Sequence[tuple[Listing, float]], cases: Sequence[Case]) -> np.ndarray:
    """The asking price times the median share of it that `deals` closed at."""
    share = median(price / float(item.price) for item, price in deals if item.price)
    return np.array([share * float(case.item.price or "nan") for case in cases])
