"""Fits every part of a market's model, in order."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from haggler.valuation import Basis
from indexer.preparation import Prepared
from indexer.progress import Progress
from indexer.store import Store, StoreBuilder
from indexer.terms import label
from valuation_service.fitting.conformal import calibrate
from valuation_service.fitting.discount import fit_to_market
from valuation_service.fitting.examples import make_examples
from valuation_service.fitting.network import train_network
from valuation_service.fitting.regression import fit_regression
from valuation_service.model import Model
from valuation_service.retrieval import Retriever, store_dimension, store_point

_SALES_FOR_SOLD_BASIS = 30


@dataclass(frozen=True)
class Fitted:
    model: Model
    store: Store
    basis: Basis
    listings: int  # that can be comparables
    categories: dict[str, int]
    set_aside: dict[str, int]
    typical_error: float  # the median relative error on listings that the model had not seen


def fit_model(market: Prepared, build_store: StoreBuilder, progress: Progress) -> Fitted:
    catalogue = market.catalogue
    regression, is_placeholder = fit_regression(market, progress)
    rows = np.flatnonzero(~is_placeholder)

    progress("Building the search index", 0, None)
    last_day = int(catalogue.day.max())
    points = (store_point(row, market.records[row], catalogue, last_day) for row in rows.tolist())
    store = build_store(points, len(rows), store_dimension(catalogue))

    examples = make_examples(market, rows, Retriever(catalogue, store), regression, progress)
    trained = train_network(examples, progress)
    calibration = calibrate(examples, trained)
    sales = int(catalogue.sold[rows].sum())
    basis: Basis = "sold" if sales >= min(_SALES_FOR_SOLD_BASIS, len(rows) / 2) else "asking"
    discount = fit_to_market(market, basis, examples, trained, calibration)

    whole = [example.whole for example in examples]
    return Fitted(
        model=Model(
            market.featuriser.vocabulary, catalogue, regression, trained.network, calibration, discount
        ),
        store=store,
        basis=basis,
        listings=len(rows),
        categories=_count_categories([market.records[row].listing.category for row in rows.tolist()]),
        set_aside=market.set_aside | {"a placeholder price": int(is_placeholder.sum())},
        typical_error=float(np.median(np.abs(np.expm1(-trained.errors[whole])))),
    )


def _count_categories(categories: list[str]) -> dict[str, int]:
    """Each under its first spelling."""
    spellings = {label(category): category for category in reversed(categories)}
    return dict(sorted(Counter(spellings[label(category)] for category in categories if category).items()))
