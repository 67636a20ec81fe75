"""What every client shares: the channel, the token, the deadline, and gRPC's errors raised as Haggler's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import grpc

from haggler import limits
from haggler.access import HEADER, bearer, is_loopback, read_pem
from haggler.errors import InvalidInput, NotAllowed, TimedOut, Unavailable, error_for

Tls = bool | str | os.PathLike[str] | None

_OPTIONS = [
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # gRPC's default waits up to two minutes between tries, long after a restarted service is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
_NEAR = [("grpc.enable_http_proxy", 0)]  # a proxy would see the token, and has its own localhost
_FAR = [  # a name may stand for several replicas, whose addresses change when they restart
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
]


class _Connection:
    service: ClassVar[str]  # its name in error messages
    stub_class: ClassVar[Any]
    channels: ClassVar[Any]  # the module that makes them

    def __init__(self, address: str, *, timeout: float = 60.0, token: str = "", tls: Tls = None) -> None:
        """`timeout` is each call's deadline in seconds.

        `tls` is True to trust the public authorities, or the path of a certificate to trust. A token is sent to
        another machine without TLS only if `tls` is False.
        """
        near = is_loopback(address.rpartition(":")[0])
        if token and tls is None and not near:
            raise InvalidInput(
                f"the token would travel to {address} unencrypted: pass --tls or --tls-ca FILE (tls= in Python), "
                "or --no-tls (tls=False) on a network that you trust"
            )
        self.address = address
        self.timeout = timeout
        self._metadata = ((HEADER, bearer(token)),) if token else None
        self._secure = bool(tls)
        options = _OPTIONS + (_NEAR if near else _FAR)
        if tls:
            trusted = grpc.ssl_channel_credentials(None if tls is True else read_pem(tls, "CERTIFICATE"))
            self._channel = self.channels.secure_channel(address, trusted, options)
        else:
            self._channel = self.channels.insecure_channel(address, options)
        self._stub = self.stub_class(self._channel)

    def _stream(self, method: str, request: Any) -> Any:
        return getattr(self._stub, method)(request, metadata=self._metadata)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            where = f"the {self.service} at {self.address}"
            match error.code():
                case grpc.StatusCode.UNAVAILABLE:
                    raise Unavailable(
                        f"cannot reach {where}: {self._doubt(error.details() or '')}"
                    ) from error
                case grpc.StatusCode.CANCELLED:  # by a stopping server, which had not begun the call
                    raise Unavailable(f"the connection to {where} closed before it answered") from error
                case grpc.StatusCode.UNAUTHENTICATED:
                    problem = "refused the token" if self._metadata else "needs a token"
                    raise NotAllowed(f"{where} {problem}") from None
                case grpc.StatusCode.UNIMPLEMENTED:
                    raise Unavailable(f"what answers at {self.address} is not the {self.service}") from error
                case grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise TimedOut(f"{where} did not answer within {self.timeout:g} s") from error
            raise error_for(error.code().value[0], error.details() or error.code().name) from None

    def _doubt(self, details: str) -> str:
        """The likeliest reason that there is no connection, from gRPC's own account."""
        account = details.lower()
        if self._secure and any(word in account for word in ("ssl", "tls", "handshake", "verification")):
            return "TLS failed. Does it use TLS, with a certificate for that name from an authority that you trust?"
        if not self._secure and any(
            word in account for word in ("socket closed", "reset by peer", "end of tcp")
        ):
            return "it closed the connection. Is it running, and does it need TLS?"
        return "is it running?"


class Connection(_Connection):
    """A blocking client. One can be shared between threads."""

    channels: ClassVar[Any] = grpc

    def _call(self, method: str, request: Any) -> Any:
        with self._errors():
            return getattr(self._stub, method)(request, timeout=self.timeout, metadata=self._metadata)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncConnection(_Connection):
    """An asyncio client. Make it inside the event loop that will use it."""

    channels: ClassVar[Any] = grpc.aio

    async def _call(self, method: str, request: Any) -> Any:
        with self._errors():
            return await getattr(self._stub, method)(request, timeout=self.timeout, metadata=self._metadata)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
