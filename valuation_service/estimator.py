"""The online value estimator: one generation of a market, open and ready to value items."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import fields
from functools import partial
from pathlib import Path

from haggler.errors import NotFound
from haggler.listing import Listing
from haggler.valuation import Comparable, Filter, MarketInfo, Valuation
from indexer.batching import Batcher
from indexer.encoders.encoders import Embedding, Encoders, PhotoEncoder, TextEncoder
from indexer.encoders.runners import CORES, Device
from indexer.features import Features
from indexer.market import Manifest, MarketFolder
from indexer.store import QdrantServer, Store
from indexer.store.engines import open_store
from valuation_service.answers import answer
from valuation_service.appraiser import Appraisal, Appraiser, Failure, Request, each, only
from valuation_service.model import Model
from valuation_service.retrieval import COMPARABLES

_BATCH_SIZE = {"cpu": 16, "cuda": 64}

_beside = ThreadPoolExecutor(1, "words")


class Estimator:
    """Section 3.2 of "Show, Price and Negotiate". It is safe to share between threads."""

    def __init__(self, manifest: Manifest, model: Model, store: Store, encoders: Encoders) -> None:
        self.manifest = manifest
        self.model = model
        self.encoders = encoders
        self._appraiser = Appraiser(manifest, model, store, encoders)
        # The encoders run side by side, but the rest is small steps in Python. Threads that shared those would
        # pass the interpreter back and forth at each one, so they take turns, unless they wait for a server.
        self._turn = nullcontext() if manifest.qdrant_url else threading.Lock()
        self.batch_size = _BATCH_SIZE[encoders.device]
        lanes = 2 * CORES if manifest.qdrant_url else CORES
        self._of_text = Batcher(self._value_batch, self.batch_size, lanes)
        # A photo takes as long as twenty titles, so it holds up none of them.
        self._of_photos = Batcher(
            self._value_batch, 1 if encoders.device == "cpu" else self.batch_size, CORES
        )

    def value(self, item: Listing, where: Filter | None = None, readout: bool = False) -> Valuation:
        return only(self.value_many([item], where, readout))

    def value_many(
        self, items: Sequence[Listing | Failure], where: Filter | None = None, readout: bool = False
    ) -> list[Valuation | Failure]:
        """An item that cannot be valued has its error in its place, and so has one that came as an error."""
        requests = [Request(item, where, readout) for item in items if isinstance(item, Listing)]
        results = iter(self._submit(requests))
        return each(lambda _: next(results), items)

    def value_embedded(
        self,
        requests: Sequence[Request],
        embeddings: Sequence[Embedding | Failure],
        words: Sequence[Features | Failure] | None = None,
    ) -> list[Valuation | Failure]:
        with self._turn:
            appraisals = self._appraiser.appraise(requests, embeddings, words)
            return each(partial(answer, self.manifest, self.model), requests, embeddings, appraisals)

    def appraise(self, item: Listing, embedding: Embedding) -> Appraisal:
        with self._turn:
            return only(self._appraiser.appraise([Request(item)], [embedding]))

    def comparables(
        self, item: Listing, where: Filter | None = None, count: int = COMPARABLES
    ) -> Sequence[Comparable]:
        try:
            valuation = only(self._submit([Request(item, where, count=count)]))
        except NotFound:
            return ()
        return sorted(valuation.comparables, key=lambda comparable: -comparable.similarity)

    def info(self) -> MarketInfo:
        shared = {field.name for field in fields(MarketInfo)} - {"device"}
        return MarketInfo(
            **{name: getattr(self.manifest, name) for name in shared}, device=self.encoders.device
        )

    def embed(self, item: Listing) -> Embedding:
        return only(self.encoders.embed([item]))

    def _submit(self, requests: Sequence[Request]) -> list[Valuation | Failure]:
        pictured = any(request.item.photos for request in requests)
        return (self._of_photos if pictured else self._of_text)(requests)

    def _value_batch(self, requests: Sequence[Request]) -> list[Valuation | Failure]:
        items = [request.item for request in requests]
        # An item is alone when the service is idle, and the encoders leave Python and the other cores free.
        worded = _beside.submit(self._read_words, items) if len(items) == 1 else None
        embeddings = self.encoders.embed(items)
        words = worded.result() if worded and not worded.cancel() else None
        return self.value_embedded(requests, embeddings, words)

    def _read_words(self, items: Sequence[Listing]) -> list[Features | Failure]:
        with self._turn:
            return each(self._appraiser.read_words, items)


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
