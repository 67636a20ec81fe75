"""The gateway's health check, which needs no token."""

import ssl
from urllib.parse import urlsplit

from haggler.access import is_loopback, read_pem
from haggler.connection import Tls
from haggler.errors import Unavailable

PATH = "/healthz"
SERVING = "serving\n"


def check_gateway(url: str, seconds: float, tls: Tls = None) -> None:
    """Raises `Unavailable` unless a gateway answers there. `tls` may name a certificate to trust."""
    import httpx  # the gateway itself has no use for it

    authority = None if tls is None or isinstance(tls, bool) else read_pem(tls, "CERTIFICATE").decode()
    try:
        reply = httpx.get(
            url.rstrip("/") + PATH,
            timeout=seconds,
            verify=ssl.create_default_context(cadata=authority),
            trust_env=not is_loopback(urlsplit(url).hostname or ""),
        )
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise Unavailable(f"cannot reach the gateway at {url}: {error}") from None
    if reply.text != SERVING:
        raise Unavailable(f"what answers at {url} is not the gateway")
