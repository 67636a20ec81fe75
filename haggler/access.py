"""What servers and clients agree on about access: which hosts are this machine, and how a token travels."""

import hmac
import ipaddress
import os
import re
from pathlib import Path

from haggler.errors import InvalidInput

HEADER = "authorization"
_TOKEN = re.compile(r"[!-~]{1,512}")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def bearer(token: str) -> str:
    """The header's value."""
    if not _TOKEN.fullmatch(token):
        raise InvalidInput("a token is up to 512 ASCII letters, digits and punctuation marks, with no spaces")
    return f"Bearer {token}"


def opens(token: str, header: str) -> bool:
    """Whether a header's value carries the token. How long it takes tells nothing."""
    return hmac.compare_digest(header.encode(), f"Bearer {token}".encode())


def read_pem(path: str | os.PathLike[str], kind: str) -> bytes:
    """`kind` is the end of the PEM label: "CERTIFICATE" or "PRIVATE KEY"."""
    try:
        pem = Path(path).read_bytes()
    except OSError as error:
        raise InvalidInput(f"cannot read the TLS {kind.lower()} {path}: {error.strerror}") from None
    if f"{kind}-----".encode() not in pem:
        raise InvalidInput(f"{path} holds no {kind.lower()} in PEM form")
    return pem
