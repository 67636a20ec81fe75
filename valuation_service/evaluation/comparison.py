"""Prices a trial's items with Haggler, its ablations and the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from haggler.valuation import Valuation
from indexer.progress import Progress
from valuation_service.appraiser import Request, only
from valuation_service.evaluation import baselines
from valuation_service.evaluation.paper import attention_estimates, published_estimates
from valuation_service.evaluation.scores import Estimates, Figure, figure, score
from valuation_service.evaluation.trial import Case, Trial, without_photos

HAGGLER = "Haggler market_value"
_CATEGORIES_SHOWN = 20


@dataclass(frozen=True)
class Comparison:
    truth: np.ndarray
    estimates: dict[str, Estimates]
    categories: dict[str, np.ndarray]  # which cases are in each
    confidences: dict[str, np.ndarray]

    def scores(self) -> dict[str, dict[str, dict[str, dict[str, Figure]]]]:
        """By grouping, then group, then method, then figure."""
        groupings = {
            "overall": {"all": np.ones(len(self.truth), bool)},
            "category": self.categories,
            "confidence": self.confidences,
        }
        return {
            grouping: {
                group: {
                    method: score(estimates, self.truth, among)
                    for method, estimates in self.estimates.items()
                }
                for group, among in groups.items()
            }
            for grouping, groups in groupings.items()
        }


def compare(trial: Trial, progress: Progress) -> Comparison:
    market, cases = trial.market, trial.cases
    progress("Valuing the held-out items", 0, None)
    valuations = _value(trial, cases)
    estimates = {HAGGLER: _market_values(valuations)}
    evidence = [trial.estimator.appraise(case.item, case.embedding).evidence for case in cases]
    estimates["  no matching network"] = Estimates(
        np.exp([one.anchor + (one.prices + one.adjustments).mean() for one in evidence])
    )
    if market.catalogue.pictured.any():
        blind = without_photos(trial, progress)
        estimates["  no photo"] = _market_values(_value(blind, blind.cases))

    progress("Running the baselines", 0, None)
    known = [(record.listing, float(record.price)) for record in market.records]
    training = [
        Case(item, embedding, price)
        for (item, price), embedding in zip(known, market.embeddings, strict=True)
    ]
    estimates |= {
        "Category average": Estimates(baselines.by_category(known, cases, fmean)),
        "Category median": Estimates(baselines.by_category(known, cases, median)),
        "O-KNN": Estimates(baselines.mean_of_nearest(trial, baselines.nearest(trial, cases))),
        "AVE": Estimates(attention_estimates(trial, training, cases)),
        "TF-IDF + ridge": Estimates(baselines.tfidf_ridge(trial)),
    }
    if market.catalogue.sold.any():
        estimates["Last 10 sales of the title"] = Estimates(baselines.last_sales(trial))
    if any(case.item.price for case in cases):
        deals = [
            float(one.deal_price) if case.item.price else np.nan
            for one, case in zip(valuations, cases, strict=True)
        ]
        estimates["Haggler deal_price"] = Estimates(np.array(deals))
        if sales := [
            (one.listing, float(one.price)) for one in market.records if one.sold_price and one.listing.price
        ]:
            estimates["Constant × asking"] = Estimates(baselines.share_of_asking(sales, cases))
    confidences = _groups([valuation.confidence for valuation in valuations])
    return Comparison(
        np.array([case.price for case in cases]),
        estimates,
        _groups([case.item.category for case in cases]),
        {level: confidences[level] for level in ("high", "medium", "low") if level in confidences},
    )


def table_one(trial: Trial, training: Sequence[Case], progress: Progress) -> dict[str, dict[str, Figure]]:
    """The paper's Table 1: mean distance from the humans' agreed price, by category and method."""
    progress("Training the paper's estimators", 0, None)
    cases, deals = trial.cases, [(case.item, case.price) for case in training]
    published, discounted_nearest = published_estimates(trial, training, cases)
    estimates = {
        "Averaging": baselines.by_category(deals, cases, fmean),
        "AVE": attention_estimates(trial, training, cases),
        "O-KNN, discounted": discounted_nearest,
        "OVE as published": published,
        "Constant × asking": baselines.share_of_asking(deals, cases),
        "Haggler deal_price": np.array([float(valuation.deal_price) for valuation in _value(trial, cases)]),
    }
    truth = np.array([case.price for case in cases])
    groups = _groups([case.item.category for case in cases]) | {"Overall": np.ones(len(cases), bool)}
    return {
        group: {method: figure(np.abs(values - truth)[among]) for method, values in estimates.items()}
        for group, among in groups.items()
    }


def _value(trial: Trial, cases: Sequence[Case]) -> list[Valuation]:
    results = [trial.estimator.value_embedded([Request(case.item)], [case.embedding]) for case in cases]
    return list(map(only, results))


def _market_values(valuations: Sequence[Valuation]) -> Estimates:
    return Estimates(*np.array([(one.market_value, one.low, one.high) for one in valuations], float).T)


def _groups(names: Sequence[str]) -> dict[str, np.ndarray]:
    """The largest groups, in alphabetical order."""
    distinct, places, counts = np.unique(names, return_inverse=True, return_counts=True)
    largest = np.sort(np.argsort(-counts, kind="stable")[:_CATEGORIES_SHOWN])
    return {str(distinct[at]): places == at for at in largest if distinct[at]}
