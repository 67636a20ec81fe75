"""The door of a server. Each call is checked for its token, given a place in a bounded queue or refused at once,
dropped if its deadline passes while it waits, and counted.

gRPC runs an interceptor on the one thread that receives calls, and then runs the handler in the pool that the
handler's `experimental_thread_pool` names. Health checks and reflection keep the server's default pool, so a full
queue does not hold them up.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from grpc import StatusCode

from haggler.access import HEADER, opens
from haggler.deadlines import current_call
from haggler.monitoring import Monitor

# By method's name: whether a request carries a credential of its own, which stands in for the token.
Guests = Mapping[str, Callable[[Any], bool]]

_HEALTH = "/grpc.health.v1.Health/"
_GUEST_THREADS = 8
_NO_TOKEN = "the token is wrong or missing"


class _Lane(ThreadPoolExecutor):
    """Threads, and a count of the calls that they are running or have yet to run."""

    def __init__(self, threads: int, room: int) -> None:
        super().__init__(threads)
        self.room, self.calls = room, 0
        self._counting = threading.Lock()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        self._count(1)
        future = super().submit(function, *args, **kwargs)
        future.add_done_callback(lambda _: self._count(-1))
        return future

    def _count(self, change: int) -> None:
        with self._counting:
            self.calls += change


class _AtOnce(ThreadPoolExecutor):
    """Runs a refusal on the receiving thread: handing it to another would cost more than it does."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


def _refusal(code: StatusCode, reason: str) -> Any:
    def refuse(_: object, context: grpc.ServicerContext) -> None:
        context.abort(code, reason)

    vars(refuse)["experimental_thread_pool"] = _AtOnce(1)
    return grpc.stream_unary_rpc_method_handler(refuse)  # as a stream, so that the request is never read


_REFUSALS = {
    StatusCode.UNAUTHENTICATED: _refusal(StatusCode.UNAUTHENTICATED, _NO_TOKEN),
    StatusCode.RESOURCE_EXHAUSTED: _refusal(
        StatusCode.RESOURCE_EXHAUSTED,
        "the service is overloaded: try again shortly, with fewer calls at once",
    ),
}


class Door(grpc.ServerInterceptor):
    def __init__(self, token: str, threads: int, room: int, guests: Guests) -> None:
        self._token = token
        self._guests = guests
        # Anyone can fill the guests' lane, so it is not the one that the token's holders use.
        self._lane, self._guest_lane = _Lane(threads, room), _Lane(_GUEST_THREADS, room)
        self.monitor = Monitor(lambda: self._lane.calls + self._guest_lane.calls)

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        handler, path = continuation(handler_call_details), handler_call_details.method
        if handler is None or path.startswith(_HEALTH):
            return handler
        method = path.rpartition("/")[2]
        trusted = self._holds_token(handler_call_details.invocation_metadata)
        if not trusted and method not in self._guests:
            return self._refuse(method, StatusCode.UNAUTHENTICATED)
        if handler.request_streaming:  # only reflection
            return handler
        lane = self._lane if trusted else self._guest_lane
        if lane.calls >= lane.room:
            return self._refuse(method, StatusCode.RESOURCE_EXHAUSTED)
        return self._admit(handler, method, lane, None if trusted else self._guests[method])

    def close(self) -> None:
        for lane in (self._lane, self._guest_lane):
            lane.shutdown(wait=False)

    def _holds_token(self, metadata: Any) -> bool:
        return not self._token or any(
            name == HEADER and opens(self._token, value) for name, value in metadata
        )

    def _refuse(self, method: str, code: StatusCode) -> Any:
        self.monitor.refused(method, code)
        return _REFUSALS[code]

    def _admit(self, handler: Any, method: str, lane: _Lane, is_guest: Callable[[Any], bool] | None) -> Any:
        """The request is taken as a stream of one, or gRPC would drop an expired call without a trace."""
        arrived = time.monotonic()

        def request_of(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            if not context.time_remaining():
                context.abort(StatusCode.DEADLINE_EXCEEDED, "the deadline passed in the queue")
            if (request := next(requests, None)) is None:
                context.abort(StatusCode.INVALID_ARGUMENT, "the call has no request")
            if is_guest and not is_guest(request):
                context.abort(StatusCode.UNAUTHENTICATED, _NO_TOKEN)
            return request

        def answer(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            with self._watching(method, arrived, context):
                return handler.unary_unary(request_of(requests, context), context)

        def stream(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
            with self._watching(method, arrived, context):
                yield from handler.unary_stream(request_of(requests, context), context)

        vars(answer)["experimental_thread_pool"] = vars(stream)["experimental_thread_pool"] = lane
        coding = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(stream, *coding)
        return grpc.stream_unary_rpc_method_handler(answer, *coding)

    @contextmanager
    def _watching(self, method: str, arrived: float, context: Any) -> Iterator[None]:
        current_call.set(context)  # gRPC gives each call a `contextvars` context of its own
        code = StatusCode.UNKNOWN
        try:
            yield
            code = StatusCode.OK
        finally:
            if not context.time_remaining():
                code = StatusCode.DEADLINE_EXCEEDED
            elif not context.is_active():
                code = StatusCode.CANCELLED
            self.monitor.ended(method, context.code() or code, time.monotonic() - arrived)
