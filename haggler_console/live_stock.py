"""Keeps a running agent on its stock file's latest contents."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from agent.stock import Stock
from haggler import HagglerError
from haggler_console.terminal import counted

_POLL_SECONDS = 0.5
_MOST_REMARKS = 20

_log = logging.getLogger(__name__)


class LiveStock:
    """Calling it gives the stock. `read` gives the file's stock, and remarks for the owner."""

    def __init__(self, path: Path, read: Callable[[], tuple[Stock, list[str]]]) -> None:
        self._path, self._read = path, read
        self._version = self._stamp()
        self._stock, self._remarks = read()
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def __call__(self) -> Stock:
        return self._stock

    def report(self) -> None:
        mandates = self._stock.mandates.values()
        derived = sum(mandate.limit is None for mandate in mandates)
        blank = f", {derived:,} with no limit, which will be derived" if derived else ""
        _log.info("The stock in %s has %s for sale%s.", self._path, counted(len(mandates), "item"), blank)
        for remark in self._remarks[:_MOST_REMARKS]:
            _log.warning("%s", remark)
        if len(self._remarks) > _MOST_REMARKS:
            _log.warning("And %s.", counted(len(self._remarks) - _MOST_REMARKS, "more remark"))

    def close(self) -> None:
        self._stopped.set()

    def _stamp(self) -> tuple[int, ...]:
        try:
            stat = self._path.stat()
        except OSError:
            return ()
        return stat.st_ino, stat.st_size, stat.st_mtime_ns

    def _watch(self) -> None:
        """A file is read once it has stood still for a poll: half of a limit of 380 would be 38."""
        stamp = self._version
        while not self._stopped.wait(_POLL_SECONDS):
            before, stamp = stamp, self._stamp()
            if stamp == before != self._version:
                self._version = stamp
                try:
                    fresh = self._read()
                except (HagglerError, OSError) as error:
                    _log.warning("Still selling the earlier stock: %s", error)
                    continue
                if self._stamp() == stamp:
                    self._stock, self._remarks = fresh
                    self.report()
