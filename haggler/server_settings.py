"""How a server listens. It imports little, so that the command line can show the defaults."""

from dataclasses import dataclass, field
from pathlib import Path

from haggler.access import bearer, is_loopback
from haggler.errors import InvalidInput

_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    token: str = field(default="", repr=False)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    max_calls: int = 100  # running or waiting: room for 64 busy clients, and about a second's work
    drain_seconds: float = 10.0
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None

    def __post_init__(self) -> None:
        if self.token:
            bearer(self.token)  # refuses one that no header could carry
        if not is_loopback(self.host) and len(self.token) < _SHORTEST_TOKEN:
            raise InvalidInput(
                f"listening on {self.host!r} needs a token of at least {_SHORTEST_TOKEN} characters: "
                "pass --token-file FILE, which is made if it is missing, or set HAGGLER_TOKEN"
            )
        if (self.tls_cert is None) != (self.tls_key is None):
            raise InvalidInput("TLS needs both --tls-cert and --tls-key")


DEFAULTS = ServerSettings()
