"""What both servers need, written once: the port, health, reflection, errors as statuses, and shutdown."""

import functools
import logging
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from haggler import limits
from haggler.errors import HagglerError, NotPossible

HOST = "127.0.0.1"  # not "localhost": gRPC would count a bind to either of its two addresses as success
_QUEUED_CALLS = 1024  # past this, callers get RESOURCE_EXHAUSTED at once
_DRAIN_SECONDS = 10.0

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
    """One gRPC service on a loopback port. The port is taken at once, before anything slow is loaded."""

    def __init__(self, port: int, *, threads: int) -> None:
        self._server = grpc.server(
            ThreadPoolExecutor(threads),
            options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", limits.MESSAGE_BYTES)],
            maximum_concurrent_rpcs=_QUEUED_CALLS,
        )
        self._health = health.HealthServicer()
        try:
            self.port = self._server.add_insecure_port(f"{HOST}:{port}")
        except RuntimeError:
            raise NotPossible(
                f"cannot listen on port {port}: it is in use. Pick another with --port"
            ) from None
        self.address = f"{HOST}:{self.port}"

    def start(self, name: str, register: Callable[[Any, grpc.Server], None], servicer: object) -> Self:
        """`name` is the service's full protobuf name, and `register` its generated `add_..._to_server`."""
        register(servicer, self._server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            (name, health.SERVICE_NAME, reflection.SERVICE_NAME), self._server
        )
        self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        self._server.start()
        return self

    def wait_for_signal(self) -> None:
        """Returns on SIGINT or SIGTERM."""
        asked = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: asked.set())
        while not asked.wait(0.5):  # a signal that another thread received does not end a plain wait
            pass

    def stop(self) -> None:
        """Refuses new calls, and lets those under way finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(_DRAIN_SECONDS).wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
