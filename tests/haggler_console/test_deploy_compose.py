"""The compose files, as docker-compose resolves them, and their commands run as plain processes."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from haggler import Listing, NegotiationClient, NotAllowed, ValuationClient
from haggler_console.main import haggler
from haggler_console.supervisor import HAGGLER, Service

ROOT = Path(__file__).parents[2]
BIKE = Listing("Trek FX 3", price=450, currency="USD")

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")


def services(*overrides, **variables):
    files = [flag for name in ("docker-compose.yml", *overrides) for flag in ("--file", name)]
    command = ["docker-compose", *files, "--env-file", os.devnull, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], **variables}
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=environment))["services"]


def test_ports_are_local_and_qdrant_is_pinned_and_private():
    stack = services()
    assert {(name, port["host_ip"]) for name, one in stack.items() for port in one.get("ports", ())} == {
        ("valuation", "127.0.0.1"),
        ("agent", "127.0.0.1"),
        ("web", "127.0.0.1"),
    }
    assert stack["qdrant"]["image"].startswith("qdrant/qdrant:v1.")
    assert stack["valuation"]["depends_on"]["indexer"]["condition"] == "service_completed_successfully"
    assert [name for name, one in stack.items() if "healthcheck" not in one] == ["indexer"]


def test_every_variable_is_one_that_its_command_reads():
    for one in services("docker-compose.gpu.yml").values():
        if "build" in one:
            options = haggler.get_command(None, one["command"][0]).params
            assert set(one["environment"]) <= {
                option.envvar for option in options if isinstance(option.envvar, str)
            }


def test_the_override_gives_the_gpu_to_what_encodes():
    stack = services("docker-compose.gpu.yml")
    for name in ("indexer", "valuation"):
        assert stack[name]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
        assert stack[name]["build"]["args"] == {"TORCH_INDEX": ""}
    assert "deploy" not in stack["agent"]


def test_the_made_up_sample_never_joins_a_users_market():
    markets = [
        services(**given)["indexer"]["environment"]["HAGGLER_MARKET"] for given in ({}, {"LISTINGS": "./a"})
    ]
    assert markets[0] != markets[1]


@pytest.mark.parametrize("status", [200, 503])
def test_qdrants_health_check_follows_readyz(status):
    class Mock(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status if self.path == "/readyz" else 404)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        test = services()["qdrant"]["healthcheck"]["test"][1:]
        command = [part.replace("$$", "$").replace("6333", str(server.server_port)) for part in test]
        assert (subprocess.run(command, timeout=30).returncode == 0) == (status == 200)


class Container:
    """A service's own command and variables, with its mounts as folders and loopback in place of its network.

    The store is the Qdrant server at QDRANT_URL if that is set, and otherwise the embedded one.
    """

    def __init__(self, service, volumes, valuation="", agent=""):
        self.service = service
        mounts = {one["target"]: volumes / one["source"] for one in service["volumes"]}

        def local(text):
            target = next((target for target in mounts if text.startswith(target)), None)
            return text.replace(target, str(mounts[target]), 1) if target else text

        self.command = list(map(local, service["command"]))
        self.variables = {name: local(value) for name, value in service["environment"].items()} | {
            "HAGGLER_HOST": "127.0.0.1",
            "HAGGLER_METRICS_HOST": "127.0.0.1",
            "HAGGLER_METRICS_PORT": "0",
            "HAGGLER_QDRANT_URL": os.environ.get("QDRANT_URL", ""),
            "HAGGLER_VALUATION": valuation,
            "HAGGLER_AGENT": agent,
        }

    def start(self, stack):
        """Its address, once its own health check passes."""
        process = stack.enter_context(closing(Service(self.command, 0, self.variables)))
        _, program, *check, target = self.service["healthcheck"]["test"]
        scheme = "http://" if self.command[0] == "web" else ""
        assert (program, target) == ("haggler", f"{scheme}127.0.0.1:{self.command[-1]}")
        subprocess.run(
            [*HAGGLER, *check, scheme + process.local_address()], env=os.environ | self.variables, check=True
        )
        return process.local_address()


def test_the_stack_runs_on_its_own_commands_and_variables(tmp_path):
    (tmp_path / "stock.csv").write_text("id,title,price,limit\nbike,Trek FX 3,$450,$380\n")
    stock = {"STOCK_FOLDER": str(tmp_path), "STOCK_FILE": "stock.csv"}
    stack, changed = services(**stock), services(**stock, HAGGLER_BACKEND="rule")
    indexer = Container(stack["indexer"], tmp_path)
    subprocess.run([*HAGGLER, *indexer.command], env=os.environ | indexer.variables, check=True)
    with ExitStack() as running:
        replicas = [Container(stack["valuation"], tmp_path).start(running) for _ in range(2)]
        token = (tmp_path / "secrets" / "token").read_text().strip()
        first, second = (running.enter_context(ValuationClient(one, token=token)) for one in replicas)
        assert first.value(BIKE) == second.value(BIKE)
        with ValuationClient(replicas[0]) as stranger, pytest.raises(NotAllowed):
            stranger.value(BIKE)
        for config, buyer in ((stack, "early"), (changed, "late")):
            with ExitStack() as one_life:
                address = Container(config["agent"], tmp_path, replicas[0]).start(one_life)
                agent = one_life.enter_context(NegotiationClient(address, token=token))
                for name in {"early", buyer}:
                    agent.answer("bike", name, "300?")
                sessions = agent.sessions()
                if buyer == "late":
                    web = Container(stack["web"], tmp_path, replicas[0], address).start(one_life)
                    for url in (f"http://{web}/v1/market", f"http://{web}/v1/sessions"):
                        assert httpx.get(url, trust_env=False).status_code == 401
                        assert httpx.get(
                            url, headers={"Authorization": f"Bearer {token}"}, trust_env=False
                        ).is_success
    assert {one.buyer_id: one.backend for one in sessions} == {"early": "planner", "late": "rule"}
    assert all(one.valuation for one in sessions)
