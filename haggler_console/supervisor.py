"""A service run as a child process: its log is passed on, and it is started again if it dies."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from typing import IO

from haggler.server_settings import DEFAULTS

HAGGLER = (sys.executable, "-m", "haggler_console")

_LISTENING = re.compile(r"is listening on \S+?:(\d+)[:,] ")
_PAUSE_SECONDS = 1.0  # between two starts, so that a service which cannot start does not spin


class Service:
    """`arguments` are those of `haggler`, without --port. A service that restarts keeps the port that it got."""

    def __init__(
        self, arguments: Sequence[str], port: int, variables: Mapping[str, str] | None = None
    ) -> None:
        self.port = port
        self._arguments, self._environment = arguments, {**os.environ, **(variables or {})}
        self._start()

    def ready(self, seconds: float) -> bool:
        """Waits that long for it to listen. Raises `CalledProcessError` if it has exited instead."""
        if self._listening.wait(seconds):
            return True
        if self.process.poll() is not None:
            self._relay.join()
            raise subprocess.CalledProcessError(self.process.returncode, self._arguments[0])
        return False

    def local_address(self) -> str:
        """Where it listens by default, once it does."""
        while not self.ready(0.1):
            pass
        return f"{DEFAULTS.host}:{self.port}"

    def revive(self) -> bool:
        """Starts it again if it has died, and says whether it did."""
        if self.process.poll() is None or time.monotonic() < self._started + _PAUSE_SECONDS:
            return False
        self._start()
        return True

    def close(self) -> None:
        """Lets it drain."""
        self.process.terminate()
        self.process.wait()
        self._relay.join()

    def _start(self) -> None:
        self._started, self._listening = time.monotonic(), threading.Event()
        self.process = subprocess.Popen(
            [*HAGGLER, *self._arguments, "--port", str(self.port)],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        self._relay = threading.Thread(
            target=self._pass_on, args=(self.process.stderr, self._listening), daemon=True
        )
        self._relay.start()

    def _pass_on(self, log: IO[str], listening: threading.Event) -> None:
        with log:
            for line in log:
                sys.stderr.write(line)
                if not listening.is_set() and (found := _LISTENING.search(line)):
                    self.port = int(found[1])
                    listening.set()
