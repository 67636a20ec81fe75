"""What every HTTP request must pass before it is read: its site, its token, a place in the queue, and its size."""

import asyncio
import time
from collections import Counter
from urllib.parse import urlsplit

from grpc import StatusCode
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from haggler import limits
from haggler.access import HEADER, is_loopback, opens
from haggler.monitoring import Monitor
from haggler.server_settings import ServerSettings
from haggler_console.web.problems import code_of, problem

GUEST_PATH = "/v1/guest"
SHEET_PATH = "/v1/value/file"
SHEET_BYTES = 16 * 2**20

_GUEST_BYTES = 64 * 2**10
_GUEST_SHARE = 4  # guests get a quarter of the room, since their calls also fill the agent's queue
_BODY_SECONDS = {"guest": 10.0, "owner": 300.0}
_PAGES = ("/", "/chat", "/docs", "/openapi.json", "/healthz")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Door:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._token = app, settings.token
        self._room = {"owner": settings.max_calls, "guest": max(1, settings.max_calls // _GUEST_SHARE)}
        self._calls = Counter(owner=0, guest=0)
        self.monitor = Monitor(self._calls.total)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, headers, status = scope["path"], Headers(scope=scope), 500
        public = path in _PAGES or path.startswith("/static/")

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], list(message.get("headers", ()))
                if all(name != b"cache-control" for name, _ in own):
                    own.append((b"cache-control", b"no-cache" if public else b"no-store"))
                message = {**message, "headers": own + _HEADERS}
            await send(message)

        if public:
            return await self._app(scope, receive, answer)
        lane = "guest" if path.startswith(f"{GUEST_PATH}/") else "owner"
        most = (
            _GUEST_BYTES if lane == "guest" else SHEET_BYTES if path == SHEET_PATH else limits.MESSAGE_BYTES
        )
        arrived = time.monotonic()
        try:
            self._check(headers, lane)
            _check_size(int(headers.get("content-length", 0)), most)
        except HTTPException as refusal:
            self.monitor.refused("http", code_of(refusal.status_code))
            return await problem(refusal.status_code, refusal.detail)(scope, receive, answer)
        self._calls[lane] += 1
        try:
            await self._app(scope, _bounded(receive, most, _BODY_SECONDS[lane]), answer)
        except asyncio.CancelledError:
            status = 0
            raise
        finally:
            self._calls[lane] -= 1
            code = code_of(status) if status else StatusCode.CANCELLED
            self.monitor.ended(getattr(scope.get("route"), "name", "http"), code, time.monotonic() - arrived)

    def _check(self, headers: Headers, lane: str) -> None:
        if _from_another_site(headers):
            raise HTTPException(403, "another site's page cannot use this gateway")
        # Any site can point a name of its own at 127.0.0.1, and its pages then count as this gateway's.
        if not self._token and not _is_local(headers.get("host", "")):
            raise HTTPException(403, "with no token, the gateway answers only to localhost: set --token-file")
        if lane == "owner" and self._token and not opens(self._token, headers.get(HEADER, "")):
            raise HTTPException(401, "the token is wrong or missing")
        if self._calls[lane] >= self._room[lane]:
            raise HTTPException(429, "the gateway is overloaded: try again shortly, with fewer calls at once")


def _from_another_site(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site to localhost and over TLS, and otherwise Origin. Other clients send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _is_local(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _check_size(size: int, most: int) -> None:
    if size > most:
        limit = f"{most // 2**20} MB" if most >= 2**20 else f"{most // 2**10} KB"
        raise HTTPException(413, f"the request is over the limit of {limit}")


def _bounded(receive: Receive, most: int, seconds: float) -> Receive:
    """A body need not state its size, and one that never ends must not keep its place."""
    size, deadline = 0, asyncio.get_running_loop().time() + seconds

    async def counted() -> Message:
        nonlocal size
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the request took over {seconds:g} s to arrive") from None
        size += len(message.get("body", b""))
        _check_size(size, most)
        return message

    return counted
