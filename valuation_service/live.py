"""Keeps a service on its market's newest generation."""

import logging
import threading

from haggler.errors import HagglerError
from indexer.encoders.runners import Device
from indexer.market import MarketFolder
from indexer.store import QdrantServer
from valuation_service.estimator import open_estimator

_POLL_SECONDS = 0.5

_log = logging.getLogger(__name__)


class LiveMarket:
    """A request reads `estimator` once, so it uses one generation throughout."""

    def __init__(self, market: MarketFolder, device: Device, qdrant: QdrantServer | None) -> None:
        self._market, self._qdrant = market, qdrant
        self.estimator = open_estimator(market, device, qdrant)
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def close(self) -> None:
        self._stopped.set()
        self._watcher.join()

    def _watch(self) -> None:
        complaint = ""
        while not self._stopped.wait(_POLL_SECONDS):
            current = self.estimator
            try:
                if self._market.manifest().generation != current.manifest.generation:
                    self.estimator = open_estimator(
                        self._market, current.encoders.device, self._qdrant, current.encoders
                    )
                    _log.info("now serving generation %s", self.estimator.manifest.generation)
            except (HagglerError, OSError) as error:
                if str(error) != complaint:
                    complaint = str(error)
                    _log.warning("still serving generation %s: %s", current.manifest.generation, complaint)
