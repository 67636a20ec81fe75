"""What every client shares: the channel, the deadline, and gRPC's errors raised as Haggler's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import grpc

from haggler import limits
from haggler.errors import TimedOut, Unavailable, error_for

_OPTIONS = [
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # gRPC's default waits up to two minutes between tries, long after a restarted service is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


class _Connection:
    service: ClassVar[str]  # its name in error messages
    stub_class: ClassVar[Any]

    def __init__(self, address: str, timeout: float, channel: Any) -> None:
        self.address = address
        self.timeout = timeout
        self._channel = channel
        self._stub = self.stub_class(channel)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            where = f"the {self.service} at {self.address}"
            match error.code():
                case grpc.StatusCode.UNAVAILABLE:
                    raise Unavailable(f"cannot reach {where}: is it running?") from error
                case grpc.StatusCode.UNIMPLEMENTED:
                    raise Unavailable(f"what answers at {self.address} is not the {self.service}") from error
                case grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise TimedOut(f"{where} did not answer within {self.timeout:g} s") from error
            raise error_for(error.code().value[0], error.details() or error.code().name) from None


class Connection(_Connection):
    """A blocking client. One can be shared between threads. `timeout` is each call's deadline in seconds."""

    def __init__(self, address: str, *, timeout: float = 60.0) -> None:
        super().__init__(address, timeout, grpc.insecure_channel(address, _OPTIONS))

    def _call(self, method: str, request: Any) -> Any:
        with self._errors():
            return getattr(self._stub, method)(request, timeout=self.timeout)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncConnection(_Connection):
    """An asyncio client. Make it inside the event loop that will use it."""

    def __init__(self, address: str, *, timeout: float = 60.0) -> None:
        super().__init__(address, timeout, grpc.aio.insecure_channel(address, _OPTIONS))

    async def _call(self, method: str, request: Any) -> Any:
        with self._errors():
            return await getattr(self._stub, method)(request, timeout=self.timeout)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
