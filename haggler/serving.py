"""What both servers need, written once: the port, TLS, health, reflection, errors as statuses, and shutdown."""

import functools
import logging
import socket
import ssl
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, Self, TypeVar

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from haggler import limits
from haggler.access import read_pem
from haggler.admission import Door, Guests
from haggler.errors import HagglerError, InvalidInput, NotPossible
from haggler.server_settings import DEFAULTS, ServerSettings

_SIDE_THREADS = 8  # for health checks and reflection
_SIDE_CALLS = 1024

_log = logging.getLogger(__name__)
_Reply = TypeVar("_Reply")


@contextmanager
def statuses(context: grpc.ServicerContext) -> Iterator[None]:
    """Ends the call with the error's own status. What was not foreseen is logged, and not told."""
    try:
        yield
    except HagglerError as error:
        context.abort(error.status, str(error))
    except Exception:
        _log.exception("a call failed")
        context.abort(grpc.StatusCode.INTERNAL, "the service failed; its log has the cause")


def rpc(method: Callable[[Any, Any], _Reply]) -> Callable[[Any, Any, grpc.ServicerContext], _Reply]:
    """Makes a servicer's unary method out of one that takes the request and raises Haggler's errors."""

    @functools.wraps(method)
    def handle(self: Any, request: Any, context: grpc.ServicerContext) -> _Reply:
        with statuses(context):
            return method(self, request)

    return handle


class Server:
    """One gRPC service. The port is taken at once, before anything slow is loaded."""

    def __init__(
        self, port: int, *, threads: int, settings: ServerSettings = DEFAULTS, guests: Guests | None = None
    ) -> None:
        self._settings = settings
        self._door = Door(settings.token, threads, settings.max_calls, guests or {})
        self._server = grpc.server(
            ThreadPoolExecutor(_SIDE_THREADS),
            interceptors=[self._door],
            options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", limits.MESSAGE_BYTES)],
            maximum_concurrent_rpcs=2 * settings.max_calls + _SIDE_CALLS,  # behind the door's own bounds
        )
        self._health = health.HealthServicer()
        self._closing = ExitStack()
        self.port = self._listen(port)
        self.address = f"{bindable(settings.host)}:{self.port}"
        self.metrics_address = ""

    def start(self, name: str, register: Callable[[Any, grpc.Server], None], servicer: object) -> Self:
        """`name` is the service's full protobuf name, and `register` its generated `add_..._to_server`."""
        register(servicer, self._server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            (name, health.SERVICE_NAME, reflection.SERVICE_NAME), self._server
        )
        self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        if (port := self._settings.metrics_port) is not None:
            host = bindable(self._settings.metrics_host)
            port = self._closing.enter_context(self._door.monitor.published(host, port))
            self.metrics_address = f"{host}:{port}"
        self._server.start()
        return self

    def stop(self) -> None:
        """Refuses new calls, and lets those under way or queued finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(self._settings.drain_seconds).wait()
        self._door.close()
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _listen(self, port: int) -> int:
        host, pair = bindable(self._settings.host), key_pair(self._settings)
        try:
            if pair:
                return self._server.add_secure_port(f"{host}:{port}", grpc.ssl_server_credentials([pair]))
            return self._server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            raise NotPossible(why_not(host, port)) from None


def bindable(host: str) -> str:
    if host.lower() == "localhost":  # gRPC would count a bind to either of its two addresses as success
        return DEFAULTS.host
    return f"[{host.strip('[]')}]" if ":" in host else host


def why_not(host: str, port: int) -> str:
    """gRPC does not say why a bind failed."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host.strip("[]"), 0), family=family).close()
    except (OSError, TypeError, ValueError):
        return f"cannot listen on {host}: it is not an address of this machine. Pick another with --host"
    reserved = " or reserved" if port < 1024 else ""
    return f"cannot listen on port {port}: it is in use{reserved}. Pick another with --port"


def key_pair(settings: ServerSettings) -> tuple[bytes, bytes] | None:
    """The TLS key and certificate, checked against each other."""
    certificate, key = settings.tls_cert, settings.tls_key
    if not (certificate and key):
        return None
    pair = read_pem(key, "PRIVATE KEY"), read_pem(certificate, "CERTIFICATE")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InvalidInput(
            f"{key} is not the key of the certificate {certificate}, or it is locked with a password"
        ) from None
    return pair
