"""A mock OpenAI-compatible server, and the `llm` back end in front of one that misbehaves."""

import json
import random
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent.backends.llm import Llm


def completion(text, finish="stop"):
    return 200, json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish}]}).encode()


def draft_in(request):
    return request["messages"][-1]["content"].rpartition("Draft: ")[2]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], request))
        status, body = self.server.answer(request)
        with suppress(ConnectionError):  # the agent has given up
            self.send_response(status)
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


@contextmanager
def mock_model(answer):
    """`answer` maps a request to a status and a body, as bytes or in chunks. The server has `url` and `seen`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.seen, server.url = answer, [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _misbehave(request):
    draft = draft_in(request)
    return random.Random(request["seed"]).choice(
        [
            completion(draft),
            completion(f"Thanks. {draft}"),
            completion(re.sub(r"\d+", "1", draft)),
            completion(f"{draft} Or $7 if you like."),
            completion(f"{draft} It comes with a free warranty."),
            completion("It's a deal, sold to you."),
            completion(""),
            (500, b""),
            (200, b"<html>"),
        ]
    )


@pytest.fixture(scope="module")
def llm_backend():
    """While it is in use, `Backends().get("llm")` reaches the same mock."""
    with mock_model(_misbehave) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HAGGLER_LLM_URL", server.url)
        yield Llm()
