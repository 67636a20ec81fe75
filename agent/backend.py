"""The back-end protocol (dialogue state in, ranked moves out), and finding back ends by name."""

import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from importlib.metadata import entry_points
from typing import Protocol

from agent.reading.message import Heard
from agent.state import State
from haggler.deadlines import check_deadline
from haggler.errors import HagglerError, InvalidInput, Overloaded, Unavailable
from haggler.negotiation import Act

DEFAULT = "planner"

_HEAVY_QUEUE = 32  # half of the server's threads

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Move:
    """One thing that the agent might do. With no `text`, the agent's own wording is used.

    `price` is the price named or accepted; "negotiate" and "reject" name none or repeat the standing one.
    `cites` holds the ids of the comparables that `text` quotes. `reason` goes to the owner alone.
    """

    act: Act
    price: Decimal | None = None
    text: str | None = None
    reason: str = ""
    cites: tuple[str, ...] = ()


class Backend(Protocol):
    """One instance serves every session, from many threads: keep nothing about a session in it.

    The first line of the class's docstring describes it to users. A class that sets `wants_readout = True`
    finds the matching network's read-out in the brief's valuation. One that sets `heavy = True` takes its turns
    one at a time, in a short queue, so that it leaves threads and cores to the others.
    """

    def propose(self, state: State, heard: Heard | None) -> Iterable[Move]:
        """Moves, the best first. `state` already holds the message heard; None means "speak first"."""
        ...


class Backends:
    """The back ends of the `haggler.backends` entry point, and any in `extra`. Each loads on first use."""

    def __init__(self, extra: Mapping[str, Backend] | None = None) -> None:
        self._points = {point.name: point for point in entry_points(group="haggler.backends")}
        self._loaded = dict(extra or {})
        self._loading = {name: threading.Lock() for name in self._points}  # a slow load holds up no other
        self._heavy_queue, self._heavy_turn = threading.Semaphore(_HEAVY_QUEUE), threading.Lock()

    def names(self) -> list[str]:
        return sorted(self._points.keys() | self._loaded.keys())

    def get(self, name: str) -> Backend:
        if name not in self.names():
            raise InvalidInput(f"there is no back end {name[:40]!r}; choose from {', '.join(self.names())}")
        if name not in self._loaded:
            with self._loading[name]:
                if name not in self._loaded:
                    self._loaded[name] = self._load(name)
        return self._loaded[name]

    @contextmanager
    def turn(self, name: str) -> Iterator[Backend]:
        """The back end, for the length of one turn."""
        backend = self.get(name)
        if not getattr(backend, "heavy", False):
            yield backend
            return
        if not self._heavy_queue.acquire(blocking=False):
            raise Overloaded(f"the back end {name!r} has {_HEAVY_QUEUE} turns waiting: try again shortly")
        try:
            with self._heavy_turn:
                check_deadline()
                yield backend
        finally:
            self._heavy_queue.release()

    def describe(self, name: str) -> str:
        try:
            kind = type(self._loaded[name]) if name in self._loaded else self._points[name].load()
        except Exception as error:  # another package's broken import must not hide the rest
            return f"Cannot be loaded: {error}"
        return (kind.__doc__ or "").strip().partition("\n")[0]

    def _load(self, name: str) -> Backend:
        try:
            return self._points[name].load()()
        except HagglerError:
            raise
        except Exception as error:
            _log.exception("the back end %s failed to load", name)
            raise Unavailable(f"the back end {name!r} failed to load: {error}") from error
