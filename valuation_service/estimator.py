"""The online value estimator: one generation of a market, open and ready to value items."""

import datetime
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from decimal import Decimal
from pathlib import Path

import numpy as np

from haggler.errors import HagglerError, InvalidInput, NotFound
from haggler.listing import Listing
from haggler.money import decimals, from_minor
from haggler.valuation import Comparable, Filter, MarketInfo, Readout, Valuation
from indexer.catalogue import Catalogue
from indexer.encoders.encoders import Embedding, Encoders, PhotoEncoder, TextEncoder
from indexer.encoders.runners import CORES, Device
from indexer.features import Features, Featuriser, Vocabulary
from indexer.market import Manifest, MarketFolder
from indexer.store import QdrantServer, Store
from indexer.store.engines import open_store
from indexer.terms import extract_terms
from valuation_service.calibration import Calibration, verdict
from valuation_service.discount import DiscountNet
from valuation_service.evidence import Evidence, gather_evidence
from valuation_service.matching import Match, MatchingNetwork
from valuation_service.regression import Regression
from valuation_service.retrieval import COMPARABLES, Found, Retriever

_beside = ThreadPoolExecutor(1, "words")


@dataclass(frozen=True)
class Model:
    """All the arrays of a generation. Each part has a folder of its own name."""

    vocabulary: Vocabulary
    catalogue: Catalogue
    regression: Regression
    network: MatchingNetwork
    calibration: Calibration
    discount: DiscountNet

    def save(self, folder: Path) -> None:
        for name, part in vars(self).items():
            part.save(folder / name)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        return cls(*(field.type.load(folder / field.name) for field in fields(cls)))  # type: ignore[union-attr]


@dataclass(frozen=True)
class Appraisal:
    """A valuation's working, in log prices."""

    found: Found
    evidence: Evidence
    match: Match
    below: float
    above: float


