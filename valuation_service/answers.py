"""From an appraisal, in log prices, to the valuation that a caller gets: money, a verdict and the comparables."""

import datetime
import math
from decimal import Decimal

import numpy as np

from haggler.money import decimals, from_minor
from haggler.valuation import Comparable, Readout, Valuation
from indexer.encoders.encoders import Embedding
from indexer.market import Manifest
from valuation_service.appraiser import Appraisal, Request
from valuation_service.calibration import verdict
from valuation_service.model import Model


def answer(
    manifest: Manifest, model: Model, request: Request, embedding: Embedding, appraisal: Appraisal
) -> Valuation:
    item, match, below, above = request.item, appraisal.match, appraisal.below, appraisal.above
    confidence = model.calibration.confidence(appraisal.evidence, below, above)
    gap = math.log(item.price) - match.value if item.price else None
    deal = model.discount.deal(gap, above, appraisal.evidence.habits, manifest.basis)
    value, low, high, deal_price = _amounts(
        match.value + np.array([0, -below, above, deal]), manifest.currency
    )
    return Valuation(
        id=item.id,
        market_value=value,
        low=low,
        high=high,
        deal_price=deal_price if item.price is None else min(deal_price, item.price),
        currency=manifest.currency,
        basis=manifest.basis,
        verdict=verdict(gap, below, above, confidence),
        confidence=confidence,
        comparables=_comparables(model, appraisal, manifest.currency),
        generation=manifest.generation,
        readout=Readout(manifest.text_encoder, _readout(model, embedding, appraisal))
        if request.readout
        else None,
    )


def _amounts(log_prices: np.ndarray, currency: str) -> list[Decimal]:
    units = np.rint(np.exp(log_prices) * 10 ** decimals(currency)).clip(1, 2**62).astype(np.int64)
    return [from_minor(amount, currency) for amount in units.tolist()]


def _comparables(model: Model, appraisal: Appraisal, currency: str) -> tuple[Comparable, ...]:
    """The heaviest first."""
    found, match = appraisal.found, appraisal.match
    order = np.argsort(-match.weights, kind="stable")
    rows = found.rows[order]
    ids, titles, prices, urls, categories, conditions, dates, photos = zip(
        *model.catalogue.cards(rows), strict=True
    )
    columns = (  # in the order of `Comparable`'s fields
        ids,
        titles,
        [from_minor(price, currency) for price in prices],
        match.weights[order].tolist(),
        _amounts(match.adjusted[order], currency),
        found.similarity[order].astype(np.float64).clip(max=1).round(4).tolist(),
        ["sold" if sold else "asking" for sold in model.catalogue.sold[rows].tolist()],
        urls,
        categories,
        conditions,
        [date and datetime.date.fromisoformat(date) for date in dates],
        photos,
    )
    return tuple(map(Comparable, *columns))


def _readout(model: Model, embedding: Embedding, appraisal: Appraisal) -> tuple[float, ...]:
    comparables = appraisal.match.weights @ model.catalogue.title_vectors[appraisal.found.rows]
    return tuple((embedding.title + comparables).tolist())
