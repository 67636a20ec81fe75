"""Both services on a made-up market, gateways in front of them, and a browser."""

import shutil
from contextlib import ExitStack, contextmanager
from functools import partial

import httpx
import pytest

from agent.server import serve
from haggler import AsyncNegotiationClient, AsyncValuationClient, Listing
from haggler.server_settings import ServerSettings
from haggler_console.web.app import make_app
from haggler_console.web.server import serve_gateway
from indexer.files import Row
from indexer.market import MarketFolder
from valuation_service.server import serve_market

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def pictured_market(sample_market, tmp_path_factory, photo_of):
    """The sample, and vases. Half of them have a photo, and the rest hold markup and a javascript: link."""
    import torch
    import transformers

    from indexer.staging import EncoderChoice, Report
    from valuation_service.fitting.indexing import Change, index_market

    folder = tmp_path_factory.mktemp("pictured")
    config = transformers.Dinov2Config(
        hidden_size=32, num_hidden_layers=1, num_attention_heads=2, image_size=112
    )
    torch.manual_seed(0)
    transformers.Dinov2Model(config).save_pretrained(folder / "encoder")
    (folder / "encoder" / "preprocessor_config.json").write_text("{}")
    rows = []
    for n in range(20):  # not from a file, whose reader would take the markup out
        (photo := folder / f"{n}.jpg").write_bytes(photo_of("red" if n % 4 else "blue", n))
        plain = {"title": f"Glass vase {n}", "url": f"https://example.com/{n}", "photos": photo}
        marked = {"title": f"Glass vase {n} {MARKUP}", "url": "javascript:document.title='run'"}
        vase = Listing(price=20 + 3 * n, currency="USD", id=n, **(marked if n % 2 else plain))
        rows.append(Row(photo, n, {}, vase))
    market = MarketFolder(shutil.copytree(sample_market, folder / "market"))
    change = Change(rows, encoders=EncoderChoice(photo=str(folder / "encoder")))
    index_market(market, change, Report())
    return market


@pytest.fixture(scope="package")
def services(pictured_market, tmp_path_factory):
    with (
        serve_market(pictured_market, 0, "cpu") as (valuation, _),
        serve(tmp_path_factory.mktemp("agent") / "s.db", valuation.address) as agent,
    ):
        yield {"valuation": valuation.address, "agent": agent.address}


@contextmanager
def _gateway(valuation, agent, **settings):
    app = make_app(partial(AsyncValuationClient, valuation), partial(AsyncNegotiationClient, agent))
    with (
        serve_gateway(app, 0, ServerSettings(**settings)) as gateway,
        httpx.Client(base_url=gateway.url, trust_env=False, timeout=60) as client,
    ):
        client.gateway = gateway
        yield client


@pytest.fixture(scope="package")
def web(services):
    """An HTTP client of a gateway with the default settings."""
    with _gateway(**services) as client:
        yield client


@pytest.fixture
def web_with(services):
    """The same with other settings, or with another address for a service."""
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(_gateway(**services | changes))


@pytest.fixture(scope="module")
def browser():
    """Playwright holds this thread's event loop for as long as it lives, so that is one module."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (
        program := next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
    ):
        pytest.skip("Chromium is not on PATH")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a page in a profile of its own. A script error, or a request to another host, fails the test."""
    pages, faults = [], []

    def open_page(url, width=1280, responses=None):
        page, home = (
            browser.new_page(viewport={"width": width, "height": 800}),
            httpx.URL(url).netloc.decode(),
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: home in request.url or faults.append(request.url))
        if responses is not None:
            page.on("requestfinished", lambda request: responses.append(request.response()))
        pages.append(page)
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
