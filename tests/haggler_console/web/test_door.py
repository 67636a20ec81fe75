"""Who and what the gateway lets in."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from fastapi import FastAPI

from haggler import NotPossible, Unavailable
from haggler_console.web import door
from haggler_console.web.health import check_gateway
from haggler_console.web.server import serve_gateway

TOKEN = "made-up-token-0123456789"
OWNER = {"Authorization": f"Bearer {TOKEN}"}
BIKE = {"title": "Trek FX 3", "price": 450}


@contextmanager
def unfinished(web, path, length=100):
    """A request whose body has yet to come, and the status that it gets: 100 once it has been let in."""
    with socket.create_connection((web.base_url.host, web.base_url.port), timeout=30) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        connection.sendall(f"{head}Expect: 100-continue\r\nContent-Length: {length}\r\n\r\n".encode())
        yield connection, int(connection.recv(len("HTTP/1.1 100 Continue\r\n\r\n")).split()[1])


def until_status(status, call):
    for _ in range(200):
        if (response := call()).status_code == status:
            return response
        time.sleep(0.02)
    pytest.fail(f"still {response.status_code}")


def test_every_route_but_the_guests_needs_the_token(web_with):
    web = web_with(token=TOKEN)
    for path, operations in web.get("/openapi.json").json()["paths"].items():
        for method in operations:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                refused = web.request(method, path, headers=headers).status_code == 401
                assert refused != path.startswith("/v1/guest/"), path
    session = web.post("/v1/sessions", json={"item": BIKE, "role": "seller"}, headers=OWNER).json()
    assert web.post(f"/v1/guest/{session['guest_token']}/messages", json={"text": "300?"}).is_success
    assert web.get("/v1/market", headers=OWNER | {"Host": "haggler.example.com"}).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "rebound.example.com", "Origin": "http://rebound.example.com"},
        {"Host": "["},
    ],
)
def test_another_site_is_refused(web, headers):
    for response in (
        web.post("/v1/value", json=BIKE, headers=headers),
        web.get("/v1/sessions", headers=headers),
    ):
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers


def test_a_link_from_another_site_opens_a_page_that_cannot_be_framed(web):
    response = web.get("/chat", headers={"Sec-Fetch-Site": "cross-site"})
    assert response.is_success and "frame-ancestors 'none'" in response.headers["content-security-policy"]
    assert web.post("/v1/value", json=BIKE, headers={"Origin": web.gateway.url}).is_success


@pytest.mark.parametrize(
    ("path", "length"),
    [("/v1/value", 128 * 2**20), ("/v1/value/file", 16 * 2**20), ("/v1/guest/x/messages", 2**16)],
)
def test_a_request_over_its_limit_is_refused_unread(web, path, length):
    with unfinished(web, path, length + 1) as (_, status):
        assert status == 413


def test_a_body_of_no_stated_size_is_bounded_too(web):
    response = web.post("/v1/guest/x/messages", content=iter([b" " * 2**14] * 5))
    assert (response.status_code, response.json()["error"]) == (413, "the request is over the limit of 64 KB")


def test_a_body_that_never_comes_loses_its_place(web, monkeypatch):
    monkeypatch.setitem(door._BODY_SECONDS, "guest", 0.1)
    with unfinished(web, "/v1/guest/x/messages") as (connection, _):
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_a_full_queue_refuses_at_once_and_guests_have_their_own(web_with):
    web = web_with(max_calls=1, metrics_port=0)
    with unfinished(web, "/v1/guest/x/messages"):
        assert web.get("/v1/guest/x").status_code == 429
        assert web.get("/v1/market").is_success
        with unfinished(web, "/v1/value"):
            assert web.get("/v1/market").headers["retry-after"] == "1"
            check_gateway(web.gateway.url, 10)
    until_status(200, lambda: web.get("/v1/market"))
    metrics = httpx.get(f"http://{web.gateway.metrics_address}/metrics", trust_env=False).text
    assert 'code="OK",method="market"' in metrics and 'code="RESOURCE_EXHAUSTED"' in metrics


def test_stopping_lets_a_call_finish_and_a_taken_port_is_named():

    app, begun = FastAPI(), []
    app.get("/slow")(lambda: begun.append(1) or time.sleep(0.5) or "done")
    with ThreadPoolExecutor() as pool, serve_gateway(app) as gateway:
        with pytest.raises(NotPossible, match="in use"), serve_gateway(app, httpx.URL(gateway.url).port):
            pass
        call = pool.submit(httpx.get, f"{gateway.url}/slow", trust_env=False)
        while not (begun or call.done()):
            time.sleep(0.01)
        assert not call.done()
    assert call.result().json() == "done"
    with pytest.raises(Unavailable):
        check_gateway(gateway.url, 1)
