"""One chat completion from an OpenAI-compatible server, within a deadline."""

import json
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import httpx

from haggler.access import HEADER, bearer, is_loopback
from haggler.deadlines import current_call
from haggler.errors import InvalidInput, NotPossible, TimedOut, Unavailable

_SECONDS = 10.0
_LONGEST_SECONDS = 600.0
_REPLY_BYTES = 2**20
_THREADS = 64  # as many as the agent has
_SAMPLING = {"max_tokens": 120, "temperature": 0.3}


class Endpoint:
    """`url` ends where `/chat/completions` begins. `options` join each request, and a None removes a field."""

    def __init__(
        self,
        url: str,
        model: str = "",
        *,
        key: str = "",
        seconds: float = _SECONDS,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        address = _address(url)
        near = is_loopback(address.host)
        if key and address.scheme == "http" and not near:
            raise InvalidInput("HAGGLER_LLM_KEY would travel unencrypted: use https in HAGGLER_LLM_URL")
        path = address.path.rstrip("/").removesuffix("/chat/completions")
        self._url = address.copy_with(path=f"{path}/chat/completions")
        self._seconds = seconds
        self._fields = {"model": model or None, **_SAMPLING, **(options or {})}
        self._http = httpx.Client(
            headers={HEADER: bearer(key)} if key else {},
            trust_env=not near,  # a proxy has its own localhost
        )
        self._pool = ThreadPoolExecutor(_THREADS)

    @classmethod
    def configured(cls, variables: Mapping[str, str]) -> Self:
        url, model, key, seconds, options = (
            variables.get(f"HAGGLER_LLM_{name}", "").strip()
            for name in ("URL", "MODEL", "KEY", "TIMEOUT", "OPTIONS")
        )
        if not url:
            raise NotPossible(
                "the back end llm needs a language model: start the agent with HAGGLER_LLM_URL set to an "
                "OpenAI-compatible endpoint, such as http://localhost:8080/v1"
            )
        return cls(url, model, key=key, seconds=_seconds(seconds), options=_options(options))

    def complete(self, messages: Sequence[Mapping[str, str]], seed: int) -> str:
        """Raises `Unavailable`, whose text never quotes the server or the URL: either may hold a secret."""
        call = current_call.get()
        left = call.time_remaining() if call else None
        seconds = self._seconds if left is None else min(self._seconds, left / 2)
        fields = {"seed": seed, **self._fields, "messages": messages}
        request = {name: value for name, value in fields.items() if value is not None}
        try:
            # httpx times each read apart, so only a wait from outside bounds the whole exchange.
            body = self._pool.submit(self._post, request, time.monotonic() + seconds).result(seconds)
        except (TimeoutError, httpx.TimeoutException):
            raise TimedOut(f"the language model did not answer within {seconds:.3g} s") from None
        except httpx.HTTPError as error:
            raise Unavailable(f"the language model cannot be reached ({type(error).__name__})") from None
        return _content(body)

    def _post(self, request: Mapping[str, Any], deadline: float) -> bytes:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        body = b""
        with self._http.stream("POST", self._url, json=request, timeout=seconds) as response:
            if response.status_code != httpx.codes.OK:
                raise Unavailable(f"the language model's server answered HTTP {response.status_code}")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _REPLY_BYTES:
                    raise Unavailable(f"the language model's reply is over {_REPLY_BYTES // 2**20} MB")
                if time.monotonic() > deadline:
                    raise TimeoutError
        return body


def _content(body: bytes) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        text, cut = choice["message"]["content"], choice.get("finish_reason") == "length"
    except (ValueError, LookupError, TypeError, RecursionError):
        text, cut = None, False
    if cut:
        raise Unavailable("the language model ran past its max_tokens")
    if not isinstance(text, str):
        raise Unavailable("the language model's reply is not a chat completion")
    return text


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InvalidInput("HAGGLER_LLM_URL must be an http or https URL, such as http://localhost:8080/v1")
    return address


def _seconds(text: str) -> float:
    try:
        seconds = float(text or _SECONDS)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise InvalidInput(f"HAGGLER_LLM_TIMEOUT must be seconds, above 0 and at most {_LONGEST_SECONDS:g}")
    return seconds


def _options(text: str) -> dict[str, Any]:
    try:
        options = json.loads(text or "{}")
    except ValueError:
        options = None
    if not isinstance(options, dict):
        raise InvalidInput('HAGGLER_LLM_OPTIONS must be a JSON object, such as {"temperature": 0.7}')
    return options
