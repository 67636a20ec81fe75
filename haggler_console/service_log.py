"""A service's log, on standard error: one line an event, as text or JSON. Also its life, from ready to drained."""

import datetime
import json
import logging
import signal
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from haggler_console.terminal import printable

if TYPE_CHECKING:
    from haggler.serving import Server
    from haggler_console.web.server import Gateway

_PACKAGES = ("haggler", "haggler_console", "valuation_service", "agent")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LogOptions:
    format: str = "text"
    calls: bool = False


class _Formatter(logging.Formatter):
    def __init__(self, service: str, as_json: bool) -> None:
        super().__init__()
        self._service, self._as_json = service, as_json

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = dict(getattr(record, "fields", {}))
        # gRPC copies an uncaught exception's text into its own message.
        message = (
            "a call failed" if record.name.startswith("grpc") and record.exc_info else record.getMessage()
        )
        if record.exc_info and (error := record.exc_info[1]):
            # Where sessions pass, an exception's text can quote a limit or a note.
            fields["error"] = type(error).__name__ if self._service in ("agent", "web") else repr(error)
            frames = traceback.extract_tb(error.__traceback__)
            fields["at"] = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
        if not self._as_json:
            return printable(" ".join((message, *(f"{name}={value}" for name, value in fields.items()))))
        moment = datetime.datetime.fromtimestamp(record.created, datetime.UTC)
        event = {
            "time": moment.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": message,
        }
        return json.dumps(event | fields)


def start_log(service: str, options: LogOptions) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(service, options.format == "json"))
    logging.basicConfig(handlers=[handler], force=True)
    for name in _PACKAGES:
        logging.getLogger(name).setLevel(logging.INFO)
    logging.getLogger("haggler.monitoring").setLevel(logging.DEBUG if options.calls else logging.INFO)


def stop_signal() -> Callable[[float], bool]:
    """From now on SIGINT and SIGTERM are noted. The result waits some seconds for one, and says if it came."""
    asked = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: asked.set())
    return asked.wait


def serve_until_signal(
    server: "Server | Gateway", greeting: str, then: Callable[[], None] | None = None
) -> None:
    """Logs `greeting`, and returns on SIGINT or SIGTERM. Leaving the server's block then drains it."""
    stopped = stop_signal()
    _log.info("%s", greeting)
    if server.metrics_address:
        _log.info("Metrics are at http://%s/metrics", server.metrics_address)
    if then:
        then()
    while not stopped(0.5):  # a signal that another thread received does not end a plain wait
        pass
    _log.info("Stopping, once the calls under way are done.")
