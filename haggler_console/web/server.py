"""The gateway's port and its life. It listens, drains and reports as the gRPC servers do."""

import math
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import uvicorn
from starlette.types import ASGIApp

from haggler.errors import NotPossible
from haggler.server_settings import DEFAULTS, ServerSettings
from haggler.serving import bindable, key_pair, why_not
from haggler_console.web.door import Door


@dataclass(frozen=True)
class Gateway:
    address: str
    url: str
    metrics_address: str


@contextmanager
def serve_gateway(app: ASGIApp, port: int = 0, settings: ServerSettings = DEFAULTS) -> Iterator[Gateway]:
    """Serves until the block ends, and then lets the calls under way finish. Port 0 means any free one."""
    door, host = Door(app, settings), bindable(settings.host)
    scheme = "https" if key_pair(settings) else "http"
    server = uvicorn.Server(
        uvicorn.Config(
            door,
            interface="asgi3",
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,  # a path can hold a session's credential
            proxy_headers=False,
            server_header=False,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            timeout_graceful_shutdown=math.ceil(settings.drain_seconds),
        )
    )
    with ExitStack() as stack:
        listener, metrics = stack.enter_context(_listen(host, port)), ""
        if settings.metrics_port is not None:
            at = bindable(settings.metrics_host)
            metrics = f"{at}:{stack.enter_context(door.monitor.published(at, settings.metrics_port))}"
        address = f"{host}:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                thread.join(0.01)
                if not thread.is_alive():
                    raise NotPossible("the gateway could not start; its log has the cause")
            yield Gateway(address, f"{scheme}://{address}", metrics)
        finally:
            server.should_exit = True
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError, ValueError):
        raise NotPossible(why_not(host, port)) from None
    # Connections inherit this. asyncio sets it only on sockets of its own making, and each reply would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
