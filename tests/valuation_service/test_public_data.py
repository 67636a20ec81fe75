"""The accuracy that the docs report, on the public data sets' held-out items."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from haggler.dialogues import agreed_prices, read_dialogues
from indexer.files import ReadOptions, read_rows
from indexer.market import MarketFolder
from indexer.staging import Report
from valuation_service.estimator import open_estimator
from valuation_service.fitting.indexing import Change, index_market

SOURCES = {"craigslist": "listings", "gumtree": "listings.csv", "reverb": "sales.csv"}


@pytest.fixture(scope="module")
def trial(real_data, tmp_path_factory):
    @cache
    def run(name):
        market = MarketFolder(tmp_path_factory.mktemp(name))
        index_market(market, Change(read_rows([real_data / name / SOURCES[name]], ReadOptions())), Report())
        estimator, rows = (
            open_estimator(market),
            list(read_rows([real_data / name / "heldout.jsonl"], ReadOptions())),
        )
        items = [row.listing for row in rows]
        return (
            estimator,
            items,
            estimator.value_many(items),
            np.array([float(row.true_price) for row in rows]),
        )

    return run


def column(valuations, field):
    return np.array(
        [getattr(valuation, field) for valuation in valuations], None if field == "confidence" else float
    )


def log_error(valuations, truth, field="market_value"):
    return np.abs(np.log(column(valuations, field) / truth)).mean()


@pytest.mark.parametrize(("name", "most"), [("craigslist", 0.48), ("gumtree", 0.68), ("reverb", 0.19)])
def test_values_are_close_and_ranges_honest(trial, name, most):
    _, _, valuations, truth = trial(name)
    assert log_error(valuations, truth) <= most
    assert (
        0.77 <= np.mean((column(valuations, "low") <= truth) & (truth <= column(valuations, "high"))) <= 0.83
    )


def test_photos_help_on_gumtree(trial):
    estimator, items, valuations, truth = trial("gumtree")
    blind = estimator.value_many([replace(item, photos=()) for item in items])
    assert log_error(valuations, truth) < log_error(blind, truth)


def test_the_deal_price_beats_a_share_of_asking_on_reverb(trial):
    _, _, valuations, truth = trial("reverb")
    assert log_error(valuations, truth, "deal_price") <= 0.084


def test_the_deal_price_beats_the_paper_on_the_test_dialogues(trial, real_data):
    items, agreed = zip(
        *agreed_prices(read_dialogues(real_data / "craigslist/dialogues/test.json")), strict=True
    )
    assert np.abs(column(trial("craigslist")[0].value_many(items), "deal_price") - agreed).mean() < 123


def test_craigslist_knows_that_it_does_not_know_guitars(trial, real_data):
    estimator, _, own, _ = trial("craigslist")
    guitars = [row.listing for row in read_rows([real_data / "reverb/heldout.jsonl"], ReadOptions())][::4]
    assert np.mean(column(estimator.value_many(guitars), "confidence") == "low") >= 0.9
    assert np.mean(column(own, "confidence") == "low") <= 0.15
