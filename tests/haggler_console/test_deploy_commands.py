"""The services as real processes: `haggler up`, tokens, logs, restarts and SIGTERM."""

import io
import json
import logging
import os
import re
import ssl
import subprocess
import time
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest
import trustme
from click.testing import CliRunner
from PIL import Image

from agent.server import serve
from haggler import InvalidInput, Listing, NegotiationClient, NotAllowed, Unavailable, ValuationClient
from haggler.server_settings import ServerSettings
from haggler_console.main import haggler
from haggler_console.service_log import LogOptions, start_log
from haggler_console.supervisor import HAGGLER, Service
from haggler_console.web.health import check_gateway

TOKEN = "made-up-token-0123456789"
BIKE = Listing("Trek FX 3", price=450, currency="USD")


def eventually(call):
    for _ in range(600):
        try:
            return call()
        except Unavailable:
            time.sleep(0.05)
    return call()


@contextmanager
def up(folder, *arguments):
    """The process, its three ports, and its log so far."""
    command = [*HAGGLER, "up", "--valuation-port", "0", "--agent-port", "0", "--web-port", "0", *arguments]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            log = ""
            while "Haggler is up" not in log:
                line = process.stderr.readline()
                assert line, log
                log += line
            yield process, re.findall(r"listening on 127.0.0.1:(\d+)", log), log
        finally:
            process.terminate()


def test_up_serves_a_stock_over_tls_revives_each_service_and_logs_no_secret(sample_market, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    (tmp_path / "stock.csv").write_text(
        "id,title,price,limit,notes\nbike,Trek FX 3,$45000,$38317,Private: debts.\nbad,Lamp,$40,$77191,\n"
    )
    flags = "--stock stock.csv --token-file token --log-format json --log-calls"
    tls = "--tls-cert server.pem --tls-key server.pem --tls-ca ca.pem"
    with up(tmp_path, "--market", sample_market, *flags.split(), *tls.split()) as (process, ports, log):
        access = {"token": (tmp_path / "token").read_text().strip(), "tls": tmp_path / "ca.pem"}
        assert (tmp_path / "token").stat().st_mode & 0o077 == 0
        with (
            ValuationClient(f"localhost:{ports[0]}", **access) as valuer,
            NegotiationClient(f"localhost:{ports[1]}", **access) as agent,
        ):
            first = agent.answer("bike", "buyer-7", "30000?", id="m1")
            session = agent.session_with("bike", "buyer-7")
            assert session.valuation.generation == valuer.market().generation
            with pytest.raises(InvalidInput):
                agent.start(BIKE, "seller", 51977)
            children = psutil.Process(process.pid).children()
            assert not any(access["token"] in " ".join(child.cmdline()) for child in children)
            for child in children:
                child.kill()
            assert eventually(lambda: agent.answer("bike", "buyer-7", "30000?", id="m1")) == first
            assert eventually(lambda: valuer.value(BIKE)).market_value > 0
        page, trusted = f"https://localhost:{ports[2]}", ssl.create_default_context(cafile=access["tls"])
        assert f"Open {page}/ in a browser" in log
        eventually(lambda: check_gateway(page, 5, access["tls"]))
        with httpx.Client(base_url=page, verify=trusted, trust_env=False) as web:
            assert web.get(f"/v1/sessions/{session.id}").status_code == 401
            assert len(web.get(f"/v1/guest/{session.guest_token}").json()["turns"]) == 2
            web.headers["Authorization"] = f"Bearer {access['token']}"
            assert web.get(f"/v1/sessions/{session.id}").json()["limit"] == 38317
            assert web.post("/v1/value", json={"title": "Trek FX 3"}).json()["market_value"] > 0
        children = psutil.Process(process.pid).children()
        process.terminate()
        log += process.stderr.read()
    assert process.returncode == 0
    assert len(children) == 3 and not any(child.is_running() for child in children)
    events = [json.loads(line) for line in log.splitlines()]
    assert {
        ("web", "value", "OK"),
        ("agent", "Answer", "OK"),
        ("agent", "StartSession", "INVALID_ARGUMENT"),
    } <= {(event["service"], event.get("method"), event.get("code")) for event in events}
    said = re.sub(r"127.0.0.1:\d+", "", log)
    assert not re.search(r"38,?317|77,?191|51,?977|debts|buyer-7", said)
    assert not any(secret in said for secret in (access["token"], session.id, session.guest_token))


def test_up_stops_with_the_error_of_a_service_that_cannot_start(tmp_path):
    command = [*HAGGLER, "up", "--market", "nowhere", "--valuation-port", "0"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "there is no market in nowhere" in done.stderr


def test_serve_takes_a_phone_photo_and_the_agent_needs_its_token(sample_market, tmp_path):
    photo = io.BytesIO()
    Image.frombytes("RGB", (4032, 3024), os.urandom(4032 * 3024 * 3)).save(photo, "JPEG", quality=90)
    with closing(Service(["serve", "--market", str(sample_market)], 0, {"HAGGLER_TOKEN": TOKEN})) as service:
        address = service.local_address()
        with ValuationClient(address, token=TOKEN) as client:
            assert client.value(Listing("Trek FX 3", photos=[photo.getvalue()])).market_value > 0
        command = [*HAGGLER, "agent", "--valuation", address, "--port", "0", "--token", TOKEN]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == NotAllowed.exit_code
        assert "needs a token: pass its token with --valuation-token-file" in done.stderr
    assert service.process.returncode == 0


def test_the_gateway_will_not_start_open_to_others_or_without_the_agents_token(tmp_path, unused_port):
    def failure(*arguments):
        web = ("web", "--valuation", f"127.0.0.1:{unused_port}", "--port", "0")
        command = [*HAGGLER, *web, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stderr

    with serve(tmp_path / "s.db", None, settings=ServerSettings(token=TOKEN)) as server:
        assert "needs a token of at least 16" in failure("--agent", server.address, "--host", "0.0.0.0")
        assert "pass its token with --agent-token-file" in failure(
            "--agent", server.address, "--token", TOKEN
        )


def test_chat_and_health_take_the_flags_of_a_guarded_agent(tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\r\n")

    def run(*arguments, **variables):
        return CliRunner().invoke(haggler, arguments, input="/offer 450\n", env=variables)

    with serve(tmp_path / "s.db", None, settings=ServerSettings(token=TOKEN)) as server:
        chat = ("chat", "Bike", "--asking", "450", "--agent", server.address)
        assert isinstance(run(*chat).exception, NotAllowed)
        assert "Deal at" in run(*chat, HAGGLER_TOKEN=TOKEN).output
        assert "Deal at" in run(*chat, "--token-file", str(tmp_path / "token"), HAGGLER_TOKEN="other").output
        assert run("health", server.address).output == f"{server.address} is serving.\n"


def test_the_agents_log_holds_no_exceptions_text(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    start_log("agent", LogOptions())
    try:
        raise ValueError(f"the limit is {38300 + 17}")
    except ValueError:
        logging.getLogger("agent.turns").exception("a back end\ncrashed")
    logged = capsys.readouterr().err
    assert logged.startswith("a back end crashed error=ValueError at=") and "38317" not in logged
