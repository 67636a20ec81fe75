"""Downloads photos into a cache. The links come from strangers' adverts, so they are not trusted."""

import hashlib
import ipaddress
import socket
import ssl
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

from haggler import limits
from indexer.cache import cache_folder
from indexer.files.replacing import replacing

SECONDS = 20.0  # for one photo, redirects included
_REDIRECTS = 5
_THREADS = 8
_SILENCES = 16  # time-outs in a row after which a host is given up
_NAT64 = ipaddress.ip_network("64:ff9b::/96")

FAILED = "a photo could not be downloaded"
PRIVATE = "a photo is at a private address: pass --allow-private-urls to download it"
TOO_LARGE = f"a photo is over the limit of {limits.PHOTO_BYTES // 2**20} MB"
TOO_SLOW = "a photo took too long to download"


class _Refused(Exception):
    """Carries the note for the row."""


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


class Downloader:
    def __init__(self, *, allow_private: bool) -> None:
        self._allow_private = allow_private
        self._silences: Counter[str] = Counter()

    def fetch_all(self, links: Iterable[str]) -> dict[str, Path | str]:
        """Each link's file in the cache, or a note on why there is none."""
        links = list(dict.fromkeys(links))
        with ThreadPoolExecutor(_THREADS) as pool:
            return dict(zip(links, pool.map(self._fetch, links), strict=True))

    def _fetch(self, link: str) -> Path | str:
        # Kept apart, so that what one run was allowed to fetch is not handed to a run that is not.
        folder = cache_folder("private-photos" if self._allow_private else "photos")
        path = folder / hashlib.sha256(link.encode(errors="replace")).hexdigest()
        if path.is_file():
            return path
        host = link.split("/")[2]
        if self._silences[host] >= _SILENCES:
            return TOO_SLOW
        deadline = time.monotonic() + SECONDS
        try:
            photo = self._get(link, deadline, _REDIRECTS)
        except _Refused as refusal:
            return str(refusal)
        except (OSError, HTTPException, ValueError):
            if time.monotonic() < deadline:
                return FAILED
            self._silences[host] += 1
            return TOO_SLOW
        self._silences[host] = 0
        with replacing(path) as file:
            file.write(photo)
        return path

    def _get(self, link: str, deadline: float, redirects: int) -> bytes:
        with ExitStack() as stack:
            reply = self._request(link, deadline, stack)
            if reply.status in (301, 302, 303, 307, 308) and redirects and reply.getheader("Location"):
                return self._get(urljoin(link, reply.getheader("Location")), deadline, redirects - 1)
            if reply.status != 200 or reply.getheader("Content-Type", "").startswith("text/html"):
                raise _Refused(FAILED)
            if (reply.length or 0) > limits.PHOTO_BYTES:
                raise _Refused(TOO_LARGE)
            photo = reply.read(limits.PHOTO_BYTES + 1)
            if len(photo) > limits.PHOTO_BYTES:
                raise _Refused(TOO_LARGE)
            if reply.length or not photo or time.monotonic() >= deadline:
                raise HTTPException("cut short")
            return photo

    def _request(self, link: str, deadline: float, stack: ExitStack) -> HTTPResponse:
        url = urlsplit(link)
        if url.scheme not in ("http", "https") or not url.hostname:
            raise _Refused(FAILED)
        secure = url.scheme == "https"
        port = url.port or (443 if secure else 80)
        sock = stack.enter_context(self._connect(url.hostname, port, deadline))
        # A socket's own time-out starts again with each byte, so a trickle would never trip it.
        watchdog = threading.Timer(deadline - time.monotonic(), _hang_up, [stack.enter_context(sock.dup())])
        watchdog.daemon = True
        watchdog.start()
        stack.callback(watchdog.cancel)
        if secure:
            sock = stack.enter_context(_tls().wrap_socket(sock, server_hostname=url.hostname))
        connection = (
            HTTPSConnection(url.hostname, port, context=_tls())
            if secure
            else HTTPConnection(url.hostname, port)
        )
        connection.sock = sock
        target = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), safe="%/?&=:;,+@!$'()*~")
        connection.request(
            "GET", target, headers={"User-Agent": "haggler", "Accept": "image/jpeg, image/png, image/webp"}
        )
        return stack.enter_context(connection.getresponse())

    def _connect(self, host: str, port: int, deadline: float) -> socket.socket:
        """Connects to an address that was checked: a second look-up of the name could give another."""
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        if not self._allow_private and not all(map(is_public, addresses)):
            raise _Refused(PRIVATE)
        for address in addresses:
            with suppress(OSError):
                return socket.create_connection((address, port), max(deadline - time.monotonic(), 0.001))
        raise ConnectionError(host)


def _hang_up(sock: socket.socket) -> None:
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
