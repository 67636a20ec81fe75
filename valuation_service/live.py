"""Keeps a service on its market's newest generation."""

import gc
import logging
import threading
from weakref import WeakSet

from haggler.errors import HagglerError
from haggler.memory import return_freed_memory
from indexer.encoders.runners import Device
from indexer.market import MarketFolder
from indexer.store import QdrantServer
from valuation_service.estimator import Estimator, open_estimator

_POLL_SECONDS = 0.5

_log = logging.getLogger(__name__)


class LiveMarket:
    """A request reads `estimator` once, so it uses one generation throughout."""

    def __init__(self, market: MarketFolder, device: Device, qdrant: QdrantServer | None) -> None:
        self._market, self._qdrant = market, qdrant
        self.estimator = open_estimator(market, device, qdrant)
        self._retired: WeakSet[Estimator] = WeakSet()  # until their last requests end
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def close(self) -> None:
        self._stopped.set()
        self._watcher.join()

    def _watch(self) -> None:
        complaint = ""
        while not self._stopped.wait(_POLL_SECONDS):
            self._free_retired()
            try:
                self._follow()
            except (HagglerError, OSError) as error:
                if str(error) != complaint:
                    complaint = str(error)
                    _log.warning(
                        "still serving generation %s: %s", self.estimator.manifest.generation, complaint
                    )

    def _follow(self) -> None:
        current = self.estimator
        if self._market.manifest().generation != current.manifest.generation:
            self.estimator = open_estimator(
                self._market, current.encoders.device, self._qdrant, current.encoders
            )
            self._retired.add(current)
            _log.info("now serving generation %s", self.estimator.manifest.generation)

    def _free_retired(self) -> None:
        """An old generation is large but few objects, so Python's collector would be slow to get to it."""
        if self._retired:
            gc.collect()
            return_freed_memory()