class Estimator:
    """Section 3.2 of "Show, Price and Negotiate". It is safe to share between threads."""

    def __init__(self, manifest: Manifest, model: Model, store: Store, encoders: Encoders) -> None:
        self.manifest = manifest
        self.model = model
        self.encoders = encoders
        self._featurise = Featuriser(model.vocabulary, encoders.text)
        self._retriever = Retriever(model.catalogue, store)

    def value(self, item: Listing, where: Filter | None = None, readout: bool = False) -> Valuation:
        worded = _beside.submit(self._read_words, item)  # the encoders leave Python and the other cores free
        embedding = self.embed(item)
        return self.value_embedded(
            item, embedding, where, readout, None if worded.cancel() else worded.result()
        )

    def value_many(
        self, items: Sequence[Listing | HagglerError], where: Filter | None = None, readout: bool = False
    ) -> list[Valuation | HagglerError]:
        """An item that cannot be valued has its error in its place, and so has one that came as an error."""
        embeddings = iter(self.encoders.embed([item for item in items if isinstance(item, Listing)]))

        def value(item: Listing) -> Valuation | HagglerError:
            if isinstance(embedding := next(embeddings), HagglerError):
                return embedding
            try:
                return self.value_embedded(item, embedding, where, readout)
            except HagglerError as error:
                return error

        return [value(item) if isinstance(item, Listing) else item for item in items]

    def value_embedded(
        self,
        item: Listing,
        embedding: Embedding,
        where: Filter | None = None,
        readout: bool = False,
        worded: Features | None = None,
    ) -> Valuation:
        manifest, model = self.manifest, self.model
        appraisal = self.appraise(item, embedding, where, worded=worded)
        match, below, above = appraisal.match, appraisal.below, appraisal.above
        confidence = model.calibration.confidence(appraisal.evidence, below, above)
        gap = math.log(item.price) - match.value if item.price else None
        deal = model.discount.deal(gap, above, appraisal.evidence.habits, manifest.basis)
        value, low, high, deal_price = self._amounts(match.value + np.array([0, -below, above, deal]))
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
            comparables=self._comparables(appraisal, np.argsort(-match.weights, kind="stable")),
            generation=manifest.generation,
            readout=self._readout(embedding, appraisal) if readout else None,
        )

    def appraise(
        self,
        item: Listing,
        embedding: Embedding,
        where: Filter | None = None,
        count: int = COMPARABLES,
        worded: Features | None = None,
    ) -> Appraisal:
        manifest, model = self.manifest, self.model
        if item.currency and manifest.currency and item.currency != manifest.currency:
            raise InvalidInput(
                f"the item is priced in {item.currency}, but the market is in {manifest.currency}"
            )
        features = self._featurise.with_embedding(worded or self._read_words(item), embedding)
        query = self._retriever.query(item, features, where)
        found = self._retriever.find(query, where, count)
        if not len(found.rows):
            raise NotFound("no other listing in the market matches the filter")
        evidence = gather_evidence(query, found, manifest.basis == "sold", model.catalogue, model.regression)
        match = model.network.match(evidence)
        return Appraisal(found, evidence, match, *model.calibration.reach(evidence, match.reach))

    def comparables(
        self, item: Listing, where: Filter | None = None, count: int = COMPARABLES
    ) -> Sequence[Comparable]:
        try:
            appraisal = self.appraise(item, self.embed(item), where, count)
        except NotFound:
            return ()
        return self._comparables(appraisal, np.arange(len(appraisal.found.rows)))

    def info(self) -> MarketInfo:
        shared = {field.name for field in fields(MarketInfo)} - {"device"}
        return MarketInfo(
            **{name: getattr(self.manifest, name) for name in shared}, device=self.encoders.device
        )

    def embed(self, item: Listing) -> Embedding:
        (embedding,) = self.encoders.embed([item])
        if isinstance(embedding, HagglerError):
            raise embedding
        return embedding

    def _read_words(self, item: Listing) -> Features:
        return self._featurise.of_terms(extract_terms(item))

    def _amounts(self, log_prices: np.ndarray) -> list[Decimal]:
        currency = self.manifest.currency
        units = np.rint(np.exp(log_prices) * 10 ** decimals(currency)).clip(1, 2**62).astype(np.int64)
        return [from_minor(amount, currency) for amount in units.tolist()]

    def _comparables(self, appraisal: Appraisal, order: np.ndarray) -> tuple[Comparable, ...]:
        catalogue, currency, rows = self.model.catalogue, self.manifest.currency, appraisal.found.rows[order]
        return tuple(
            Comparable(
                id,
                title,
                from_minor(price, currency),
                weight,
                adjusted,
                similarity,
                "sold" if sold else "asking",
                url,
                category,
                condition,
                date and datetime.date.fromisoformat(date),
                photo,
            )
            for (
                id,
                title,
                price,
                url,
                category,
                condition,
                date,
                photo,
            ), weight, adjusted, similarity, sold in zip(
                catalogue.cards(rows),
                appraisal.match.weights[order].tolist(),
                self._amounts(appraisal.match.adjusted[order]),
                appraisal.found.similarity[order].astype(np.float64).clip(max=1).round(4).tolist(),
                catalogue.sold[rows].tolist(),
                strict=True,
            )
        )

    def _readout(self, embedding: Embedding, appraisal: Appraisal) -> Readout:
        comparables = appraisal.match.weights @ self.model.catalogue.title_vectors[appraisal.found.rows]
        return Readout(self.manifest.text_encoder, tuple((embedding.title + comparables).tolist()))


def open_estimator(
    market: MarketFolder,
    device: Device = "cpu",
    qdrant: QdrantServer | None = None,
    encoders: Encoders | None = None,
) -> Estimator:
    """Opens the market's current generation. `encoders` are those of an earlier one, to be used again."""

    def open_generation(manifest: Manifest, folder: Path) -> Estimator:
        store = open_store(folder, (qdrant or QdrantServer()).or_at(manifest.qdrant_url))
        text, photo = (encoders.text, encoders.photo) if encoders else (None, None)
        if not text or text.spec.name != manifest.text_encoder:
            text = TextEncoder(market.encoder("text"), device)
        if (photo.spec.name if photo else "") != manifest.photo_encoder:
            photo = PhotoEncoder(market.encoder("photo"), device, CORES) if manifest.photo_encoder else None
        return Estimator(manifest, Model.load(folder), store, Encoders(text, photo, device))

    return market.read(open_generation)
