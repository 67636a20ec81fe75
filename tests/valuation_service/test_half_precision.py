"""The GPU's path beside float32. Without a GPU, the same code runs in half precision on the CPU."""

import numpy as np
import pytest

from haggler import Filter, InvalidInput, Listing
from haggler_console.commands.demo import SAMPLE
from indexer.encoders.runners import torch_runner
from indexer.files import ReadOptions, read_rows
from indexer.market import MarketFolder
from valuation_service.estimator import open_estimator
from valuation_service.matching_batches import HalfPrecisionMatcher


def in_torch(market, device, half):
    estimator = open_estimator(MarketFolder(market), device)
    if device == "cpu":
        text = estimator.encoders.text
        text._run = torch_runner(text.spec, device, half=half)
        estimator._appraiser._match_on_gpu = half and HalfPrecisionMatcher(estimator.model.network, device)
    return estimator


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_values_are_within_one_percent_of_float32(sample_market, device):
    items = [row.listing for row in read_rows([SAMPLE], ReadOptions())][::6]
    half, full = in_torch(sample_market, device, True), in_torch(sample_market, "cpu", False)
    for where in (None, Filter(category="phone", condition="fair")):  # the second leaves padded rows
        refused, *results = half.value_many([Listing("Bike", price=9, currency="EUR"), *items], where)
        assert isinstance(refused, InvalidInput)
        pairs = list(zip(results, full.value_many(items, where), strict=True))
        for field in ("market_value", "low", "high", "deal_price"):
            ratios = [float(getattr(ours, field) / getattr(exact, field)) for ours, exact in pairs]
            assert np.median(np.abs(np.log(ratios))) < 0.01
