"""What a server tells its operator about calls: Prometheus metrics and log lines.

Only a call's method, status and duration are recorded. Requests, replies and error messages can hold a limit or
a credential, so they never come here.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import prometheus_client as prometheus
from grpc import StatusCode

from haggler.errors import NotPossible

_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_WARNINGS = {
    StatusCode.RESOURCE_EXHAUSTED: "refusing calls: the queue is full",
    StatusCode.UNAUTHENTICATED: "refusing calls: the token is wrong or missing",
}
_QUIET_SECONDS = 10.0  # between two warnings of one kind

_log = logging.getLogger(__name__)


class Monitor:
    def __init__(self, in_flight: Callable[[], int]) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        prometheus.Gauge(
            "haggler_calls_in_flight", "Calls running or waiting.", registry=registry
        ).set_function(in_flight)
        self._calls = prometheus.Counter(
            "haggler_calls", "Calls ended, by gRPC status.", ["method", "code"], registry=registry
        )
        self._seconds = prometheus.Histogram(
            "haggler_call_seconds",
            "From arrival to answer, of the calls that were let in.",
            ["method"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._quiet_until = dict.fromkeys(_WARNINGS, 0.0)

    def ended(self, method: str, code: StatusCode, seconds: float) -> None:
        self._calls.labels(method, code.name).inc()
        self._seconds.labels(method).observe(seconds)
        if _log.isEnabledFor(logging.DEBUG):
            fields = {"method": method, "code": code.name, "ms": round(seconds * 1000, 1)}
            _log.debug("call", extra={"fields": fields})

    def refused(self, method: str, code: StatusCode) -> None:
        """A flood of refusals must not become a flood of log lines."""
        self._calls.labels(method, code.name).inc()
        if code in _WARNINGS and (now := time.monotonic()) >= self._quiet_until[code]:
            self._quiet_until[code] = now + _QUIET_SECONDS
            _log.warning(_WARNINGS[code], extra={"fields": {"method": method, "code": code.name}})

    @contextmanager
    def published(self, host: str, port: int) -> Iterator[int]:
        """Serves the metrics over HTTP, and gives the port that it took."""
        try:
            server, _ = prometheus.start_http_server(port, host.strip("[]"), self._registry)
        except OSError as error:
            raise NotPossible(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
        try:
            yield server.server_port
        finally:
            server.shutdown()
            server.server_close()
